"""Start the chains, tune them, and run them until their diagnostics pass."""

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...inputs import Array, Seed
from ...model import Model
from ..batches import progress
from ..climbing import Peak, half_widths
from ..draws import moments
from ..errors import IMPROPER, InferenceError, NoModeError
from ..peaks import find_peaks, separate_modes
from ..unbounded import Unbounded
from ..weights import require_room
from .ensemble import Ensemble, Sampler, Stretch
from .result import MAX_RHAT, MAX_SD_ERROR, MIN_ESS, Chains


def run(
    target: Unbounded,
    sampler: Sampler,
    rng: Seed,
    chains: int | None,
    draws: int | None,
    warmup: int | None,
    step_size: float | None,
    start: ArrayLike | None,
) -> Chains:
    """Run a sampler. The arguments are those of `bh.metropolis`."""
    rng = inputs.generator(rng)
    z = None if start is None else target.z(start, "start")
    if chains is None:
        chains = len(z) if z is not None and z.ndim == 2 else 32 if target.model.vectorized else 16
    automatic = draws is None and warmup is None and step_size is None
    chains = inputs.whole(chains, "chains", least=2 if automatic else 1)
    draws = 1000 if draws is None else inputs.whole(draws, "draws", least=1)
    warmup = None if warmup is None else inputs.whole(warmup, "warmup")
    step_size = None if step_size is None else inputs.positive(step_size, "step_size")
    require_room(chains * max(draws, warmup or 0), target.size)
    if z is not None and z.ndim == 2 and len(z) != chains:
        raise ValueError(f"start has {len(z)} rows, but chains is {chains}.")

    z, factor, peaks = _starting_points(target, chains, z, rng)
    with progress(f"{sampler.name} steps") as bar:
        if step_size is None:
            ensemble = Ensemble(target, sampler, z, factor, rng, bar)
            if automatic:
                return _until_reliable(ensemble, peaks)
            if warmup is None:
                ensemble.warm_up(sampler.acceptance_rates[0])
            else:
                ensemble.warm_up_for(warmup, sampler.acceptance_rates[0])
        else:
            ensemble = Ensemble(target, sampler, z, np.eye(target.size), rng, bar)
            ensemble.step_size = step_size
            ensemble.advance(draws // 2 if warmup is None else warmup)
        return _summarise(ensemble, ensemble.advance(draws))


def _starting_points(
    target: Unbounded, chains: int, start: Array | None, rng: np.random.Generator
) -> tuple[Array, Array, list[Peak]]:
    """Return a point for each chain, a first scale, and the peaks that the chains are shared among."""
    identity = np.eye(target.size)
    if start is not None:
        z = np.broadcast_to(start, (chains, target.size))
        factor = np.diag(half_widths(target, z[0], identity).clip(1e-10, 1))
        target.model.check(
            target.theta(z[0] + 1e-3 * np.outer([0, 1], factor.sum(0))), probing=True
        )
        target.check_gradient(z[0], factor)
        return z, factor, []
    try:
        peaks = find_peaks(target)
    except NoModeError:
        peaks = [Peak(0 * identity[0], float(target.log_density(0 * identity[0])), identity)]
        if peaks[0].height == -np.inf:
            raise
        target.check_gradient(peaks[0].centre, identity)
    homes = [peaks[chain % len(peaks)] for chain in range(chains)]
    centres, heights = np.array([p.centre for p in homes]), np.array([p.height for p in homes])
    # Spread the chains more widely than the posterior, so that their agreement means something,
    # but draw in any that land where the density is absurdly low.
    offsets = 2 * np.array([home.factor @ rng.normal(size=target.size) for home in homes])
    for _ in range(60):
        lost = target.log_density(centres + offsets) < heights - 10 - 3 * target.size
        if not lost.any():
            break
        offsets[lost] *= -0.7
    return centres + offsets, peaks[0].factor, peaks


def _until_reliable(ensemble: Ensemble, peaks: list[Peak]) -> Chains:
    diverged = None
    for aim in ensemble.sampler.acceptance_rates:
        ensemble.warm_up(aim)
        result = _extend(ensemble, peaks)
        diverged = result if result.divergences else diverged
        if not result.divergences or ensemble.calls > ensemble.sampler.budget:
            break
        ensemble.step_size /= 2
    if result.reliable:
        _require_light_tails(ensemble.target.model, result)
        return result
    if ensemble.walled:
        raise InferenceError(
            "No convergence: trajectories keep running into an edge where the model becomes -inf. "
            "Declare it in bounds, or use bh.metropolis.",
            result,
        )
    if diverged:
        raise InferenceError(
            f"The run had divergences ({diverged.divergences:,}), and smaller steps were no cure: the "
            "posterior is too sharply curved somewhere, as in a funnel. Write a hierarchical model "
            f"in non-centred form, and give bounds where the prior ends. {IMPROPER}",
            diverged,
        )
    worst = result.names[int(np.nan_to_num(result.rhat, nan=np.inf).argmax())]
    raise InferenceError(
        f"No convergence: R-hat is {result.rhat.max():.3f} for {worst}, and the smallest ESS is "
        f"{result.ess:,.0f}. The posterior may have a funnel, a curved ridge or separate modes, "
        f"which call for other parameters or another sampler. {IMPROPER}",
        result,
    )


def _require_light_tails(model: Model, result: Chains) -> None:
    """R-hat and ESS work on ranks, so they pass even where the variance is out of reach.

    It exists only if the density falls faster than 1/distance³. Look far along each axis.
    """
    strides = np.multiply.outer([[1e4, -1e4], [1e6, -1e6]], np.diag(result.sd))
    near, far = model.log_joint(
        result.draws[:2, -1, None, None, None] + strides, probing=True
    ).swapaxes(0, 1)
    heavy = (far > near - 3.01 * np.log(100)).all(axis=0).any(axis=0)
    heavy |= ~(result.sd_error < MAX_SD_ERROR)
    if heavy.any():
        raise InferenceError(
            f"The tails of {result.names[int(heavy.argmax())]} are too heavy for its sd to be estimated, "
            "though its intervals are sound. Use a prior with lighter tails, or a log scale.",
            result,
        )


def _extend(ensemble: Ensemble, peaks: list[Peak]) -> Chains:
    """Lengthen the run until it is reliable, diverges, or cannot succeed within the budget."""
    began, budget, thin = ensemble.calls, ensemble.sampler.budget, ensemble.sampler.stride
    kept = ensemble.advance(200, thin)
    while True:
        result = _summarise(ensemble, kept)
        if result.reliable and result.sd_error.max() < MAX_SD_ERROR:
            return result
        if len(peaks) > 1 and not result.rhat.max() < 1.1 and _trapped(kept.z, peaks):
            raise InferenceError(
                f"{separate_modes(ensemble.target, peaks)} The chains do not cross between them, so "
                "their weights are unknown. Use bh.grid or bh.importance, or give bounds that keep one.",
                result,
            )
        # Both R-hat - 1 and 1 / ESS fall in inverse proportion to the length.
        shortfall = np.max([(result.rhat.max() - 1) / (MAX_RHAT - 1), MIN_ESS / result.ess])
        if result.reliable:
            shortfall = (result.sd_error.max() / MAX_SD_ERROR) ** 2
        spent = ensemble.calls - began
        room = 1 + (budget - ensemble.calls) / spent
        hopeless = spent > budget / 10 and not shortfall < 3 * room
        if result.divergences or room < 1.2 or hopeless:
            return result
        growth = min(np.clip(np.nan_to_num(1.15 * shortfall, nan=4), 1.3, 4), room)
        while growth * len(kept.z) > 2000:  # such slow chains lose nothing by keeping fewer steps
            kept, thin = Stretch(*(part[1::2] for part in kept)), 2 * thin
        more = ensemble.advance(int((growth - 1) * len(kept.z)), thin)
        kept = Stretch(*(np.concatenate(parts) for parts in zip(kept, more, strict=True)))


def _trapped(z: Array, peaks: list[Peak]) -> bool:
    """Do the chains sit at different peaks, with hardly any passing from one to another?"""
    distances = [np.sum(((z - p.centre) @ np.linalg.inv(p.factor).T) ** 2, axis=-1) for p in peaks]
    nearest = np.argmin(distances, axis=0)
    return len(set(nearest[-1])) > 1 and np.mean(nearest[1:] != nearest[:-1]) < 1e-3


def _summarise(ensemble: Ensemble, kept: Stretch) -> Chains:
    z, _, accepted, divergent = (part.swapaxes(0, 1) for part in kept)
    theta, names = ensemble.target.theta(z), tuple(ensemble.target.model.names)
    rates = float(accepted.mean()), float(ensemble.step_size)
    return Chains(names, *moments(theta), theta, *rates, divergent, ensemble.sampler.name)
