"""Choose a grid: widen it until it holds the posterior, refine it until the answer settles."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...inputs import Array
from ...model import Model
from ..errors import IMPROPER, InferenceError, piles_up
from ..peaks import find_peaks
from ..unbounded import Unbounded, resolvable_range
from .axes import Axis, StretchedAxis
from .cells import Grid, log_terms, normalise, sum_to

TOLERANCE = 1e-3  # on the change between two grids
TAIL = 1e-5  # on the share of mass and of variance in one unit of u at the end of an axis
FIRST_COUNTS = {1: 1000, 2: 64, 3: 24, 4: 14, 5: 11, 6: 10}


def stretched_axes(model: Model) -> list[StretchedAxis]:
    """Return axes that reach seven sds beyond every peak."""
    _first_counts(model)  # refuses too many parameters, before the search
    peaks = find_peaks(Unbounded(model), thorough=True)
    axes = []
    for d, bounds in enumerate(zip(model.low, model.high, strict=True)):
        centres, sds = np.array([(peak.centre[d], peak.sd[d]) for peak in peaks]).T
        axis = StretchedAxis(0, 0, centres, 3 * sds, bounds)
        ends = np.array([np.min(centres - 7 * sds), np.max(centres + 7 * sds)])
        start, stop = axis.u(ends.clip(*resolvable_range(*bounds)))
        axes.append(replace(axis, start=start, stop=stop))
    return axes


def refine(
    model: Model, axes: Sequence[Axis], ranges_only: bool = False
) -> tuple[Sequence[Axis], Grid]:
    """Return the first grid that is wide enough, smooth enough and agrees with a coarser one.

    With `ranges_only`, it need only be wide enough, and not rest on a handful of cells.
    """
    counts = _first_counts(model)
    previous, cliff_checked = None, False
    limit = 20_000_000 if model.vectorized else 2_000_000
    while math.prod(counts.tolist()) <= limit:
        cuts = [axis.cut(count) for axis, count in zip(axes, counts, strict=True)]
        terms = log_terms(model, cuts, probing=True)
        if terms.max() == -np.inf:
            log_terms(model, cuts)  # raises if NaN is the reason
        result = normalise(model, cuts, terms)
        wider = [_widen(axis, result, d) for d, axis in enumerate(axes)]
        growth = np.array([new.length / old.length for new, old in zip(wider, axes, strict=True)])
        textures = [_texture(terms, result.mass, d) for d in range(len(axes))]
        coarseness, at_cliff = np.transpose(textures)
        if at_cliff.max() > 1e-6 and not cliff_checked:
            log_terms(model, cuts)  # a NaN is harmless only in cells that nothing comes near
            cliff_checked = True
        if growth.max() > 1:
            axes, previous, cause = wider, None, "its tails reach very far"
        elif ranges_only and result.mass.max() < 0.02:
            return axes, result
        elif coarseness.max() > 1:
            growth, previous = np.clip(1.2 * coarseness, 1, 4), None
            cause = "it is a thin ridge, or has features much narrower than its range"
        elif previous and _change(previous, result) < TOLERANCE and at_cliff.max() < 0.01:
            return axes, result
        else:
            growth, previous = np.full(len(axes), 4.3 ** (1 / len(axes))), result
            cause = "it has a jump or a spike" if at_cliff.any() else "its summaries keep changing"
        counts = np.ceil(counts * growth).astype(int)
    raise InferenceError(
        f"No grid of up to {limit:,} cells resolves this posterior: {cause}. Give bounds where "
        f"the prior ends, and centre any predictors. {IMPROPER} "
        + ("" if model.vectorized else "vectorized=True allows ten times as many cells. ")
        + "Otherwise set ranges and points yourself, or use bh.hmc."
    )


def _first_counts(model: Model) -> np.ndarray:
    size = len(model.names)
    if size not in FIRST_COUNTS:
        raise InferenceError(
            f"With {size} parameters, even 15 cells along each make 15^{size} cells. A grid is "
            f"chosen automatically for up to {max(FIRST_COUNTS)}. Use bh.hmc."
        )
    return np.full(size, FIRST_COUNTS[size])


def _widen(axis: Axis, result: Grid, d: int) -> Axis:
    """Push out each end of a stretched axis at which the posterior has not died away."""
    if not isinstance(axis, StretchedAxis):
        return axis
    mass, name = sum_to(result.mass, d), result.names[d]
    spread = mass * (result.midpoints[d] - result.mean[d]) ** 2 / max(result.cov[d, d], 1e-300)
    tails = (mass + spread)[[0, -1]] * len(mass) / axis.length
    ends = np.array([axis.start, axis.stop])
    limits = axis.u(resolvable_range(*axis.bounds))
    stuck = np.abs(ends - limits) < 1e-9
    for side in np.flatnonzero(stuck & (tails > 100 * TAIL)):
        if np.isfinite(axis.bounds[side]):
            raise piles_up(name, f"{axis.bounds[side]:g}")
        raise InferenceError(
            f"The tails of {name} are too heavy for it to have a mean and a variance. {IMPROPER} "
            "To look at a part of it, give ranges."
        )
    stride = max(0.6, axis.length / 5)
    start, stop = (ends + stride * np.array([-1, 1]) * (tails > TAIL)).clip(*limits)
    return replace(axis, start=start, stop=stop)


def _texture(terms: Array, mass: Array, d: int) -> tuple[float, float]:
    """Along axis d: the cells' width in local sds, and the mass that borders on impossible cells.

    For a Gaussian, the second difference of the log density is -(width / sd)².
    """
    terms, mass = np.moveaxis(terms, d, 0), np.moveaxis(mass, d, 0)[1:-1]
    with np.errstate(invalid="ignore"):
        bend = np.abs(terms[2:] - 2 * terms[1:-1] + terms[:-2])
    smooth = np.isfinite(bend)
    # The cap stops one abrupt step from passing for a narrow peak.
    return np.sqrt(np.sum(mass * bend.clip(max=100), where=smooth)), np.sum(mass, where=~smooth)


def _change(old: Grid, new: Grid) -> float:
    if not new.sd.all() or max(sum_to(new.mass, d).max() for d in range(new.mass.ndim)) > 0.6:
        return np.inf
    return max(
        abs(new.log_evidence - old.log_evidence),
        np.abs((new.mean - old.mean) / new.sd).max(),
        np.abs((new.cov - old.cov) / np.outer(new.sd, new.sd)).max(),
    )
