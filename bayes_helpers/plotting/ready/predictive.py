"""Could the model have made these data?"""

from math import ceil

import numpy as np
from matplotlib.figure import Figure

from ...built.model import BuiltModel
from ...inputs import Array, Seed
from ...posterior import Posterior
from .. import marks
from ..figures import figure, plain, show

SETS = 40  # simulated data sets
GROUPS, BINS = 10, 24  # at most: averages along x, and bars in a histogram


def predictive_check(
    model: BuiltModel, posterior: Posterior | None = None, x: str | None = None, rng: Seed = 0
) -> Figure:
    """Show the data beside sets that the model simulates, from its prior or from `posterior`.

    One panel has the histogram of each set. If the likelihood names a column, another has each
    set's averages along the column `x`, by default the first. The figure is returned.
    """
    if not isinstance(model, BuiltModel):
        raise TypeError(
            f"model, the first argument, must come from bh.build_model, but is a {type(model).__name__}."
        )
    y, name = model.likelihood.y, plain(model.observed)
    columns = {key: c for key, c in model.likelihood.columns.items() if c.ndim == 1}
    if x not in [None, *columns]:
        raise ValueError(f"x must be one of the likelihood's columns, {list(columns)}, not {x!r}.")
    if y.ndim > 1 or not len(y):
        raise ValueError(f"The check needs one number a row, but the data have shape {y.shape}.")
    x, sets = x or next(iter(columns), None), model.simulate(SETS, rng, posterior)
    source = "prior" if posterior is None else "posterior"
    panels = [dict(title=f"{source.title()} predictive check", xlabel=name, ylabel="share of rows")]
    panels += [dict(xlabel=plain(x), ylabel=f"average {name}")] if x else []
    fig, _ = figure(*panels)
    label, edges = f"{SETS} data sets from the {source}", _edges(y, sets)
    shares = np.array([np.histogram(values, edges)[0] for values in [y, *sets]]) / len(y)
    middles = (edges[1:] + edges[:-1]) / 2
    marks.bars(fig.axes[0], middles, shares[0], "neutral", np.diff(edges), label="data")
    if len(middles) < 5:  # a slope between so few bars would mean nothing
        middles, shares = np.add.outer(middles, [-0.45, 0.45]).ravel(), shares.repeat(2, axis=1)
    marks.lines(fig.axes[0], middles, shares[1:], source, label=label, alpha=0.45)
    caption = (
        f"Each thin line is a data set that the model made, with parameters from the {source}."
    )
    if x:
        places, observed, *simulated = _averages(np.vstack([columns[x], y, sets]).astype(float))
        marks.lines(fig.axes[1], places, simulated, source, label=label, alpha=0.45)
        marks.points(fig.axes[1], places, observed)
        caption += f" On the right, the rows are averaged in {len(places)} groups by {x}."
    show(fig, caption)
    return fig


def _averages(table: Array) -> Array:
    """Average each row within groups of about equal size, cut between values of the first row."""
    cuts = np.unique(along := table[0])
    if len(cuts) > GROUPS:
        cuts = np.sort(along)[:: ceil(len(along) / GROUPS)]
    groups = np.digitize(along, cuts)
    return np.column_stack([table[:, groups == k].mean(axis=1) for k in np.unique(groups)])


def _edges(y: Array, sets: Array) -> Array:
    """Return bins for all the data and most of the simulations. Counts get whole bins."""
    low, high = np.quantile(sets, [0.02, 0.98], method="nearest")
    low, high = min(low, y.min()), max(high, y.max())
    if (sets % 1 == 0).all():
        step = np.ceil((high - low + 1) / BINS)
        return low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    return np.linspace(low, high, int(np.clip(2 * np.sqrt(len(y)), 8, BINS)) + 1)
