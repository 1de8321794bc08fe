"""A model in coordinates z that range over all real numbers, whatever the bounds on θ."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .. import inputs
from ..inputs import Array
from ..model import Model, require_model
from .batches import in_batches


def to_bounded(z: Array, low: float, high: float) -> tuple[Array, Array, Array]:
    """Map real numbers into (low, high), in order. Return θ, log dθ/dz and the slope of that."""
    if low > -np.inf and high < np.inf:
        # Measure from the nearer bound, so that no digits are lost beside it.
        gap = (high - low) * special.expit(-np.abs(z))
        log_slope = np.log(high - low) + special.log_expit(z) + special.log_expit(-z)
        return np.where(z < 0, low + gap, high - gap), log_slope, -np.tanh(z / 2)
    with np.errstate(over="ignore"):
        if low > -np.inf:
            return low + np.exp(z), z, np.ones_like(z)
        if high < np.inf:
            return high - np.exp(-z), -z, -np.ones_like(z)
    return z, np.zeros_like(z), np.zeros_like(z)


def reach(bounds: tuple[float, float]) -> tuple[float, float]:
    """Return the range of z within which floats can tell θ from its bounds, and square it."""
    low, high = bounds
    if np.isinf(low) and np.isinf(high):
        return -1e40, 1e40
    span = high - low if np.isfinite(high - low) else 1.0
    below, above = (
        -np.log(max(4 * np.spacing(abs(end)) / span, 1e-200)) if np.isfinite(end) else 200.0
        for end in bounds
    )
    return -below, above


class Unbounded:
    """The density of z, which is that of θ(z) times the Jacobian |dθ/dz|.

    Methods explore z freely, so a NaN from the model counts here as -inf. Where that could
    hide a mistake, they call `insist`.
    """

    def __init__(self, model: Model) -> None:
        require_model(model)
        self.model, self.size = model, len(model.names)
        self.bounded = np.flatnonzero(np.isfinite(model.low) | np.isfinite(model.high)).tolist()

    def transform(self, z: Array) -> tuple[Array, Array, Array]:
        """Apply `to_bounded` to each parameter of z, shape (..., D)."""
        theta, log_slope, bend = np.array(z, dtype=float), np.zeros(z.shape), np.zeros(z.shape)
        for d in self.bounded:
            parts = to_bounded(z[..., d], self.model.low[d], self.model.high[d])
            theta[..., d], log_slope[..., d], bend[..., d] = parts
        return theta, log_slope, bend

    def theta(self, z: Array) -> Array:
        """Return θ for z of shape (..., D)."""
        return self.transform(z)[0]

    def parameter(self, z: Array, d: int) -> Array:
        """Return parameter d, from values of its own unbounded coordinate."""
        return to_bounded(z, self.model.low[d], self.model.high[d])[0]

    def z(self, theta: ArrayLike, name: str) -> Array:
        """Return z for a user's θ, of shape (D,) or (n, D), at which the model must be possible."""
        theta = np.atleast_1d(inputs.numbers(theta, name))
        if theta.ndim > 2 or theta.shape[-1] != self.size:
            raise ValueError(
                f"{name} needs a value for each of {list(self.model.names)}, but has shape {theta.shape}."
            )
        if (self.model.log_joint(theta) == -np.inf).any():
            raise ValueError(
                f"{name} is outside the bounds, or the model gives it a density of zero."
            )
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
        theta, log_slope, _ = self.transform(z)
        return self.model.log_joint(theta, probing=True) + log_slope.sum(axis=-1)

    def insist(self, z: Array) -> None:
        """Raise the model's own error if it is NaN at any of these points."""
        in_batches(self.model.log_joint, self.theta(z))

    def gradient(self, z: Array, basis: Array, central: bool = False) -> Array:
        """Return the slope of the log density along each column of `basis`, shape (..., D).

        Without a gradient in the model, take differences. Each column should be about an sd long.
        """
        with np.errstate(all="ignore"):
            if self.model.gradient is not None:
                return in_batches(self._gradient, z) @ basis
            if central:  # twice the work, for an optimiser that needs the slope to match the values
                up, down = (self.log_density(z[..., None, :] + h * basis.T) for h in (1e-3, -1e-3))
                return (up - down) / 2e-3
            values = self.log_density(z[..., None, :] + 1e-3 * np.vstack([0 * basis[0], basis.T]))
            return (values[..., 1:] - values[..., :1]) / 1e-3

    def _gradient(self, z: Array) -> Array:
        if not self.bounded:
            return self.model.log_joint_gradient(z)
        theta, log_slope, bend = self.transform(z)
        return self.model.log_joint_gradient(theta) * np.exp(log_slope) + bend

    def check_gradient(self, centre: Array, factor: Array) -> None:
        """Compare the model's gradient with differences, at typical points of N(centre, F Fᵀ)."""
        if self.model.gradient is None:
            return
        z = centre + np.random.default_rng(0).normal(size=(5, self.size)) @ factor.T
        widths = 1 / np.linalg.norm(np.linalg.inv(factor), axis=0)  # conditional sds
        up, down = (self.log_density(z[:, None] + h * np.diag(widths)) for h in (1e-3, -1e-3))
        with np.errstate(invalid="ignore"):
            measured, given = (up - down) / 2e-3, self.gradient(z, np.eye(self.size)) * widths
            agree = np.abs(given - measured) < 0.003 * (1 + np.abs(measured)) + 1e-12 * np.abs(up)
        wrong = np.isfinite(measured) & ~agree
        d = int(wrong.sum(axis=0).argmax())
        if wrong[:, d].sum() >= 2:  # a single point may sit on a kink
            k = wrong[:, d].argmax()
            theta, log_slope, bend = self.transform(z[k])
            slopes = (np.array([given[k, d], measured[k, d]]) / widths[d] - bend[d]) / np.exp(
                log_slope[d]
            )
            raise ValueError(
                f"gradient is wrong for {self.model.names[d]}: at {self.model.where(theta)} it gives "
                f"{slopes[0]:.4g}, but log_prior + log_likelihood has slope {slopes[1]:.4g}. "
                "Include the prior's term, or leave gradient out."
            )
