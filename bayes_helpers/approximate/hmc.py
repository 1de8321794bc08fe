"""Hamiltonian Monte Carlo."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array, Seed
from ..model import Field, Model
from .chains.driver import run
from .chains.ensemble import Ensemble, Sampler
from .chains.moves import Move, State, accept_or_stay
from .chains.result import Chains
from .unbounded import Unbounded

DIVERGENCE = 1000  # an energy error this large means that the trajectory has blown up


def leapfrog(
    position: Array, momentum: Array, force: Array, gradient: Field, step_size: float | Array
) -> tuple[Array, Array, Array]:
    """Advance one step. `force` is `gradient(position)`, handed on so that it is computed once.

    The step is reversible and preserves volume, so a Metropolis test can make it exact.
    """
    momentum = momentum + step_size / 2 * force
    position = position + step_size * momentum
    force = gradient(position)
    return position, momentum + step_size / 2 * force, force


@np.errstate(over="ignore", invalid="ignore")
def hmc_step(
    state: State,
    log_density: Field,
    gradient: Field,
    step_size: float | Array,
    n_steps: int,
    rng: np.random.Generator,
) -> Move:
    """Give each chain a random push, follow it for `n_steps`, and test the change in energy."""
    position = state.position
    force = start_force = gradient(position) if state.force is None else state.force
    momentum = rng.standard_normal(position.shape)
    start_energy = _kinetic(momentum) - state.log_density
    for _ in range(n_steps):
        position, momentum, force = leapfrog(position, momentum, force, gradient, step_size)
    proposal = State(position, log_density(position), force)
    end_energy = _kinetic(momentum) - proposal.log_density
    error = np.fmin(end_energy - start_energy, np.inf)  # NaN counts as infinite
    move = accept_or_stay(state._replace(force=start_force), proposal, -error, rng)
    # To stray out of the prior's support is an ordinary rejection, and no fault of the integrator.
    strayed = (proposal.log_density == -np.inf) & (_kinetic(momentum) < DIVERGENCE)
    return move._replace(divergent=(error > DIVERGENCE) & ~strayed, strayed=strayed)


def _kinetic(momentum: Array) -> Array:
    return (momentum**2).sum(axis=-1) / 2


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
    space = Unbounded(model)
    n_steps = None if n_steps is None else inputs.whole(n_steps, "n_steps", least=1)
    sampler = Sampler(
        "HMC",
        partial(_step, n_steps=n_steps),
        step_size=1.3 / space.size**0.25,
        acceptance_rates=(0.8, 0.95, 0.99),
        thin=1,
        budget=40_000,
    )
    return run(space, sampler, rng, chains, draws, warmup, step_size, start)


def _step(ensemble: Ensemble, n_steps: int | None) -> Move:
    rng, step_size = ensemble.rng, ensemble.step_size
    # A quarter of an orbit, a time of π/2, makes a standard Gaussian forget where it began.
    time = rng.uniform(1, 2.2) * ensemble.path_length
    if ensemble.tuned:
        step_size = min(step_size, time)
    n_steps = n_steps or int(min(max(time / step_size + 0.7, 1), 64))
    # Varying the step stops a chain from sticking where the usual one is too long.
    jitter = rng.uniform(0.6, 1.3, (len(ensemble.state.position), 1)) if ensemble.tuned else 1
    return hmc_step(
        ensemble.state, ensemble.log_density, ensemble.gradient, step_size * jitter, n_steps, rng
    )
