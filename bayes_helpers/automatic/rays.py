"""Look along rays from a point, at every scale, for places to climb from."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .probing import Probe
from .space import Frame

HORIZON = 1e6  # sds
GOLDEN = (np.sqrt(5) - 1) / 2  # its multiples stagger the rays, so that no two step alike
FEWEST_STEPS, MOST_STEPS = 16, 2**14  # along one ray
SHOULDER = 0.01  # the least dip in an exponent that is not rounding error


class Rays:
    """The log density at `count` points on each ray, from `near` sds out to the horizon.

    Its methods return places to climb from, shape (n, D), the most promising first.
    """

    def __init__(self, view: Frame, directions: Array, near: float, count: int) -> None:
        self.spacing = np.log(HORIZON / near) / count
        stagger = np.arange(len(directions))[:, None] * GOLDEN % 1
        radii = near * np.exp(self.spacing * (np.arange(count) + stagger))
        units = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        self.z = view.z(radii[..., None] * units[:, None])
        self.top = (probe := Probe(view.space))(view.centre)
        self.heights = probe(self.z)

    @classmethod
    def all_round(cls, view: Frame, near: float, effort: int) -> "Rays":
        """Share out `effort` points, to lie about as densely across the rays as along them."""
        size = view.space.size
        rays = 2 ** max(1, round(np.log2(min(effort ** (1 - 1 / size) / 2, effort / FEWEST_STEPS))))
        directions = special.ndtri(qmc.Sobol(size, rng=0).random(rays))
        return cls(view, directions, near, min(effort // rays, MOST_STEPS))

    @classmethod
    def along_axes(cls, view: Frame, near: float, count: int) -> "Rays":
        """A second mode often differs in one parameter, or lies at or beyond the origin."""
        moves = np.vstack([np.eye(view.space.size), view.centre])
        directions = moves[moves.any(axis=1)] @ np.linalg.inv(view.factor).T
        return cls(view, np.vstack([directions, -directions]), near, count)

    def hills(self, *, from_a_peak: bool = True) -> Array:
        """Return the local maxima along the rays, apart from the peak that they start on.

        With no peak to measure them against, the nearest on each ray are the most trusted.
        """
        inner = np.inf if from_a_peak else -np.inf
        padded = np.pad(self.heights, [(0, 0), (1, 1)], constant_values=[(0, 0), (inner, -np.inf)])
        hill = (self.heights > padded[:, :-2]) & (self.heights >= padded[:, 2:])
        groups = [hill] if from_a_peak else [hill & (hill.cumsum(axis=1) == 1), hill]
        return np.vstack([best_first(self.z[group], self.heights[group]) for group in groups])

    @np.errstate(all="ignore")
    def shoulders(self) -> Array:
        """Return the places where the fall from the peak eases, and then gathers pace again.

        In many dimensions, no ray passes near enough to another mode to go uphill. But the drop
        grows as distance² from a Gaussian peak, and that exponent dips where a ray passes one by.
        """
        exponent = np.diff(np.log(self.top - self.heights), prepend=np.nan) / self.spacing
        exponent = np.where(np.isfinite(exponent), exponent, np.nan).clip(max=2)
        # A dip is as deep as the lower of the highest values on its two sides.
        before = np.fmax.accumulate(exponent, axis=1)
        after = np.fmax.accumulate(exponent[:, ::-1], axis=1)[:, ::-1]
        dip = np.nan_to_num(np.minimum(before, after) - exponent)
        deepest = (dip == dip.max(axis=1, keepdims=True)) & (dip > SHOULDER)
        return best_first(self.z[deepest], dip[deepest])


def best_first(z: Array, scores: Array) -> Array:
    """Sort points by their scores, and leave out those that score -inf."""
    return z[np.argsort(-scores, kind="stable")[: np.sum(scores > -np.inf)]]
