"""Put a picture on the notebook's page, with a caption and alt text."""

import base64
import io
import textwrap
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from IPython.core.getipython import get_ipython
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..tables import escape
from .style import DPI, WIDTH, house_style

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
FOOTER_WIDTH, LINE_HEIGHT = 116, 0.17  # in characters and in inches, for 9-point type
_last_shown: WeakKeyDictionary[object, int] = WeakKeyDictionary()  # by execution count


def publish(
    owner: object, picture: Image.Image, alt: str, caption: str, widget: Any = None
) -> None:
    """Display a picture and its caption. A front end that can run `widget` shows that instead."""
    caption = " ".join(caption.split())
    if (shell := get_ipython()) is None:  # a script has nowhere to put a picture
        print(f"{alt} {caption}".strip())
        return
    _last_shown[owner] = shell.execution_count
    png = base64.b64encode(encode(picture.convert("RGB"), "png")).decode()
    bundle: dict[str, Any] = {"image/png": png, "text/plain": alt}
    if widget is not None:
        bundle[WIDGET_VIEW] = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display(bundle, raw=True, metadata={"image/png": {"alt": f"{alt} {caption}", "width": WIDTH}})
    if caption:
        html = f'<p style="max-width: {WIDTH}px"><em>{escape(caption)}</em></p>'
        display({"text/html": html, "text/plain": caption}, raw=True)


def shown_by_this_cell(owner: object) -> bool:
    """A cell may end with a call that both shows something and returns it. Once is enough."""
    return bool(_last_shown.get(owner) == getattr(get_ipython(), "execution_count", 0))


def paint(fig: Figure) -> Image.Image:
    """Draw the whole figure and return its pixels."""
    fig.canvas.draw()
    return pixels(fig)


def pixels(fig: Figure) -> Image.Image:
    """Return a view of what is on the figure's canvas now."""
    buffer = fig.canvas.buffer_rgba()  # type: ignore[attr-defined]
    return Image.frombuffer("RGBX", buffer.shape[1::-1], buffer, "raw", "RGBX", 0, 1)


def encode(picture: Image.Image, kind: str, **options: Any) -> bytes:
    """Return the bytes of a PNG or JPEG file."""
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def with_footer(picture: Image.Image, lines: Sequence[str], table: str = "") -> Image.Image:
    """Return the picture with lines of text, and then a table, under it."""
    rows = [row for line in lines for row in textwrap.wrap(line, FOOTER_WIDTH)]
    height = 0.08 + LINE_HEIGHT * (len(rows) + len(table.splitlines()))
    with house_style():
        footer = Figure(((picture.width + 0.5) / DPI, height), dpi=DPI)  # pixels are rounded down
        FigureCanvasAgg(footer)
        style: dict[str, Any] = {"size": 9, "color": "0.25", "parse_math": False}
        footer.text(0.01, 0.97, "\n".join(rows), va="top", **style)
        footer.text(0.01, 0.03, table, va="bottom", family="monospace", **style)
        parts = [np.asarray(image.convert("RGB")) for image in (picture, paint(footer))]
    return Image.fromarray(np.vstack(parts))


def describe(fig: Figure) -> str:
    """Say in words what the panels plot. The server extension knows our outputs by the first word."""
    parts = [fig.get_suptitle()]
    for ax in fig.axes:
        plotted = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
        parts.append(": ".join(filter(None, [ax.get_title(), plotted])).replace("\n", " "))
    shown = ", ".join(text.get_text() for legend in fig.legends for text in legend.get_texts())
    return f"Figure. {'; '.join(filter(None, parts))}.{shown and f' It shows {shown}.'}"
