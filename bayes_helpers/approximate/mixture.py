"""A heavy-tailed proposal, for importance sampling and for looking beyond a chain's draws."""

import numpy as np
from scipy import special, stats

from ..inputs import Array
from .climbing import whiten
from .draws import cautious_factor, moments
from .unbounded import Unbounded
from .weights import effective_size

HALO_SHARE = 0.25


class Mixture:
    """An equal mixture of Student-t distributions in unbounded coordinates.

    Each of `parts` is a centre and a factor. A quarter of each is a Cauchy halo, there to meet the
    posterior's far tails, which the diagnostics could otherwise never learn of.
    """

    def __init__(
        self, space: Unbounded, parts: list[tuple[Array, Array]], rng: np.random.Generator
    ) -> None:
        self.space, self.parts, self.rng = space, parts, rng
        # We apply the scales ourselves: scipy takes a matrix of very unlike sds to be singular.
        self.core = stats.multivariate_t(np.zeros(space.size), df=4)
        self.halo = stats.multivariate_t(np.zeros(space.size), df=1)

    def draw(self, count: int) -> tuple[Array, Array, Array]:
        """Return z, its log weights, and each part's share of the proposal density at each z."""
        in_halo = round(HALO_SHARE * count)
        core = self.core.rvs(count - in_halo, random_state=self.rng)
        halo = self.halo.rvs(in_halo, random_state=self.rng)
        noise = np.r_[core.ravel(), halo.ravel()].reshape(count, -1)
        chosen = self.rng.integers(len(self.parts), size=count)
        z = np.empty_like(noise)
        for k, (centre, factor) in enumerate(self.parts):
            z[chosen == k] = centre + noise[chosen == k] @ factor.T
        log_parts = np.empty((len(self.parts), count))
        for k, (centre, factor) in enumerate(self.parts):
            log_parts[k] = self._log_shape(whiten(z, centre, factor))
            log_parts[k] -= np.linalg.slogdet(factor)[1] + np.log(len(self.parts))
        log_q = special.logsumexp(log_parts, axis=0)
        log_p = self.space.log_density(z)
        self.space.raise_if_nan(z[(log_p == -np.inf) & (np.abs(noise).max(axis=1) < 5)])
        log_weights = log_p - log_q
        # The halo reaches absurd places, where rounding error can pass for a huge density.
        heaviest = np.argsort(-log_weights)[: count // 100]
        far = heaviest[np.abs(noise[heaviest]).max(axis=1) > 10]
        log_weights[far[self.space.is_noise(z[far])]] = -np.inf
        return z, log_weights, np.exp(log_parts - log_q)

    def _log_shape(self, noise: Array) -> Array:
        core = np.log(1 - HALO_SHARE) + self.core.logpdf(noise)
        return np.logaddexp(core, np.log(HALO_SHARE) + self.halo.logpdf(noise))

    def adapt(self, count: int) -> None:
        """Move each part towards the mean and covariance of the mass that it is responsible for."""
        z, log_weights, shares = self.draw(count)
        for k, weights in enumerate(shares * np.exp(log_weights - log_weights.max())):
            if not weights.sum() > 0:
                continue
            centre, factor = self.parts[k]
            weights = weights / weights.sum()
            shift, cov = moments(whiten(z, centre, factor), weights)
            trust = 1 / (1 + 2 * len(centre) / effective_size(weights))  # near 1 for a large ESS
            self.parts[k] = centre + trust * factor @ shift, factor @ cautious_factor(cov, trust)
