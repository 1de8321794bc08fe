"""Look along rays from a point, at every scale, for places to climb from."""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .climbing import Peak, whiten
from .unbounded import Unbounded


class Starts(NamedTuple):
    """Points to climb from, the most promising first, and a first step for each. Both are (n, D)."""

    points: Array
    steps: Array

    def take(self, index: np.ndarray | slice) -> "Starts":
        return Starts(self.points[index], self.steps[index])


class Rays:
    """The log density at `count` points on each ray, from `near` to `far` sds away from `view`."""

    def __init__(
        self, space: Unbounded, view: Peak, directions: Array, near: float, far: float, count: int
    ) -> None:
        self.view = view
        self.spacing = np.log(far / near) / count
        stagger = np.arange(len(directions))[:, None] * 0.618034 % 1  # no two rays step alike
        self.radii = near * np.exp(self.spacing * (np.arange(count) + stagger))
        self.z = view.centre + self.radii[..., None] * (directions @ view.factor.T)[:, None]
        self.heights = space.log_density(self.z)

    @classmethod
    def all_round(
        cls, space: Unbounded, view: Peak, near: float, far: float, effort: int
    ) -> "Rays":
        """Share out `effort` points, so that they lie about as densely across the rays as along them."""
        wanted = min(effort ** (1 - 1 / space.size) / 2, effort / 16)
        rays = 2 ** max(1, round(np.log2(wanted)))
        directions = special.ndtri(qmc.Sobol(space.size, rng=0).random(rays))
        return cls(space, view, _unit(directions), near, far, min(effort // rays, 2**14))

    @classmethod
    def along_axes(cls, space: Unbounded, view: Peak, near: float, far: float) -> "Rays":
        """A second mode often differs in one parameter, or lies at or beyond the origin."""
        moves = np.vstack([np.eye(space.size), view.centre])
        moves = np.vstack([moves, -moves])
        directions = whiten(moves[moves.any(axis=1)], 0 * view.centre, view.factor)
        return cls(space, view, _unit(directions), near, far, 48)

    def hills(self, *, from_a_peak: bool = True) -> Starts:
        """Return the local maxima along the rays. Seen from a peak, the first is its own slope."""
        inner = np.inf if from_a_peak else -np.inf
        padded = np.pad(self.heights, [(0, 0), (1, 1)], constant_values=[(0, 0), (inner, -np.inf)])
        hill = (self.heights > padded[:, :-2]) & (self.heights >= padded[:, 2:])
        return self._starts(np.where(hill, self.heights, -np.inf), limit=512)

    @np.errstate(all="ignore")
    def shoulders(self, limit: int) -> Starts:
        """Return the places where the fall from the peak eases, and then gathers pace again.

        In many dimensions, no ray passes near enough to another mode to go uphill. But the drop
        grows as distance² from a Gaussian peak, and that exponent dips where a ray passes one by.
        """
        exponent = np.diff(np.log(self.view.height - self.heights)) / self.spacing
        exponent = np.where(np.isfinite(exponent), exponent, np.nan).clip(max=2)
        # A dip is as deep as the lower of the highest values on its two sides.
        before = np.fmax.accumulate(exponent, axis=1)
        after = np.fmax.accumulate(exponent[:, ::-1], axis=1)[:, ::-1]
        dip = np.nan_to_num(np.minimum(before, after) - exponent)
        deepest = (dip == dip.max(axis=1, keepdims=True)) & (dip > 0.01)
        scores = np.where(deepest, dip, -np.inf)
        return self._starts(np.pad(scores, [(0, 0), (1, 0)], constant_values=-np.inf), limit)

    def _starts(self, scores: Array, limit: int) -> Starts:
        chosen = scores > -np.inf
        gaps = self.radii[chosen] * min(self.spacing, 0.5)
        starts = Starts(self.z[chosen], np.outer(gaps, self.view.sd))
        return starts.take(np.argsort(-scores[chosen], kind="stable")[:limit])


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
