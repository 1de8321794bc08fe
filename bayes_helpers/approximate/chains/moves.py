"""One step of many chains at once. Positions have shape (chains, D)."""

from typing import NamedTuple

import numpy as np

from ...inputs import Array


class State(NamedTuple):
    """Where the chains are, with values that the next step would otherwise compute again."""

    position: Array
    log_density: Array
    force: Array | None = None  # the gradient, for HMC


class Move(NamedTuple):
    """The new state, and how each chain came by it."""

    state: State
    proposal: State
    probability: Array
    accepted: np.ndarray
    divergent: np.ndarray | bool = False
    strayed: np.ndarray | bool = False  # a sound trajectory that ended outside the support


def acceptance(log_ratio: Array | float) -> Array:
    """Return min(1, exp(log_ratio)), without overflow."""
    return np.exp(np.minimum(log_ratio, 0))


def accept_or_stay(
    state: State, proposal: State, log_ratio: Array, rng: np.random.Generator
) -> Move:
    """The Metropolis test: move to the proposal with the probability of `acceptance`."""
    probability = acceptance(log_ratio)
    accepted = rng.random(probability.shape) < probability
    position = np.where(accepted[..., None], proposal.position, state.position)
    log_density = np.where(accepted, proposal.log_density, state.log_density)
    force = None
    if state.force is not None and proposal.force is not None:
        force = np.where(accepted[..., None], proposal.force, state.force)
    return Move(State(position, log_density, force), proposal, probability, accepted)
