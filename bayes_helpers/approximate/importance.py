"""Importance sampling: draw from q, and weight each draw by p̃ / q. Notebook 5."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from ..inputs import Array
from ..model import Field
from ..posterior import Draws, InferenceError, effective_size, moments, read_only

MAX_PARETO_K = 0.7  # Vehtari, Simpson, Gelman, Yao and Gabry (2024)
MIN_ESS, MIN_TAIL = 100, 30  # the fewest draws to average over, and to fit a tail to
LONG_RUN, SLIGHT = 100_000, 2e-4  # draws, and a largest term that does no harm among so many


def propose(log_density: Field, q: Any, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return `n` draws from a scipy.stats distribution q, shape (n, D), and log p̃ / q at each."""
    drawn = q.rvs(size=n, random_state=rng)
    theta = np.array(drawn, dtype=float).reshape(n, -1)
    return theta, log_density(theta) - np.reshape(q.logpdf(drawn), n)


def importance(log_density: Field, q: Any, n: int, rng: np.random.Generator) -> "Weighted":
    """Normalise the weights of `n` draws from q. Their average before that is the evidence."""
    theta, log_weights = propose(log_density, q, n, rng)
    log_total = special.logsumexp(log_weights)
    if log_total == -np.inf:
        raise InferenceError(
            "The model is -inf at every draw. Move the proposal onto the posterior."
        )
    weights = np.exp(log_weights - log_total)
    return Weighted(*moments(theta, weights), theta, weights, float(log_total - np.log(n)))


def pareto_k(weights: Array) -> float:
    """Return the shape of the weights' upper tail. Above 0.7, averages of them are unreliable."""
    kept = weights[weights > 0] / weights.max()
    if len(kept) < MIN_TAIL:
        return np.inf
    if np.quantile(kept, 0.9) > 1 - 1e-6 or np.sum(kept > 1 - 1e-12) >= 5:
        return -np.inf  # the top tenth is level, or five tie for the top, so there is no tail
    with np.errstate(all="ignore"):
        k = array_stats.pareto_khat(kept[None], r_eff=1, tail="right")
    return float(np.nan_to_num(k, nan=np.inf))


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
        return pareto_k(self.weights)

    @cached_property
    def mcse_sd(self) -> Array:
        """The Monte Carlo standard error of each sd, shape (D,)."""
        terms = self.weights[:, None] * (self._squares - 1)
        return read_only(np.linalg.norm(terms, axis=0) / 2 * self.sd)

    @cached_property
    def reliable(self) -> bool:
        """Is the ESS at least 100, with no sign of larger weights beyond those seen?"""
        # A variance is an average too, and its terms have a heavier tail than the weights.
        for terms in (self.weights, self.weights * (1 + self._squares.sum(axis=1))):
            # Pareto k ignores scale. In a very long run, a tail of tiny terms does no harm.
            slight = len(terms) > LONG_RUN and terms.max() < SLIGHT * terms.sum()
            if self.ess < MIN_ESS or not (slight or pareto_k(terms) < MAX_PARETO_K):
                return False
        return True

    def _weights(self) -> Array:
        return self.weights

    def _describe(self) -> tuple[str, str]:
        facts = f"log evidence {self.log_evidence:z.2f}, ESS {self.ess:,.0f}, "
        facts += f"Pareto k {self.pareto_k:z.2f}"
        if not self.reliable:
            facts += ". Not reliable: too much rests on a few draws."
        return f"Importance sampling, {len(self.draws):,} draws", facts
