"""A model in other coordinates: z, which has no bounds, and x, in which the posterior is round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .. import inputs
from ..approximate.laplace import slopes
from ..inputs import Array
from ..model import Field, Model, require_model

STEP = 1e-3  # of an sd, for slopes by differences
NEGLIGIBLE = 25  # a drop in a log density. For a Gaussian it is seven sds
FARTHEST, DEEPEST = 1e40, 200  # limits on z, and on z as a log, such that θ² cannot overflow
TINY = np.finfo(float).tiny
CLEARANCE = 4  # floats between a bound and the nearest θ, which rounding must not put on it


def to_bounded(z: Array, low: float, high: float) -> tuple[Array, Array, Array]:
    """Map real numbers into (low, high), in order. Return θ, the log Jacobian, and its slope."""
    if low > -np.inf and high < np.inf:
        # Measure from the nearer bound, so that no digits are lost beside it.
        gap = (high - low) * special.expit(-np.abs(z))
        log_jacobian = np.log(high - low) + special.log_expit(z) + special.log_expit(-z)
        return np.where(z < 0, low + gap, high - gap), log_jacobian, -np.tanh(z / 2)
    if low > -np.inf:
        return low + np.exp(z), z, np.ones_like(z)
    if high < np.inf:
        return high - np.exp(-z), -z, -np.ones_like(z)
    return z, np.zeros_like(z), np.zeros_like(z)


class Space:
    """The density of z, which is that of θ(z) times the Jacobian |dθ/dz|.

    It is -inf beyond `limits`, shape (2, D), where floats fail, and wherever the model is NaN.
    Where that could hide a mistake, a method calls `raise_if_nan`.
    """

    def __init__(self, model: Model) -> None:
        require_model(model)
        self.model, self.size = model, len(model.names)
        ends = np.array([model.low, model.high])
        self.bounded = np.flatnonzero(np.isfinite(ends).any(axis=0)).tolist()
        span = np.where(np.isfinite(ends).all(axis=0), model.high - model.low, 1)
        closest = CLEARANCE * np.spacing(np.abs(np.nan_to_num(ends, posinf=0, neginf=0))) / span
        depth = -np.log(closest.clip(np.exp(-DEEPEST)))
        self.limits = np.where(np.isfinite(ends).any(axis=0), depth, FARTHEST) * [[-1], [1]]

    def transform(self, z: Array) -> tuple[Array, Array, Array]:
        """Apply `to_bounded` to each parameter of z, shape (..., D)."""
        theta = np.clip(z, *self.limits)
        log_jacobian, slope = np.zeros((2, *z.shape))
        for d in self.bounded:
            parts = to_bounded(theta[..., d].copy(), self.model.low[d], self.model.high[d])
            theta[..., d], log_jacobian[..., d], slope[..., d] = parts
        return theta, log_jacobian, slope

    def theta(self, z: Array) -> Array:
        return self.transform(z)[0]

    @np.errstate(invalid="ignore")
    def z(self, theta: Array) -> Array:
        z = theta.copy()
        for d in self.bounded:
            gaps = theta[..., d] - self.model.low[d], self.model.high[d] - theta[..., d]
            above, below = (np.log(np.where(np.isfinite(g), g.clip(TINY), 1)) for g in gaps)
            z[..., d] = above - below
        return z

    def start(self, theta: ArrayLike) -> Array:
        """Return z for a user's start, shape (D,) or (n, D), at which the model must be possible."""
        theta, names = np.atleast_1d(inputs.numbers(theta, "start")), list(self.model.names)
        if theta.ndim > 2 or theta.shape[-1] != self.size:
            raise ValueError(f"start needs a value for each of {names}, not shape {theta.shape}.")
        if (self.model.log_joint(theta) == -np.inf).any():
            raise ValueError("start is outside the bounds, or has a density of zero.")
        return np.clip(self.z(theta), *self.limits)

    def within(self, z: Array) -> np.ndarray:
        inside = (z >= self.limits[0]) & (z <= self.limits[1])
        return np.full(z.shape[:-1], True) if inside.all() else np.asarray(inside.all(axis=-1))

    def log_prior(self, z: Array) -> tuple[Array, Array]:
        """Return the log prior of z, and θ."""
        if not self.bounded:
            return self.model.term("log_prior", z, self.within(z), probing=True), z
        theta, log_jacobian, _ = self.transform(z)
        prior = self.model.term("log_prior", theta, self.within(z), probing=True)
        return np.fmax(prior + log_jacobian.sum(axis=-1), -np.inf), theta

    def log_likelihood(self, theta: Array, wanted: np.ndarray) -> Array:
        return self.model.term("log_likelihood", theta, wanted, probing=True)

    def log_density(self, z: Array) -> Array:
        """Return the unnormalised log density for z of shape (..., D), as shape (...)."""
        prior, theta = self.log_prior(z)
        return prior + self.log_likelihood(theta, prior > -np.inf)

    @np.errstate(all="ignore")
    def gradient(self, z: Array) -> Array:
        """Return its gradient, from the model's own."""
        theta, log_jacobian, slope = self.transform(z)
        return self.model.log_joint_gradient(theta) * np.exp(log_jacobian) + slope

    def raise_if_nan(self, z: Array, beside: Array) -> None:
        """Raise the model's own error, if it has one at a z that the prior does not rule out."""
        if len(z):
            floor = self.log_prior(beside)[0].max() - NEGLIGIBLE
            prior, theta = self.log_prior(z)
            self.model.term("log_prior", theta, self.within(z), probing=False)
            self.model.log_joint(theta[prior > floor])

    def where(self, z: Array) -> str:
        return self.model.where(self.theta(z))


class Frame(NamedTuple):
    """The coordinates x for which z = centre + factor @ x. A unit of x should be about an sd."""

    space: Space
    centre: Array
    factor: Array

    @property
    def sd(self) -> Array:
        return np.linalg.norm(self.factor, axis=1)

    @property
    def conditional_sd(self) -> Array:
        """The sd of each z when the others are held fixed."""
        return 1 / np.linalg.norm(np.linalg.inv(self.factor), axis=0)

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.factor)[1])

    @property
    def own_gradient(self) -> Field | None:
        """`gradient`, if it comes from the model and not from differences."""
        return None if self.space.model.gradient is None else self.gradient

    def z(self, x: Array) -> Array:
        return self.centre + x @ self.factor.T

    def x(self, z: Array) -> Array:
        return (z - self.centre) @ np.linalg.inv(self.factor).T

    def distance(self, z: Array) -> Array:
        """Return how many sds each z is from the centre."""
        return np.linalg.norm(self.x(z), axis=-1)

    def log_density(self, x: Array) -> Array:
        return self.space.log_density(self.z(x))

    @np.errstate(all="ignore")
    def gradient(self, x: Array) -> Array:
        if self.space.model.gradient is None:
            return slopes(self.log_density, x, STEP)
        return self.space.gradient(self.z(x)) @ self.factor
