"""Things to draw on matplotlib axes, each in the look of a role.

A mark is listed in the legend under its role, unless `label` renames it or is "". `color`
replaces the role's colour, and further keyword arguments go to matplotlib.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from ..approximate.grid import Grid
from ..examples import Target
from ..inputs import Array
from ..posterior import Posterior
from . import estimates
from .figures import plain
from .style import look

# The outlines of each result, since explorers redraw one result often.
_traced: WeakKeyDictionary[Posterior, Any] = WeakKeyDictionary()


def _style(role: str, given: dict[str, Any], **defaults: Any) -> dict[str, Any]:
    """Return keywords for matplotlib: the role's label and colour, the defaults, and the user's."""
    return {"label": role, "color": look(role).color, **defaults, **normalize_kwargs(given, Line2D)}


def _filled(role: str, given: dict[str, Any], opacity: float, **defaults: Any) -> dict[str, Any]:
    """The same for a shape, whose inside is a paler shade of its edge."""
    style = _style(role, given, **defaults)
    color = style.pop("color")
    return {"facecolor": to_rgba(color, opacity), "edgecolor": color, **style}


def _shape(ax: Axes, outlines: list[Array], **style: Any) -> None:
    """Fill polygons as a single path, which is much quicker than one artist for each."""
    joined = Path.make_compound_path(*(Path(np.vstack([o, o[:1]]), closed=True) for o in outlines))
    ax.add_artist(PathPatch(joined, **style))
    if ax.get_autoscalex_on() or ax.get_autoscaley_on():
        ax.update_datalim(joined.vertices)
        ax.autoscale_view()


def _evenly(ax: Axes, ends: ArrayLike, count: int) -> Array:
    """Return values from one end to the other that look evenly spaced on the x axis."""
    scale = ax.xaxis.get_transform()
    ends = np.array(ax.xaxis.limit_range_for_scale(*np.asarray(ends)))  # such as above zero
    low, high = scale.transform(ends)
    values = scale.inverted().transform(np.linspace(low, high, count))
    return np.r_[ends[0], values[1:-1], ends[1]]


def curve(
    ax: Axes, x: ArrayLike, y: ArrayLike, role: str, fill: bool = False, **style: Any
) -> None:
    """Draw y against x. With `fill`, shade the area under it."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    style = _style(role, style, linestyle=look(role).linestyle, linewidth=2.2)
    if fill:
        top = np.nan_to_num(y, posinf=1e6)  # a density may be infinite at a bound
        outline = np.c_[np.r_[x[0], x, x[-1]], np.r_[0, top, 0]]
        _shape(ax, [outline], facecolor=to_rgba(style["color"], 0.18), linewidth=0)
    ax.plot(x, y, **style)


def path(ax: Axes, x: ArrayLike, y: ArrayLike, role: str = "approximation", **style: Any) -> None:
    """Join the steps of a chain or an optimiser with a thin, solid line."""
    ax.plot(x, y, **_style(role, style, linewidth=1, markersize=3))


def density(
    ax: Axes, distribution: Any, role: str = "posterior", name: str | None = None, **style: Any
) -> None:
    """Draw the density of a frozen scipy.stats distribution, or of any result's parameter `name`."""
    style = {"fill": role == "posterior", **style}
    if not hasattr(distribution, "ppf"):
        (d,) = estimates.pick(distribution, name, 1)
        curve(ax, *estimates.marginal(distribution, d), role, **style)
        return
    # Points of its own keep a narrow peak from slipping between evenly spaced ones.
    x = _evenly(ax, distribution.ppf([1e-4, 1 - 1e-4]), 120)
    if not ax.get_autoscalex_on():
        x = np.unique(np.r_[x.clip(*ax.get_xbound()), _evenly(ax, ax.get_xbound(), 160)])
    curve(ax, x, distribution.pdf(x), role, **style)


def lines(ax: Axes, x: ArrayLike, ys: ArrayLike, role: str, **style: Any) -> None:
    """Draw each row of `ys`, shape (n, len(x)), as a thin line."""
    segments = np.stack(np.broadcast_arrays(np.asarray(x), np.asarray(ys)), axis=-1)
    style = _style(role, style, linewidth=1, alpha=0.85)
    ax.add_collection(LineCollection(list(segments), **style))
    ax.autoscale_view()


def points(ax: Axes, x: ArrayLike, y: ArrayLike, role: str = "data", **style: Any) -> None:
    """Draw a marker at each (x, y)."""
    marker = look(role).marker
    size = {"*": 13, "X": 7}.get(marker, 5)
    rim = {"markeredgecolor": "white", "markeredgewidth": 0.5}
    ax.plot(
        x, y, **_style(role, style, linestyle="", marker=marker, markersize=size, zorder=3, **rim)
    )


def cloud(ax: Axes, x: ArrayLike, y: ArrayLike, role: str = "approximation", **style: Any) -> None:
    """Draw many points, such as a sampler's draws, with small markers."""
    size = 4 if look(role).marker == "X" else 2.5
    points(ax, x, y, role, **_style(role, style, markersize=size, markeredgewidth=0))


