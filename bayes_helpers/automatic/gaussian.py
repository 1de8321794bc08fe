"""A Gaussian over z, reported on the parameters' own scale, with a verdict on its fit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from ..approximate.importance import MAX_PARETO_K, pareto_k
from ..inputs import Array
from ..posterior import Gaussian, Posterior, effective_size
from .space import Frame, Space

CLOSE, USABLE = 0.9, 0.5  # the efficiencies at which the verdict changes
NODES = 150  # of Gauss-Hermite quadrature, enough for a log-normal whose log has an sd of 5


@dataclass(frozen=True, eq=False, repr=False)
class Fitted(Posterior):
    """q is Gaussian in z. Without bounds, it is Gaussian in θ too.

    Attributes
    ----------
    pareto_k : float
        Of the ratios posterior / q. Above 0.7, the posterior has mass where q has almost none.
    efficiency : float
        The ESS of those ratios, as a share of the draws. It is 1 if q is exact.
    """

    _q: Gaussian
    _space: Space
    pareto_k: float
    efficiency: float

    @classmethod
    def of(cls, q: Frame, log_ratios: Array, **fields: Any) -> Self:
        """Build the result, and judge it by its `log_ratios` at some draws."""
        weights = special.softmax(log_ratios)
        judged = pareto_k(weights), effective_size(weights) / len(weights)
        over_z = Gaussian(q.centre, q.factor @ q.factor.T, q.factor)
        result = cls(*_moments(over_z, q.space), over_z, q.space, *judged, **fields)
        return result.named_after(q.space.model)

    @property
    def verdict(self) -> str:
        """How far to trust q, in a sentence. It cannot speak for modes that q does not reach."""
        # Pareto k ignores scale, so it can be high even when the ratios hardly vary.
        if self.efficiency > CLOSE:
            return "Close: q matches the posterior around this mode."
        if self.efficiency < USABLE:
            return "Not reliable: q misses part of the posterior."
        if self.pareto_k > MAX_PARETO_K:
            return "Rough: the posterior has heavier tails, so q is probably too narrow."
        return "Rough: the posterior's shape differs from that of q."

    def _trust(self) -> str:
        return f"Pareto k {self.pareto_k:z.2f}, efficiency {self.efficiency:.0%}. {self.verdict}"

    def _quantiles(self, levels: Array) -> Array:
        return self._space.theta(self._q.quantile(levels).T).T

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return self._space.theta(self._q.sample(n, rng))


def _moments(q: Gaussian, space: Space) -> tuple[Array, Array]:
    """Return the mean and covariance of θ(z).

    Expand each θ in the Hermite polynomials of its own z. By Mehler's formula, two terms of the
    same degree k have the correlation of their z to the power k, and other terms have none.
    """
    if not space.bounded:
        return q.mean, q.cov
    nodes, weights = special.roots_hermitenorm(NODES)
    weights, degrees = weights / weights.sum(), np.arange(1, NODES)[:, None]
    theta = space.theta(q.mean + np.outer(nodes, q.sd))
    polynomials = special.eval_hermitenorm(degrees, nodes) / np.sqrt(special.factorial(degrees))
    terms = polynomials * weights @ (theta - weights @ theta)
    correlation = q.cov / np.outer(q.sd, q.sd)
    return weights @ theta, np.einsum(
        "ki,kj,kij->ij", terms, terms, correlation ** degrees[..., None]
    )
