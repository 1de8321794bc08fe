"""The live figure: controls, one image that is updated in place, and a readout."""

import inspect
import io
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets
from matplotlib.figure import Figure
from PIL import Image

from ..tables import Table, escape, format_value
from .canvas import Canvas
from .controls import Control, snapshot
from .figures import Panel, add_legend, describe, figure, publish, with_footer
from .lifetime import close_when_cell_reruns
from .style import WIDTH

Draw = Callable[..., Mapping[str, object] | Table | None]
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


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
        raise ValueError(
            f"explore uses {clash.pop()!r} for the layout. Rename that argument of draw."
        )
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
    image : ipywidgets.Image
    readout : dict or Table
        What `draw` returned last.
    """

    def __init__(
        self, draw: Draw, blank: Callable[[], tuple[Figure, Any]], arguments: dict[str, Any]
    ) -> None:
        controls = {name: c for name, c in arguments.items() if isinstance(c, Control)}
        data = {name: snapshot(value) for name, value in arguments.items() if name not in controls}
        self._controls = controls
        self._caption, self._draw = inspect.getdoc(draw) or "", partial(draw, **data)
        self._blank, self._canvas = blank, Canvas(blank()[0])
        self.widgets = {name: control.widget() for name, control in controls.items()}
        self.image = ipywidgets.Image(format="jpeg", layout={"width": "100%", "margin": "0"})
        self._status = ipywidgets.HTML()
        self._start, self._paused = self.settings, False
        self.view = self._arrange()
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
        settings = (f"{w.description} = {format_value(w.value)}" for w in self.widgets.values())
        footer, table = ["; ".join(settings)], ""
        if isinstance(self.readout, Table):
            table = repr(self.readout)
        else:
            footer.append(
                "; ".join(f"{name} = {format_value(x)}" for name, x in self.readout.items())
            )
        alt = " ".join(
            [describe(self._canvas.figure), *(f"{line}." for line in footer if line), table]
        ).strip()
        view = {"version_major": 2, "version_minor": 0, "model_id": self.view.model_id}
        publish(with_footer(self._picture, footer, table), alt, self._caption, {WIDGET_VIEW: view})

    def close(self) -> None:
        """Release the widgets, the figure and the data."""
        for widget in vars(self).pop("_owned", []):
            for part in (widget, getattr(widget, "layout", None), getattr(widget, "style", None)):
                if part is not None:
                    part.close()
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

    def _arrange(self) -> Any:
        rows = []
        for name, widget in self.widgets.items():
            widget.observe(self._on_change, "value")
            row = [widget]
            if self._controls[name].play:
                ends = {key: getattr(widget, key) for key in ("min", "max", "step", "value")}
                row.append(ipywidgets.Play(**ends, interval=200, layout={"flex": "none"}))
                # Linked in the kernel: a link in the browser would delay each picture by a message.
                ipywidgets.link((widget, "value"), (row[1], "value"))
            rows.append(ipywidgets.HBox(row))
        reset = ipywidgets.Button(description="Reset", layout={"width": "70px", "flex": "none"})
        reset.on_click(lambda _: self.reset())
        footer = ipywidgets.HBox([self._status, reset], layout={"justify_content": "space-between"})
        view = ipywidgets.VBox([*rows, self.image, footer], layout={"max_width": f"{WIDTH}px"})
        self._owned = [view, *view.children, *(w for row in [*rows, footer] for w in row.children)]
        return view

    def _refresh(self) -> None:
        self._picture = self._canvas.frame(self._draw_and_report)
        self.image.value = _jpeg(self._picture)

    def _draw_and_report(self, axes: Any) -> None:
        # The readout goes first, so that the browser shows it while we paint the picture.
        numbers = self._draw(axes, **self._arguments({}))
        self.readout = numbers if isinstance(numbers, Mapping | Table) else {}
        self._status.value = _as_html(self.readout)

    def _on_change(self, _: object) -> None:
        if self._paused:
            return
        try:
            self._refresh()
        except (
            Exception
        ) as error:  # JupyterLab would hide it in a log, and the picture would freeze
            message = escape("".join(traceback.format_exception_only(error)))
            self._status.value = f'<b role="alert">The picture is out of date. {message}</b>'


def _as_html(readout: Mapping[str, object] | Table) -> str:
    if isinstance(readout, Table):
        return f'<div class="jp-RenderedHTMLCommon">{readout._repr_html_()}</div>'
    return " &emsp; ".join(
        f'<span style="white-space: nowrap">{escape(name)} <b>{escape(format_value(value))}</b></span>'
        for name, value in readout.items()
    )


def _jpeg(picture: Image.Image) -> bytes:
    """JPEG encodes several times as fast as PNG. At twice the page's size, it still looks crisp."""
    stream = io.BytesIO()
    picture.save(stream, "jpeg", quality=90)
    return stream.getvalue()
