"""Build figures in the house style, and put them on the page with a caption and alt text."""

import base64
import io
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..tables import escape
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
        for ax, panel in zip(
            fig.subplots(rows, len(panels) // rows, squeeze=False).flat, panels, strict=True
        ):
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


def with_footer(picture: Image.Image, lines: Sequence[str], table: str = "") -> Image.Image:
    """Return the picture with lines of text, and then a table, under it."""
    rows = [row for line in lines for row in textwrap.wrap(line, 116)]
    with house_style():
        footer = Figure((WIDTH / 100, 0.08 + 0.17 * (len(rows) + len(table.splitlines()))), dpi=DPI)
        FigureCanvasAgg(footer)
        style: dict[str, Any] = {"size": 9, "color": "0.25", "parse_math": False}
        footer.text(0.01, 0.97, "\n".join(rows), va="top", **style)
        footer.text(0.01, 0.03, table, va="bottom", family="monospace", **style)
    return Image.fromarray(
        np.vstack([np.asarray(image.convert("RGB")) for image in (picture, paint(footer))])
    )


def describe(fig: Figure) -> str:
    """Say in words what the panels plot."""
    parts = []
    for ax in fig.axes:
        plotted = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
        parts.append(": ".join(filter(None, [ax.get_title(), plotted])).replace("\n", " "))
    shown = ", ".join(text.get_text() for legend in fig.legends for text in legend.get_texts())
    return "Figure. " + "; ".join(filter(None, parts)) + "." + (shown and f" It shows {shown}.")


def publish(picture: Image.Image, alt: str, caption: str, live: Mapping[str, Any] = {}) -> None:
    """Display a picture and its caption. A front end that can run `live` shows that instead."""
    stream = io.BytesIO()
    picture.convert("RGB").save(stream, "png")
    bundle = {"image/png": base64.b64encode(stream.getvalue()).decode(), "text/plain": alt, **live}
    caption = " ".join(caption.split())
    display(bundle, raw=True, metadata={"image/png": {"alt": f"{alt} {caption}", "width": WIDTH}})
    if caption:
        html = f'<p style="max-width: {WIDTH}px"><em>{escape(caption)}</em></p>'
        display({"text/html": html, "text/plain": caption}, raw=True)


def show(fig: Figure, caption: str) -> None:
    """Display a figure made by `figure`, with a legend, alt text and the caption."""
    add_legend(fig)
    publish(paint(fig), describe(fig), caption)
