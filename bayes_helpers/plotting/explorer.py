"""The live figure: call `draw` whenever a control moves, and show what it drew."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from ..tables import Table, format_value
from .canvas import Canvas
from .controls import Control, snapshot
from .figures import Panel, add_legend, figure
from .lifetime import close_when_cell_reruns
from .page import describe, publish, with_footer
from .view import Readout, View

Draw = Callable[..., Readout | None]


def explore(
    draw: Draw, /, *panels: Panel, height: float = 3.3, rows: int = 1, **arguments: Any
) -> "Explorer":
    """Show `draw(axes, **arguments)` as a figure that follows its controls.

    Parameters
    ----------
    draw : callable
        Adds marks or ordinary matplotlib artists to the axes: one Axes, or a list if there are
        several panels. It may return a dict of numbers, or a `Table`, to show under the picture.
        Its docstring is the caption.
    panels : dict
        One for each panel, passed to `Axes.set`. Limits left out are fixed by the first picture.
        `draw` may change limits, labels or titles, but such a frame is far slower.
    height, rows
        As for `figure`.
    arguments
        A `slider`, `log_slider` or `choice` becomes a control. Anything else is data, which is
        bound now, so that later cells cannot change the picture.

    Examples
    --------
    >>> from bayes_helpers import plotting as bp
    >>> def draw(ax, slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return {"height at 0.5": slope / 2}
    >>> line = bp.explore(draw, dict(ylim=(0, 2)), slope=bp.slider("slope", 0, 2, 1.0))
    {...}
    >>> line.set(slope=0.5)
    >>> line.readout
    {'height at 0.5': 0.25}
    """
    if clash := {"height", "rows"} & set(inspect.signature(draw).parameters):
        raise ValueError(f"explore uses {clash.pop()!r} for the layout. Rename it in draw.")
    explorer = Explorer(draw, partial(figure, *panels, height=height, rows=rows), arguments)
    close_when_cell_reruns(explorer.close)
    explorer.show()
    return explorer


class Explorer:
    """What `explore` returns.

    Attributes
    ----------
    widgets : dict
        The ipywidget of each control, by argument name.
    readout : dict or Table
        What `draw` returned last.
    """

    def __init__(
        self, draw: Draw, blank: Callable[[], tuple[Figure, Any]], arguments: dict[str, Any]
    ) -> None:
        self._controls = {name: c for name, c in arguments.items() if isinstance(c, Control)}
        data = {name: snapshot(x) for name, x in arguments.items() if name not in self._controls}
        self._draw = partial(draw, **data)
        self._caption = inspect.getdoc(draw) or ""
        self._blank = blank
        self._canvas = Canvas(blank()[0])
        self.view = View(self._controls, on_reset=self.reset)
        self.widgets = self.view.widgets
        for widget in self.widgets.values():
            widget.observe(self._on_change, "value")
        self._start = self.settings
        self._paused = False
        try:
            self._refresh()
        except BaseException:
            self.close()
            raise

    @property
    def settings(self) -> dict[str, Any]:
        """The current value of each slider, and the chosen name in each menu."""
        return {name: widget.value for name, widget in self.widgets.items()}

    def set(self, **settings: Any) -> None:
        """Move controls, and draw once. Unlike a move by hand, this raises if `draw` does."""
        self._arguments(settings)
        for name, value in settings.items():
            self._controls[name].check(name, value)
        self._paused = True
        try:
            for name, value in settings.items():
                self.widgets[name].value = value
        finally:
            self._paused = False
        self._refresh()

    def reset(self) -> None:
        """Return every control to where it started."""
        self.view.stop_playing()
        self.set(**self._start)

    def figure(self, **settings: Any) -> Figure:
        """Return the current view, or that with other `settings`, as a new matplotlib figure."""
        fig, axes = self._blank()
        for ax, live in zip(fig.axes, self._canvas.figure.axes, strict=True):
            ax.set(xlim=live.get_xlim(), ylim=live.get_ylim())
        self._draw(axes, **self._arguments(settings))
        add_legend(fig)
        return fig

    def show(self) -> None:
        """Display the explorer, along with a still for readers who have no kernel."""
        lines = [_in_words({w.description: w.value for w in self.widgets.values()})]
        table = repr(self.readout) if isinstance(self.readout, Table) else ""
        if isinstance(self.readout, Mapping):
            lines.append(_in_words(self.readout))
        alt = [describe(self._canvas.figure), *(f"{line}." for line in lines if line), table]
        still = with_footer(self._picture, lines, table)
        publish(still, " ".join(alt).strip(), self._caption, self.view.box)

    def close(self) -> None:
        """Release the widgets, the figure and the data."""
        if "view" in vars(self):
            self.view.close()
        vars(self).clear()  # IPython's output history may hold on to this object

    def _ipython_display_(self) -> None:
        """`explore` has shown it already, so a cell that ends with the call adds nothing."""

    def _arguments(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return what `draw` gets: the settings after `changes`, with menus' names looked up."""
        arguments = {}
        for name, value in (self.settings | changes).items():
            if name not in self._controls:
                raise ValueError(f"{name!r} is not one of the controls, {list(self._controls)}.")
            if meanings := self._controls[name].meanings:
                self._controls[name].check(name, value)
                value = meanings[value]
            arguments[name] = value
        return arguments

    def _refresh(self) -> None:
        self._picture = self._canvas.frame(self._draw_and_report)
        self.view.show_picture(self._picture)

    def _draw_and_report(self, axes: Any) -> None:
        # The readout goes first, so that the browser shows it while we paint the picture.
        numbers = self._draw(axes, **self._arguments({}))
        self.readout = numbers if isinstance(numbers, Mapping | Table) else {}
        self.view.show_readout(self.readout)

    def _on_change(self, _: object) -> None:
        if self._paused:
            return
        try:
            self._refresh()
        except Exception as error:  # JupyterLab would hide it in a log, behind a frozen picture
            self.view.show_error("".join(traceback.format_exception_only(error)))


def _in_words(values: Mapping[str, object]) -> str:
    return "; ".join(f"{name} = {format_value(value)}" for name, value in values.items())
