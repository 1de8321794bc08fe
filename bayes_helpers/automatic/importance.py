"""Importance and rejection sampling of a model."""

from typing import Any

import numpy as np

from .. import inputs
from ..approximate.importance import Weighted
from ..approximate.importance import importance as weigh
from ..approximate.rejection import Accepted
from ..approximate.rejection import rejection as sift
from ..inputs import Seed
from ..model import Model
from ..posterior import InferenceError
from .checks import require_clear_of_limits
from .proposal import Proposal
from .search import MAX_PEAKS, find_peaks
from .space import Space

# What a default run aims for. Draws are cheap, so it asks more than `reliable` does.
AIM_ESS = 2000
AIM_MCSE_SD = 0.02  # as a share of the sd
FIRST_DRAWS, GROWTH, MAX_DRAWS = 10_000, 4, 640_000
PILOTS, PILOT_DRAWS = 4, 1000
DRAWS_EACH = 200  # for each parameter, if that makes a larger pilot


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
    space, rng = Space(model), inputs.generator(rng)
    count = inputs.draws(FIRST_DRAWS if draws is None else draws, "draws", space.size)
    if proposal is not None:
        return weigh(model.log_joint, _checked(proposal, space), count, rng).named_after(model)
    if len(peaks := find_peaks(space, thorough=True)) >= MAX_PEAKS:
        raise InferenceError(
            f"The posterior has {MAX_PEAKS} or more separate modes, and some may not have been "
            "found. If they are relabellings of one another, let the prior fix an order."
        )
    q = Proposal(peaks)
    for _ in range(PILOTS):
        q.adapt(q.posterior(max(PILOT_DRAWS, DRAWS_EACH * space.size), rng))
    while True:
        result = q.posterior(count, rng)
        if draws is not None:
            return result
        require_clear_of_limits(space, result)
        if not (fault := _shortfall(result)):
            return result
        if (count := GROWTH * count) > min(MAX_DRAWS, inputs.MAX_NUMBERS / space.size):
            raise InferenceError(
                f"The weights are not reliable after {len(result.draws):,} draws: {fault}. Try bh.hmc or "
                "bh.metropolis, which need no proposal that fits the whole posterior.",
                result,
            )
        q.adapt(result)


def _shortfall(result: Weighted) -> str:
    """Say which aim a run misses, or return "" if it meets them all."""
    if result.ess < AIM_ESS:
        return f"the ESS is {result.ess:,.0f}"
    errors = result.mcse_sd / result.sd
    if not errors.max() < AIM_MCSE_SD:
        return f"the sd of {result.names[errors.argmax()]} has an error of {errors.max():.1%}"
    return "" if result.reliable else "a few far draws carry much of the mass or of a variance"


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
    space, log_bound = Space(model), inputs.number(log_bound, "log_bound")
    count, q = inputs.draws(proposals, "proposals", space.size), _checked(proposal, space)
    return sift(model.log_joint, q, log_bound, count, inputs.generator(rng)).named_after(model)


def _checked(proposal: Any, space: Space) -> Any:
    if not (hasattr(proposal, "rvs") and hasattr(proposal, "logpdf")):
        raise TypeError(
            "proposal must be a frozen scipy.stats distribution, as stats.norm(0, 1) is."
        )
    if (size := np.size(proposal.rvs(random_state=0))) != space.size:
        raise ValueError(
            f"proposal has {size} dimensions, but the model has {space.size} parameters."
        )
    return proposal
