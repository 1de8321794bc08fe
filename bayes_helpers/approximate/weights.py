"""Draws from a proposal q, weighted by w = p(y | θ) p(θ) / q(θ), and how far to trust them."""

from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from ..inputs import Array
from ..model import Model
from .batches import in_batches

MAX_NUMBERS = 10**8  # in the draws of one run: 800 MB
MAX_PARETO_K = 0.7


def require_room(rows: int, size: int) -> None:
    """Refuse a run whose draws would not fit in memory."""
    if rows * size > MAX_NUMBERS:
        raise ValueError(
            f"draws asks for {rows * size:,} numbers in all, and the limit is {MAX_NUMBERS:,}. "
            "Ask for fewer."
        )


def propose(model: Model, proposal: Any, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return `n` draws of θ from a frozen scipy.stats distribution, and their log weights."""
    if not (hasattr(proposal, "rvs") and hasattr(proposal, "logpdf")):
        raise TypeError(
            "proposal must be a frozen scipy.stats distribution, such as stats.norm(0, 1)."
        )
    require_room(n, len(model.names))
    raw = proposal.rvs(size=n, random_state=rng)
    draws = np.array(raw, dtype=float).reshape(n, -1)
    if draws.shape[1] != len(model.names):
        raise ValueError(
            f"proposal has {draws.shape[1]} dimensions, but the model has {len(model.names)} parameters."
        )
    return draws, in_batches(model.log_joint, draws) - np.reshape(proposal.logpdf(raw), n)


def pareto_k(log_weights: Array) -> float:
    """Return the shape of the weights' upper tail. Above 0.7, averages of them are unreliable."""
    kept = log_weights[log_weights > log_weights.max() - 700]  # the others underflow to zero
    if len(kept) < 30:
        return np.inf
    if kept.max() - np.quantile(kept, 0.9) < 1e-6:  # level at the top, so there is no tail to fit
        return -np.inf
    with np.errstate(all="ignore"):
        k = array_stats.pareto_khat(np.exp(kept - kept.max())[None], r_eff=1, tail="right")
    return float(np.nan_to_num(k, nan=np.inf))
