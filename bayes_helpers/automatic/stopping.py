"""Run chains until their diagnostics pass, or say why they will not."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..approximate.chains import MAX_MCSE_SD, MAX_RHAT, MIN_ESS, Chains
from ..approximate.importance import Weighted
from ..inputs import Array
from ..posterior import InferenceError
from .checks import require_clear_of_limits, separate_modes
from .proposal import Proposal
from .space import Frame
from .tuning import Segment, Walkers

FIRST_DRAWS, MOST_DRAWS = 200, 2000  # kept from each chain. A longer run is thinned further
GLANCE = 40  # draws between looks for a divergence, which would make the rest a waste
GROWTH = 1.5, 4  # the least and the most by which a run is lengthened
TRIAL, HOPE = 0.05, 2  # in budgets: after the first, a run ends if it would need over the second
HEAVY = 5  # a kurtosis, above which the far tails are checked. A Gaussian's is 3
TAIL_DRAWS, UNSEEN = 30_000, 0.2  # for that check; the share of a variance that it lets pass
GRID_SIZE = 3  # parameters, up to which a grid is quick


def until_reliable(chains: Walkers, peaks: list[Frame]) -> Chains:
    """Warm up and sample. After a divergence, begin again with smaller steps."""
    diverged = None
    # These are drawn once at most, or a run could pass by trying its luck again.
    far = cache(lambda: Proposal([chains.frame]).posterior(TAIL_DRAWS, chains.rng))
    for aim in chains.aims:
        chains.warm_up(aim)
        result = _extend(chains, far, last_try=aim == chains.aims[-1])
        diverged = result if result.divergences else diverged
        if not result.divergences or chains.calls > chains.budget:
            break
        chains.step_size /= 2
    if not result.converged:
        raise _refusal(chains, peaks, diverged if diverged and not chains.rough else result)
    require_clear_of_limits(chains.space, result)
    if (heavy := _sd_shortfall(result, far) > 1).any():
        raise InferenceError(
            f"The tails of {result.names[int(heavy.argmax())]} are too heavy for the chains to fix "
            "its sd. Use a prior with lighter tails, or give draws=2000 and trust only the "
            f"intervals.{_grid_may_cope(chains)}",
            result,
        )
    return result


def _extend(chains: Walkers, far: Callable[[], Weighted], last_try: bool) -> Chains:
    """Lengthen the run until it is reliable, diverges, or cannot succeed within the budget."""
    began, thin = chains.calls, chains.thin
    kept = chains.advance(GLANCE, thin)
    while len(kept.z) < FIRST_DRAWS and (last_try or not kept.divergent.any()):
        kept = _join(kept, chains.advance(GLANCE, thin))
    while not (result := chains.result(kept)).divergences:
        needed = _sd_shortfall(result, far).max() if result.converged else _shortfall(result)
        if result.converged and needed <= 1:
            break
        spent, left = (chains.calls - began) / chains.budget, 1 - chains.calls / chains.budget
        growth = min(np.clip(needed, *GROWTH), 1 + left / spent)
        if growth < 1 + TRIAL or (spent > TRIAL and needed * spent > HOPE):
            break
        while growth * len(kept.z) > MOST_DRAWS:
            kept, thin = Segment(*(part[1::2] for part in kept)), 2 * thin
        kept = _join(kept, chains.advance(int((growth - 1) * len(kept.z)), thin))
    return result


def _join(first: Segment, second: Segment) -> Segment:
    return Segment(*map(np.concatenate, zip(first, second, strict=True)))


def _shortfall(result: Chains) -> float:
    """How many times as long must a run be to converge? R-hat - 1 and 1 / ESS fall in proportion."""
    return np.fmax((result.rhat.max() - 1) / (MAX_RHAT - 1), MIN_ESS / result.ess)


@np.errstate(all="ignore")
def _sd_shortfall(result: Chains, look: Callable[[], Weighted]) -> Array:
    """The same for each sd to be known, which is inf if it depends on places not yet reached.

    R-hat and ESS work on ranks, and an MCSE on the draws seen. None of them knows of a far tail
    that holds little of the mass and much of the variance. Importance sampling can look there.
    """
    needed = np.fmin(result.mcse_sd / result.sd / MAX_MCSE_SD, np.inf) ** 2  # NaN counts as inf
    draws = result.draws.reshape(-1, len(result.names))
    kurtosis = np.mean(((draws - result.mean) / result.sd) ** 4, axis=0)
    if not result.reliable or kurtosis.max() < HEAVY:
        return needed
    far = look()
    unseen = (far.draws < draws.min(axis=0)) | (far.draws > draws.max(axis=0))
    shares = unseen * far.weights[:, None] * ((far.draws - result.mean) / result.sd) ** 2
    missed = shares.sum(axis=0) - shares.max(axis=0)  # one freak is no proof
    return np.where(missed > UNSEEN, np.inf, needed)


def _refusal(chains: Walkers, peaks: list[Frame], result: Chains) -> InferenceError:
    worst = result.names[int(np.nan_to_num(result.rhat, nan=np.inf).argmax())]
    seen = f"No convergence: R-hat is {result.rhat.max():.3f} for {worst}, and the ESS {result.ess:,.0f}."
    advice = "Try bh.metropolis." if chains.name == "HMC" else "Try bh.hmc."
    if rough := chains.look_for_break():
        seen += f" The density {rough}."
    elif len(peaks) > 1:
        advice = f"{separate_modes(peaks)} To weigh them all, use bh.importance."
    elif result.divergences:
        ranks = result.draws.reshape(-1, chains.space.size).argsort(axis=0).argsort(axis=0)
        shift = ranks[result.divergent.ravel()].mean(axis=0) / len(ranks) - 1 / 2
        name, side = result.names[d := np.abs(shift).argmax()], "high" if shift[d] > 0 else "low"
        seen = f"Smaller steps did not cure the divergences, which come where {name} is {side}."
        advice = f"If {name} sets the spread of other parameters, write those in non-centred form."
    return InferenceError(f"{seen} {advice}{_grid_may_cope(chains)}", result)


def _grid_may_cope(chains: Walkers) -> str:
    hopeful = chains.space.size <= GRID_SIZE and not chains.look_for_break()
    return " With so few parameters, bh.grid may cope." if hopeful else ""
