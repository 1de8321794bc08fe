"""What every method returns: a posterior that can be summarised, sampled and shown."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from . import inputs
from .inputs import Array, Seed
from .model import Model
from .tables import Table

DRAWS_BY_NAME = 10_000  # for a result that has no draws of its own: an error of 1% of an sd


class InferenceError(RuntimeError):
    """A method could not reach a reliable posterior. The message says why, and what to try.

    Attributes
    ----------
    result : Posterior or None
        What the method had when it gave up, to look at and not to trust.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(f"{message} This error's .result holds the run." if result else message)
        self.result = result


def read_only(array: Array) -> Array:
    """Lock an array that belongs to a result."""
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(ABC):
    """An immutable posterior over D named parameters.

    Attributes
    ----------
    names : tuple of str
    mean : (D,) array
    cov : (D, D) array
    """

    mean: Array
    cov: Array
    names: tuple[str, ...] = field(default=(), kw_only=True)
    _priors: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        vars(self)["names"] = self.names or tuple(f"θ{d + 1}" for d in range(len(self.mean)))
        for value in vars(self).values():
            for item in value if isinstance(value, tuple) else [value]:
                if isinstance(item, np.ndarray):
                    read_only(item)

    @property
    def sd(self) -> Array:
        """The standard deviation of each parameter, shape (D,)."""
        return np.sqrt(np.diag(self.cov))

    def interval(self, probability: float = 0.95) -> Array:
        """Return each parameter's central credible interval, shape (D, 2)."""
        tail = (1 - inputs.probability(probability, "probability")) / 2
        return self._quantiles(np.array([tail, 1 - tail]))

    def quantile(self, levels: ArrayLike) -> Array:
        """Return each parameter's quantiles at levels between 0 and 1, shape (D, len(levels))."""
        if not (((levels := inputs.vector(levels, "levels")) > 0) & (levels < 1)).all():
            raise ValueError(f"levels must lie between 0 and 1, but are {levels}.")
        return self._quantiles(levels)

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Return `n` draws, shape (n, D). The same `rng` seed gives the same draws."""
        return self._sample(inputs.whole(n, "n"), inputs.generator(rng))

    def __getitem__(self, name: str) -> Array:
        """Return draws of one parameter, or of a vector of them. Rows line up across names."""
        if name in self.names:
            return self._lined_up[:, self.names.index(name)]
        if entries := [d for d, entry in enumerate(self.names) if entry.startswith(f"{name}[")]:
            return self._lined_up[:, entries]
        raise KeyError(f"{name!r} is not one of the parameters, {list(self.names)}.")

    __iter__ = None  # or Python would try self[0], self[1], ...

    def prior_of(self, name: str) -> Any:
        """Return one parameter's prior from scipy.stats, or None if that is not known."""
        return self._priors.get(name)

    def named_after(self, model: Model) -> Self:
        """Return this result with the names and priors of the model that it came from."""
        return replace(self, names=tuple(model.names), _priors=model.priors)

    @cached_property
    def _lined_up(self) -> Array:
        return read_only(self.sample(DRAWS_BY_NAME, rng=0))

    @abstractmethod
    def _quantiles(self, levels: Array) -> Array:
        """Marginal quantiles, shape (D, len(levels))."""

    @abstractmethod
    def _sample(self, n: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def _describe(self) -> tuple[str, str]:
        """The table's title, and the facts that go under it."""

    def _table(self) -> Table:
        rows = []
        for d, ends in enumerate(self.interval()):
            sd = np.sqrt(self.cov[d, d])
            spread = sd if sd < np.inf else np.ptp(ends) / 4
            rows.append(
                [self.names[d], *(round_like(x, spread) for x in (self.mean[d], sd, *ends))]
            )
        title, note = self._describe()
        return Table(["parameter", "mean", "sd", "2.5%", "97.5%"], rows, title, note)

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class Draws(Posterior):
    """`draws` has the parameters on its last axis. `sample` picks among them, with replacement."""

    draws: Array

    def _weights(self) -> Array | None:
        return None

    @property
    @np.errstate(all="ignore")
    def _squares(self) -> Array:
        """Each draw's squared distance from the mean, in sds. A variance is their average."""
        return ((self.draws - self.mean) / self.sd) ** 2

    @cached_property
    def _lined_up(self) -> Array:
        rows = self.draws.reshape(-1, len(self.names))
        return rows if self._weights() is None else super()._lined_up

    def _quantiles(self, levels: Array) -> Array:
        rows = self.draws.reshape(-1, len(self.names))
        return np.quantile(rows, levels, axis=0, weights=self._weights(), method="inverted_cdf").T

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return rng.choice(self.draws.reshape(-1, len(self.names)), size=n, p=self._weights())


def moments(draws: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Return the mean and covariance of draws, shape (..., D), with weights that sum to 1."""
    rows = draws.reshape(-1, draws.shape[-1])
    mean = np.average(rows, axis=0, weights=weights)
    return mean, np.atleast_2d(np.cov(rows.T, aweights=weights, ddof=0))


def effective_size(weights: Array) -> float:
    """Return 1 / Σ w², the number of equal draws that weights summing to 1 are worth."""
    return float(1 / np.sum(weights**2))


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Posterior):
    """N(mean, cov), with `factor` @ `factor`.T = cov."""

    factor: Array

    def _quantiles(self, levels: Array) -> Array:
        return self.mean[:, None] + np.outer(self.sd, special.ndtri(levels))

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.mean + rng.standard_normal((n, len(self.mean))) @ self.factor.T

    def _describe(self) -> tuple[str, str]:
        return "Gaussian", ""


def round_like(value: float, sd: float) -> str:
    """Keep the decimals that give `sd` two or three digits. More would be lost in the noise."""
    if not 1e-9 < sd < 1e9:
        return f"{value:z.10g}" if abs(value) > 100 * sd else f"{value:z.3g}"
    return f"{value:z.{max(0, 1 - int(np.floor(np.log10(sd / 3))))}f}"
