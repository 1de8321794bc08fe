"""Build figures in the house style, and paint them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .style import DPI, RC, WIDTH

Panel = Mapping[str, Any]


def house_style() -> AbstractContextManager[None]:
    """Apply the style for the length of a `with` block, leaving the user's own settings alone."""
    return matplotlib.style.context(["default", RC])


def figure(*panels: Panel, height: float = 3.0, rows: int = 1) -> tuple[Figure, Any]:
    """Return a figure and its axes, side by side: one Axes for one panel, or else a list.

    Each panel is a dict for `Axes.set`, such as dict(title="Prior", xlabel="θ", xlim=(0, 1)).
    The figure is 8 inches wide and `height` inches high, with its panels in `rows` rows.
    """
    if not panels or not all(isinstance(panel, Mapping) for panel in panels):
        raise TypeError("panels must be one or more dicts, such as dict(xlabel='θ', xlim=(0, 1)).")
    if len(panels) % rows:
        raise ValueError(f"rows is {rows}, which does not divide the {len(panels)} panels.")
    with house_style():
        fig = Figure((WIDTH / 100, height), dpi=DPI, layout="constrained")
        FigureCanvasAgg(fig)
        axes = fig.subplots(rows, len(panels) // rows, squeeze=False)
        for ax, panel in zip(axes.flat, panels, strict=True):
            # Scales first, since they reset the ticks, and limits last, since ticks move them.
            keys = sorted(panel, key=lambda key: key.endswith("lim") - key.endswith("scale"))
            ax.set(**{key: panel[key] for key in keys})
    return fig, pack(fig.axes)


def pack(axes: Sequence[Axes]) -> Any:
    """Follow matplotlib's habit: a lone Axes is not wrapped in a list."""
    return axes[0] if len(axes) == 1 else list(axes)


def legend_entries(fig: Figure) -> dict[str, Artist]:
    """Return the first artist under each label, from the axes that have no legend of their own."""
    entries: dict[str, Artist] = {}
    for ax in fig.axes:
        if ax.get_legend() is None:
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
                entries.setdefault(label, handle)
    return entries


def add_legend(fig: Figure) -> None:
    """Put one legend under the panels, where it cannot cover a curve."""
    fig.legends.clear()
    if entries := legend_entries(fig):
        rows = int(np.ceil(sum(len(label) + 9 for label in entries) / 108))
        columns = int(np.ceil(len(entries) / rows))
        with house_style():
            fig.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def paint(fig: Figure) -> Image.Image:
    """Draw the whole figure and return its pixels."""
    with house_style():
        fig.canvas.draw()
    return pixels(fig)


def pixels(fig: Figure) -> Image.Image:
    """Return a view of what is on the figure's canvas now."""
    buffer = fig.canvas.buffer_rgba()  # type: ignore[attr-defined]
    return Image.frombuffer("RGBX", buffer.shape[1::-1], buffer, "raw", "RGBX", 0, 1)
