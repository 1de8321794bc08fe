"""A Gaussian in unbounded coordinates, reported on the parameters' own scale."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import special

from ..inputs import Array
from ..model import Field
from ..posterior import Posterior
from .unbounded import Unbounded
from .weights import MAX_PARETO_K, effective_size, pareto_k


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Posterior):
    """θ(z), where z ~ N(centre, factor factorᵀ). Without bounds, θ is z itself.

    Attributes
    ----------
    pareto_k : float
        Of the ratios posterior / q. Above 0.7, the posterior has mass where q has almost none.
    efficiency : float
        The ESS of those ratios, as a share of the draws. It is 1 if q is exact.
    """

    _space: Unbounded
    _centre: Array
    _factor: Array
    pareto_k: float
    efficiency: float

    @classmethod
    def of(
        cls, space: Unbounded, centre: Array, factor: Array, ratios: Array, **fields: Any
    ) -> Self:
        """Build the result, and judge it by its `log_ratios` at some draws."""
        mean, cov = _moments_of_theta(space, centre, factor @ factor.T)
        return cls(
            names=tuple(space.model.names),
            mean=mean,
            cov=cov,
            _space=space,
            _centre=centre,
            _factor=factor,
            pareto_k=pareto_k(ratios),
            efficiency=effective_size(special.softmax(ratios)) / len(ratios),
            **fields,
        )

    @property
    def verdict(self) -> str:
        """How far to trust q, in a sentence. It cannot speak for modes that q does not reach."""
        # Pareto k ignores scale, so it can be high even when the ratios hardly vary.
        if self.efficiency > 0.9:
            return "Close: q matches the posterior around this mode."
        if self.efficiency < 0.5:
            return "Not reliable: q misses part of the posterior."
        if self.pareto_k > MAX_PARETO_K:
            return "Rough: the posterior has heavier tails, so q is probably too narrow."
        return "Rough: the posterior's shape differs from that of q."

    def _trust(self) -> str:
        return f"Pareto k {self.pareto_k:z.2f}, efficiency {self.efficiency:.0%}. {self.verdict}"

    def _quantiles(self, levels: Array) -> Array:
        sd = np.linalg.norm(self._factor, axis=1)
        return self._space.theta(self._centre + np.outer(special.ndtri(levels), sd)).T

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        noise = rng.standard_normal((n, len(self.names)))
        return self._space.theta(self._centre + noise @ self._factor.T)


def log_ratios(mean: Array, factor: Array, noise: Array, log_density: Field) -> Array:
    """Return log p̃(θ) - log q(θ) at θ = mean + factor @ noise. Their average estimates the ELBO."""
    log_q = -np.sum(noise**2 + np.log(2 * np.pi), axis=-1) / 2 - np.linalg.slogdet(factor)[1]
    return log_density(mean + noise @ factor.T) - log_q


def _moments_of_theta(space: Unbounded, centre: Array, z_cov: Array) -> tuple[Array, Array]:
    """Return the mean and covariance of θ(z), by Gauss-Hermite quadrature if it has bounds."""
    if not space.bounded:
        return centre, z_cov
    nodes, weights = special.roots_hermitenorm(150)
    weights = weights / weights.sum()
    sd = np.sqrt(np.diag(z_cov))
    values = space.theta(centre + nodes[:, None] * sd)
    mean, cov = weights @ values, z_cov.copy()
    np.fill_diagonal(cov, weights @ (values - mean) ** 2)
    for i, j in combinations(range(space.size), 2):
        if i in space.bounded or j in space.bounded:
            r = np.clip(z_cov[i, j] / (sd[i] * sd[j]), -1, 1)
            z = centre[j] + sd[j] * (r * nodes[:, None] + np.sqrt(1 - r**2) * nodes)
            given_i = space.parameter(z, j) @ weights
            cov[i, j] = cov[j, i] = weights @ ((values[:, i] - mean[i]) * (given_i - mean[j]))
    return mean, cov
