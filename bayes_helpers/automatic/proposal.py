"""A heavy-tailed proposal, for importance sampling and for looking beyond a chain's draws."""

from dataclasses import replace

import numpy as np

from ..approximate.importance import Weighted, importance
from ..inputs import Array
from ..posterior import moments
from .mixture import Mixture
from .probing import fence_off
from .space import NEGLIGIBLE, Frame

# Each part is a Student-t, as in Gelman et al. (2013, §10.4), with a share of Cauchy halo to
# meet the posterior's far tails, which the diagnostics could otherwise never learn of.
TAILS = {4: 0.75, 1: 0.25}
AT_ONCE, IN_A_FIT = 2**15, 2**18  # draws × parts, to keep the arrays small
CORE = 5  # sds, within which the model is always called, and must not be NaN


class Proposal:
    """A mixture over z, with a part for each peak. It acts as scipy's distributions do."""

    def __init__(self, peaks: list[Frame]) -> None:
        self.peaks, self.space = peaks, peaks[0].space
        centres, factors = np.array([p.centre for p in peaks]), np.array([p.factor for p in peaks])
        shares = np.full(len(peaks), 1 / len(peaks))
        self.mixture = Mixture(shares, centres, factors, TAILS)

    def rvs(self, size: int, random_state: np.random.Generator) -> Array:
        degrees = random_state.choice(list(TAILS), (size, 1), p=list(TAILS.values()))
        noise = random_state.normal(size=(size, self.space.size))
        z = self.mixture.place(noise / np.sqrt(random_state.chisquare(degrees) / degrees))
        return z[random_state.permutation(size)]

    def logpdf(self, z: Array) -> Array:
        blocks = np.array_split(z, 1 + len(z) * len(self.peaks) // AT_ONCE)
        return np.concatenate([self.mixture.log_density(block) for block in blocks])

    def adapt(self, run: Weighted) -> None:
        """Fit the parts to a run. They keep equal shares, so that no mode is lost."""
        some = slice(None, None, 1 + len(run.draws) * len(self.peaks) // IN_A_FIT)
        fitted = self.mixture.refitted(self.space.z(run.draws[some]), run.weights[some] * run.ess)
        self.mixture = fitted._replace(shares=self.mixture.shares)

    def posterior(self, count: int, rng: np.random.Generator) -> Weighted:
        """Return `count` weighted draws of θ, of which the heaviest owes nothing to rounding."""
        while True:
            result = importance(self._log_density, self, count, rng)
            if not fence_off(self.peaks[0], result.draws[result.weights.argmax()]):
                break
        theta = self.space.theta(result.draws)
        mean, cov = moments(theta, result.weights)
        return replace(result, mean=mean, cov=cov, draws=theta).named_after(self.space.model)

    def _log_density(self, z: Array) -> Array:
        """Skip the halo's draws that would weigh nothing even with the core's best likelihood."""
        prior, theta = self.space.log_prior(z)
        core = np.any([np.abs(peak.x(z)).max(axis=1) < CORE for peak in self.peaks], axis=0)
        likelihood = self.space.log_likelihood(theta, core & (prior > -np.inf))
        self.space.raise_if_nan(z[core & (prior + likelihood == -np.inf)], self.peaks[0].centre)
        ratio = prior - self.logpdf(z)
        hopeful = ~core & (ratio + likelihood.max() > np.max(ratio + likelihood) - NEGLIGIBLE)
        return prior + np.where(core, likelihood, self.space.log_likelihood(theta, hopeful))
