"""Many chains that advance together, and tune one step size and one scale between them."""

from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..approximate.chains import Chains
from ..approximate.hmc import hmc
from ..approximate.metropolis import Move, State, metropolis
from ..inputs import Array
from ..posterior import moments
from .probing import PAIRS, find_break
from .space import STEP, Frame

BUDGET = 40_000  # calls to the model, each for all the chains
WARM_SHARE = 1 / 4  # of the budget for warm-up, and of a window for getting used to a new scale
EXTRA_CALLS = 1000  # for each parameter under Metropolis, whose draws take D steps to be new
POINTS_A_CALL = 5  # for each chain, in a gradient by differences, that count as one more call
BLOCK = 10  # steps between looks at the progress bar, and between choices of a path's length
FIRST_WINDOW = 8  # draws. As in Stan's warm-up, each window is twice as long as the one before
MEMORY = 10  # draws for each parameter that the last scale is worth
SETTLED = 1.4  # a factor on the scale. A smaller change would hardly speed the chains up
HOPELESS = 0.001  # a chance of acceptance
# HMC's paths last about π/2, a quarter of an orbit, in which a standard Gaussian forgets its start.
TIMES, MAX_LEAPS = (1, 2.2), 64
JITTER = 0.35  # so that a chain does not stick where the usual step is too long
SUSPECT = 1 / 4  # of the usual step. One that tunes to less may have met a break in the density
ROUGH_AIM, ROUGH_FORCE = 0.5, 2  # HMC's acceptance rate and largest force, where the density breaks


class Segment(NamedTuple):
    """Consecutive draws of z. Each array has shape (draw, chain, ...)."""

    z: Array
    accepted: Array
    divergent: np.ndarray


