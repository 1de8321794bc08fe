"""Repaint a figure in a few milliseconds, and never differently from a new one.

Most of matplotlib's time goes on axes, ticks and text. So a frame that leaves this scenery as it
was restores a picture of it, and paints only what `draw` added. Any other frame starts again,
on a new figure.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.artist import Artist, getp
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from PIL import Image

from . import figures
from .figures import Panel, add_legend, pack
from .page import pixels
from .scenery import Scenery
from .style import house_style

Draw = Callable[[Any], object]
NO_NEW_FIGURES = {"figure.hooks": [f"{__name__}:refuse_pyplot"]}
NO_PYPLOT = (
    "draw called pyplot, which draws on a figure of its own. Use the axes that draw is given: "
    "ax.plot for plt.plot, ax.set_title for plt.title, ax.figure.colorbar for plt.colorbar, and "
    "df.plot(ax=ax). Leave out plt.figure, plt.subplots and plt.show."
)


class Canvas:
    """A figure on which one drawing replaces another. `layout` is as for `figure`."""

    def __init__(self, panels: Sequence[Panel], layout: dict[str, Any], first: Draw) -> None:
        self._panels, self._layout = [dict(panel) for panel in panels], layout
        self._described: object = None  # the scenery in the background, while that can be reused
        self._held: list[tuple[int, Any, str]] = []  # (panel, "x" or "y", scale)
        self.figure = self._blank()
        self._agg: Any = self.figure.canvas  # holds megabytes of pixels, so it serves every figure
        self._hold_limits(first)

    @house_style(NO_NEW_FIGURES)
    def new_figure(self, draw: Draw) -> Figure:
        """Return an ordinary figure with `draw`'s drawing on it."""
        self._call(draw, figure := self._blank())
        add_legend(figure)
        return figure

    @house_style(NO_NEW_FIGURES)
    def frame(self, draw: Draw) -> Image.Image:
        """Return the picture that `draw(axes)` makes. It is valid until the next frame."""
        described, self._described = self._described, None  # an error leaves nothing to reuse
        if described is None or not self._repaint(draw, described):
            described = self._start_again(draw)
        self._described = described
        return pixels(self.figure)

    def _repaint(self, draw: Draw, described: object) -> bool:
        """Try the short cut, and return whether it was safe."""
        for artist in self._scenery.added():
            if artist.axes is not None:  # contours take their labels with them
                artist.remove()
        for rewind in self._rewinders:
            rewind()
        if self._scenery.watch(lambda: self._call(draw, self.figure)) != described:
            return False
        if not self._all_on_panels():
            return False
        self._agg.restore_region(self._background)
        self._paint_foreground()
        return True

    def _start_again(self, draw: Draw) -> object:
        """Paint a new figure. Describe its scenery, if the next frame may try the short cut."""
        self.figure = self._agg.figure = figure = self._blank()
        figure.set_canvas(self._agg)
        self._rewinders = list(map(_rewinder, figure.axes, self._panels))
        self._scenery = Scenery(figure)
        described = self._scenery.watch(lambda: self._call(draw, figure))
        add_legend(figure)
        if described is None or any(ax.name != "rectilinear" for ax in figure.axes):
            self._agg.draw()
            return None
        # Lay it out once, with everything on show.
        engine: Any = figure.get_layout_engine()
        engine.execute(figure)
        figure.set_layout_engine("none")
        if not self._all_on_panels():
            self._agg.draw()
            return None
        hidden = self._foreground()
        for artist in hidden:
            artist.set_visible(False)
        self._agg.draw()
        for artist in hidden:
            artist.set_visible(True)
        figure.set_layout_engine(engine)
        self._background = self._agg.copy_from_bbox(figure.bbox)
        self._scenery.take_stock()
        self._paint_foreground()
        return described

    def _all_on_panels(self) -> bool:
        for ax in self.figure.axes:
            ax.apply_aspect()  # which puts it in its final place
        return all(map(_stays_on_its_panel, self._scenery.added()))

    def _foreground(self) -> list[Artist]:
        """Return what `draw` added, and the spines, which lie above some of it and below the rest."""
        framed = [ax for ax in self.figure.axes if ax.axison and ax.get_frame_on()]
        spines = [spine for ax in framed for spine in ax.spines.values()]
        return [artist for artist in [*self._scenery.added(), *spines] if artist.get_visible()]

    def _paint_foreground(self) -> None:
        renderer = self._agg.get_renderer()
        for artist in sorted(self._foreground(), key=Artist.get_zorder):
            artist.draw(renderer)

    def _blank(self) -> Figure:
        return figures.figure(*self._panels, **self._layout)[0]

    @house_style(NO_NEW_FIGURES)
    def _hold_limits(self, first: Draw) -> None:
        """Limits that were left out would jump about, so the first picture fixes them."""
        axes = [(k, ax, xy) for k, ax in enumerate(self.figure.axes) for xy in "xy"]
        if any(getp(ax, f"autoscale{xy}_on") for _, ax, xy in axes):
            self._call(first, self.figure)
        for k, ax, xy in axes:
            if getp(ax, f"autoscale{xy}_on") and ax.name == "rectilinear":
                self._panels[k][f"{xy}lim"] = getp(ax, f"{xy}lim")
                self._held.append((k, xy, getp(ax, f"{xy}scale")))

    def _call(self, draw: Draw, figure: Figure) -> None:
        axes, elsewhere = figure.axes, _artists_in_pyplot()
        draw(pack(axes))
        if _artists_in_pyplot() != elsewhere:
            raise ValueError(NO_PYPLOT)
        for k, xy, scale in self._held:  # such limits mean nothing on another scale
            still_held = getp(axes[k], f"{xy}lim") == self._panels[k][f"{xy}lim"]
            if still_held and getp(axes[k], f"{xy}scale") != scale:
                axes[k].autoscale(axis=xy)


