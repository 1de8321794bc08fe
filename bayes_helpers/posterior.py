"""What every method returns: a posterior that can be summarised, sampled and shown."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from . import inputs
from .inputs import Array, Seed
from .tables import Table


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

    names: tuple[str, ...]
    mean: Array
    cov: Array

    def __post_init__(self) -> None:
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

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Return `n` draws, shape (n, D). The same `rng` seed gives the same draws."""
        return self._sample(inputs.whole(n, "n"), inputs.generator(rng))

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
            rows.append([self.names[d], *(_round_like(x, sd) for x in (self.mean[d], sd, *ends))])
        title, note = self._describe()
        return Table(["parameter", "mean", "sd", "2.5%", "97.5%"], rows, title, note)

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


def _round_like(value: float, sd: float) -> str:
    """Keep the decimals that give `sd` two or three digits. More would be lost in the noise."""
    if not 1e-9 < sd < 1e9:
        return f"{value:z.10g}" if abs(value) > 100 * sd else f"{value:z.3g}"
    return f"{value:z.{max(0, 1 - int(np.floor(np.log10(sd / 3))))}f}"
