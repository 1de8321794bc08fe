"""A prior and a likelihood: all that an approximate method knows about a problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from . import calls, inputs
from .calls import UserFunction
from .inputs import Array

Field = Callable[[Array], Array]  # a log density or its gradient, at positions of shape (..., D)


@dataclass(frozen=True, eq=False)
class Model:
    """The joint density p(y | θ) p(θ), as a function of the D parameters θ.

    Parameters
    ----------
    log_prior, log_likelihood : callable
        Each takes θ and returns a log density, with -inf for "impossible". Constants may be
        dropped, unless you want the evidence.
    names : sequence of str
        One for each entry of θ.
    bounds : mapping, optional
        (low, high) by name, such as {"sigma": (0, np.inf)}. The functions are only called
        strictly inside. The prior is not renormalised.
    gradient : callable, optional
        The gradient of log prior + log likelihood, with the shape of θ.
    vectorized : bool
        If False, θ has shape (D,). If True, the functions take many θ at once, shape (..., D),
        and return shape (...), which is far faster.

    Examples
    --------
    >>> coin = Model(lambda theta: 0.0, lambda theta: 2 * np.log(theta[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> np.exp(coin.log_joint([[0.5], [1.5]]))
    array([0.25, 0.  ])
    """

    log_prior: UserFunction
    log_likelihood: UserFunction
    names: Sequence[str]
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None
    gradient: UserFunction | None = None
    vectorized: bool = False
    low: Array = field(init=False, repr=False)
    high: Array = field(init=False, repr=False)

    def __post_init__(self) -> None:
        inputs.function(self.log_prior, "log_prior")
        inputs.function(self.log_likelihood, "log_likelihood")
        if self.gradient is not None:
            inputs.function(self.gradient, "gradient")
        names = inputs.labels(self.names)
        low, high = inputs.bounds(self.bounds, names)
        vars(self).update(names=names, low=low, high=high)  # the way to set a frozen field

    def log_joint(self, theta: ArrayLike, *, probing: bool = False) -> Array:
        """Return log p(y | θ) + log p(θ) for θ of shape (..., D), as shape (...).

        A NaN is an error, unless `probing`: a search visits absurd values of θ, where sound
        code may overflow, and there it counts as -inf.
        """
        theta = np.asarray(theta, dtype=float)
        if theta.shape[-1:] != (len(self.names),):
            raise ValueError(f"theta must have shape (..., {len(self.names)}), not {theta.shape}.")
        points = theta.reshape(-1, len(self.names))
        with np.errstate(all="ignore"):
            prior = self._term("log_prior", points, self._inside(points), probing)
            likelihood = self._term("log_likelihood", points, prior > -np.inf, probing)
            return (prior + likelihood).reshape(theta.shape[:-1])

    def log_joint_gradient(self, theta: Array) -> Array:
        """Call `gradient` for θ of shape (..., D). Outside the bounds the result is NaN."""
        if self.gradient is None:
            raise ValueError("The model has no gradient.")
        points = theta.reshape(-1, len(self.names))
        inside = self._inside(points)
        slopes = np.full(points.shape, np.nan)
        if inside.any():
            slopes[inside] = calls.gradients(self.gradient, points[inside], self.vectorized)
        return slopes.reshape(theta.shape)

    def where(self, point: Array) -> str:
        """Write one θ for an error message."""
        return ", ".join(f"{name} = {x:.4g}" for name, x in zip(self.names, point, strict=True))

    def _inside(self, points: Array) -> np.ndarray:
        if not self.bounds:
            return np.ones(len(points), dtype=bool)
        return np.asarray(((points > self.low) & (points < self.high)).all(axis=1))

    def _term(self, name: str, points: Array, possible: np.ndarray, probing: bool) -> Array:
        """Evaluate one of the two functions at the possible points, and give -inf elsewhere."""
        call = calls.all_at_once if self.vectorized else calls.one_at_a_time
        count = np.count_nonzero(possible)
        if count == 0:
            return np.full(len(points), -np.inf)
        if count == len(points):  # the usual case, and quicker without the mask
            values = call(getattr(self, name), name, points.copy())
        else:
            values = np.full(len(points), -np.inf)
            values[possible] = call(getattr(self, name), name, points[possible])
        if values.max() < np.inf:  # false for NaN too
            return values
        valid = values < np.inf
        if probing:
            return np.where(valid, values, -np.inf)
        first = valid.argmin()
        raise ValueError(
            f"{name} returned {values[first]} at {self.where(points[first])}. Look for missing "
            "data, 0 × log(0) (np.logaddexp and scipy.special.xlogy avoid it), or a parameter "
            "that needs bounds."
        )


def require_model(model: object) -> None:
    """Raise unless `model` is a Model."""
    if not isinstance(model, Model):
        found = type(model).__name__
        raise TypeError(f"model must be a Model(log_prior, log_likelihood, names), not a {found}.")


def log_normal(x: ArrayLike, mean: ArrayLike, variance: ArrayLike) -> Array:
    """Return log N(x | mean, variance), entry by entry. Far quicker than scipy.stats in a loop.

    Examples
    --------
    >>> np.exp(log_normal([0, 2], mean=0, variance=4)).round(3)
    array([0.199, 0.121])
    """
    return -(np.subtract(x, mean) ** 2 / variance + np.log(np.multiply(2 * np.pi, variance))) / 2
