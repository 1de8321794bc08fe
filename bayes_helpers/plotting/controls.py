"""Describe an explorer's sliders and menus. Each explorer builds widgets of its own from them."""

import copy
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar

import ipywidgets
import numpy as np

from .. import inputs

# Twenty round numbers a decade, nearly evenly spaced in the logarithm.
DECADE = [10, 11, 12, 14, 16, 18, 20, 22, 25, 28, 30, 35, 40, 45, 50, 55, 60, 70, 80, 90]
MOST_STOPS = 10_000  # that are worth listing. Finer steps are below what a picture can show


@dataclass(frozen=True, eq=False)
class Control:
    """A widget class with its settings."""

    kind: ClassVar[str] = "slider"  # as the browser knows it, if it is on a panel
    label: str
    widget_class: type
    settings: dict[str, Any]
    play: bool = False  # adds buttons that step through the values
    panel: int | None = None  # on whose x axis a slider also has a handle
    meanings: Mapping[str, Any] | None = None  # what `draw` gets for each name in a menu

    @property
    def stops(self) -> list[Any]:
        """Every value that the control can take, for results that are prepared ahead."""
        return list(map(self.stop, range(self.count)))

    @property
    def count(self) -> int:
        """The number of stops."""
        if "options" in self.settings:
            return len(self.settings["options"])
        steps = (self.settings["max"] - self.settings["min"]) / self.settings["step"]
        return 1 + int(steps + 1e-9)  # 0.3 / 0.1 falls just short of 3

    def stop(self, index: int) -> Any:
        """Return one of the stops."""
        if "options" in self.settings:
            return self.settings["options"][index][1]
        return round(self.settings["min"] + index * self.settings["step"], 12)

    def index(self, value: float) -> int:
        """Return the place of a slider's stop that is nearest to `value`."""
        if "options" in self.settings:
            return int(np.abs(np.subtract(self.stops, value)).argmin())
        steps = round((value - self.settings["min"]) / self.settings["step"])
        return min(max(steps, 0), self.count - 1)

    def read(self, text: str) -> Any:
        """Return the stop nearest to a typed number, or None if it is no number on the slider."""
        ends = [self.settings[key] for key in ("min", "max") if key in self.settings] or self.stops
        with suppress(ValueError):
            if min(ends) <= (number := float(text.replace("−", "-"))) <= max(ends):
                return self.stop(self.index(number))
        return None

    def check(self, name: str, value: Any) -> Any:
        """Return `value`, but refuse one that ipywidgets would silently clip or truncate."""
        if "options" in self.settings:
            if value not in (stops := self.stops):
                raise ValueError(f"{name} must be one of {stops}, but is {value!r}.")
            return stops[stops.index(value)]
        low, high = self.settings["min"], self.settings["max"]
        whole = self.widget_class is ipywidgets.IntSlider
        if not low <= inputs.number(value, name) <= high or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{name} must be {kind} from {low:g} to {high:g}, but is {value!r}.")
        return int(value) if whole else float(value)

    def widget(self) -> Any:
        """Build the widget."""
        return self.widget_class(description=self.label, **self.settings)

    def argument(self, value: Any, settings: Mapping[str, Any]) -> Any:
        return self.meanings[value] if self.meanings else value

    def rows(self, value: float, settings: Mapping[str, Any]) -> tuple[tuple[float, float]]:
        return ((value, np.nan),)

    def edit(self, value: float, row: int, point: tuple[float, float]) -> float:
        return self.stop(self.index(point[0]))


def _check_range(label: str, low: float, high: float, value: float) -> None:
    ends = inputs.number(low, "low"), inputs.number(high, "high")
    inputs.interval(ends, f"The range of {label!r}")
    if not low <= inputs.number(value, "value") <= high:
        raise ValueError(f"{label!r} must lie between {low:g} and {high:g}, but is {value:g}.")


