"""A model in coordinates z that range over all real numbers, whatever the bounds on θ."""

import numpy as np
from scipy import special

from ..inputs import Array
from ..model import Model


def to_bounded(z: Array, low: float, high: float) -> tuple[Array, Array]:
    """Map real numbers into (low, high), keeping their order. Return θ and log dθ/dz."""
    if low > -np.inf and high < np.inf:
        # Measure from the nearer bound, so that no digits are lost beside it.
        gap = (high - low) * special.expit(-np.abs(z))
        log_slope = np.log(high - low) + special.log_expit(z) + special.log_expit(-z)
        return np.where(z < 0, low + gap, high - gap), log_slope
    with np.errstate(over="ignore"):
        if low > -np.inf:
            return low + np.exp(z), z
        if high < np.inf:
            return high - np.exp(-z), -z
    return z, np.zeros_like(z)


class Unbounded:
    """The density of z, which is that of θ(z) times the Jacobian |dθ/dz|."""

    def __init__(self, model: Model) -> None:
        self.model, self.size = model, len(model.names)
        self.bounded = np.flatnonzero(np.isfinite(model.low) | np.isfinite(model.high))

    def theta(self, z: Array) -> Array:
        """Return θ for z of shape (..., D)."""
        return self._transform(z)[0]

    def log_density(self, z: Array, *, probing: bool = False) -> Array:
        """Return the unnormalised log density for z of shape (..., D), as shape (...)."""
        theta, log_jacobian = self._transform(z)
        return self.model.log_joint(theta, probing=probing) + log_jacobian

    def _transform(self, z: Array) -> tuple[Array, Array]:
        theta, log_jacobian = np.array(z, dtype=float), np.zeros(z.shape[:-1])
        for d in self.bounded:
            theta[..., d], log_slope = to_bounded(z[..., d], self.model.low[d], self.model.high[d])
            log_jacobian += log_slope
        return theta, log_jacobian
