"""Climb to a mode of the log density and measure it, whatever the parameters' units.

Every step is taken in a basis whose columns are about one sd long, and the basis is renewed from
the curvature found. Libraries' optimisers keep one scale throughout, and lose their way when
sds differ by many powers of ten.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from ..inputs import Array
from .errors import IMPROPER, InferenceError, NoModeError
from .unbounded import Unbounded, reach

LADDER = np.array([64, 8, 2, 1, 0.5, 0.2, *10.0 ** -np.arange(1, 7)])[
    :, None
]  # step lengths to try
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
    def log_mass(self) -> float:
        """Roughly the log of the mass around the peak, less a constant."""
        return self.height + np.linalg.slogdet(self.factor)[1]


def derivatives(target: Unbounded, z: Array, basis: Array, step: float) -> tuple[Array, Array]:
    """Return the gradient and minus the Hessian along `basis`, by central differences."""
    moves = step * basis.T
    if target.model.gradient is not None:
        slopes = target.gradient(z + np.vstack([0 * z, moves, -moves]), basis)
        up, down = np.split(slopes[1:], 2)
        return slopes[0], (down - up + (down - up).T) / (4 * step)
    i, j = np.triu_indices(len(z), 1)
    offsets = np.vstack([moves, moves[i] + moves[j]])
    values = target.log_density(z + np.vstack([0 * z, offsets, -offsets]))
    up, down = (values[1:] - values[0]).reshape(2, -1)
    bends = -(up + down) / step**2
    curvature = np.diag(bends[: len(z)])
    curvature[i, j] = curvature[j, i] = (bends[len(z) :] - bends[i] - bends[j]) / 2
    return (up - down)[: len(z)] / (2 * step), curvature


@np.errstate(all="ignore")
def newton(target: Unbounded, z: Array, basis: Array) -> tuple[Array, Array | None, bool]:
    """Return the top, a basis there (None beside a cliff), and whether the top is smooth."""
    height, stalls, cliff = float(target.log_density(z)), 0, False
    for _ in range(300):
        # The step keeps the differences above rounding error.
        step = max(0.001 if target.model.gradient else 0.01, np.sqrt(1e-9 * abs(height)))
        slope, curvature = derivatives(target, z, basis, step)
        if cliff := not np.isfinite(curvature).all():
            basis, stalls = basis / 30, stalls + 1
        else:
            bends, directions = np.linalg.eigh(curvature)
            # Taking the size of each curvature makes the step go uphill even near a saddle.
            renewal = directions / np.sqrt(np.abs(bends).clip(1e-4, 1e8))
            basis, slope = basis @ renewal, slope @ renewal
            if bends[0] < 0.01 and _flattened(basis):
                if np.linalg.norm(basis, ord=-2) > 1e-7:  # else it has narrowed, as a funnel does
                    raise InferenceError(RIDGE)
                break
            if bends[0] > 0.5 and bends[-1] < 2 and slope @ slope < 1e-6:
                return z + basis @ slope, basis, True
            trials = z + LADDER * (basis @ slope)
            heights = target.log_density(trials)
            stalls += not heights.max() > height + 1e-6
            if heights.max() > height:
                z, height = trials[heights.argmax()], float(heights.max())
        if stalls > 12:
            return z, None if cliff else basis, False
    return z, None, False


def _flattened(basis: Array) -> bool:
    """Are the columns so nearly dependent, in any units, that only rounding tells them apart?"""
    return bool(np.linalg.cond(basis / np.abs(basis).max(axis=1, keepdims=True)) > 1e11)


def climb(target: Unbounded, start: Array, steps: Array) -> Peak:
    """Return the peak above `start`. `steps` is a first guess at the scale of each coordinate."""
    z, basis, smooth = newton(target, start, np.diag(steps))
    if not smooth and len(z) <= 6:
        # Kinks and cliffs stop Newton's method short. Nelder-Mead slides along them.
        for _ in range(2):
            simplex = z + np.vstack([0 * z, np.diag(steps)])
            options = {"initial_simplex": simplex, "xatol": np.inf, "fatol": 1e-5}
            with np.errstate(all="ignore"):
                z = optimize.minimize(
                    lambda z: -target.log_density(z), z, method="Nelder-Mead", options=options
                ).x
            steps = half_widths(target, z, np.eye(len(z))).clip(max=1e30)
    for directions in [basis] if smooth else [np.eye(len(z)), basis]:
        if directions is not None:
            widths = half_widths(target, z, directions)
            if np.isinf(widths).any():
                name = target.model.names[int(np.abs(directions[:, widths.argmax()]).argmax())]
                raise InferenceError(
                    f"There is no mode: the density does not fall off along {name}. {IMPROPER}"
                )
            factor = directions * widths
    if _flattened(factor):
        raise InferenceError(RIDGE)
    return Peak(z, float(target.log_density(z)), factor)


def half_widths(target: Unbounded, centre: Array, basis: Array) -> Array:
    """Return how many of each column one can go, on its longer side, before the log drops by ½.

    For a Gaussian that is one sd. It is inf if the drop never comes.
    """
    directions, floor = np.array([basis.T, -basis.T]), target.log_density(centre) - 0.5
    power, stride = np.full(directions.shape[:2], 0.1), 16.0
    while stride > 0.005:  # bisect on the power of ten
        dropped = target.log_density(centre + 10 ** power[..., None] * directions) < floor
        power, stride = power + np.where(dropped, -stride, stride), stride / 2
    return np.where(power > 32, np.inf, 10**power).max(axis=0)


def require_resolved(target: Unbounded, peak: Peak) -> None:
    """Raise if the peak's mass is finite only because the floats run out."""
    for d, name in enumerate(target.model.names):
        low, high = reach((target.model.low[d], target.model.high[d]))
        if not peak.centre[d] < high:
            raise InferenceError(
                f"There is no mode: the density does not fall off along {name}. {IMPROPER}"
            )
        ends = peak.centre + np.outer(
            np.array([low, high]) - peak.centre[d], np.eye(target.size)[d]
        )
        if d in target.bounded and target.log_density(ends).max() > peak.height - 5:
            raise InferenceError(
                f"The posterior of {name} piles up closer to a limit than floats can resolve. "
                f"{IMPROPER} If it is proper, model the log of the distance instead."
            )
    far = target.log_density(peak.centre + 1e12 * np.vstack([peak.factor.T, -peak.factor.T]))
    if far.max() > peak.height - np.log(1e12):
        raise InferenceError(f"The density falls off more slowly than 1/distance. {IMPROPER}")
    widths = half_widths(target, peak.centre, np.eye(target.size))
    if (widths < np.maximum(1e-14 * np.abs(peak.centre), 1e-31)).any():
        raise NoModeError(
            "There is no mode: the density grows without limit towards "
            f"{target.model.where(target.theta(peak.centre))}. Give bounds if the prior ends "
            "there. If a scale is shrinking to zero, write that part in non-centred form."
        )
