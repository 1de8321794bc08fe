"""Build figures in the house style, and show them."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, NoReturn

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .page import describe, paint, publish, shown_by_this_cell
from .style import DPI, WIDTH, house_style, restore_ink

Panel = Mapping[str, Any]
LEGEND_LINE, LEGEND_KEY = 108, 9  # the width of a legend, and of each entry's key, in characters


class HouseFigure(Figure):
    """A figure that keeps the house style wherever it is drawn, and can show itself."""

    def draw(self, renderer: Any) -> None:
        restore_ink(self)
        with house_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("facecolor", "auto")  # the figure's own, and not a dark style's
        super().savefig(*arguments, **options)

    def _ipython_display_(self) -> None:
        if not shown_by_this_cell(self):
            show(self, "")


def figure(*panels: Panel, height: float = 3.0, rows: int = 1) -> tuple[HouseFigure, Any]:
    """Return a figure and its axes, side by side: one Axes for one panel, or else a list.

    Each panel is a dict for `Axes.set`, such as dict(title="Prior", xlabel="θ", xlim=(0, 1)), and
    may name a `projection` and a relative `width`. The figure is 8 inches wide and `height` inches
    high, with its panels in `rows` rows.
    """
    if not panels or not all(isinstance(panel, Mapping) for panel in panels):
        raise TypeError("panels must be one or more dicts, such as dict(xlabel='θ', xlim=(0, 1)).")
    if len(panels) % rows:
        raise ValueError(f"rows is {rows}, which does not divide the {len(panels)} panels.")
    fig, columns, copies = blank(height), len(panels) // rows, list(map(dict, panels))
    widths = [panel.pop("width", 1) for panel in copies]
    with house_style():
        places = fig.add_gridspec(rows, columns, width_ratios=widths[:columns])
        for k, panel in enumerate(copies):
            ax = fig.add_subplot(places[k], projection=panel.pop("projection", None))
            # Scales first, since they reset the ticks, and limits last, since ticks move them.
            keys = sorted(panel, key=lambda key: key.endswith("lim") - key.endswith("scale"))
            ax.set(**{key: panel[key] for key in keys})
    return fig, pack(fig.axes)


def blank(height: float) -> HouseFigure:
    """Return a figure with no panels."""
    with house_style():
        fig = HouseFigure((WIDTH / 100, height), dpi=DPI, layout="constrained")
    FigureCanvasAgg(fig)
    return fig


def plain(text: object) -> str:
    """Return a user's text in a form that matplotlib will not take for mathematics."""
    return str(text).replace("$", r"\$")


def show(fig: Figure, caption: str) -> None:
    """Display a figure made by `figure`, with a legend, alt text and the caption."""
    add_legend(fig)
    publish(fig, paint(fig), describe(fig), caption)


class Panels(list[Axes]):
    """A list of Axes, which says so when it is taken for a single one."""

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"There are {len(self)} panels, so this is a list of Axes, which has no {name!r}. "
            "Pick one, as in axes[0]."
        )


def pack(axes: Sequence[Axes]) -> Any:
    """Follow matplotlib's habit: a lone Axes is not wrapped in a list."""
    return axes[0] if len(axes) == 1 else Panels(axes)


def legend_entries(fig: Figure) -> dict[str, Artist]:
    """Return the first artist under each label, from the axes that have no legend of their own."""
    entries: dict[str, Artist] = {}
    for ax in fig.axes:
        if ax.get_legend() is None:
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
                entries.setdefault(label, handle)
    return entries


def add_legend(fig: Figure) -> None:
    """Put one legend under the panels, where it cannot cover a curve, unless there is one."""
    fig.legends[:] = [legend for legend in fig.legends if legend.get_gid() != "house"]
    if not fig.legends and (entries := legend_entries(fig)):
        rows = ceil(sum(LEGEND_KEY + len(label) for label in entries) / LEGEND_LINE)
        layout: dict[str, Any] = {"loc": "outside lower center", "ncols": ceil(len(entries) / rows)}
        with house_style():
            fig.legend(entries.values(), entries, **layout).set_gid("house")
