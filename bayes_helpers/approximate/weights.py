"""Draws from a proposal q, weighted by w = p(y | θ) p(θ) / q(θ), and how far to trust them."""

from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from ..inputs import Array
from ..model import Model
from .batches import in_batches
from .draws import require_room

MAX_PARETO_K = 0.7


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
            f"proposal has {draws.shape[1]} dimensions, but the model has "
            f"{len(model.names)} parameters."
        )
    return draws, in_batches(model.log_joint, draws) - np.reshape(proposal.logpdf(raw), n)


def effective_size(weights: Array) -> float:
    """Return 1 / Σ w², for weights that sum to 1."""
    return float(1 / np.sum(weights**2))


def pareto_k(log_weights: Array) -> float:
    """Return the shape of the weights' upper tail. Above 0.7, averages of them are unreliable."""
    kept = log_weights[log_weights > log_weights.max() - 700]  # the others underflow to zero
    if len(kept) < 30:
        return np.inf
    if kept.max() - np.quantile(kept, 0.9) < 1e-6 or np.sum(kept > kept.max() - 1e-12) >= 5:
        return -np.inf  # the weights are level at the top, so there is no tail to fit
    with np.errstate(all="ignore"):
        k = array_stats.pareto_khat(np.exp(kept - kept.max())[None], r_eff=1, tail="right")
    return float(np.nan_to_num(k, nan=np.inf))
