"""Call a likelihood that returns a distribution: for the density of the data, or for new data."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..calls import NUMERICAL
from ..inputs import Array
from . import families
from .columns import Columns
from .many import Many, Place, Tape, aligned, keep


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The user's `function`, with the `columns` that it names, and its parameters' `places` in θ.

    Methods take one θ, shape (D,), or, if `takes_many`, a batch of shape (B, D). `trials` are a few
    typical θ.
    """

    function: Callable[..., Any]
    places: dict[str, np.ndarray]
    columns: Columns
    y: Array
    trials: Array

    def __call__(self, theta: Array) -> Array:
        return np.fmax(self.by_row(theta).sum(axis=-1), -np.inf)  # NaN, as for a negative rate

    @np.errstate(all="ignore")
    def by_row(self, theta: Array) -> Array:
        """Return the log density of each observation, shape (N,) or (B, N)."""
        if theta.ndim == 1:
            return np.reshape(self._log_density(self._distribution(theta)), -1)
        tape, family, wanted = self._recording
        named = tape.replay(theta, wanted)
        values = families.log_density(family, self.y, named) if family else named["log density"]
        return np.broadcast_to(values, (len(theta), len(self.y)))

    @np.errstate(all="ignore")
    def draw(self, theta: Array, rng: np.random.Generator) -> Array:
        """Return a new data set for each θ of a batch."""
        if not self.takes_many or self._recording[1] is None:
            return np.array([self._draw_one(one, rng) for one in theta])
        tape, family, wanted = self._recording
        return families.draw(family, tape.replay(theta, wanted), (len(theta), len(self.y)), rng)

    def _draw_one(self, theta: Array, rng: np.random.Generator) -> Array:
        distribution, rows = self._distribution(theta), len(self.y)
        if families.is_frozen(distribution):
            return families.draw(distribution.dist, families.arguments(distribution), rows, rng)
        if hasattr(distribution, "sample"):  # stats.Normal and its kin
            has_rows = np.ndim(distribution.median()) > 0
            return distribution.sample(() if has_rows else (rows,), rng=rng)
        if not hasattr(distribution, "rvs"):
            raise TypeError("To simulate, what likelihood returns needs rvs(size, random_state).")
        return distribution.rvs(size=rows, random_state=rng)

    def at(self, rows: slice) -> "Likelihood":
        """Return the likelihood of some of the rows."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, y=self.y[rows])

    @cached_property
    def tried(self) -> Array:
        """The log densities at `trials`, one θ at a time. A fault in the function surfaces here."""
        values, errors = np.full((len(self.trials), len(self.y)), np.nan), []
        for k, theta in enumerate(self.trials):
            try:
                values[k] = self.by_row(theta)
            except NUMERICAL as error:
                errors.append(error)
        if len(errors) == len(self.trials):
            errors[0].add_note("likelihood gets whole columns, and whole vectors of parameters.")
            raise errors[0]
        return values

    @cached_property
    def takes_many(self) -> bool:
        """Does the function do only what `Many` allows, and give the same answers that way?"""
        with suppress(Exception):  # whatever it was, it works on one θ at a time
            return _agree(self.by_row(self.trials), self.tried)
        return False

    @cached_property
    def row_by_row(self) -> bool:
        """Is each row's distribution the same without the other rows? `x - x.mean()` is not."""
        middle = len(self.y) // 2
        parts = [slice(0, 1), slice(middle, middle + 2), slice(-1, None)]
        with suppress(Exception):
            return all(_agree(self.at(part).tried, self.tried[:, part]) for part in parts)
        return False

    @cached_property
    def _recording(self) -> tuple[Tape, Any, dict[str, Any]]:
        """A tape that leads to a scipy.stats family's arguments, or else to the log density."""
        tape = Tape()
        distribution = self._distribution(Many(self.trials, tape, Place(0)))
        if not families.is_frozen(distribution):
            return tape, None, {"log density": keep(self._log_density(distribution))}
        named = families.arguments(distribution)
        *values, _ = aligned([*named.values(), self.y])
        return tape, distribution.dist, dict(zip(named, map(keep, values), strict=True))

    def _distribution(self, theta: Any) -> Any:
        named = {name: theta[place] for name, place in self.places.items()}
        return self.function(**named, **{name: x.copy() for name, x in self.columns.items()})

    def _log_density(self, distribution: Any) -> Any:
        methods = [name for name in ("logpdf", "logpmf") if hasattr(distribution, name)]
        lacks_arguments = hasattr(distribution, "freeze")  # as a bare stats.norm does
        if not methods or lacks_arguments:
            raise TypeError(
                "likelihood must return a distribution with its arguments, such as "
                f"stats.norm(mu, sigma), but returned {type(distribution).__name__}."
            )
        values = getattr(distribution, methods[0])(self.y)
        if len(methods) > 1 and np.any(values == np.inf):  # stats.Binomial has both
            values = distribution.logpmf(self.y)
        shape = values.shape if isinstance(values, Many) else np.shape(values)
        if shape != (len(self.y),) and (shape, len(self.y)) != ((), 1):
            raise TypeError(
                f"likelihood must have one entry for each of the {len(self.y)} rows, but its "
                f"density has shape {shape}. Pass every column through data, as an argument. "
                "If each observation is a vector, the observed column needs a row for each."
            )
        return values


def _agree(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=1e-8, atol=1e-8, equal_nan=True)
