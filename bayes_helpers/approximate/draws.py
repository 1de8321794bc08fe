"""A posterior that is represented by draws."""

from dataclasses import dataclass

import numpy as np

from ..inputs import Array
from ..posterior import Posterior


def moments(draws: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the mean and covariance of draws, shape (..., D), with weights that sum to 1."""
    rows = draws.reshape(-1, draws.shape[-1])
    weights = np.full(len(rows), 1 / len(rows)) if weights is None else weights
    mean = np.einsum("s,sd->d", weights, rows)
    centred = rows - mean
    return mean, np.einsum("si,sj->ij", centred * weights[:, None], centred)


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
