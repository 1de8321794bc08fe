"""A posterior that is represented by draws."""

from dataclasses import dataclass

import numpy as np

from ..inputs import Array
from ..posterior import Posterior

MAX_NUMBERS = 10**8  # in the draws of one run: 800 MB


def require_room(count: int, size: int) -> None:
    """Refuse a run whose `count` draws of `size` parameters would not fit in memory."""
    if count * size > MAX_NUMBERS:
        raise ValueError(
            f"draws asks for {count * size:,} numbers in all, and the limit is {MAX_NUMBERS:,}. "
            "Ask for fewer."
        )


def moments(draws: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the mean and covariance of draws, shape (..., D), with weights that sum to 1."""
    rows = draws.reshape(-1, draws.shape[-1])
    mean = np.average(rows, axis=0, weights=weights)
    return mean, np.atleast_2d(np.cov(rows.T, aweights=weights, ddof=0))


def cautious_factor(cov: Array, trust: float) -> Array:
    """Return a factor of a whitened sample's covariance, shrunk towards I as it is noisy."""
    return np.asarray(np.linalg.cholesky(trust * cov + (1 - trust) * np.eye(len(cov))))


@dataclass(frozen=True, eq=False, repr=False)
class Draws(Posterior):
    """`draws` has the parameters on its last axis. `sample` picks among them, with replacement."""

    draws: Array

    def _weights(self) -> Array | None:
        return None

    def _quantiles(self, levels: Array) -> Array:
        rows = self.draws.reshape(-1, len(self.names))
        return np.quantile(rows, levels, axis=0, weights=self._weights(), method="inverted_cdf").T

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return rng.choice(self.draws.reshape(-1, len(self.names)), size=n, p=self._weights())
