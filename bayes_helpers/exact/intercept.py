"""Find an intercept among the columns of X, and give it a vague prior of its own."""

from typing import NamedTuple

import numpy as np

from ..inputs import Array
from .design import Design

VAGUE = 10  # the prior sd of the function at the average row, in sds of y
GLANCE = 50  # rows: enough to rule out most columns without reading them


class Intercept(NamedTuple):
    """The function's value at the row `centre` has the prior N(ȳ, sd²), whatever the origins.

    X @ `direction` is a column of ones, so moving w that way only raises the function.
    """

    direction: Array
    centre: Array
    sd: float

    def prior_rows(self, variance: float) -> Array:
        """Return L⁻¹ for a prior of this `variance` at right angles to `direction`."""
        rows = np.linalg.qr(self.direction[:, None], mode="complete").Q.T / np.sqrt(variance)
        rows[0] = self.centre / self.sd  # in place of the row along `direction`
        return rows


def separate(design: Design, X: Array) -> tuple[Intercept | None, Array, Array]:
    """Return the intercept if there is one, the prior mean, and the triangle of centred [X y]."""
    triangle, direction = design.triangle, np.zeros(design.size)
    if not design.n or design.size == 1:
        return None, direction, triangle
    suspects = np.flatnonzero((X[:GLANCE] == X[0]).all(axis=0) & (X[0] != 0))
    if constant := [d for d in suspects if (X[:, d] == X[0, d]).all()]:
        direction[constant[0]] = 1 / X[0, constant[0]]
    elif not (direction := _sum_of_dummies(triangle, X)).any():
        return None, direction, triangle
    # The triangle's columns have the inner products of those of [X y], so they centre alike.
    ones = triangle[:, :-1] @ direction
    averages = ones @ triangle / (ones @ ones)
    centred = np.delete(triangle - np.outer(ones, averages), constant, axis=1)
    y_sd = np.linalg.norm(centred[:, -1]) / np.sqrt(design.n)
    intercept = Intercept(direction, averages[:-1], VAGUE * y_sd)
    return intercept, averages[-1] * direction, np.linalg.qr(centred).R


def _sum_of_dummies(triangle: Array, X: Array) -> Array:
    """Return weights on columns of 0s and 1s that give 1 in every row, or else zeros."""
    weights, dummies = np.zeros(X.shape[1]), (X[:GLANCE] ** 2 == X[:GLANCE]).all(axis=0)
    if 0 < dummies.sum() < len(X):  # N columns would do so by chance
        R = triangle[:, :-1][:, dummies]
        counts = np.sum(R**2, axis=0)  # Xᵀ1, as 0² = 0 and 1² = 1
        weights[dummies] = np.linalg.lstsq(R.T @ R, counts)[0].round(8)  # so that 0 and 1 are exact
    return weights if weights.any() and np.allclose(X @ weights, 1) else np.zeros_like(weights)
