"""Tell whether `draw` did anything to a figure besides adding artists to its axes.

The scenery is all the rest: axes, ticks, labels, the legend. Two things give a change away.
matplotlib marks an artist `stale` when one of its setters is called, and the few objects that
change without saying so can be compared attribute by attribute.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .figures import legend_entries

# Draw functions often make these calls alike in every frame, so they are recorded and compared.
RECORDED = "set_xlim", "set_ylim", "set_xlabel", "set_ylabel", "set_title", "set_aspect"
# Attributes of an Axes that change whenever an artist is added.
BOOKKEEPING = dict.fromkeys(["_stale", "_tight", "ignore_existing_data_limits", "legend_"])
# What a legend copies from an artist.
LOOKS = [
    f"get_{name}"
    for name in [
        *("color", "facecolor", "edgecolor", "gapcolor", "alpha", "array", "clim", "visible"),
        *("linestyle", "linewidth", "drawstyle", "fillstyle", "hatch", "path_effects", "sizes"),
        *("marker", "markersize", "markerfacecolor", "markeredgecolor", "markeredgewidth"),
    ]
]


class Scenery:
    """A watch on a figure to which nothing has been added yet."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        self._engine: Any = figure.get_layout_engine()
        self._fixtures = {artist for ax in figure.axes for artist in ax.get_children()}
        self._xy = [axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)]
        self._attributes: object = None
        for ax in figure.axes:
            for name in RECORDED:
                setattr(ax, name, partial(self._record, ax, name))
        self.take_stock()

    def take_stock(self) -> None:
        """List the parts to watch. Painting makes new ones, such as ticks."""
        self._artists: list[Artist] = [self._figure.patch]
        self._artists += [artist for part in self._fixtures for artist in part.findobj()]
        self._silent: list[Any] = [self._figure, *self._figure.axes, *self._xy]
        for ticks in [ticks for axis in self._xy for ticks in (axis.major, axis.minor)]:
            self._silent += [ticks.locator, ticks.formatter]

    def watch(self, draw: Callable[[], None]) -> object:
        """Call `draw`. Return a description of the scenery, or None if it is beyond describing."""
        self._calls: list[object] = []
        self._touched = False
        self._changed()  # what went before is not draw's doing
        draw()
        limits = [ax.viewLim.bounds for ax in self._figure.axes]
        if self._touched or self._changed():
            return None
        legend = [(label, _look(handle)) for label, handle in legend_entries(self._figure).items()]
        return tuple(self._calls), limits, legend

    def added(self) -> list[Artist]:
        """Return the artists that `draw` put on the axes."""
        children = [artist for ax in self._figure.axes for artist in ax.get_children()]
        return [artist for artist in children if artist not in self._fixtures]

    def _record(self, ax: Axes, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self._calls.append((ax, name, repr(args), repr(kwargs)))
        self._touched |= self._changed()
        result = getattr(type(ax), name)(ax, *args, **kwargs)
        self._changed()  # the record accounts for this change
        return result

    def _changed(self) -> bool:
        """Has the scenery changed since this was last asked?"""
        stale = [artist for artist in self._artists if artist.stale]
        for artist in stale:
            artist.stale = False
        before = self._attributes
        layout = self._figure.get_children(), self._figure.bbox.bounds, self._engine.get()
        ticks = [len(axis.majorTicks) + len(axis.minorTicks) for axis in self._xy]  # made on demand
        self._attributes = layout, ticks, [vars(part) | BOOKKEEPING for part in self._silent]
        try:
            return bool(stale) or self._attributes != before
        except ValueError:  # an array was replaced by another
            return True


def _look(handle: Any) -> object:
    """Describe how a legend would show an artist, or a container of them such as a bar chart."""
    if not isinstance(handle, Artist):
        return list(dict.fromkeys(repr(_look(child)) for child in handle.get_children()))
    values = [getattr(handle, getter)() for getter in LOOKS if hasattr(handle, getter)]
    # No getter reveals a pattern of dashes, which is kept as a tuple.
    values += [value for value in vars(handle).values() if type(value) is tuple]
    return type(handle), [x.tobytes() if isinstance(x, np.ndarray) else repr(x) for x in values]
