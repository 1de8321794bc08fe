"""Measure how wide a log density is around a point, whatever its units."""

from collections.abc import Callable

import numpy as np

from ..inputs import Array

Field = Callable[[Array], Array]  # a log density, from shape (..., D) to (...)


def half_widths(log_density: Field, centre: Array) -> Array:
    """Return how far each coordinate can move alone before the log density has dropped by ½.

    For a Gaussian that is the conditional sd. It is inf if the drop never comes.
    """
    height, widths = log_density(centre), []
    for axis in np.eye(len(centre)):
        reach = 0.0
        for direction in (axis, -axis):
            ladder = 10.0 ** np.arange(-30, 31, 2)
            for _ in range(2):  # find the order of magnitude, then the value
                dropped = log_density(centre + np.outer(ladder, direction)) < height - 0.5
                distance = ladder[dropped.argmax()] if dropped.any() else np.inf
                if np.isinf(distance):
                    break
                ladder = distance * np.logspace(-2, 0, 25)
            reach = max(reach, distance)
        widths.append(reach)
    return np.array(widths)


def gaussian_factor(log_density: Field, centre: Array, basis: Array, step: float) -> Array | None:
    """Return F such that F Fᵀ = (-Hessian)⁻¹, or None if the curvature is not negative.

    The differences are taken along the columns of `basis`, which should be about one sd long.
    """
    moves = step / 2 * basis.T
    both, against = moves[:, None] + moves, moves[:, None] - moves
    values = log_density(centre + np.array([both, -both, against, -against]))
    if not np.isfinite(values).all():
        return None
    curvatures, directions = np.linalg.eigh(
        (values[2] + values[3] - values[0] - values[1]) / step**2
    )
    return basis @ directions / np.sqrt(curvatures) if curvatures[0] > 1e-9 else None
