"""Random-walk Metropolis."""

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array, Seed
from ..model import Field, Model
from .chains.driver import run
from .chains.ensemble import Ensemble, Sampler
from .chains.moves import Move, State, accept_or_stay
from .chains.result import Chains
from .unbounded import Unbounded


def metropolis_step(
    state: State, log_density: Field, step_size: float | Array, rng: np.random.Generator
) -> Move:
    """Propose a Gaussian jump for each chain, and accept it with chance min(1, p̃(new)/p̃(old))."""
    position = state.position + step_size * rng.standard_normal(state.position.shape)
    proposal = State(position, log_density(position))
    return accept_or_stay(state, proposal, proposal.log_density - state.log_density, rng)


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
        By default 32, or 16 for a model that is not vectorised.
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
    space = Unbounded(model)
    sampler = Sampler(
        "Metropolis",
        _step,
        step_size=2.38 / np.sqrt(space.size),
        # For a Gaussian the best rate falls from 0.44 in one dimension to 0.234 in many.
        acceptance_rates=(0.234 + 0.2 / space.size,),
        thin=space.size,
        budget=40_000 + 1000 * space.size,
    )
    return run(space, sampler, rng, chains, draws, warmup, step_size, start)


def _step(ensemble: Ensemble) -> Move:
    return metropolis_step(ensemble.state, ensemble.log_density, ensemble.step_size, ensemble.rng)
