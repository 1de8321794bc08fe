"""Repaint a figure in a few milliseconds.

Most of matplotlib's time goes on axes, ticks and text. Those are painted once and kept as a
background. Each frame restores it, paints only what was added to the axes, and takes that off.
"""

from collections.abc import Callable
from typing import Any

from matplotlib.artist import Artist, getp
from matplotlib.figure import Figure
from PIL import Image

from .figures import add_legend, legend_entries, pack, paint, pixels


class Canvas:
    """A figure on which one drawing replaces another."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._fixtures = {artist for ax in self.figure.axes for artist in ax.get_children()}
        self._background: Any = None
        self._scenery: object = None

    def frame(self, draw: Callable[[Any], None]) -> Image.Image:
        """Return the picture that `draw(axes)` makes. It is valid until the next frame."""
        canvas: Any = self.figure.canvas
        try:
            draw(pack(self.figure.axes))
            added = self._added()
            if (scenery := self._describe_scenery()) != self._scenery:
                self._paint_background(added)
                self._scenery = scenery
            canvas.restore_region(self._background)
            for artist in sorted(added, key=Artist.get_zorder):
                self.figure.draw_artist(artist)
        finally:
            for artist in self._added():
                artist.remove()
            for ax in self.figure.axes:
                ax.containers.clear()
                ax.set_prop_cycle(None)
        return pixels(self.figure)

    def _added(self) -> list[Artist]:
        children = (artist for ax in self.figure.axes for artist in ax.get_children())
        return [artist for artist in children if artist not in self._fixtures]

    def _describe_scenery(self) -> object:
        """Everything that `draw` may change and that shows in the background."""
        shown = "xlim", "xscale", "xlabel", "ylim", "yscale", "ylabel", "title", "aspect"
        settings = [getp(ax, name) for ax in self.figure.axes for name in shown]
        return list(legend_entries(self.figure)), settings

    def _paint_background(self, added: list[Artist]) -> None:
        add_legend(self.figure)
        for artist in added:
            artist.set(animated=True, in_layout=False)  # left out of a full draw
        for ax in self.figure.axes:
            ax.set_autoscale_on(False)  # limits that were not given stay as first drawn
            # Lay out from the same start every time, so that going back restores the picture.
            ax.set_subplotspec(ax.get_subplotspec())  # type: ignore[arg-type]
        images = [image for ax in self.figure.axes for image in ax.images]
        for image in images:  # a full draw includes images even when they are animated
            image.set_visible(False)
        paint(self.figure)
        for image in images:
            image.set_visible(True)
        self._background = self.figure.canvas.copy_from_bbox(self.figure.bbox)  # type: ignore[attr-defined]
