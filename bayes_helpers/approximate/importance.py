"""Importance sampling."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from .. import inputs
from ..inputs import Array, Seed
from ..model import Model
from .draws import Draws, moments
from .errors import InferenceError
from .peaks import MAX_PEAKS, find_peaks
from .unbounded import Unbounded
from .weights import MAX_PARETO_K, pareto_k, propose, require_room

ENOUGH_ESS = 2000
MAX_DRAWS = 2**19


@dataclass(frozen=True, eq=False, repr=False)
class Weighted(Draws):
    """`draws`, shape (S, D), with `weights` that sum to 1, and the `log_evidence`."""

    weights: Array
    log_evidence: float

    @property
    def ess(self) -> float:
        """The effective sample size, 1 / Σ w²."""
        return float(1 / np.sum(self.weights**2))

    @cached_property
    def pareto_k(self) -> float:
        """The shape of the weights' tail. Above 0.7, no estimate can be trusted, not even `ess`."""
        return pareto_k(np.log(self.weights[self.weights > 0]))

    def _weights(self) -> Array:
        return self.weights

    def _describe(self) -> tuple[str, str]:
        facts = f"log evidence {self.log_evidence:z.2f}, ESS {self.ess:,.0f}, Pareto k {self.pareto_k:z.2f}"
        sound = self.ess >= 100 and (self.pareto_k < MAX_PARETO_K or _slight(self.weights))
        verdict = "" if sound else ". Not reliable: a few draws carry the weight."
        return f"Importance sampling, {len(self.draws):,} draws", facts + verdict


def _slight(shares: Array) -> bool:
    """Pareto k ignores scale. In a very long run, a tail whose every draw is tiny does no harm."""
    return bool(len(shares) > 100_000 and shares.max() < 2e-4)


def weigh(model: Model, draws: Array, log_weights: Array) -> Weighted:
    """Normalise the weights. Their average before that estimates the evidence."""
    log_total = special.logsumexp(log_weights)
    if log_total == -np.inf:
        raise InferenceError(
            "The model is -inf at every draw. Move the proposal onto the posterior."
        )
    weights = np.exp(log_weights - log_total)
    draws = np.where(np.isfinite(draws), draws, 0)  # an overflowed draw has no weight
    log_evidence = float(log_total - np.log(len(draws)))
    return Weighted(tuple(model.names), *moments(draws, weights), draws, weights, log_evidence)


def importance(
    model: Model, rng: Seed = None, *, proposal: Any = None, draws: int | None = None
) -> Weighted:
    """Draw θ from a proposal q, and weight each draw by p(y | θ) p(θ) / q(θ).

    Parameters
    ----------
    model : Model
    rng : int or numpy Generator, optional
    proposal : frozen scipy.stats distribution, optional
        By default, a Student-t at each mode, adapted to the posterior in pilot runs.
    draws : int, optional
        By default, enough for an ESS of 2,000 and a Pareto k below 0.7; or, with a proposal of
        your own, 10,000.

    Raises
    ------
    InferenceError
        If neither `proposal` nor `draws` is given, and the weights never become reliable.

    Examples
    --------
    >>> coin = Model(lambda t: 0.0, lambda t: np.log(t[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> round(np.exp(importance(coin, rng=0).log_evidence).item(), 1)
    0.5
    """
    target, rng = Unbounded(model), inputs.generator(rng)
    count = 10_000 if draws is None else inputs.whole(draws, "draws", least=1)
    if proposal is not None:
        return weigh(model, *propose(model, proposal, count, rng))
    require_room(count, target.size)
    mixture = _Mixture(target, rng)
    for _ in range(4):
        mixture.adapt(max(1000, 200 * target.size))
    while True:
        z, log_weights, _ = mixture.draw(count)
        result = weigh(model, target.theta(z), log_weights)
        if draws is not None:
            return result
        # The covariance is an average too, and its terms have a heavier tail than the weights.
        with np.errstate(all="ignore"):
            spread = np.sum(((result.draws - result.mean) / result.sd) ** 2, axis=1)
            terms = np.nan_to_num(log_weights + np.log1p(spread), nan=-np.inf)
        k = max(result.pareto_k, pareto_k(terms))
        if result.ess >= ENOUGH_ESS and (k < MAX_PARETO_K or _slight(special.softmax(terms))):
            return result
        if count >= min(MAX_DRAWS, 2e7 / target.size):
            raise InferenceError(
                f"The weights are not reliable after {count:,} draws (ESS {result.ess:,.0f}, Pareto k "
                f"{k:.2f}). The posterior has too many parameters, is too far from elliptical, or "
                "has tails so heavy that it may be improper. Try bh.hmc, "
                "with bounds that keep one mode if there are several.",
                result,
            )
        count *= 4


class _Mixture:
    """An equal mixture of heavy-tailed proposals in unbounded coordinates, one for each peak."""

    def __init__(self, target: Unbounded, rng: np.random.Generator) -> None:
        self.target, self.rng = target, rng
        self.parts = [(peak.centre, peak.factor) for peak in find_peaks(target, thorough=True)]
        if len(self.parts) >= MAX_PEAKS:
            raise InferenceError(
                f"The posterior has {MAX_PEAKS} or more separate modes, and some may not have been "
                "found. If they are relabellings of one another, let the prior fix an order."
            )
        self.standard = stats.multivariate_t(np.zeros(target.size), df=4)

    def draw(self, count: int) -> tuple[Array, Array, Array]:
        """Return z, its log weights, and each part's share of the proposal density at each z."""
        noise = self.standard.rvs(count, random_state=self.rng).reshape(count, -1)
        chosen = self.rng.integers(len(self.parts), size=count)
        z, log_q = np.empty_like(noise), []
        for k, (centre, factor) in enumerate(self.parts):
            z[chosen == k] = centre + noise[chosen == k] @ factor.T
        for centre, factor in self.parts:
            white = (z - centre) @ np.linalg.inv(factor).T
            log_q.append(
                np.reshape(self.standard.logpdf(white), count) - np.linalg.slogdet(factor)[1]
            )
        log_p, log_sum = self.target.log_density(z), special.logsumexp(log_q, axis=0)
        self.target.insist(z[(log_p == -np.inf) & (np.abs(noise).max(axis=1) < 5)])
        return z, log_p - log_sum + np.log(len(self.parts)), np.exp(log_q - log_sum)

    def adapt(self, count: int) -> None:
        """Move each part towards the mean and covariance of the mass that it is responsible for."""
        z, log_weights, shares = self.draw(count)
        for k, weights in enumerate(shares * np.exp(log_weights - log_weights.max())):
            if not weights.sum() > 0:
                continue
            weights, (centre, factor) = weights / weights.sum(), self.parts[k]
            shift, cov = moments((z - centre) @ np.linalg.inv(factor).T, weights)
            trust = 1 / (1 + 2 * len(centre) * np.sum(weights**2))  # near 1 if the ESS is large
            cov = trust * cov + (1 - trust) * np.eye(len(centre))
            self.parts[k] = centre + trust * factor @ shift, factor @ np.linalg.cholesky(cov)
