"""Run chains until their diagnostics pass, or say why they will not."""

import numpy as np

from ...inputs import Array
from ..climbing import Peak, nearest
from ..errors import IMPROPER, InferenceError
from ..peaks import separate_modes
from .ensemble import Ensemble
from .result import MAX_MCSE_SD, MAX_RHAT, MIN_ESS, Chains
from .tails import require_light_tails


def until_reliable(ensemble: Ensemble, peaks: list[Peak]) -> Chains:
    """Warm up and sample. After a divergence, begin again with smaller steps."""
    diverged = None
    for aim in ensemble.sampler.acceptance_rates:
        ensemble.warm_up(aim)
        result = _extend(ensemble, peaks)
        diverged = result if result.divergences else diverged
        if not result.divergences or ensemble.calls > ensemble.sampler.budget:
            break
        ensemble.step_size /= 2
    if result.converged:
        require_light_tails(ensemble.space, result, ensemble.rng)
        return result
    if ensemble.walled:
        raise InferenceError(
            "No convergence: trajectories keep running into an edge where the model becomes -inf. "
            "Declare it in bounds, or use bh.metropolis.",
            result,
        )
    if diverged:
        raise InferenceError(
            f"The run had divergences ({diverged.divergences:,}), and smaller steps were no cure: "
            "the posterior is too sharply curved somewhere, as in a funnel. Write a hierarchical "
            f"model in non-centred form, and give bounds where the prior ends. {IMPROPER}",
            diverged,
        )
    worst = result.names[int(np.nan_to_num(result.rhat, nan=np.inf).argmax())]
    raise InferenceError(
        f"No convergence: R-hat is {result.rhat.max():.3f} for {worst}, and the smallest ESS is "
        f"{result.ess:,.0f}. The posterior may have a funnel, a curved ridge or separate modes, "
        f"which call for other parameters or another sampler. {IMPROPER}",
        result,
    )


def _extend(ensemble: Ensemble, peaks: list[Peak]) -> Chains:
    """Lengthen the run until it is reliable, diverges, or cannot succeed within the budget."""
    began, budget, thin = ensemble.calls, ensemble.sampler.budget, ensemble.sampler.thin
    kept = ensemble.advance(200, thin)
    while not (result := ensemble.summarise(kept)).reliable:
        if len(peaks) > 1 and not result.rhat.max() < 1.1 and _trapped(kept.z, peaks):
            raise InferenceError(
                f"{separate_modes(ensemble.space, peaks)} The chains do not cross between them, so "
                "their weights are unknown. Use bh.grid or bh.importance, or give bounds that "
                "keep one.",
                result,
            )
        spent = ensemble.calls - began
        needed, affordable = _growth_needed(result), 1 + (budget - ensemble.calls) / spent
        hopeless = spent > budget / 10 and not needed < 3 * affordable
        if result.divergences or affordable < 1.2 or hopeless:
            break
        growth = min(np.clip(np.nan_to_num(1.15 * needed, nan=4), 1.3, 4), affordable)
        while growth * len(kept.z) > 2000:  # such slow chains lose nothing by keeping fewer steps
            kept, thin = kept.halved(), 2 * thin
        kept = kept.then(ensemble.advance(int((growth - 1) * len(kept.z)), thin))
    return result


def _growth_needed(result: Chains) -> float:
    """R-hat - 1, 1 / ESS and the square of an MCSE all fall in inverse proportion to the length."""
    if result.converged:
        return np.max(result.mcse_sd / result.sd / MAX_MCSE_SD) ** 2
    return np.max([(result.rhat.max() - 1) / (MAX_RHAT - 1), MIN_ESS / result.ess])


def _trapped(z: Array, peaks: list[Peak]) -> bool:
    """Do the chains sit at different peaks, with hardly any passing from one to another?"""
    homes = nearest(peaks, z)
    return len(set(homes[-1])) > 1 and np.mean(homes[1:] != homes[:-1]) < 1e-3
