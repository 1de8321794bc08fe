"""Sort an explorer's arguments into controls and data, and keep the controls' values."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from .controls import Control, snapshot
from .pointer import Handle, PointSet, area, point_at

Values = dict[str, Any]


class Settings:
    """`values` has an entry for each control. The widgets only mirror it."""

    def __init__(self, arguments: Mapping[str, Any], panels: int) -> None:
        self.controls: dict[str, Any] = {}
        self.data: dict[str, Any] = {}
        for name, argument in arguments.items():
            if isinstance(argument, Control | Handle | PointSet):
                self.controls[name] = argument
            else:
                self.data[name] = snapshot(argument)
        self.sliders = {name: c for name, c in self.controls.items() if isinstance(c, Control)}
        start = {name: c.check(name, c.settings["value"]) for name, c in self.sliders.items()}
        for name, c in self.controls.items():
            if c.panel not in [None, *range(panels)]:
                raise ValueError(f"{name} is on panel {c.panel}, not one of 0 to {panels - 1}.")
            if isinstance(c, Handle) and (lacking := set(c.follows) - set(arguments)):
                raise ValueError(
                    f"The start of {name} needs {lacking.pop()!r}, which is not given."
                )
            if isinstance(c, PointSet):
                if c.first and c.first not in self.sliders:
                    raise ValueError(
                        f"first must be one of {list(self.sliders)}, but is {c.first!r}."
                    )
                start[name] = c.start
        self.values: Values = {}
        self.values = self.after(start)

    def check(self, changes: Values, anywhere: bool = False) -> Values:
        """Return `changes` in standard form. `anywhere` lets a slider's value lie off its stops."""
        if unknown := changes.keys() - self.controls.keys():
            raise ValueError(
                f"{unknown.pop()!r} is not one of the controls, {list(self.controls)}."
            )
        free = {name for name, c in self.sliders.items() if anywhere and not c.meanings}
        return {k: x if k in free else self.controls[k].check(k, x) for k, x in changes.items()}

    def after(self, changes: Values) -> Values:
        """Return the values after `changes`, which may send a handle back to its start."""
        values = self.values | changes
        moved = {name for name, value in changes.items() if value != self.values.get(name)}
        for name, c in self.controls.items():
            due = isinstance(c, Handle) and (name not in values or moved & set(c.follows))
            if due and name not in changes:
                known = self.arguments(values)
                values[name] = c.check(name, c.start(*(known[key] for key in c.follows)))
        return values

    def arguments(self, values: Values) -> dict[str, Any]:
        """Return all that `draw` gets."""
        return self.data | {k: self.controls[k].argument(x, values) for k, x in values.items()}

    def areas(self, axes: Sequence[Axes]) -> dict[str, Any]:
        """Describe the controls on the panels, for the browser."""
        return {
            name: area(c, c.rows(self.values[name], self.values), axes[c.panel])
            for name, c in self.controls.items()
            if c.panel is not None
        }

    def edited(self, edits: Sequence[Any], axes: Sequence[Axes]) -> Values:
        """Return the changes that the browser's edits make. A place of None removes a point."""
        changes: Values = {}
        for _, name, row, place in edits:
            control = self.controls[name]
            point = place and point_at(place, axes[control.panel])
            changes[name] = control.edit((self.values | changes)[name], row, point)
        return changes
