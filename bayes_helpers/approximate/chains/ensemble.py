"""Many chains that advance together, and tune one step size and one scale between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ...inputs import Array
from ..climbing import whiten
from ..draws import cautious_factor, moments
from ..unbounded import Unbounded
from .moves import Move, State
from .result import Chains


@dataclass(frozen=True)
class Sampler:
    """A kind of step, and what tuning needs to know about it."""

    name: str
    step: Callable[["Ensemble"], Move]
    step_size: float  # about right for a standard Gaussian
    acceptance_rates: tuple[float, ...]  # to aim for: the next is tried after a divergence
    thin: int  # roughly the steps between draws that are worth keeping
    budget: int  # of evaluations of all the chains at once, for a run that chooses its own length


class Segment(NamedTuple):
    """Consecutive draws in unbounded coordinates. Each array has shape (draw, chain, ...)."""

    z: Array
    log_density: Array
    accepted: Array
    divergent: np.ndarray

    def then(self, later: "Segment") -> "Segment":
        return Segment(*(np.concatenate(parts) for parts in zip(self, later, strict=True)))

    def halved(self) -> "Segment":
        return Segment(*(part[1::2] for part in self))


class Ensemble:
    """The chains live at x, where z = centre + factor @ x.

    Tuning makes the posterior of x roughly standard. For Metropolis that shapes the proposal,
    and for HMC it is the same as a dense mass matrix (factor factorᵀ)⁻¹.
    """

    def __init__(
        self,
        space: Unbounded,
        sampler: Sampler,
        z: Array,
        factor: Array,
        rng: np.random.Generator,
        bar: tqdm,
    ) -> None:
        self.space, self.sampler, self.rng, self.bar = space, sampler, rng, bar
        self.step_size = sampler.step_size
        self.path_length = 1.0  # a factor on the length of HMC's trajectories
        self.calls = 0  # towards the budget
        self.tuned = False
        self.tuning_steps, self.strayed_steps = 0, 0.0
        self.rescale(z, factor)

    @property
    def walled(self) -> bool:
        """Do paths often end where the model is -inf, with no bound declared there?"""
        return self.strayed_steps > 0.005 * self.tuning_steps

    def rescale(self, z: Array, factor: Array) -> None:
        self.centre, self.factor = z.mean(axis=0), factor
        self.state = State(whiten(z, self.centre, factor), self.space.log_density(z))

    def z(self, x: Array) -> Array:
        return self.centre + x @ self.factor.T

    def log_density(self, x: Array) -> Array:
        self.calls += 1
        return self.space.log_density(self.z(x))

    def gradient(self, x: Array) -> Array:
        # Differences take D + 1 points a chain, but a batch costs less than as many calls.
        self.calls += 1 if self.space.model.gradient else 1 + self.space.size // 5
        slope = self.space.gradient(self.z(x), self.factor)
        return np.where(np.isfinite(slope), slope, 0)  # coast through impossible places

    def advance(self, draws: int, thin: int = 1, aim: float | None = None) -> Segment:
        """Keep every `thin`-th step. With an acceptance rate to `aim` for, adapt the step size."""
        chains, size = self.state.position.shape
        x, heights = np.empty((draws, chains, size)), np.empty((draws, chains))
        accepted, divergent = np.zeros((draws, chains)), np.zeros((draws, chains), dtype=bool)
        for t in range(draws):
            for _ in range(thin):
                move = self.sampler.step(self)
                self.state = move.state
                accepted[t] += move.accepted
                # Where the support has edges, a path that leaves it is no sign of a funnel.
                inside = move.proposal.log_density > -np.inf if self.walled else True
                divergent[t] |= move.divergent & inside
                if aim is not None:
                    self._tune(move, aim, gain=1 / np.sqrt((1 + t) * (1 - aim) * thin))
                elif move.proposal.log_density.min() == -np.inf:
                    impossible = (move.proposal.log_density == -np.inf) & ~np.array(move.divergent)
                    self.space.raise_if_nan(self.z(move.proposal.position[impossible]))
            x[t], heights[t] = self.state.position, self.state.log_density
            self.bar.update(thin)
        return Segment(self.z(x), heights, accepted / thin, divergent)

    def summarise(self, kept: Segment) -> Chains:
        """Return draws as a result, on the parameters' own scale."""
        draws = self.space.theta(kept.z.swapaxes(0, 1))
        mean, cov = moments(draws)
        return Chains(
            names=tuple(self.space.model.names),
            mean=mean,
            cov=cov,
            draws=draws,
            acceptance_rate=float(kept.accepted.mean()),
            step_size=float(self.step_size),
            divergent=kept.divergent.T,
            _title=self.sampler.name,
        )

    def _tune(self, move: Move, aim: float, gain: float) -> None:
        """Lengthen the step if more is accepted than we aim for, and shorten it if less."""
        # Trajectories that stray from the support need to be shorter, not finer.
        strayed = float(np.mean(move.strayed))
        self.tuning_steps += 1
        self.strayed_steps += strayed
        self.path_length = min(1.0, self.path_length * np.exp(gain * (0.3 - strayed) / 2))
        miss = move.probability.mean() - aim * (1 - strayed)
        self.step_size = min(self.step_size * np.exp(gain * miss), 4 * self.sampler.step_size)

    def warm_up(self, aim: float) -> None:
        """Tune in windows of doubling length until the scale settles, then the step size alone."""
        self.tuned = True
        thin, limit = self.sampler.thin, self.calls + self.sampler.budget / 4
        for window in (8 * 2**k for k in range(8)):
            settled = self._learn_scale(self.advance(window, thin, aim))
            if (settled and window > 8) or self.calls > limit:
                break
        self.advance(max(6, window // 4), thin, aim)

    def warm_up_for(self, steps: int, aim: float) -> None:
        """The same, in exactly this many steps."""
        self.tuned = True
        windows = [window for window in steps * np.array([1, 2, 4, 7]) // 16 if window >= 2]
        for window in windows:
            self._learn_scale(self.advance(window, aim=aim))
        self.advance(steps - sum(windows), aim=aim)

    def _learn_scale(self, segment: Segment) -> bool:
        """Whiten by the covariance of all the chains. Return whether that changed little."""
        z = segment.z[len(segment.z) // 4 :]
        x = whiten(z, self.centre, self.factor)
        _, cov = moments(x)
        size, count = len(cov), x.shape[0] * x.shape[1]
        factor = cautious_factor(cov, trust=count / (count + 10 * size))
        change = np.linalg.svd(factor, compute_uv=False)
        early, late = np.array_split(segment.log_density, 2)
        drift = abs(np.median(late) - np.median(early)) / np.sqrt(size)
        self.rescale(z[-1], self.factor @ factor)
        return bool(change.max() < 1.4 and change.min() > 0.7 and drift < 0.3)