def slider(
    label: str,
    low: float,
    high: float,
    value: float,
    step: float | None = None,
    play: bool = False,
    panel: int | None = None,
) -> Control:
    """A slider from `low` to `high` that starts at `value`. If all are ints, so are its values.

    The default step is 1 for ints, and otherwise a round number near a hundredth of the range.
    A `value` between two steps becomes one more stop.
    `play` adds buttons that step through the values. With `panel`, counted from 0, the value can
    also be dragged along that panel's x axis.
    """
    _check_range(label, low, high, value)
    if step is not None:
        inputs.positive(step, "step")
    settings: dict[str, Any] = {"min": low, "max": high, "value": value}
    if all(isinstance(number, Integral) for number in (low, high, value, step or 1)):
        control = Control(label, ipywidgets.IntSlider, {**settings, "step": step or 1}, play, panel)
    else:
        step = step or float(10 ** np.round(np.log10((high - low) / 100)))
        decimals = len(np.format_float_positional(step, precision=12).partition(".")[2])
        settings |= {"step": step, "readout_format": f".{decimals}f"}
        control = Control(label, ipywidgets.FloatSlider, settings, play, panel)
    if math.isclose(control.stop(control.index(value)), value) or control.count > MOST_STOPS:
        return control
    # The browser would round `value` to a step, and draw 1.00 for 0.999.
    return replace(select_slider(label, sorted([*control.stops, value]), value, play), panel=panel)


def log_slider(label: str, low: float, high: float, value: float, whole: bool = False) -> Control:
    """A slider with equal room for each factor of ten, which stops at round numbers.

    With `whole`, its values are ints.
    """
    _check_range(label, inputs.positive(low, f"The low end of {label!r}"), high, value)
    powers = range(int(np.floor(np.log10(low))) - 1, int(np.log10(high)) + 1)
    stops = {float(f"{digits}e{power}") for power in powers for digits in DECADE}
    stops |= {low, high, value}
    kept = [stop for stop in sorted(stops) if low <= stop <= high and not (whole and stop % 1)]
    return select_slider(label, [int(stop) if whole else float(stop) for stop in kept], value)


def select_slider(label: str, values: Sequence[float], value: float, play: bool = False) -> Control:
    """A slider that stops only at `values`."""
    if value not in values:
        raise ValueError(f"value must be one of {list(values)}, but is {value!r}.")
    options = [(f"{stop:.8g}", stop) for stop in values]
    return Control(label, ipywidgets.SelectionSlider, {"options": options, "value": value}, play)


def count_slider(label: str, count: int) -> Control:
    """A slider with Play, from 0 to `count` in ever larger steps, that starts at `count`."""
    steps = [1, 2, 3, 4, 5, 7] if count < 10_000 else [1, 2, 5]
    stops = {digit * 10**power for digit in steps for power in range(len(str(count)))}
    stops |= set(range(count)) if count <= 20 else {0, 15}
    return select_slider(label, [*sorted(n for n in stops if n < count), count], count, play=True)


def choice(label: str, options: Sequence[Any] | Mapping[str, Any], value: Any = None) -> Control:
    """A menu that starts at the option named `value`, or the first. A dict maps names to values."""
    if isinstance(options, str) or not len(options):
        raise ValueError(f"options must be a list or a dict with entries, but is {options!r}.")
    pairs = options.items() if isinstance(options, Mapping) else [(o, o) for o in options]
    # The widget holds only the names, since ipywidgets cannot compare arrays.
    meanings = {str(name): snapshot(option) for name, option in pairs}
    if value is not None and str(value) not in meanings:
        raise ValueError(f"value must be one of {list(meanings)}, but is {value!r}.")
    first = next(iter(meanings)) if value is None else str(value)
    settings = {"options": [(name, name) for name in meanings], "value": first}
    return Control(label, ipywidgets.Dropdown, settings, meanings=meanings)


def snapshot(value: Any) -> Any:
    """Copy whatever a later cell might change in place."""
    if type(value) is dict:
        return {key: snapshot(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(snapshot, value))
    return copy.deepcopy(value) if hasattr(value, "__array__") else value