def rule(
    ax: Axes, role: str, *, x: float | None = None, y: float | None = None, **style: Any
) -> None:
    """Draw a vertical line at `x`, or a horizontal one at `y`."""
    style = _style(role, style, linestyle=look(role).linestyle, linewidth=1.4)
    if x is not None:
        ax.add_artist(Line2D([x, x], [0, 1], transform=ax.get_xaxis_transform(), **style))
    if y is not None:
        ax.add_artist(Line2D([0, 1], [y, y], transform=ax.get_yaxis_transform(), **style))


def band(ax: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, role: str, **style: Any) -> None:
    """Shade between two curves."""
    x, low, high = np.broadcast_arrays(np.asarray(x), np.asarray(low), np.asarray(high))
    outline = np.c_[np.r_[x, x[::-1]], np.r_[low, high[::-1]]]
    _shape(ax, [outline], **_filled(role, style, 0.3, linewidth=0))


def bars(
    ax: Axes, x: ArrayLike, heights: ArrayLike, role: str, width: ArrayLike = 0.8, **style: Any
) -> None:
    """Draw a bar from zero to each height, centred on each x."""
    x, top, half = np.broadcast_arrays(np.atleast_1d(x), np.asarray(heights), np.divide(width, 2))
    corners = np.array([[x - half, 0 * top], [x - half, top], [x + half, top], [x + half, 0 * top]])
    style = _filled(role, style, 0.45, linewidth=0.8)
    collection = PolyCollection(list(corners.transpose(2, 0, 1)), snap=False, **style)
    collection.sticky_edges.y.append(0)
    ax.add_collection(collection)
    ax.autoscale_view()


def _regions(
    ax: Axes, levels: list[list[Array]], role: str, fill: bool, style: dict[str, Any]
) -> None:
    style = _filled(role, style, 0.22 if fill else 0, linestyle=look(role).linestyle, linewidth=1.6)
    for outlines in levels:
        _shape(ax, outlines or [np.zeros((1, 2))], **style)


def ellipses(
    ax: Axes, mean: ArrayLike, cov: ArrayLike, role: str, fill: bool = True, **style: Any
) -> None:
    """Draw the ellipses that hold 50% and 95% of a two-dimensional Gaussian."""
    levels = estimates.rings(np.asarray(mean), np.asarray(cov, dtype=float))
    _regions(ax, levels, role, fill, style)


def contours(
    ax: Axes,
    grid: Posterior,
    role: str = "posterior",
    fill: bool = True,
    names: Sequence[str] | None = None,
    **style: Any,
) -> None:
    """Draw the smallest regions that hold 50% and 95% of two parameters, of a grid or any result."""
    places = estimates.pick(grid, names, 2)
    key, traced = tuple(places), _traced.setdefault(grid, {})
    if key not in traced:
        traced[key] = estimates.outlines(grid, places)
    _regions(ax, traced[key], role, fill, style)


def target(ax: Axes, target: Target) -> None:
    """Set the axes to a target's view, and draw its true posterior."""
    xlabel, ylabel = map(plain, target.labels or target.model.names)
    ax.set(xlim=target.xlim, ylim=target.ylim, xlabel=xlabel, ylabel=ylabel)
    contours(ax, target.truth, "posterior", label="true posterior")


def histogram(
    ax: Axes,
    values: ArrayLike | Posterior,
    role: str = "posterior",
    bins: int = 40,
    weights: ArrayLike | None = None,
    name: str | None = None,
    **style: Any,
) -> None:
    """Draw the density of `values`, or of a result's parameter `name`, between the x limits.

    Values outside the limits still count.
    """
    if isinstance(values, Posterior):
        places = estimates.pick(values, name, 1)
        view = values.interval(0.999)[places[0]]
        values, weights = estimates.draws_of(values, places)
    else:
        view = np.histogram_bin_edges(values, 1)
    values = np.ravel(values)
    weights = np.ones(len(values)) if weights is None else np.ravel(weights)
    ends = view if ax.get_autoscalex_on() else ax.get_xbound()
    edges = np.asarray(bins) if np.ndim(bins) else _evenly(ax, ends, bins + 1)
    mass, _ = np.histogram(values, edges, weights=weights / weights.sum())
    widths = np.diff(edges)
    bars(ax, edges[:-1] + widths / 2, mass / widths, role, widths, **style)


def cells(ax: Axes, grid: Grid, role: str = "approximation", **style: Any) -> None:
    """Draw a grid's density cell by cell: as bars for one parameter, as shades for two."""
    if grid.mass.ndim == 1:
        edges = grid.edges[0]
        bars(ax, (edges[1:] + edges[:-1]) / 2, grid.density, role, np.diff(edges), **style)
        return
    estimates.pick(grid, None, 2)
    style = _style(role, style)
    ends = [to_rgba("white"), to_rgba(style["color"], 0.75)]
    shades = LinearSegmentedColormap.from_list(role, ends, N=64)
    ax.pcolormesh(*grid.edges, grid.density.T, cmap=shades, vmin=0, zorder=0)
    # matplotlib cannot put a mesh in a legend, so an empty patch stands in for it.
    ax.add_artist(PathPatch(Path(np.empty((0, 2))), **style))
