"""Call the functions of a user's model on many θ, and name the mistake if they misbehave."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .inputs import Array

UserFunction = Callable[[Array], Any]
HOW_TO_VECTORIZE = (
    "With vectorized=True it must turn shape (..., D) into (...): take parameters with "
    "theta[..., 0] and sum over the data with axis=-1. Otherwise use vectorized=False."
)


def one_at_a_time(function: UserFunction, name: str, points: Array) -> Array:
    """Return a log density at each row of `points`, shape (n, D), in n calls."""
    values = np.empty(len(points))
    for k, point in enumerate(points):
        try:
            value = function(point)
        except (ArithmeticError, ValueError) as error:
            if not _stands_for_nan(error):
                raise
            value = np.nan
        except IndexError as error:
            error.add_note(f"{name} was given {len(point)} numbers, one for each entry of names.")
            raise
        values[k] = value if isinstance(value, float) else _one_number(value, name)
    return values


def all_at_once(function: UserFunction, name: str, points: Array) -> Array:
    """The same, in one call."""
    try:
        result = function(points)
    except (IndexError, TypeError, ValueError) as error:
        message = f"{name} failed on shape {points.shape}: {error}. {HOW_TO_VECTORIZE}"
        raise ValueError(message) from error
    values = _numbers(result, name)
    if values.shape in [(len(points),), (len(points), 1)]:
        return values.reshape(-1)
    # One number for all the points is right for a flat prior, and wrong if they were summed.
    if values.ndim == 0 and values == function(points[:1]) == function(points[-1:]):
        return np.full(len(points), values)
    raise ValueError(f"{name} turned shape {points.shape} into {values.shape}. {HOW_TO_VECTORIZE}")


def gradients(function: UserFunction, points: Array, vectorized: bool) -> Array:
    """Return the gradient at each row of `points`, in an array of the same shape."""
    slopes = _numbers(function(points) if vectorized else list(map(function, points)), "gradient")
    lone_parameter = points.shape == (*slopes.shape, 1)  # its slope need not be wrapped in an array
    if slopes.shape != points.shape and not lone_parameter:
        seen = slice(0 if vectorized else 1, None)
        raise ValueError(
            f"gradient must return the shape of θ, {points.shape[seen]}, "
            f"but returned {slopes.shape[seen]}."
        )
    return slopes.reshape(points.shape)


def _stands_for_nan(error: Exception) -> bool:
    """Where numpy's arithmetic gives inf or NaN, the math module and np.linalg raise."""
    domain_error = re.match("math domain|expected a .* input", str(error))
    return isinstance(error, ArithmeticError | np.linalg.LinAlgError) or bool(domain_error)


def _one_number(value: Any, name: str) -> float:
    array = _numbers(value, name)
    if array.size != 1:
        raise ValueError(
            f"{name} returned {array.size} values for one θ. Sum them: the log densities of "
            "independent terms add."
        )
    return array.item()


def _numbers(value: Any, name: str) -> Array:
    if value is None:
        raise TypeError(f"{name} returned None. Is its return statement missing?")
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must return a real number, but returned {value!r:.60}.")
    return array.astype(float, copy=False)
