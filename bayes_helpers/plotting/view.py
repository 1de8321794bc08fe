"""An explorer's widgets: a row for each control, the picture with its readout, and two buttons."""

from collections.abc import Mapping
from importlib import resources
from typing import Any

import ipywidgets
import traitlets
from anywidget import AnyWidget
from PIL import Image

from ..tables import Table, escape, format_value
from .controls import Control
from .page import encode

Readout = Mapping[str, object] | Table


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath("browser", name).read_text("utf-8")


class Picture(AnyWidget):
    """An <img> that reports what the pointer does. A frame and its readout go in one message."""

    _esm = _asset("picture.js")
    jpeg = traitlets.Bytes().tag(sync=True)
    alt = traitlets.Unicode().tag(sync=True)
    readout = traitlets.Unicode().tag(sync=True)  # as HTML
    areas: Any = traitlets.Dict().tag(sync=True)  # from `pointer.area`, by control
    # The browser lists [serial, control, row, place] for each edit after the last one `seen`.
    edits: Any = traitlets.List().tag(sync=True, echo_update=False)
    seen = traitlets.Int().tag(sync=True)


class Present(AnyWidget):
    """The button for full screen. It also looks after the keyboard, for the whole explorer."""

    _esm = _asset("present.js")
    _css = _asset("explorer.css")


class View:
    """Each part is updated in place, so that nothing flickers or jumps.

    A play button and a typed number only move their slider, so `widgets` tell of every move.
    """

    def __init__(self, controls: Mapping[str, Control]) -> None:
        self._controls = controls
        self.widgets = {name: control.widget() for name, control in controls.items()}
        self.rows = {name: _box("row", widget) for name, widget in self.widgets.items()}
        self._links = {name: self._add_player(name) for name, c in controls.items() if c.play}
        self.picture, present = Picture(), Present()
        present.on_msg(self._typed)
        self.reset = ipywidgets.Button(description="Reset")
        buttons = _box("buttons", self.reset, present)
        self.box = _box("explorer", _box("controls", *self.rows.values()), self.picture, buttons)

    def show(self, picture: Image.Image, alt: str, readout: Readout, areas: Any) -> None:
        with self.picture.hold_sync():
            # JPEG encodes several times as fast as PNG, and at twice the page's size looks crisp.
            self.picture.jpeg = encode(picture, "jpeg", quality=75)
            self.picture.alt, self.picture.readout, self.picture.areas = alt, _html(readout), areas

    def show_error(self, message: str) -> None:
        self.picture.readout = f'<b role="alert">The picture is out of date. {escape(message)}</b>'

    def stop_playing(self) -> None:
        """Replace the play buttons. Merely pausing them would race with steps already sent."""
        for name, link in self._links.items():
            link.unlink()
            old = self.rows[name].children[1]
            self._links[name] = self._add_player(name)
            _close(old)

    def close(self) -> None:
        _close(self.box)

    def _add_player(self, name: str) -> traitlets.link:
        control, slider = self._controls[name], self.widgets[name]
        player = ipywidgets.Play(control.index(slider.value), max=control.count - 1, interval=200)
        self.rows[name].children = [slider, player]
        return traitlets.link((slider, "value"), (player, "value"), (control.index, control.stop))

    def _typed(self, _: object, message: dict[str, Any], buffers: object) -> None:
        name = [name for name, c in self._controls.items() if not c.meanings][message["slider"]]
        if (value := self._controls[name].read(message["text"])) is not None:
            self.widgets[name].value = value


def _html(readout: Readout) -> str:
    if isinstance(readout, Table):
        return f'<div class="jp-RenderedHTMLCommon">{readout._repr_html_()}</div>'
    entry = '<span class="bayes-entry">{} <b>{}</b></span>'
    return " ".join(entry.format(escape(k), escape(format_value(x))) for k, x in readout.items())


def _box(kind: str, *children: Any) -> Any:
    return ipywidgets.VBox(children).add_class(f"bayes-{kind}")


def _close(widget: Any) -> None:
    """ipywidgets closes neither a box's children, nor a widget's layout and style."""
    for child in getattr(widget, "children", []):
        _close(child)
    for key in {"playing", "_playing"} & set(widget.keys):  # or its timer would outlive it
        setattr(widget, key, False)
    for part in (widget, widget.layout, getattr(widget, "style", None)):
        if part is not None:
            part.close()
