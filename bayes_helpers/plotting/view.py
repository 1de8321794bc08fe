"""An explorer's widgets: a row for each control, the picture, and a line under it."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets
from PIL import Image

from ..tables import Table, escape, format_value
from .controls import Control
from .page import encode
from .style import WIDTH

Readout = Mapping[str, object] | Table


class View:
    """Each part is updated in place, so that nothing flickers or jumps."""

    def __init__(self, controls: Mapping[str, Control], on_reset: Callable[[], None]) -> None:
        self.widgets = {name: control.widget() for name, control in controls.items()}
        self.rows = {name: ipywidgets.HBox([widget]) for name, widget in self.widgets.items()}
        self.image = ipywidgets.Image(format="jpeg", layout={"width": "100%", "margin": "0"})
        self.status = ipywidgets.HTML()
        self.reset = ipywidgets.Button(
            description="Reset", layout={"width": "70px", "flex": "none"}
        )
        self.reset.on_click(lambda _: on_reset())
        footer = ipywidgets.HBox([self.status, self.reset])
        footer.layout.justify_content = "space-between"
        self.box = ipywidgets.VBox([*self.rows.values(), self.image, footer])
        self.box.layout.max_width = f"{WIDTH}px"
        self._links = {name: self._add_player(name) for name in controls if controls[name].play}

    def show_picture(self, picture: Image.Image) -> None:
        # JPEG encodes several times as fast as PNG. At twice the page's size, it still looks crisp.
        self.image.value = encode(picture, "jpeg", quality=90)

    def show_readout(self, readout: Readout) -> None:
        if isinstance(readout, Table):
            self.status.value = f'<div class="jp-RenderedHTMLCommon">{readout._repr_html_()}</div>'
            return
        entry = '<span style="white-space: nowrap">{} <b>{}</b></span>'
        self.status.value = " &emsp; ".join(
            entry.format(escape(name), escape(format_value(x))) for name, x in readout.items()
        )

    def show_error(self, message: str) -> None:
        self.status.value = f'<b role="alert">The picture is out of date. {escape(message)}</b>'

    def stop_playing(self) -> None:
        """Replace the play buttons. Merely pausing them would race with steps already sent."""
        for name, link in self._links.items():
            old = self.rows[name].children[1]
            link.unlink()
            self._links[name] = self._add_player(name)
            _close(old)

    def close(self) -> None:
        _close(self.box)

    def _add_player(self, name: str) -> Any:
        slider = self.widgets[name]
        settings = {key: getattr(slider, key) for key in ("min", "max", "step", "value")}
        player = ipywidgets.Play(**settings, interval=200, layout={"flex": "none"})
        self.rows[name].children = [slider, player]
        # Linked in the kernel: a link in the browser would delay each picture by a message.
        return ipywidgets.link((slider, "value"), (player, "value"))


def _close(widget: Any) -> None:
    """ipywidgets closes neither a box's children, nor a widget's layout and style."""
    for child in getattr(widget, "children", []):
        _close(child)
    for part in (widget, widget.layout, getattr(widget, "style", None)):
        if part is not None:
            part.close()
