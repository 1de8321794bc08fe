"""A prior and a likelihood: all that an approximate method knows about a problem."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import inputs
from .inputs import Array

LogDensity = Callable[[Array], Any]
VECTORIZE = (
    "With vectorized=True it must turn shape (..., D) into (...): take parameters with "
    "theta[..., 0] and sum over the data with axis=-1. Otherwise use vectorized=False."
)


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
    >>> coin = Model(lambda t: 0.0, lambda t: 2 * np.log(t[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> np.exp(coin.log_joint([[0.5], [1.5]]))
    array([0.25, 0.  ])
    """

    log_prior: LogDensity
    log_likelihood: LogDensity
    names: Sequence[str]
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None
    gradient: Callable[[Array], ArrayLike] | None = None
    vectorized: bool = False
    low: Array = field(init=False, repr=False)
    high: Array = field(init=False, repr=False)

    def __post_init__(self) -> None:
        for role in ("log_prior", "log_likelihood", "gradient"):
            function = getattr(self, role)
            if not callable(function) and (role != "gradient" or function is not None):
                raise TypeError(f"{role} must be a function of θ, but is {function!r}.")
        names = inputs.labels(self.names)
        if not isinstance(self.bounds, Mapping | None):
            raise TypeError(f"bounds must be a dict, such as {{{names[-1]!r}: (0, np.inf)}}.")
        limits = dict.fromkeys(names, (-np.inf, np.inf))
        for name, pair in (self.bounds or {}).items():
            if name not in names:
                raise ValueError(f"bounds has {name!r}, which is not one of names, {list(names)}.")
            limits[name] = inputs.interval(pair, f"bounds[{name!r}]")
        low, high = np.array(list(limits.values())).T
        vars(self).update(names=names, low=low, high=high)

    def log_joint(self, theta: ArrayLike, *, probing: bool = False) -> Array:
        """Return log p(y | θ) + log p(θ) for θ of shape (..., D), as shape (...).

        A NaN is an error, unless `probing`: a search visits absurd values of θ, where sound
        code may overflow, and there it counts as -inf.
        """
        theta = np.asarray(theta, dtype=float)
        if theta.shape[-1:] != (len(self.names),):
            raise ValueError(f"theta must have shape (..., {len(self.names)}), not {theta.shape}.")
        with np.errstate(all="ignore"):
            return self._log_joint(theta.reshape(-1, len(self.names)), probing).reshape(
                theta.shape[:-1]
            )

    def _log_joint(self, points: Array, probing: bool) -> Array:
        inside = self._inside(points) if self.bounds else None
        total = self._where_possible("log_prior", points, inside, probing)
        possible = None if len(total) and total.min() > -np.inf else total > -np.inf
        return total + self._where_possible("log_likelihood", points, possible, probing)

    def _where_possible(
        self, role: str, points: Array, mask: np.ndarray | None, probing: bool
    ) -> Array:
        """Evaluate at the points in `mask`, or all if it is None, and give -inf for the others."""
        if len(points) and (mask is None or mask.all()):
            return self._evaluate(role, points.copy(), probing)
        values = np.full(len(points), -np.inf)
        if mask is not None and mask.any():
            values[mask] = self._evaluate(role, points[mask], probing)
        return values

    def log_joint_gradient(self, theta: Array) -> Array:
        """Call `gradient` for θ of shape (..., D). Outside the bounds the result is NaN."""
        if self.gradient is None:
            raise ValueError("The model has no gradient.")
        points = theta.reshape(-1, len(self.names))
        inside = self._inside(points)
        chosen, slopes = points[inside], np.full(points.shape, np.nan)
        if len(chosen):
            values = (
                self.gradient(chosen) if self.vectorized else [self.gradient(p) for p in chosen]
            )
            found = _returned("gradient", values)
            if found.shape != chosen.shape and (found.shape, 1) != (
                chosen.shape[:1],
                len(self.names),
            ):
                given = (
                    (chosen.shape, found.shape)
                    if self.vectorized
                    else (chosen.shape[1:], found.shape[1:])
                )
                raise ValueError(
                    "gradient must return the shape of θ, {}, but returned {}.".format(*given)
                )
            slopes[inside] = found.reshape(chosen.shape)
        return slopes.reshape(theta.shape)

    def _inside(self, points: Array) -> np.ndarray:
        return np.asarray(((points > self.low) & (points < self.high)).all(axis=1))

    def check(self, points: Array, *, probing: bool = False) -> None:
        """Raise if the functions misbehave at a few possible values of θ, shape (n, D)."""
        together = self.log_joint(points, probing=probing)
        alone = np.array([self.log_joint(point, probing=probing) for point in points])
        if not np.allclose(together, alone, rtol=1e-5, atol=1e-5):
            raise ValueError(
                "log_prior or log_likelihood gave two answers for one θ. "
                + (VECTORIZE if self.vectorized else "They must not use random numbers.")
            )

    def check_peak(self, point: Array) -> None:
        """Raise if the density at a mode is finite only because a NaN was dropped, as pandas does."""
        with (
            warnings.catch_warnings(record=True) as caught,
            np.errstate(all="ignore", invalid="warn"),
        ):
            warnings.simplefilter("always")
            total = self._log_joint(point[None], probing=True)
        if total > -np.inf and any(str(w.message).endswith(("in log", "in sqrt")) for w in caught):
            raise ValueError(
                f"The model takes the log or root of a negative number at {self.where(point)}, and "
                "the NaN is then dropped, as it is by the sum of a pandas Series. Give that parameter "
                "bounds. If this is meant, as in np.where, clip the argument."
            )

    def where(self, point: Array) -> str:
        """Write one θ for an error message."""
        return ", ".join(f"{name} = {x:.4g}" for name, x in zip(self.names, point, strict=True))

    def _evaluate(self, role: str, points: Array, probing: bool) -> Array:
        call = self._all_at_once if self.vectorized else self._one_at_a_time
        values = call(role, points, probing)
        if values.max() < np.inf:  # false for NaN too
            return values
        valid = values < np.inf
        if probing:
            return np.where(valid, values, -np.inf)
        first = valid.argmin()
        raise ValueError(
            f"{role} returned {values[first]} at {self.where(points[first])}. Look for missing "
            "data, 0 × log(0) (np.logaddexp and scipy.special.xlogy avoid it), or a parameter "
            "that needs bounds."
        )

    def _one_at_a_time(self, role: str, points: Array, probing: bool) -> Array:
        function, values = getattr(self, role), np.empty(len(points))
        for k, point in enumerate(points):
            try:
                value = function(point)
            except (ArithmeticError, ValueError) as error:
                # Where numpy gives inf or NaN, the math module raises.
                if isinstance(error, ValueError) and not re.match(
                    "math domain|expected a .* input", str(error)
                ):
                    raise
                value = np.nan
            except IndexError as error:
                error.add_note(
                    f"{role} was given one number for each of names, {list(self.names)}."
                )
                raise
            if not isinstance(value, float):
                value = _returned(role, value)
                if value.size != 1:
                    raise ValueError(
                        f"{role} returned {value.size} values for one θ. Sum them: the log "
                        "densities of independent terms add."
                    )
                value = value.item()
            values[k] = value
        return values

    def _all_at_once(self, role: str, points: Array, probing: bool) -> Array:
        function = getattr(self, role)
        try:
            result = function(points)
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"{role} failed on shape {points.shape}: {error}. {VECTORIZE}"
            ) from error
        values = _returned(role, result)
        if values.shape in [(len(points),), (len(points), 1)]:
            return values.reshape(-1)
        # One number for all the points is right for a flat prior, and wrong if they were summed.
        if values.ndim == 0 and values == function(points[:1]) == function(points[-1:]):
            return np.full(len(points), values)
        raise ValueError(f"{role} turned shape {points.shape} into {values.shape}. {VECTORIZE}")


def _returned(role: str, value: Any) -> Array:
    if value is None:
        raise TypeError(f"{role} returned None. Is its return statement missing?")
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{role} must return a real number, but returned {value!r:.60}.")
    return array.astype(float, copy=False)


def require_model(model: object) -> None:
    """Raise unless `model` is a Model."""
    if not isinstance(model, Model):
        raise TypeError(
            f"model must be a Model(log_prior, log_likelihood, names), not a {type(model).__name__}."
        )
