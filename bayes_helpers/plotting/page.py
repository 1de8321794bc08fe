"""Put a picture on the notebook's page, with a caption and alt text."""

import base64
import io
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..tables import escape
from .figures import add_legend, house_style, paint
from .style import DPI, WIDTH

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def show(fig: Figure, caption: str) -> None:
    """Display a figure made by `figure`, with a legend, alt text and the caption."""
    add_legend(fig)
    publish(paint(fig), describe(fig), caption)


def publish(picture: Image.Image, alt: str, caption: str, widget: Any = None) -> None:
    """Display a picture and its caption. A front end that can run `widget` shows that instead."""
    png = base64.b64encode(encode(picture.convert("RGB"), "png")).decode()
    bundle: dict[str, Any] = {"image/png": png, "text/plain": alt}
    if widget is not None:
        bundle[WIDGET_VIEW] = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    caption = " ".join(caption.split())
    display(bundle, raw=True, metadata={"image/png": {"alt": f"{alt} {caption}", "width": WIDTH}})
    if caption:
        html = f'<p style="max-width: {WIDTH}px"><em>{escape(caption)}</em></p>'
        display({"text/html": html, "text/plain": caption}, raw=True)


def encode(picture: Image.Image, kind: str, **options: Any) -> bytes:
    """Return the bytes of a PNG or JPEG file."""
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def with_footer(picture: Image.Image, lines: Sequence[str], table: str = "") -> Image.Image:
    """Return the picture with lines of text, and then a table, under it."""
    rows = [row for line in lines for row in textwrap.wrap(line, 116)]
    with house_style():
        footer = Figure((WIDTH / 100, 0.08 + 0.17 * (len(rows) + len(table.splitlines()))), dpi=DPI)
        FigureCanvasAgg(footer)
        style: dict[str, Any] = {"size": 9, "color": "0.25", "parse_math": False}
        footer.text(0.01, 0.97, "\n".join(rows), va="top", **style)
        footer.text(0.01, 0.03, table, va="bottom", family="monospace", **style)
    parts = [np.asarray(image.convert("RGB")) for image in (picture, paint(footer))]
    return Image.fromarray(np.vstack(parts))


def describe(fig: Figure) -> str:
    """Say in words what the panels plot."""
    parts = []
    for ax in fig.axes:
        plotted = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
        parts.append(": ".join(filter(None, [ax.get_title(), plotted])).replace("\n", " "))
    shown = ", ".join(text.get_text() for legend in fig.legends for text in legend.get_texts())
    return "Figure. " + "; ".join(filter(None, parts)) + "." + (shown and f" It shows {shown}.")