class Walkers:
    """Metropolis chains, which live in the x of a frame.

    Tuning refits the frame until the posterior of x is roughly standard. That shapes the
    proposal, and for HMC it is the same as a dense mass matrix.
    """

    name = "Metropolis"

    def __init__(
        self, frame: Frame, z: Array, rng: np.random.Generator, bar: tqdm, n_steps: int | None
    ) -> None:
        self.space, self.rng, self.bar = frame.space, rng, bar
        self.n_steps = n_steps  # for HMC, if the user has fixed it
        self.calls, self.adaptive = 0, True
        self.rough = ""  # where the density breaks, if it has been seen to
        self.caution = np.ones((len(z), 1))  # on each chain's step, in warm-up only
        self._choose_settings(self.space.size)
        self._move_to(frame, z)

    def _choose_settings(self, size: int) -> None:
        # The best for a Gaussian, from Roberts, Gelman and Gilks (1997).
        self.step_size = self.usual_step = 2.38 / np.sqrt(size)
        self.aims: tuple[float, ...] = (0.234 + 0.2 / size,)  # acceptance rates
        self.thin, self.budget = size, BUDGET + EXTRA_CALLS * size

    def _steps(self, count: int) -> list[Move]:
        self.calls += count
        return metropolis(self.frame.log_density, self.state, self.step_size, count, self.rng)

    def _move_to(self, frame: Frame, z: Array) -> None:
        self.frame, self.state = frame, State(frame.x(z), self.space.log_density(z))

    def advance(self, draws: int, thin: int = 1, aim: float | None = None) -> Segment:
        """Keep every `thin`-th step. With an acceptance rate to `aim` for, adapt the step size."""
        shape = draws, len(self.state.position)
        x = np.empty((*shape, self.space.size))
        accepted, divergent = np.zeros(shape), np.zeros(shape, dtype=bool)
        for first in range(0, draws * thin, block := 1 if aim else BLOCK):
            for step, move in enumerate(self._steps(min(block, draws * thin - first)), first):
                t, self.state = step // thin, move.state
                x[t] = move.state.position
                accepted[t] += move.accepted / thin
                divergent[t] |= move.divergent & (not self.rough)
                if aim:
                    self._adapt(move.probability, aim, step + thin)
            if not aim:
                lost = (move.proposal.log_density == -np.inf) & ~move.divergent
                z = self.frame.z(move.proposal.position[lost])
                self.space.raise_if_nan(z, self.frame.centre)
            self.bar.update(block)
        return Segment(self.frame.z(x), accepted, divergent)

    def _adapt(self, probability: Array, aim: float, steps: int) -> None:
        """Nudge the log of the step size towards the aim, less and less as a window goes on.

        An aim near 1 leaves little room above it, so there a small gap counts for more.
        """
        self.step_size *= np.exp((probability.mean() - aim) / np.sqrt(steps * (1 - aim)))
        # A chain that began on a steep wall needs shorter steps to get off it.
        self.caution = np.where(probability[:, None] < HOPELESS, self.caution / 2, 1)

    def warm_up(self, aim: float, steps: int | None = None) -> None:
        """Tune for exactly `steps`, or until the scale settles. End on the step size alone."""
        window, thin = FIRST_WINDOW, self.thin if steps is None else 1
        left, limit = np.inf if steps is None else steps, self.calls + WARM_SHARE * self.budget
        while left >= 2 * window:
            settled = self._learn_scale(self.advance(window, thin, self._aim(aim)).z)
            if steps is None and ((settled and window > FIRST_WINDOW) or self.calls > limit):
                left = max(FIRST_WINDOW, int(WARM_SHARE * window))
                break
            left, window = left - window, 2 * window
        self.advance(int(left), thin, self._aim(aim))
        self.caution[:] = 1

    def _aim(self, aim: float) -> float:
        return aim

    def _learn_scale(self, z: Array) -> bool:
        """Refit the frame to the later draws of all the chains. Say if that changed little."""
        x, size = self.frame.x(z[int(WARM_SHARE * len(z)) :]), self.space.size
        (shift, cov), trust = moments(x), x[..., 0].size / (x[..., 0].size + MEMORY * size)
        change = np.linalg.cholesky(trust * cov + (1 - trust) * np.eye(size))
        frame = Frame(self.space, self.frame.z(trust * shift), self.frame.factor @ change)
        self._move_to(frame, z[-1])
        return bool(np.abs(np.log(np.linalg.svdvals(change))).max() < np.log(SETTLED))

    def look_for_break(self) -> str:
        """Look for a jump or an edge within a few sds of the chains."""
        x = np.resize(self.state.position, (PAIRS, self.space.size))
        ends = x + 2 * self.rng.normal(size=x.shape)
        self.rough = self.rough or find_break(self.space, self.frame.z(x), self.frame.z(ends))
        return self.rough

    def exactly(self, draws: int, warmup: int | None, step_size: float | None) -> Chains:
        """Make a run of the user's length, which tunes only if there is no `step_size`."""
        if step_size is None:
            self.warm_up(self.aims[0], warmup)
        else:
            self.step_size, self.adaptive = step_size, False
            self.advance(draws // 2 if warmup is None else warmup)
        return self.result(self.advance(draws))

    def highest(self) -> Array:
        """Return the z of the chain that stands highest."""
        return self.frame.z(self.state.position[self.state.log_density.argmax()])

    def result(self, kept: Segment) -> Chains:
        draws = self.space.theta(kept.z.swapaxes(0, 1))
        (mean, cov), rate = moments(draws), float(kept.accepted.mean())
        chains = Chains(mean, cov, draws, rate, float(self.step_size), kept.divergent.T, self.name)
        return chains.named_after(self.space.model)


class Pucks(Walkers):
    """HMC chains. Where the density has a jump or an edge, no path can keep its energy.

    There they take single steps, with a limit on the force so that none sticks on a steep wall.
    That is the truncated Langevin algorithm of Roberts and Tweedie (1996).
    """

    name = "HMC"

    def _choose_settings(self, size: int) -> None:
        self.step_size = self.usual_step = 1.3 / size**0.25  # the power is Beskos et al.'s (2013)
        self.aims = 0.8, 0.95, 0.99  # as Stan advises, the next is tried after a divergence
        self.thin, self.budget = 1, BUDGET
        self._latest: tuple[Array | None, Array] = None, np.empty(0)

    def _steps(self, count: int) -> list[Move]:
        quarter = int(np.clip(round(self.rng.uniform(*TIMES) / self.step_size), 1, MAX_LEAPS))
        leaps = self.n_steps or (1 if self.rough else quarter)
        sizes = self.step_size * (1 if self.rough else self.caution)
        settings = sizes, leaps, count, self.rng, JITTER * self.adaptive
        return hmc(self._log_density, self._gradient, self.state, *settings)

    def _aim(self, aim: float) -> float:
        if not self.rough and (self.step_size < SUSPECT * self.usual_step or aim > self.aims[0]):
            self.look_for_break()
        return ROUGH_AIM if self.rough else aim

    def _log_density(self, x: Array) -> Array:
        self.calls += self._latest[0] is not x
        return self._latest[1] if self._latest[0] is x else self.frame.log_density(x)

    @np.errstate(all="ignore")
    def _gradient(self, x: Array) -> Array:
        size = self.space.size
        if self.frame.own_gradient:
            self.calls, slope = self.calls + 1, self.frame.gradient(x)
        else:  # one-sided differences are good enough to steer by, and include the value itself
            values = self.frame.log_density(x[:, None] + STEP * np.eye(size + 1, size, -1))
            self.calls, self._latest = self.calls + 1 + size // POINTS_A_CALL, (x, values[:, 0])
            slope = (values[:, 1:] - values[:, :1]) / STEP
        slope = np.where(np.isfinite(slope), slope, 0)  # coast through impossible places
        return slope.clip(-ROUGH_FORCE, ROUGH_FORCE) if self.rough else slope
