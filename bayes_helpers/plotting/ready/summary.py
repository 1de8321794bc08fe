"""One figure for any result: its marginals, its pairs and, for chains, their traces."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ... import inputs
from ...approximate.chains import Chains
from ...posterior import Posterior
from .. import estimates, marks
from ..figures import blank, plain, show
from ..style import CHAIN_COLORS, house_style

MOST = 10  # parameters. Beyond that, the pairs would be too small to read


def summary(posterior: Posterior, names: Sequence[str] | None = None) -> Figure:
    """Show each parameter's posterior, with its prior if that is known, and each pair's.

    Chains also get traces. `names` picks up to ten parameters; by default it is the first ten.
    The figure is returned, for `savefig`.
    """
    known = getattr(posterior, "names", ())
    chosen: list[str] = []
    for name in known[:MOST] if names is None else inputs.labels(names):
        entries = [entry for entry in known if entry.startswith(f"{name}[")]  # if it is a vector
        chosen += entries or [name]
    places, size = estimates.pick(posterior, chosen, len(chosen)), len(chosen)
    if size > MOST:
        raise ValueError(f"names has {size} parameters, and the limit is {MOST}.")
    rows, traced = ceil(size / 4), isinstance(posterior, Chains)
    heights = [2.3 if size < 3 else 1.6 * rows]  # in inches: of the marginals, traces and pairs
    heights += [1.2 * rows] if traced else []
    heights += [min(1.7 * size - 1, 7.2)] if size > 1 else []
    fig = blank(sum(heights) + 0.4)
    ends = posterior.interval(0.99)
    views = ends + np.diff(ends) * [-0.15, 0.15]
    with house_style({"font.size": 9, "xtick.labelsize": 8, "ytick.labelsize": 8}):
        blocks = fig.add_gridspec(len(heights), height_ratios=heights)
        for block, draw in enumerate([_marginal, _trace] if traced else [_marginal]):
            cells = blocks[block].subgridspec(rows, ceil(size / rows))
            for k, d in enumerate(places):
                draw(_axes(fig, cells[k], size), posterior, d, views[d])
        if size > 1:
            _pairs(fig, blocks[-1].subgridspec(size - 1, size - 1), posterior, places, views)
    caption = "The posterior of each parameter"
    caption += ", the traces of up to four chains" * traced
    caption += ", and the regions that hold 50% and 95% of each pair" * (size > 1)
    caption += f". These are {size} of {len(known)} parameters" * (size < len(known))
    show(fig, f"{caption}.")
    return fig


def _axes(fig: Figure, cell: Any, size: int) -> Any:
    ax = fig.add_subplot(cell)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6 if size < 3 else 3, steps=[1, 2, 5, 10]))
    return ax


def _marginal(ax: Any, posterior: Posterior, d: int, view: Any) -> None:
    name, (x, density) = posterior.names[d], estimates.marginal(posterior, d)
    low, high = posterior.interval(0.98)[d]
    top = density[(x >= low) & (x <= high)].max(initial=0) or density.max()
    ax.set(xlim=view, ylim=(0, 1.1 * top), xlabel=plain(name), yticks=[])
    ax.spines.left.set_visible(False)
    if (prior := posterior.prior_of(name)) is not None:
        marks.density(ax, prior, "prior", zorder=3)
    marks.curve(ax, x, density, "posterior", fill=True)


def _trace(ax: Any, chains: Any, d: int, view: Any) -> None:
    """Show the chains with the lowest and the highest mean, and two between, so none can hide."""
    draws, order = chains.draws[..., d], chains.draws[..., d].mean(axis=1).argsort()
    steps = np.arange(0, draws.shape[1], 1 + draws.shape[1] // 1000)
    shown = order[np.unique(np.linspace(0, len(order) - 1, 4).astype(int))]
    for chain, color in zip(shown, CHAIN_COLORS, strict=False):
        marks.path(ax, steps, draws[chain, steps], color=color, linewidth=0.5, label="")
    ax.set(xlabel="draw", ylabel=plain(chains.names[d]))


def _pairs(fig: Figure, cells: Any, posterior: Posterior, places: list[int], views: Any) -> None:
    for (column, d), (row, e) in combinations(enumerate(places), 2):
        ax, names = _axes(fig, cells[row - 1, column], len(places)), posterior.names
        ax.set(xlim=views[d], ylim=views[e], xlabel=plain(names[d]), ylabel=plain(names[e]))
        marks.contours(ax, posterior, "posterior", names=(names[d], names[e]), linewidth=1)
        ax.label_outer()
        ax.tick_params(axis="x", labelrotation=60 * (len(places) > 5))
