"""Join priors, a likelihood and a table of data into a Model that can also simulate."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import inputs
from ..calls import NUMERICAL, batches
from ..inputs import Array, Seed
from ..model import Model, prior_quantiles
from ..posterior import Posterior
from . import arguments, columns
from .likelihood import Likelihood
from .priors import Priors

AT_ONCE = 2**16  # θ × rows in a call: enough to dwarf its fixed cost, and few enough for the cache
FEWEST_ROWS = 16  # that are counted for that, since the priors take room too
TRIALS = 3  # typical θ, at which the likelihood is tried out
# To find a θ that allows an observation, each entry takes one of these tail areas of its prior.
TAILS, FAR_TRIALS = [0.5, 0.5, 0.2, 1e-3, 1e-12, 1e-300], 200


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BuiltModel(Model):
    """What `build_model` returns. `priors` has a distribution for each of `names`."""

    likelihood: Likelihood = field(repr=False)
    observed: str

    def __repr__(self) -> str:
        calls = "many θ" if self.vectorized else "one θ"
        rows = f"{len(self.likelihood.y):,} rows of {self.observed}"
        return f"Model with the parameters {', '.join(self.names)}, for {rows}; {calls} at a time"

    @np.errstate(all="ignore")
    def sample_prior(self, n: int, rng: Seed = None) -> Array:
        """Return `n` draws of θ from the prior, shape (n, D)."""
        n, rng = inputs.draws(n, "n", len(self.names)), inputs.generator(rng)
        return np.transpose([prior.rvs(n, random_state=rng) for prior in self.priors.values()])

    def simulate(
        self, n: int, rng: Seed = None, posterior: Posterior | None = None, data: Any = None
    ) -> Array:
        """Return `n` new sets of observations, shape (n, rows), each from a θ of its own.

        θ comes from the prior, or from `posterior`. `data` replaces the rows, and needs every
        column that the likelihood names.
        """
        likelihood = self.likelihood if data is None else self._at_new_rows(data)
        n, rng = inputs.draws(n, "n", len(likelihood.y)), inputs.generator(rng)
        if posterior is None:
            theta = self.sample_prior(n, rng)
        elif isinstance(posterior, Posterior) and set(self.names) <= set(posterior.names):
            theta = posterior.sample(n, rng)[:, list(map(posterior.names.index, self.names))]
        else:
            raise ValueError(f"posterior must be a result with the parameters {list(self.names)}.")
        parts = batches(n, at_once(len(likelihood.y)))
        try:
            sets = np.concatenate([likelihood.draw(theta[part], rng) for part in parts])
            if not np.isfinite(sets).all():
                raise ValueError("some values are infinite")
        except ValueError as error:
            reason = str(error).partition(".")[0]
            raise ValueError(
                f"The likelihood cannot simulate at some of the θ drawn ({reason}). Look for a "
                "prior that allows a negative scale, or is so wide that the data overflow."
            ) from error
        return sets

    def _at_new_rows(self, data: Any) -> Likelihood:
        old = self.likelihood
        if not old.row_by_row:
            raise ValueError(
                "The likelihood of one row depends on the others, as x - x.mean() does, or on an "
                "array from outside data. New rows would change its meaning. Work out such a mean "
                "beforehand, and pass every column through data."
            )
        new = columns.read(data, old.columns or columns.header(data)[:1])
        for name, column in old.columns.items():
            if new[name].shape[1:] != column.shape[1:]:
                raise ValueError(
                    f"Column {name!r} has shape {new[name].shape}, but its rows must be like those "
                    f"of the model's own, which has shape {column.shape}."
                )
        rows = len(next(iter(new.values()), old.y))
        alike = {name: new[name].astype(column.dtype) for name, column in old.columns.items()}
        if odd := [name for name in alike if (alike[name] != new[name]).any()]:
            raise ValueError(f"Column {odd[0]!r} is used to index, so it needs whole numbers.")
        return replace(old, columns=alike, y=np.zeros(rows))


def build_model(
    priors: Mapping[str, Any], likelihood: Callable[..., Any], data: Any, observed: str
) -> BuiltModel:
    """Make a Model, for any of the methods, from scipy.stats distributions and a table.

    Parameters
    ----------
    priors : dict
        A continuous distribution for each parameter, by name. One with array arguments, such as
        stats.norm(np.zeros(8), 1), is a vector of parameters.
    likelihood : callable
        Its arguments are parameters and columns, found by name. It returns the distribution of the
        observations: anything with `logpdf` or `logpmf` that has one entry for each row. Write it
        for one θ; if it only does arithmetic, it is applied to many at once. Variables that it
        reads from outside keep today's values. A θ at which it is undefined counts as impossible.
    data : DataFrame, structured array or dict of columns
        Only the columns that are named are read. They are copied.
    observed : str
        The column that the likelihood describes.

    Examples
    --------
    >>> from scipy import stats
    >>> coin = build_model(dict(p=stats.beta(2, 2)), lambda p: stats.bernoulli(p), dict(y=[1, 0, 1]), "y")
    >>> np.exp(coin.log_joint([0.5])).round(4)
    np.float64(0.1875)
    >>> coin.simulate(5, rng=0).shape
    (5, 3)
    """
    if not isinstance(observed, str | int):
        raise TypeError(f"observed must be a column's name, not a {type(observed).__name__}.")
    prior = Priors(priors)
    parameters, predictors = arguments.sort(likelihood, list(priors), columns.header(data))
    table = columns.read(data, [observed, *predictors])
    y = table[observed].astype(float)
    places = {name: prior.places[name] for name in parameters}
    levels = np.random.default_rng(0).uniform(0.1, 0.9, (TRIALS, len(prior.entries)))
    trials = prior_quantiles(prior.entries, levels)
    named = {name: table[name] for name in predictors}
    bound = _with_usable_columns(
        Likelihood(arguments.as_of_now(likelihood), places, named, y, trials)
    )
    _require_possible(bound, prior, observed)
    return BuiltModel(
        prior.log_density,
        bound,
        list(prior.entries),
        {name: entry.support() for name, entry in prior.entries.items()},
        vectorized=bound.takes_many,
        batch_size=at_once(len(y)) if bound.takes_many else None,
        priors=prior.entries,
        likelihood=bound,
        observed=observed,
    )


def at_once(rows: int) -> int:
    """Return how many θ to put in one call."""
    return max(AT_ONCE // max(rows, FEWEST_ROWS), 1)


def _with_usable_columns(likelihood: Likelihood) -> Likelihood:
    """Return the likelihood with the first reading of the columns that its function accepts."""
    for reading in columns.readings(likelihood.columns):
        attempt = replace(likelihood, columns=reading)
        try:
            _ = attempt.tried
            return attempt
        except (IndexError, TypeError) as error:
            failure = error
    if isinstance(failure, IndexError):
        failure.add_note("A column that indexes a vector must hold whole numbers, counted from 0.")
    raise failure


def _require_possible(likelihood: Likelihood, prior: Priors, observed: str) -> None:
    """Raise if some observation has no density wherever we look, to the very ends of the prior."""
    best = np.fmax.reduce(likelihood.tried)
    if (best > -np.inf).all():
        return
    for theta in _far_and_wide(prior):
        with suppress(*NUMERICAL):
            best = np.fmax(best, likelihood.by_row(theta))
        if (best > -np.inf).all():
            return
    bad = ~(best > -np.inf)  # NaN too
    row, count = bad.argmax(), f"{bad.sum():,} of the {len(bad):,} rows"
    if np.isnan(best[row]):
        raise ValueError(
            f"The likelihood is NaN at every θ tried, in {count} (the first is row {row}). Look "
            "for a scale or a rate that is not above zero, or a probability outside 0 to 1."
        )
    raise ValueError(
        f"Column {observed!r} is {likelihood.y[row]} in row {row}, which is outside the "
        f"likelihood's support at every θ tried ({count} are). Correct the data, or choose a "
        "distribution that allows such values."
    )


def _far_and_wide(prior: Priors) -> Array:
    """Return θ whose entries are each typical of the prior, or far out in one of its tails."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        ends = [np.r_[entry.ppf(TAILS), entry.isf(TAILS)] for entry in prior.entries.values()]
    rng = np.random.default_rng(0)
    return np.transpose([rng.choice(values[np.isfinite(values)], FAR_TRIALS) for values in ends])
