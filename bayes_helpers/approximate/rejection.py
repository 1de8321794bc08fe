"""Rejection sampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import inputs
from ..inputs import Seed
from ..model import Model, require_model
from .draws import Draws, moments
from .errors import InferenceError
from .weights import propose


@dataclass(frozen=True, eq=False, repr=False)
class Accepted(Draws):
    """Independent `draws`, shape (n, D), with their `acceptance_rate` and the `log_evidence`."""

    acceptance_rate: float
    log_evidence: float

    def _describe(self) -> tuple[str, str]:
        facts = f"acceptance rate {self.acceptance_rate:.1%}, log evidence {self.log_evidence:z.2f}"
        return f"Rejection sampling, {len(self.draws):,} draws", facts


def rejection(
    model: Model, proposal: Any, log_bound: float, *, proposals: int = 100_000, rng: Seed = None
) -> Accepted:
    """Draw θ from q, and keep it with probability p(y | θ) p(θ) / (M q(θ)).

    Parameters
    ----------
    model : Model
    proposal : frozen scipy.stats distribution
        q, over all D parameters.
    log_bound : float
        log M, where M q(θ) ≥ p(y | θ) p(θ) everywhere. A draw that disproves this raises.
    proposals : int
        How many to try.

    Examples
    --------
    >>> from scipy import stats
    >>> coin = Model(lambda theta: 0.0, lambda theta: np.log(theta[..., 0]), ["θ"], vectorized=True)
    >>> round(rejection(coin, stats.uniform(), log_bound=0, rng=0).acceptance_rate, 2)
    0.5
    """
    require_model(model)
    log_bound = inputs.number(log_bound, "log_bound")
    rng = inputs.generator(rng)
    draws, log_ratio = propose(model, proposal, inputs.whole(proposals, "proposals", least=1), rng)
    if log_ratio.max() > log_bound + 1e-9:
        raise ValueError(
            f"log_bound is {log_bound:.6g}, but the log ratio of model to proposal reaches "
            f"{log_ratio.max():.6g} at {model.where(draws[log_ratio.argmax()])}. Raise log_bound, "
            "or use a proposal with heavier tails."
        )
    kept = draws[rng.random(len(draws)) < np.exp(log_ratio - log_bound)]
    if len(kept) < 2:
        raise InferenceError(
            f"Only {len(kept)} of {len(draws):,} proposals were accepted. Move the proposal closer "
            f"to the posterior, or lower log_bound towards {log_ratio.max():.6g}."
        )
    rate = len(kept) / len(draws)
    mean, cov = moments(kept)
    log_evidence = log_bound + float(np.log(rate))
    return Accepted(tuple(model.names), mean, cov, kept, rate, log_evidence)
