"""Importance sampling."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from .. import inputs
from ..inputs import Array, Seed
from ..model import Model
from ..posterior import read_only
from .draws import Draws, moments, require_room
from .errors import InferenceError
from .mixture import Mixture
from .peaks import MAX_PEAKS, find_peaks
from .unbounded import Unbounded
from .weights import MAX_PARETO_K, effective_size, pareto_k, propose

# What a default run aims for. Draws are cheap, so it asks more than `reliable` does.
AIM_ESS = 2000
AIM_MCSE_SD = 0.02  # as a share of the sd
MAX_DRAWS = 640_000


@dataclass(frozen=True, eq=False, repr=False)
class Weighted(Draws):
    """`draws`, shape (S, D), with `weights` that sum to 1, and the `log_evidence`."""

    weights: Array
    log_evidence: float

    @property
    def ess(self) -> float:
        """The effective sample size, 1 / Σ w²."""
        return effective_size(self.weights)

    @cached_property
    def pareto_k(self) -> float:
        """The shape of the weights' tail. Above 0.7, no estimate can be trusted, not even `ess`."""
        return pareto_k(np.log(self.weights[self.weights > 0]))

    @cached_property
    def mcse_sd(self) -> Array:
        """The Monte Carlo standard error of each sd, shape (D,)."""
        weights, squares = self._squares()
        return read_only(np.linalg.norm(weights[:, None] * (squares - 1), axis=0) / 2 * self.sd)

    @cached_property
    def reliable(self) -> bool:
        """Is the ESS at least 100, with no sign of larger weights beyond those seen?"""
        if self.ess < 100 or not _harmless_tail(self.weights[self.weights > 0]):
            return False
        # A variance is an average too, and its terms have a heavier tail than the weights.
        weights, squares = self._squares()
        return _harmless_tail(weights * (1 + squares.sum(axis=1)))

    @np.errstate(all="ignore")
    def _squares(self) -> tuple[Array, Array]:
        """Return the weights above zero, and their draws' squared distances in sds."""
        kept = self.weights > 0
        return self.weights[kept], ((self.draws[kept] - self.mean) / self.sd) ** 2

    def _weights(self) -> Array:
        return self.weights

    def _describe(self) -> tuple[str, str]:
        facts = f"log evidence {self.log_evidence:z.2f}, ESS {self.ess:,.0f}, "
        facts += f"Pareto k {self.pareto_k:z.2f}"
        if not self.reliable:
            facts += ". Not reliable: too much rests on a few draws."
        return f"Importance sampling, {len(self.draws):,} draws", facts


def _harmless_tail(terms: Array) -> bool:
    """Pareto k ignores scale. In a very long run, a tail whose every draw is tiny does no harm."""
    slight = len(terms) > 100_000 and terms.max() < 2e-4 * terms.sum()
    return bool(slight or pareto_k(np.log(terms)) < MAX_PARETO_K)


def weigh(model: Model, draws: Array, log_weights: Array) -> Weighted:
    """Normalise the weights. Their average before that estimates the evidence."""
    log_total = special.logsumexp(log_weights)
    if log_total == -np.inf:
        raise InferenceError(
            "The model is -inf at every draw. Move the proposal onto the posterior."
        )
    weights = np.exp(log_weights - log_total)
    draws = np.where(np.isfinite(draws), draws, 0)  # an overflowed draw has no weight
    mean, cov = moments(draws, weights)
    log_evidence = float(log_total - np.log(len(draws)))
    return Weighted(tuple(model.names), mean, cov, draws, weights, log_evidence)


def importance(
    model: Model, rng: Seed = None, *, proposal: Any = None, draws: int | None = None
) -> Weighted:
    """Draw θ from a proposal q, and weight each draw by p(y | θ) p(θ) / q(θ).

    Parameters
    ----------
    model : Model
    rng : int or numpy Generator, optional
    proposal : frozen scipy.stats distribution, optional
        By default, a Student-t with a Cauchy halo at each mode, adapted in pilot runs.
    draws : int, optional
        By default, enough for the result to be `reliable`, with an ESS of 2,000 and a standard
        error below 2% in each sd. With a proposal of your own, 10,000.

    Raises
    ------
    InferenceError
        If neither `proposal` nor `draws` is given, and the weights never become reliable.

    Examples
    --------
    >>> coin = Model(lambda theta: 0.0, lambda theta: np.log(theta[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> round(np.exp(importance(coin, rng=0).log_evidence).item(), 1)
    0.5
    """
    space = Unbounded(model)
    rng = inputs.generator(rng)
    count = 10_000 if draws is None else inputs.whole(draws, "draws", least=1)
    if proposal is not None:
        return weigh(model, *propose(model, proposal, count, rng))
    require_room(count, space.size)
    mixture = _adapted_mixture(space, rng)
    while True:
        z, log_weights, _ = mixture.draw(count)
        result = weigh(model, space.theta(z), log_weights)
        if draws is not None or not (fault := _shortfall(result)):
            return result
        if count >= min(MAX_DRAWS, 2e7 / space.size):
            raise InferenceError(
                f"The weights are not reliable after {count:,} draws: {fault}. The posterior has "
                "too many parameters, is too far from elliptical, or has tails so heavy that it may "
                "be improper. Try bh.hmc, with bounds that keep one mode if there are several.",
                result,
            )
        count *= 4


def _adapted_mixture(space: Unbounded, rng: np.random.Generator) -> Mixture:
    peaks = find_peaks(space, thorough=True)
    if len(peaks) >= MAX_PEAKS:
        raise InferenceError(
            f"The posterior has {MAX_PEAKS} or more separate modes, and some may not have been "
            "found. If they are relabellings of one another, let the prior fix an order."
        )
    mixture = Mixture(space, [(peak.centre, peak.factor) for peak in peaks], rng)
    for _ in range(4):
        mixture.adapt(max(1000, 200 * space.size))
    return mixture


def _shortfall(result: Weighted) -> str:
    """Say which aim a run misses, or return "" if it meets them all."""
    if result.ess < AIM_ESS:
        return f"the ESS is {result.ess:,.0f}"
    errors = result.mcse_sd / result.sd
    if not errors.max() < AIM_MCSE_SD:
        return f"the sd of {result.names[errors.argmax()]} has an error of {errors.max():.1%}"
    return "" if result.reliable else "a few far draws carry much of the mass or of a variance"
