"""Climb to a mode of the log density and measure it, whatever the parameters' units.

Every step is taken in a basis whose columns are about one sd long, and the basis is renewed from
the curvature found. Libraries' optimisers keep one scale throughout, and lose their way when
sds differ by many powers of ten.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from ..inputs import Array
from .errors import IMPROPER, InferenceError, never_falls_off
from .unbounded import Unbounded

LADDER = np.array([64, 8, 2, 1, 0.5, 0.2, 0.1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6])  # step lengths to try
RIDGE = (
    "There is no mode: the density does not fall off along some combination of the parameters, "
    f"as with collinear or separable data. {IMPROPER}"
)


class Peak(NamedTuple):
    """A local maximum in unbounded coordinates. N(centre, factor factorᵀ) roughly covers it."""

    centre: Array
    height: float
    factor: Array

    @property
    def sd(self) -> Array:
        return np.linalg.norm(self.factor, axis=1)

    @property
    def conditional_sd(self) -> Array:
        """The sd of each coordinate when the others are held fixed."""
        return 1 / np.linalg.norm(np.linalg.inv(self.factor), axis=0)

    @property
    def log_mass(self) -> float:
        """Roughly the log of the mass around the peak, less a constant."""
        return self.height + np.linalg.slogdet(self.factor)[1]

    def around(self, distance: float) -> Array:
        """Return the points that lie this many sds away, both ways along each column of `factor`."""
        return self.centre + distance * np.vstack([self.factor.T, -self.factor.T])


def whiten(z: Array, centre: Array, factor: Array) -> Array:
    """Return the x, shape (..., D), for which z = centre + factor @ x."""
    return (z - centre) @ np.linalg.inv(factor).T


def nearest(peaks: list[Peak], z: Array) -> np.ndarray:
    """For each z, shape (..., D), return the index of the peak that is fewest sds away."""
    distances = [np.sum(whiten(z, peak.centre, peak.factor) ** 2, axis=-1) for peak in peaks]
    return np.argmin(distances, axis=0)


def derivatives(space: Unbounded, z: Array, basis: Array, step: float) -> tuple[Array, Array]:
    """Return the gradient and minus the Hessian along `basis`, by central differences.

    All the points go to the model in one call, where scipy.differentiate would make dozens.
    """
    moves = step * basis.T
    if space.model.gradient is not None:
        slopes = space.gradient(z + np.vstack([0 * z, moves, -moves]), basis)
        up, down = np.split(slopes[1:], 2)
        return slopes[0], (down - up + (down - up).T) / (4 * step)
    i, j = np.triu_indices(len(z), 1)
    offsets = np.vstack([moves, moves[i] + moves[j]])
    values = space.log_density(z + np.vstack([0 * z, offsets, -offsets]))
    up, down = (values[1:] - values[0]).reshape(2, -1)
    bends = -(up + down) / step**2
    curvature = np.diag(bends[: len(z)])
    curvature[i, j] = curvature[j, i] = (bends[len(z) :] - bends[i] - bends[j]) / 2
    return (up - down)[: len(z)] / (2 * step), curvature


@np.errstate(all="ignore")
def newton(
    space: Unbounded, z: Array, basis: Array, iterations: int = 300
) -> tuple[Array, Array | None, bool]:
    """Return the top, a basis there (None beside a cliff), and whether the top is smooth."""
    height, stalls, cliff = float(space.log_density(z)), 0, False
    for _ in range(iterations):
        # The step keeps the differences above rounding error.
        step = max(0.001 if space.model.gradient else 0.01, np.sqrt(1e-9 * abs(height)))
        slope, curvature = derivatives(space, z, basis, step)
        if cliff := not np.abs(curvature).max() < 1e100:  # true for NaN too
            basis, stalls = basis / 30, stalls + 1
        else:
            bends, directions = np.linalg.eigh(curvature)
            # Taking the size of each curvature makes the step go uphill even near a saddle.
            renewal = directions / np.sqrt(np.abs(bends).clip(1e-4, 1e8))
            basis, slope = basis @ renewal, slope @ renewal
            if bends[0] < 0.01 and _flattened(basis):
                narrowed = np.linalg.norm(basis, ord=-2) <= 1e-7  # as in a funnel
                if not narrowed and not space.is_noise(z):
                    raise InferenceError(RIDGE)
                break
            if bends[0] > 0.5 and bends[-1] < 2 and slope @ slope < 1e-6:
                return z + basis @ slope, basis, True
            trials = z + np.outer(LADDER, basis @ slope)
            heights = space.log_density(trials)
            stalls += not heights.max() > height + 1e-6
            if heights.max() > height:
                z, height = trials[heights.argmax()], float(heights.max())
        if stalls > 12:
            return z, None if cliff else basis, False
    return z, None, False


def _flattened(basis: Array) -> bool:
    """Are the columns so nearly dependent, in any units, that only rounding tells them apart?"""
    return bool(np.linalg.cond(basis / np.abs(basis).max(axis=1, keepdims=True)) > 1e11)


def climb(space: Unbounded, start: Array, steps: Array) -> Peak | None:
    """Return the peak above `start`, or None if the climb ends in rounding error.

    `steps` is a first guess at the scale of each coordinate.
    """
    z, basis, smooth = newton(space, start, np.diag(steps))
    if not smooth and len(z) <= 6:
        z = _slide_along_kinks(space, z, steps)
    if space.is_noise(z):
        return None
    if basis is None or not smooth:  # this also raises if some parameter is free
        factor = _measure(space, z, np.eye(len(z)))
    if basis is not None:
        factor = _measure(space, z, basis)
    if _flattened(factor):
        raise InferenceError(RIDGE)
    return Peak(z, float(space.log_density(z)), factor)


@np.errstate(all="ignore")
def _slide_along_kinks(space: Unbounded, z: Array, steps: Array) -> Array:
    """Kinks and cliffs stop Newton's method short, and Nelder-Mead goes on from there."""
    for _ in range(2):
        simplex = z + np.vstack([0 * z, np.diag(steps)])
        options = {"initial_simplex": simplex, "xatol": np.inf, "fatol": 1e-5}
        z = optimize.minimize(
            lambda z: -space.log_density(z), z, method="Nelder-Mead", options=options
        ).x
        steps = half_widths(space, z, np.eye(len(z))).clip(max=1e30)
    return z


def _measure(space: Unbounded, centre: Array, basis: Array) -> Array:
    """Return the columns of `basis`, each stretched to the peak's width."""
    widths = half_widths(space, centre, basis)
    if np.isinf(widths).any():
        endless = basis[:, widths.argmax()]
        raise never_falls_off(space.model.names[int(np.abs(endless).argmax())])
    return basis * widths


def half_widths(space: Unbounded, centre: Array, basis: Array) -> Array:
    """Return how many of each column one can go, on its longer side, before the log drops by ½.

    For a Gaussian that is one sd. It is inf if the drop never comes.
    """
    directions = np.array([basis.T, -basis.T])
    floor = space.log_density(centre) - 0.5
    power, stride = np.full(directions.shape[:2], 0.1), 16.0
    while stride > 0.005:  # bisect on the power of ten
        dropped = space.log_density(centre + 10 ** power[..., None] * directions) < floor
        power, stride = power + np.where(dropped, -stride, stride), stride / 2
    return np.where(power > 32, np.inf, 10**power).max(axis=0)
