"""Turn a sampler's settings into a run: where the chains start, and whether they tune themselves."""

import numpy as np
from numpy.typing import ArrayLike

from ... import inputs
from ...inputs import Array, Seed
from ..batches import progress
from ..checks import require_right_gradient
from ..climbing import Peak, half_widths
from ..draws import require_room
from ..errors import NoModeError
from ..peaks import check_start, find_peaks, origin
from ..unbounded import Unbounded
from .ensemble import Ensemble, Sampler
from .result import Chains
from .stopping import until_reliable


def run(
    space: Unbounded,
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
    z = None if start is None else space.start(start)
    rows = len(z) if z is not None and z.ndim == 2 else None
    if chains is None:
        chains = rows or (32 if space.model.vectorized else 16)
    automatic = draws is None and warmup is None and step_size is None
    chains = inputs.whole(chains, "chains", least=2 if automatic else 1)
    draws = 1000 if draws is None else inputs.whole(draws, "draws", least=1)
    warmup = None if warmup is None else inputs.whole(warmup, "warmup")
    step_size = None if step_size is None else inputs.positive(step_size, "step_size")
    require_room(chains * max(draws, warmup or 0), space.size)
    if rows not in (None, chains):
        raise ValueError(f"start has {rows} rows, but chains is {chains}.")

    if z is None:
        peaks = _peaks_to_start_from(space)
        z = _scatter(space, peaks, chains, rng)
    else:
        z = np.broadcast_to(z, (chains, space.size))
        peaks = [_guess_at_a_peak(space, z[0])]
    factor = peaks[0].factor if step_size is None else np.eye(space.size)
    with progress(f"{sampler.name} steps") as bar:
        ensemble = Ensemble(space, sampler, z, factor, rng, bar)
        if automatic:
            return until_reliable(ensemble, peaks)
        if step_size is not None:
            ensemble.step_size = step_size
            ensemble.advance(draws // 2 if warmup is None else warmup)
        elif warmup is not None:
            ensemble.warm_up_for(warmup, sampler.acceptance_rates[0])
        else:
            ensemble.warm_up(sampler.acceptance_rates[0])
        return ensemble.summarise(ensemble.advance(draws))


def _peaks_to_start_from(space: Unbounded) -> list[Peak]:
    try:
        return find_peaks(space)
    except NoModeError:  # a chain needs only somewhere to stand
        if (peak := origin(space)).height == -np.inf:
            raise
        require_right_gradient(space, peak)
        return [peak]


def _guess_at_a_peak(space: Unbounded, z: Array) -> Peak:
    """Take a first scale from around the user's start, and check the model there."""
    widths = half_widths(space, z, np.eye(space.size)).clip(1e-10, 1)
    check_start(space, z, 1e-3 * widths)
    peak = Peak(z, float(space.log_density(z)), np.diag(widths))
    require_right_gradient(space, peak)
    return peak


def _scatter(space: Unbounded, peaks: list[Peak], chains: int, rng: np.random.Generator) -> Array:
    """Share the chains among the peaks, and return a starting point for each."""
    homes = [peaks[chain % len(peaks)] for chain in range(chains)]
    centres = np.array([home.centre for home in homes])
    floors = np.array([home.height for home in homes]) - 10 - 3 * space.size
    # Spread the chains more widely than the posterior, so that their agreement means something,
    # but draw in any that land where the density is absurdly low.
    offsets = 2 * np.array([home.factor @ rng.normal(size=space.size) for home in homes])
    for _ in range(60):
        lost = space.log_density(centres + offsets) < floors
        if not lost.any():
            break
        offsets[lost] *= -0.7
    return centres + offsets
