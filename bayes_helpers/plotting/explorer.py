"""The live figure: call `draw` whenever a control moves, and show what it drew."""

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from ..tables import Table, format_value
from .canvas import Canvas
from .figures import Panel
from .lifetime import close_when_cell_reruns
from .page import describe, publish, shown_by_this_cell, with_footer
from .settings import Settings
from .view import Readout, View

Draw = Callable[..., Readout | None]


def explore(
    draw: Draw, /, *panels: Panel, height: float = 3.3, rows: int = 1, **arguments: Any
) -> "Explorer":
    """Show `draw(axes, **arguments)` as a figure that follows its controls.

    Parameters
    ----------
    draw : callable
        Draws marks, or anything of matplotlib's, on the axes: one Axes, or a list if there are
        several panels. It may return a dict of numbers, or a `Table`, to show under the picture.
        Its docstring is the caption.
    panels : dict
        One for each panel, as for `figure`. Limits left out are fixed by the first picture.
        `draw` may change them, or anything else, but such a frame is several times slower.
    height, rows
        As for `figure`.
    arguments
        A slider, `choice`, `handle` or `point_set` becomes a control. Anything else is data,
        which is bound now, so that later cells cannot change the picture.

    Examples
    --------
    >>> from bayes_helpers import plotting as bp
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return {"height at 0.5": slope / 2}
    >>> line = bp.explore(draw, dict(ylim=(0, 2)), slope=bp.slider("slope", 0, 2, 1.0))
    Figure...
    >>> line.set(slope=0.5)
    >>> line.readout
    {'height at 0.5': 0.25}
    """
    if clash := {"height", "rows"} & set(inspect.signature(draw).parameters):
        raise ValueError(f"explore uses {clash.pop()!r} for the layout. Rename it in draw.")
    explorer = Explorer(draw, panels, {"height": height, "rows": rows}, arguments)
    close_when_cell_reruns(explorer.close)
    explorer.show()
    return explorer


class Explorer:
    """What `explore` returns.

    Attributes
    ----------
    readout : dict or Table
        What `draw` returned for the picture on show.
    controls, widgets : dict
        The sliders and menus, and the ipywidget of each, by argument name.
    """

    def __init__(
        self, draw: Draw, panels: Sequence[Panel], layout: dict[str, Any], arguments: dict[str, Any]
    ) -> None:
        self._state = Settings(arguments, len(panels))
        self._draw, self._start = draw, self.settings
        self.controls = self._state.sliders
        self._canvas = Canvas(panels, layout, self._draw_now)
        self.view = View(self.controls)
        self.widgets = self.view.widgets
        for name, widget in self.widgets.items():
            widget.observe(partial(self._widget_moved, name), "value")
        self.view.picture.observe(self._pointer_moved, "edits")
        self.view.reset.on_click(lambda _: self.reset())
        try:
            self._refresh({})
        except BaseException:
            self.close()
            raise

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each slider, handle and set of points, and the chosen name in each menu."""
        return dict(self._state.values)

    @property
    def picture(self) -> Image.Image:
        """The picture on show, as a PIL image."""
        return self._frame.convert("RGB")

    def set(self, **settings: Any) -> None:
        """Move controls, and draw once. Unlike a move by hand, this raises if `draw` does."""
        self._refresh(self._state.check(settings))

    def reset(self) -> None:
        """Return every control to where it started."""
        self.view.stop_playing()
        self.set(**self._start)

    def figure(self, **settings: Any) -> Figure:
        """Return the current view, or that with other `settings`, as a new matplotlib figure."""
        values = self._state.after(self._state.check(settings, anywhere=True))
        return self._canvas.new_figure(partial(self._draw, **self._state.arguments(values)))

    def show(self) -> None:
        """Display the explorer, along with a still for readers who have no kernel."""
        still = with_footer(self.picture, *self._words())
        publish(self, still, self.view.picture.alt, inspect.getdoc(self._draw) or "", self.view.box)

    def close(self) -> None:
        """Release the widgets, the figure and the data."""
        if vars(self):
            self.view.close()
        vars(self).clear()  # IPython's output history may hold on to this object

    def _ipython_display_(self) -> None:
        if vars(self) and not shown_by_this_cell(self):
            self.show()

    def _draw_now(self, axes: Any) -> None:
        numbers = self._draw(axes, **self._state.arguments(self._state.values))
        self.readout = numbers if isinstance(numbers, Mapping | Table) else {}

    def _refresh(self, changes: dict[str, Any]) -> None:
        try:
            self._state.values = self._state.after(changes)
            self._frame = self._canvas.frame(self._draw_now)
            figure, (lines, table) = self._canvas.figure, self._words()
            alt = " ".join([describe(figure), *(f"{line}." for line in lines if line), table])
            self.view.show(self._frame, alt.strip(), self.readout, self._state.areas(figure.axes))
        except Exception as error:  # JupyterLab would hide it in a log, behind a frozen picture
            self.view.show_error("".join(traceback.format_exception_only(error)))
            raise
        finally:
            for name, widget in self.widgets.items():
                widget.value = self._state.values[name]

    def _widget_moved(self, name: str, change: Any) -> None:
        if change.new != self._state.values[name]:  # or it is only catching up with `set`
            with suppress(Exception):  # which is on show under the picture
                self._refresh({name: change.new})

    def _pointer_moved(self, change: Any) -> None:
        """Apply what the pointer has done since the last frame."""
        picture = self.view.picture
        if edits := [edit for edit in change.new if edit[0] > picture.seen]:
            changes = self._state.edited(edits, self._canvas.figure.axes)
            with picture.hold_sync(), suppress(Exception):
                picture.seen = edits[-1][0]  # goes in one message with the frame
                self._refresh(changes)

    def _words(self) -> tuple[list[str], str]:
        """Return the settings and the readout as lines of text, and the readout if it is a table."""
        numbers = self.readout if isinstance(self.readout, Mapping) else {}
        chosen = {c.label: self._state.values[name] for name, c in self.controls.items()}
        lines = [
            "; ".join(f"{k} = {format_value(x)}" for k, x in d.items()) for d in (chosen, numbers)
        ]
        return lines, repr(self.readout) if isinstance(self.readout, Table) else ""
