"""A model in coordinates z that range over all real numbers, whatever the bounds on θ."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .. import inputs
from ..inputs import Array
from ..model import Model, require_model
from .batches import in_batches

STEP = 1e-3  # of an sd, for slopes by differences


def to_bounded(z: Array, low: float, high: float) -> tuple[Array, Array, Array]:
    """Map real numbers into (low, high), in order. Return θ, the log Jacobian, and its slope."""
    if low > -np.inf and high < np.inf:
        # Measure from the nearer bound, so that no digits are lost beside it.
        gap = (high - low) * special.expit(-np.abs(z))
        log_jacobian = np.log(high - low) + special.log_expit(z) + special.log_expit(-z)
        return np.where(z < 0, low + gap, high - gap), log_jacobian, -np.tanh(z / 2)
    with np.errstate(over="ignore"):
        if low > -np.inf:
            return low + np.exp(z), z, np.ones_like(z)
        if high < np.inf:
            return high - np.exp(-z), -z, -np.ones_like(z)
    return z, np.zeros_like(z), np.zeros_like(z)


def resolvable_range(low: float, high: float) -> Array:
    """Return the range of z within which floats can tell θ from its bounds, and can square it."""
    if np.isinf(low) and np.isinf(high):
        return np.array([-1e40, 1e40])
    span = high - low if np.isfinite(high - low) else 1.0

    def depth(bound: float) -> float:
        if np.isinf(bound):
            return 200
        return -np.log(max(4 * np.spacing(abs(bound)) / span, 1e-200))

    return np.array([-depth(low), depth(high)])


class Unbounded:
    """The density of z, which is that of θ(z) times the Jacobian |dθ/dz|.

    Methods explore z freely, so a NaN from the model counts here as -inf. Where that could
    hide a mistake, they call `raise_if_nan`.
    """

    def __init__(self, model: Model) -> None:
        require_model(model)
        self.model = model
        self.size = len(model.names)
        self.bounded = np.flatnonzero(np.isfinite(model.low) | np.isfinite(model.high)).tolist()

    def transform(self, z: Array) -> tuple[Array, Array, Array]:
        """Apply `to_bounded` to each parameter of z, shape (..., D)."""
        theta = np.array(z, dtype=float)
        log_jacobian, jacobian_slope = np.zeros(z.shape), np.zeros(z.shape)
        for d in self.bounded:
            parts = to_bounded(z[..., d], self.model.low[d], self.model.high[d])
            theta[..., d], log_jacobian[..., d], jacobian_slope[..., d] = parts
        return theta, log_jacobian, jacobian_slope

    def theta(self, z: Array) -> Array:
        """Return θ for z of shape (..., D)."""
        return self.transform(z)[0]

    def parameter(self, z: Array, d: int) -> Array:
        """Return parameter d, from values of its own unbounded coordinate."""
        return to_bounded(z, self.model.low[d], self.model.high[d])[0]

    def start(self, theta: ArrayLike) -> Array:
        """Return z for a user's start, shape (D,) or (n, D), at which the model must be possible."""
        theta = np.atleast_1d(inputs.numbers(theta, "start"))
        if theta.ndim > 2 or theta.shape[-1] != self.size:
            raise ValueError(
                f"start needs a value for each of {list(self.model.names)}, "
                f"but has shape {theta.shape}."
            )
        if (self.model.log_joint(theta) == -np.inf).any():
            raise ValueError("start is outside the bounds, or has a density of zero.")
        return self.z(theta)

    def z(self, theta: Array) -> Array:
        """Return z for θ of shape (..., D)."""
        z = theta.copy()
        for d in self.bounded:
            gaps = theta[..., d] - self.model.low[d], self.model.high[d] - theta[..., d]
            above, below = (np.log(np.where(np.isfinite(gap), gap, 1)) for gap in gaps)
            z[..., d] = above - below
        return z

    def log_density(self, z: Array) -> Array:
        """Return the unnormalised log density for z of shape (..., D), as shape (...)."""
        return in_batches(self._log_density, z)

    def _log_density(self, z: Array) -> Array:
        if not self.bounded:
            return self.model.log_joint(z, probing=True)
        theta, log_jacobian, _ = self.transform(z)
        return self.model.log_joint(theta, probing=True) + log_jacobian.sum(axis=-1)

    def raise_if_nan(self, z: Array) -> None:
        """Raise the model's own error if it is NaN at any of these points."""
        in_batches(self.model.log_joint, self.theta(z))

    @np.errstate(all="ignore")
    def is_noise(self, z: Array) -> np.ndarray:
        """For z of shape (..., D): is the density there made of rounding error?

        Sound code may subtract huge numbers at an absurd θ, and return anything. A real density
        does not go up and down again and again within a millionth of θ.
        """
        nudges = np.multiply.outer([1e-12, 1e-9, 1e-6], np.arange(-6, 7))[..., None]
        heights = self.log_density(z[..., None, None, :] * (1 + nudges))
        jumps = np.diff(heights)
        large = 0.5 + 1e-6 * np.abs(heights[..., 6:7])  # beyond even float32's rounding
        turns = (jumps[..., 1:] * jumps[..., :-1] < 0) & (np.abs(jumps[..., 1:]) > large)
        return np.asarray((turns.sum(axis=-1) > 2).any(axis=-1))

    @np.errstate(all="ignore")
    def gradient(self, z: Array, basis: Array, precise: bool = False) -> Array:
        """Return the slope of the log density along each column of `basis`, shape (..., D).

        Without a gradient in the model, take differences: one-sided, unless `precise`.
        Each column should be about an sd long.
        """
        if self.model.gradient is not None:
            return in_batches(self._gradient, z) @ basis
        if precise:
            return self.differences(z, basis)
        values = self.log_density(z[..., None, :] + STEP * np.vstack([0 * basis[0], basis.T]))
        return (values[..., 1:] - values[..., :1]) / STEP

    @np.errstate(all="ignore")
    def differences(self, z: Array, basis: Array) -> Array:
        """The same slopes, by central differences."""
        up = self.log_density(z[..., None, :] + STEP * basis.T)
        down = self.log_density(z[..., None, :] - STEP * basis.T)
        return (up - down) / (2 * STEP)

    def _gradient(self, z: Array) -> Array:
        if not self.bounded:
            return self.model.log_joint_gradient(z)
        theta, log_jacobian, jacobian_slope = self.transform(z)
        return self.model.log_joint_gradient(theta) * np.exp(log_jacobian) + jacobian_slope
