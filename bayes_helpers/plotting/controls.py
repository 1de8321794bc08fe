"""Describe an explorer's sliders and menus. Each explorer builds widgets of its own from them."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import ipywidgets
import numpy as np

from .. import inputs

# Twenty round numbers a decade, nearly evenly spaced in the logarithm.
DECADE = [10, 11, 12, 14, 16, 18, 20, 22, 25, 28, 30, 35, 40, 45, 50, 55, 60, 70, 80, 90]


@dataclass(frozen=True, eq=False)
class Control:
    """A widget class with its settings. `play` adds buttons that step through its values."""

    label: str
    kind: type
    settings: dict[str, Any]
    play: bool = False
    meanings: Mapping[str, Any] | None = None  # what `draw` gets for each name in a menu

    @property
    def stops(self) -> list[Any]:
        """Every value that the control can take, for results that are prepared ahead."""
        if "options" in self.settings:
            return [value for _, value in self.settings["options"]]
        low, high, step = (self.settings[key] for key in ("min", "max", "step"))
        return [round(low + k * step, 12) for k in range(int((high - low) / step + 1e-9) + 1)]

    def check(self, name: str, value: Any) -> None:
        """Refuse a value that ipywidgets would silently clip or truncate."""
        if "options" in self.settings:
            if value not in self.stops:
                raise ValueError(f"{name} must be one of {self.stops}, but is {value!r}.")
            return
        low, high = self.settings["min"], self.settings["max"]
        whole = self.kind is ipywidgets.IntSlider
        if not low <= inputs.number(value, name) <= high or (whole and value % 1):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{name} must be {kind} from {low:g} to {high:g}, but is {value!r}.")

    def widget(self) -> Any:
        """Build the widget."""
        style = {"description_width": "230px"}
        layout = {"flex": "1 1 auto", "width": "auto"}
        return self.kind(description=self.label, style=style, layout=layout, **self.settings)


def _check_range(low: float, high: float, value: float) -> None:
    inputs.interval((inputs.number(low, "low"), inputs.number(high, "high")), "A slider's range")
    if not low <= inputs.number(value, "value") <= high:
        raise ValueError(f"value must lie between {low:g} and {high:g}, but is {value:g}.")


def slider(
    label: str, low: float, high: float, value: float, step: float | None = None, play: bool = False
) -> Control:
    """A slider from `low` to `high` that starts at `value`. If all are ints, so are its values.

    The default step is 1 for ints, and otherwise a round number near a hundredth of the range.
    """
    _check_range(low, high, value)
    settings: dict[str, Any] = {"min": low, "max": high, "value": value}
    if step is not None:
        inputs.positive(step, "step")
    if all(isinstance(number, Integral) for number in (low, high, value, step or 1)):
        return Control(label, ipywidgets.IntSlider, {**settings, "step": step or 1}, play)
    if play:
        raise ValueError("play needs a slider of whole numbers: give low, high and value as ints.")
    step = step or float(10 ** np.round(np.log10((high - low) / 100)))
    decimals = len(np.format_float_positional(step, precision=12).partition(".")[2])
    settings |= {"step": step, "readout_format": f".{decimals}f"}
    return Control(label, ipywidgets.FloatSlider, settings)


def log_slider(label: str, low: float, high: float, value: float, whole: bool = False) -> Control:
    """A slider with equal room for each factor of ten, which stops at round numbers.

    With `whole`, its values are ints.
    """
    _check_range(inputs.positive(low, "low"), high, value)
    powers = range(int(np.floor(np.log10(low))) - 1, int(np.log10(high)) + 1)
    stops = {float(f"{digits}e{power}") for power in powers for digits in DECADE}
    stops |= {low, high, value}
    kept = [stop for stop in sorted(stops) if low <= stop <= high and not (whole and stop % 1)]
    return select_slider(label, [int(stop) if whole else float(stop) for stop in kept], value)


def select_slider(label: str, values: Sequence[float], value: float) -> Control:
    """A slider that stops only at `values`."""
    if value not in values:
        raise ValueError(f"value must be one of {list(values)}, but is {value!r}.")
    options = [(f"{stop:g}", stop) for stop in values]
    return Control(label, ipywidgets.SelectionSlider, {"options": options, "value": value})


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