def _rewinder(ax: Axes, panel: Panel) -> Callable[[], None]:
    """Return a function that makes an emptied Axes look to `draw` as it does now, when new."""
    place, xlim, ylim = ax.get_position(original=True), ax.get_xlim(), ax.get_ylim()
    texts = {text: text.get_text() for text in (ax.title, ax.xaxis.label, ax.yaxis.label)}

    def rewind() -> None:
        ax.containers.clear()
        ax.relim()
        ax.set_prop_cycle(panel.get("prop_cycle"))
        ax.set_position(place, "active")
        if (ax.get_xlim(), ax.get_ylim()) != (xlim, ylim):  # to set them is slow
            Axes.set_xlim(ax, xlim)  # by way of the class, or `Scenery` would record it
            Axes.set_ylim(ax, ylim)
        ax.set_autoscale_on(False)  # every panel has limits by now
        for text, words in texts.items():
            text.set_text(words)

    return rewind


def _stays_on_its_panel(artist: Any) -> bool:
    """Can this artist be painted last, without covering scenery or changing the layout?"""
    panel = artist.axes.bbox.padded(0.01)  # pixels, for rounding error
    if not isinstance(artist, Line2D | Collection | Patch | AxesImage | Text | Legend):
        return False  # other kinds may reach beyond the box that they report
    clip = artist.get_clip_box() if artist.get_clip_on() else None
    box = clip or artist.get_tightbbox()
    return box is None or bool(panel.count_contains(box.get_points()) == 2)


def refuse_pyplot(stray: Figure) -> None:
    """pyplot calls this if `draw` makes it open a figure."""
    sys.modules["matplotlib.pyplot"].close(stray)
    raise ValueError(NO_PYPLOT)


def _artists_in_pyplot() -> int:
    """If pyplot has a figure open already, it draws on that."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    return len(pyplot.gcf().findobj()) if pyplot and pyplot.get_fignums() else 0
