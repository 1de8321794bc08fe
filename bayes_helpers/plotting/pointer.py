"""Controls that live on a panel: a single handle, and a set of points.

Like a slider, each can `check` a value, turn it into the `argument` that `draw` gets, list it as
`rows` of points for the browser, and `edit` one of those rows.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array

Point = tuple[float, float]
Rows = tuple[Point | None, ...]
MAX_POINTS = 2000  # their places go to the browser whenever one of them moves


@dataclass(frozen=True, eq=False)
class Handle:
    """One point. Its value is (x, y)."""

    kind: ClassVar[str] = "handle"
    label: str
    start: Callable[..., ArrayLike]
    panel: int

    @property
    def follows(self) -> list[str]:
        """The arguments of `draw` on which the start depends."""
        return list(inspect.signature(self.start).parameters)

    def check(self, name: str, value: Any) -> Point:
        point = inputs.numbers(value, name)
        if point.shape != (2,):
            raise ValueError(f"{name} must be a pair (x, y), but is {value!r}.")
        return float(point[0]), float(point[1])

    def argument(self, value: Point, settings: Mapping[str, Any]) -> Array:
        return np.array(value)

    def rows(self, value: Point, settings: Mapping[str, Any]) -> Rows:
        return (value,)

    def edit(self, value: Point, row: int, point: Point) -> Point:
        return point


@dataclass(frozen=True, eq=False)
class PointSet:
    """Its value is a tuple of (x, y). A removed point leaves None, so the others keep their rows."""

    kind: ClassVar[str] = "points"
    label: str
    start: Rows
    panel: int
    first: str | None

    @staticmethod
    def check(name: str, value: Any) -> Rows:
        if not np.iterable(value) or len(rows := list(value)) > MAX_POINTS:
            raise ValueError(f"{name} must be a list of at most {MAX_POINTS:,} pairs (x, y).")
        points = inputs.numbers([row for row in rows if row is not None], name)
        if len(points) and points.shape[1:] != (2,):
            raise ValueError(f"{name} must be pairs (x, y), but has shape {points.shape}.")
        pairs = iter(points.tolist())
        return tuple(None if row is None else tuple(next(pairs)) for row in rows)

    def argument(self, value: Rows, settings: Mapping[str, Any]) -> Array:
        return np.array([row for row in self.rows(value, settings) if row]).reshape(-1, 2)

    def rows(self, value: Rows, settings: Mapping[str, Any]) -> Rows:
        """Return the rows with None for each that is not on show, up to the next free row."""
        size = len(self.start)
        shown = size if self.first is None else min(int(settings[self.first]), size)
        return (*value[:shown], *[None] * (size - len(value[:shown])), *value[size:])

    def edit(self, value: Rows, row: int, point: Point | None) -> Rows:
        return (*value[:row], *[None] * (row - len(value)), point, *value[row + 1 :])


def handle(label: str, start: ArrayLike | Callable[..., ArrayLike], panel: int = 0) -> Handle:
    """A point that can be dragged about a panel. `draw` gets it as an array (x, y), and draws it.

    `start` is (x, y), or a function of some of `draw`'s other arguments, such as
    `lambda target: target.start`. The handle goes back to its start when one of those changes.
    Panels are counted from 0.
    """
    return Handle(label, start if callable(start) else lambda: start, panel)


def point_set(
    label: str, x: ArrayLike = (), y: ArrayLike = (), panel: int = 0, first: str | None = None
) -> PointSet:
    """Points that can be added, dragged and removed. `draw` gets them as an (n, 2) array.

    `first` names a slider that says how many of the given points are on show. Points added by
    hand always are. Panels are counted from 0.
    """
    pairs = np.column_stack(inputs.paired(x, y))
    return PointSet(label, PointSet.check("x", pairs), panel, first)


def area(control: Any, rows: Rows, ax: Any) -> dict[str, Any]:
    """Tell the browser where a panel is on the picture, and its points on it, as fractions."""
    points = np.array([row or (np.nan, np.nan) for row in rows]).reshape(-1, 2)
    if control.kind == "slider":
        points[:, 1] = ax.get_ylim()[0]
    places = (ax.transData - ax.transAxes).transform(points).round(5)
    inside = ((places >= 0) & (places <= 1)).all(axis=1)
    return {
        "label": control.label,
        "kind": control.kind,
        "box": list(map(float, ax.get_position().bounds)),
        "rows": [place if ok else None for place, ok in zip(places.tolist(), inside, strict=True)],
    }


def point_at(place: list[float], ax: Any) -> Point:
    """Turn fractions of a panel's width and height into its own coordinates."""
    x, y = (ax.transAxes - ax.transData).transform(place)
    return float(x), float(y)
