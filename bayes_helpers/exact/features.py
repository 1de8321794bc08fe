"""Feature maps: each turns N inputs into the N rows of a design matrix."""

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array


def polynomial_features(x: ArrayLike, degree: int) -> Array:
    """Return the columns 1, x, x², ..., shape (N, degree + 1).

    Examples
    --------
    >>> polynomial_features([2, 3], degree=2)
    array([[1., 2., 4.],
           [1., 3., 9.]])
    """
    columns = inputs.whole(degree, "degree") + 1
    return np.vander(inputs.vector(x, "x"), columns, increasing=True).astype(float, copy=False)


def rbf_features(x: ArrayLike, centres: ArrayLike, width: float) -> Array:
    """Return one bump exp(-(x - c)² / (2 width²)) for each centre c, shape (N, len(centres)).

    Examples
    --------
    >>> rbf_features([0], centres=[0, 1], width=1).round(3)
    array([[1.   , 0.607]])
    """
    distance = inputs.vector(x, "x")[:, None] - inputs.vector(centres, "centres")
    return np.exp(-((distance / inputs.positive(width, "width")) ** 2) / 2)


def fourier_features(x: ArrayLike, harmonics: int, period: float) -> Array:
    """Return sin(2πjx/period) for j = 1..harmonics, then the cosines, shape (N, 2 harmonics).

    Examples
    --------
    >>> fourier_features([1], harmonics=1, period=12).round(3)
    array([[0.5  , 0.866]])
    """
    j = np.arange(1, inputs.whole(harmonics, "harmonics") + 1)
    angles = 2 * np.pi * np.outer(inputs.vector(x, "x"), j / inputs.positive(period, "period"))
    return np.hstack([np.sin(angles), np.cos(angles)])
