"""Rejection sampling: keep a draw from q with probability p̃ / (M q). Notebook 5."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import Field
from ..posterior import Draws, InferenceError, moments
from .importance import propose

ROUNDING = 1e-9  # by which a bound that is exact on paper may be passed


def rejection(
    log_density: Field, q: Any, log_bound: float, n: int, rng: np.random.Generator
) -> "Accepted":
    """Make `n` proposals. `log_bound` is log M, and the share that is kept is evidence / M."""
    theta, log_ratio = propose(log_density, q, n, rng)
    if log_ratio.max() > log_bound + ROUNDING:
        raise ValueError(
            f"log_bound is {log_bound:.6g}, but the log ratio of model to proposal reaches "
            f"{log_ratio.max():.6g} at θ = {theta[log_ratio.argmax()]}. Raise log_bound, "
            "or use a proposal with heavier tails."
        )
    kept = theta[rng.random(n) < np.exp(log_ratio - log_bound)]
    if len(kept) < 2:
        raise InferenceError(
            f"Only {len(kept)} of {n:,} proposals were accepted. Move the proposal closer "
            f"to the posterior, or lower log_bound towards {log_ratio.max():.6g}."
        )
    rate = len(kept) / n
    return Accepted(*moments(kept), kept, rate, log_bound + float(np.log(rate)))


@dataclass(frozen=True, eq=False, repr=False)
class Accepted(Draws):
    """Independent `draws`, shape (n, D), with their `acceptance_rate` and the `log_evidence`."""

    acceptance_rate: float
    log_evidence: float

    def _describe(self) -> tuple[str, str]:
        facts = f"acceptance rate {self.acceptance_rate:.1%}, log evidence {self.log_evidence:z.2f}"
        return f"Rejection sampling, {len(self.draws):,} draws", facts
