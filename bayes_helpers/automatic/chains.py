"""Metropolis and HMC on a model: where the chains start, and whether they tune themselves."""

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..approximate.chains import Chains
from ..calls import progress
from ..inputs import Array, Seed
from ..model import Model
from ..posterior import InferenceError
from .checks import NoModeError
from .probing import fence_off
from .search import find_peaks
from .space import NEGLIGIBLE, Frame, Space
from .starts import foothold, origin
from .stopping import until_reliable
from .tuning import Pucks, Walkers

DEFAULT_DRAWS = 1000
FEWEST_CHAINS, MOST_CHAINS = 8, 32
SPREAD = 2  # sds. Chains begin more widely than the posterior, so that agreement means something


def metropolis(
    model: Model,
    rng: Seed = None,
    *,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    step_size: float | None = None,
    start: ArrayLike | None = None,
) -> Chains:
    """Sample the posterior with random-walk Metropolis.

    By default the sampler tunes itself, keeps every D-th step (fewer in a long run), and runs
    until R-hat < 1.01, bulk and tail ESS ≥ 1,000, and each sd has a standard error below 5%.
    Give `draws`, `warmup` or `step_size`, and you get exactly that run, every step kept,
    whatever its diagnostics say.

    Parameters
    ----------
    model : Model
    rng : int or numpy Generator, optional
    chains : int, optional
        By default 32, or 16 for a model that is not vectorised, and down to 8 on very many rows.
    draws : int, optional
        For each chain. 1,000 if only `warmup` or `step_size` is given.
    warmup : int, optional
        Steps that are discarded first. With `step_size`, half of `draws` by default.
    step_size : float, optional
        The sd of a jump along every axis, with no tuning. A bounded parameter jumps on the
        log or logit scale.
    start : (D,) or (chains, D) array, optional
        By default, points spread around every mode that a search finds.

    Raises
    ------
    InferenceError
        If a default run does not converge. Its `result` holds the draws.

    Examples
    --------
    >>> coin = Model(lambda theta: 0.0, lambda theta: np.log(theta[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> metropolis(coin, rng=0).mean.round(1)
    array([0.7])
    """
    return _run(Walkers, model, rng, chains, draws, warmup, step_size, None, start)


def hmc(
    model: Model,
    rng: Seed = None,
    *,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    step_size: float | None = None,
    n_steps: int | None = None,
    start: ArrayLike | None = None,
) -> Chains:
    """Sample the posterior with Hamiltonian Monte Carlo.

    By default the sampler tunes its step size and a dense mass matrix, and runs until it passes
    the checks of `metropolis`, with no divergence. The model's gradient is checked if there is
    one, and replaced by differences if there is not.

    Parameters
    ----------
    model, rng, chains, draws, warmup, start
        As for `metropolis`.
    step_size : float, optional
        The leapfrog step, with no tuning and an identity mass matrix.
    n_steps : int, optional
        Leapfrog steps in a trajectory. By default a random number, up to 64, that lasts a time of
        about 1.5. After tuning, that is a quarter of an orbit.

    Raises
    ------
    InferenceError
        If a default run diverges or does not converge. Its `result` holds the draws.

    Examples
    --------
    >>> coin = Model(lambda theta: 0.0, lambda theta: np.log(theta[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> hmc(coin, rng=0).mean.round(1)
    array([0.7])
    """
    n_steps = None if n_steps is None else inputs.whole(n_steps, "n_steps", least=1)
    return _run(Pucks, model, rng, chains, draws, warmup, step_size, n_steps, start)


def _run(
    kind: type[Walkers],
    model: Model,
    rng: Seed,
    chains: int | None,
    draws: int | None,
    warmup: int | None,
    step_size: float | None,
    n_steps: int | None,
    start: ArrayLike | None,
) -> Chains:
    space, rng = Space(model), inputs.generator(rng)
    z = None if start is None else space.start(start)
    rows = len(z) if z is not None and z.ndim == 2 else None
    automatic = draws is None and warmup is None and step_size is None
    chains = rows or _affordable_chains(model) if chains is None else chains
    chains = inputs.whole(chains, "chains", least=2 if automatic else 1)
    if rows not in (None, chains):
        raise ValueError(f"start has {rows} rows, but chains is {chains}.")
    draws = inputs.draws(DEFAULT_DRAWS if draws is None else draws, "draws", chains * space.size)
    warmup = warmup and inputs.draws(warmup, "warmup", chains * space.size)
    step_size = None if step_size is None else inputs.positive(step_size, "step_size")

    peaks = _peaks_to_start_from(space, None if z is None else np.atleast_2d(z)[0])
    frame = peaks[0] if step_size is None else peaks[0]._replace(factor=np.eye(space.size))
    with progress(f"{kind.name} steps") as bar:
        while True:
            starts = (
                _scatter(peaks, chains, rng) if z is None else np.resize(z, (chains, space.size))
            )
            run = kind(frame, starts, rng, bar, n_steps)
            if not automatic:
                return run.exactly(draws, warmup, step_size)
            try:
                return until_reliable(run, peaks)
            except InferenceError:
                if not fence_off(peaks[0], run.highest()):  # or a chain stuck on rounding error
                    raise


def _affordable_chains(model: Model) -> int:
    """More chains cost next to nothing, until their differences no longer fit in one call."""
    if not model.vectorized:
        return MOST_CHAINS // 2
    fitting = (model.batch_size or np.inf) / (len(model.names) + 1)
    return int(np.clip(fitting, FEWEST_CHAINS, MOST_CHAINS))


def _peaks_to_start_from(space: Space, z: Array | None) -> list[Frame]:
    """A chain needs only somewhere to stand, so the user's start or the origin can be its peak."""
    if z is None:
        try:
            return find_peaks(space)
        except NoModeError:
            if space.log_density(origin(space).centre) == -np.inf:
                raise
    return [foothold(space, z)]


def _scatter(peaks: list[Frame], chains: int, rng: np.random.Generator) -> Array:
    """Share the chains among the peaks, and return a starting point for each."""
    space, homes = peaks[0].space, [peaks[chain % len(peaks)] for chain in range(chains)]
    centres = np.array([home.centre for home in homes])
    offsets = SPREAD * np.array([home.factor @ rng.normal(size=space.size) for home in homes])
    # Draw in any that land well below where they would be on a Gaussian, trying both sides.
    floors = space.log_density(centres) - SPREAD**2 * space.size / 2 - NEGLIGIBLE / 2
    while (lost := space.log_density(centres + offsets) < floors).any():
        offsets[lost] /= -np.sqrt(2)
    return centres + offsets
