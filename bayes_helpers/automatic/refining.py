"""Widen a grid until it holds the posterior, and refine it until the answer settles."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..approximate.grid import Grid, grid
from ..inputs import Array
from ..model import Model
from ..posterior import InferenceError
from .axes import Axis
from .probing import PAIRS, fence_off, find_break
from .space import Frame, Space

BUDGET, SLOW_BUDGET = 20_000_000, 2_000_000  # cells, for a model that is vectorised or is not
TOLERANCE = 1e-3  # on the change between two grids
FIRST_COUNTS = {1: 1000, 2: 64, 3: 24, 4: 14, 5: 11, 6: 10}  # along each axis, by dimension
REFINEMENT = 4.3  # on the number of cells. Not whole, so that two grids share no accident
MARGIN, MOST_GROWTH = 1.2, 4  # on the count along an axis whose cells are wider than an sd
ABRUPT = 100  # a cap on a second difference, so that one step cannot pass for a narrow peak
SEEN_CLIFF, SMALL_CLIFF = 1e-6, 0.01  # masses beside empty cells: to look into, and to let pass
SPREAD_OUT = 0.02  # the most mass in one cell, for a grid that need only show the ranges


def evaluate(model: Model, axes: Sequence[Axis], counts: Any, probing: bool) -> Grid:
    cuts = [axis.cut(count) for axis, count in zip(axes, counts, strict=True)]
    try:
        return grid(partial(model.log_joint, probing=probing), cuts)
    except InferenceError:
        grid(model.log_joint, cuts)  # which names a NaN, if that is the reason
        raise


def refine(
    space: Space, axes: Sequence[Axis], home: Frame | None, ranges_only: bool
) -> tuple[Sequence[Axis], Grid]:
    """Return the first grid that is wide enough, fine enough and agrees with a coarser one.

    With `ranges_only`, it need only be wide enough, and not rest on a handful of cells.
    """
    counts, previous, broken = np.full(space.size, FIRST_COUNTS[space.size]), None, ""
    budget = BUDGET if space.model.vectorized else SLOW_BUDGET
    while math.prod(counts.tolist()) <= budget:
        result = evaluate(space.model, axes, counts, probing=True)
        if home:
            fence_off(home, space.z(midpoints(result, result.mass.argmax())))
        wider = [axis.fitted(result, d) for d, axis in enumerate(axes)]
        coarseness, at_cliff = np.transpose([_texture(result.mass, d) for d in range(len(axes))])
        change = _change(previous, result) if previous else np.nan
        if not broken and (at_cliff.max() > SEEN_CLIFF or change > TOLERANCE):
            starts, others = np.split(space.z(result.sample(2 * PAIRS, rng=0)), 2)
            broken = find_break(space, starts, 2 * others - starts)
        # At a break the error falls only as the cells' width, which is worth the wait in a plane.
        attainable = change * (result.mass.size / budget) ** (1 / space.size)
        if broken and attainable > TOLERANCE and (space.size > 2 or budget < BUDGET):
            break
        if wider != list(axes):
            growth = np.divide([axis.length for axis in wider], [axis.length for axis in axes])
            axes, previous, seen = wider, None, "its tails reach very far"
        elif ranges_only and result.mass.max() < SPREAD_OUT:
            return axes, result
        elif coarseness.max() > 1:
            growth, previous = np.clip(MARGIN * coarseness, 1, MOST_GROWTH), None
            seen = "it is much narrower in places than the cells, as a thin ridge is"
        elif change < TOLERANCE and at_cliff.max() < SMALL_CLIFF:
            return axes, result
        else:
            growth, previous = np.full(space.size, REFINEMENT ** (1 / space.size)), result
            seen = "its summaries change with every refinement"
        counts = np.ceil(counts * growth).astype(int)
    advice = "Use bh.hmc, or centre any predictors."
    if broken:
        seen, advice = f"the density {broken}", "Use bh.metropolis, which needs no smoothness."
        advice += " If a parameter ends there, declare that in bounds." * ("-inf" in broken)
    raise InferenceError(
        f"No grid of up to {budget:,} cells resolves this posterior: {seen}. {advice} "
        "For a rougher answer, set ranges and points yourself."
    )


def midpoints(result: Grid, cells: Any) -> Array:
    """Return θ at the middle of a cell, or of several, numbered as in `mass.ravel()`."""
    index = np.unravel_index(cells, result.mass.shape)
    return np.transpose([along[k] for along, k in zip(result.midpoints, index, strict=True)])


@np.errstate(all="ignore")
def _texture(mass: Array, d: int) -> tuple[float, float]:
    """Along axis d: the cells' width in local sds, and the mass that borders on empty cells.

    For a Gaussian, the second difference of the log mass is -(width / sd)².
    """
    mass = np.moveaxis(mass, d, 0)
    bend = np.abs(np.diff(np.log(mass), 2, axis=0))
    smooth, inner = np.isfinite(bend), mass[1:-1]
    width = np.sqrt(np.sum(inner * bend.clip(max=ABRUPT), where=smooth))
    return width, np.sum(inner, where=~smooth)


@np.errstate(all="ignore")
def _change(old: Grid, new: Grid) -> float:
    """Return the largest change in the log evidence, or in a moment in units of the sds."""
    means, covs = (new.mean - old.mean) / new.sd, (new.cov - old.cov) / np.outer(new.sd, new.sd)
    return np.abs([new.log_evidence - old.log_evidence, *means, *covs.flat]).max()
