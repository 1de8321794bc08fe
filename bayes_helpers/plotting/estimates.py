"""Turn any result into curves: one parameter's density, or the outlines of two."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator
from scipy import ndimage, special

from ..approximate.grid import Grid
from ..inputs import Array
from ..posterior import Draws, Gaussian, Posterior, effective_size, moments

MASSES = np.array([0.95, 0.5])  # enclosed by the outer and the inner outline
DRAWS = 40_000  # taken from a result that has none of its own
Outlines = list[list[Array]]  # the closed curves for each of MASSES


def pick(result: Posterior, names: str | Sequence[str] | None, count: int) -> list[int]:
    """Return the places of the `count` parameters that are to be drawn."""
    if not isinstance(result, Posterior):
        raise TypeError(f"This draws the result of a method, and not a {type(result).__name__}.")
    names = result.names if names is None else [names] if isinstance(names, str) else names
    if len(names) != count or not set(names) <= set(result.names):
        example = f"name={result.names[0]!r}" if count == 1 else f"names={result.names[:2]}"
        raise ValueError(
            f"The result has the parameters {list(result.names)}, and this mark draws {count}. "
            f"Pick from them, as in {example}, or with a grid's marginal(...)."
        )
    return list(map(result.names.index, names))


def draws_of(result: Posterior, places: list[int]) -> tuple[Array, Array | None]:
    """Return draws of some parameters, shape (S, len(places)), and their weights if they differ."""
    draws = result.draws if isinstance(result, Draws) else result.sample(DRAWS, rng=0)
    return draws.reshape(-1, len(result.names))[:, places], getattr(result, "weights", None)


def marginal(result: Posterior, d: int) -> tuple[Array, Array]:
    """Return points along parameter d, and its density at them."""
    if isinstance(result, Grid):
        alone = result.marginal(result.names[d])
        return alone.midpoints[0], alone.density
    if isinstance(result, Draws):
        draws, weights = draws_of(result, [d])
        order = np.argsort(draws[:, 0])
        return smooth(draws[order, 0], np.ones(len(order)) if weights is None else weights[order])
    return from_quantiles(lambda levels: result.quantile(levels)[d])


@np.errstate(divide="ignore")
def from_quantiles(quantile: Any) -> tuple[Array, Array]:
    """A density is one over the slope of the quantile function."""
    levels = special.ndtr(np.linspace(-4, 4, 161))  # evenly spaced, if it is a Gaussian
    step = 1e-3 * np.minimum(levels, 1 - levels)
    below, x, above = np.reshape(quantile(np.r_[levels - step, levels, levels + step]), (3, -1))
    return x, 2 * step / (above - below)


def sorted_quantiles(x: Array, weights: Array, levels: Any) -> Array:
    """Return quantiles of weighted draws that are in ascending order."""
    below = np.cumsum(weights)
    return x[np.searchsorted(below, np.multiply(levels, below[-1]))]


def smooth(x: Array, weights: Array) -> tuple[Array, Array]:
    """Estimate a density from weighted draws in ascending order.

    The kernel widens in the far tails, and is reflected at the ends, so no mass crosses a bound.
    Smoothing the residual as well (Tukey's twicing) takes out most of the blur.
    """
    weights = weights / weights.sum()
    q = sorted_quantiles(x, weights, np.linspace(1e-4, 1 - 1e-4, 21))  # at every 5%
    median, middle_60, middle_90 = q[10], q[16] - q[4], q[19] - q[1]
    # The narrowest fifth of a Gaussian is half an sd wide. This suits several modes too.
    sd = max(2 * np.min(q[4:] - q[:-4]), middle_90 / 100, np.spacing(median))
    evenness = np.clip(1.7 * sd / max(middle_60, sd), 0.55, 1)  # 1 for a Gaussian
    # Bin and smooth in u, which follows x within `reach` of the median, and its logarithm beyond.
    reach = max(3 * sd, middle_90 / 2)
    bandwidth = 1.2 * evenness * sd / reach * effective_size(weights) ** (-1 / 6)
    low, high = np.arcsinh((q[[0, -1]] - median) / reach)
    u = np.linspace(low, high + 1e-9, int(np.clip(5 * (high - low) / bandwidth, 30, 600)))
    edges = median + reach * np.sinh(u)
    mass = np.diff(np.r_[0, np.cumsum(weights)][np.searchsorted(x, edges)])
    blur = min(bandwidth / (u[1] - u[0]), len(u))  # in bins
    once = ndimage.gaussian_filter1d(mass, blur)
    twice = once + ndimage.gaussian_filter1d(mass - once, blur)
    return (edges[1:] + edges[:-1]) / 2, twice.clip(0) / np.diff(edges).clip(1e-300)


def outlines(result: Posterior, places: list[int]) -> Outlines:
    """Return the borders of the smallest regions that hold 95% and 50% of two parameters' mass."""
    if isinstance(result, Gaussian):
        return rings(result.mean[places], result.cov[np.ix_(places, places)])
    if isinstance(result, Grid):
        pair = result.marginal(*(result.names[d] for d in places))
        return _trace(pair.edges, pair.midpoints, pair.density, pair.mass)
    # Smooth where the draws are round, or a thin ridge would be fattened.
    draws, weights = draws_of(result, places)
    ends = np.quantile(draws, [0.002, 0.998], axis=0, weights=weights, method="inverted_cdf")
    mean, cov = moments(draws.clip(*ends), weights)  # clipped, in case the tails are heavy
    factor = np.linalg.cholesky(cov + np.diag(1e-12 * np.diag(cov) + 1e-300))
    x = (draws - mean) @ np.linalg.inv(factor).T
    box = np.quantile(x, [0.001, 0.999], axis=0, weights=weights, method="inverted_cdf").T
    mass, *edges = np.histogram2d(x[:, 0], x[:, 1], 80, box, weights=weights)
    count = len(x) if weights is None else effective_size(weights)
    blur = [1.3 * count ** (-1 / 6) / (e[1] - e[0]) for e in edges]  # Scott's rule, widened
    mass /= len(x) if weights is None else 1
    midpoints = [(e[1:] + e[:-1]) / 2 for e in edges]
    traced = _trace(edges, midpoints, ndimage.gaussian_filter(mass, blur), mass)
    low, high = draws.min(axis=0), draws.max(axis=0)  # so that no outline crosses a bound
    return [[(mean + line @ factor.T).clip(low, high) for line in level] for level in traced]


def rings(mean: Array, cov: Array) -> Outlines:
    """Return the ellipses of a Gaussian."""
    sd = np.sqrt(np.diag(cov)).clip(1e-150)  # taken out first, as the units may differ vastly
    r = np.clip(cov[0, 1] / sd[0] / sd[1], -1, 1)
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    ring = sd * np.c_[np.cos(angles), np.cos(angles - np.arccos(r))]
    return [[mean + radius * ring] for radius in np.sqrt(special.chdtri(2, 1 - MASSES))]


def _trace(edges: Sequence[Array], midpoints: Sequence[Array], height: Array, mass: Array) -> Any:
    order = np.argsort(-height, axis=None)
    reached = np.searchsorted(np.cumsum(mass.ravel()[order]), MASSES)
    # A rim of zeros closes the contours that reach the edge of the grid.
    x, y = (np.r_[e[0], m, e[-1]] for e, m in zip(edges, midpoints, strict=True))
    tracer = contour_generator(x, y, np.pad(height.T, 1))
    return [tracer.lines(level) for level in height.ravel()[order[reached]]]
