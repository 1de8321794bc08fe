"""A Gaussian in unbounded coordinates, reported on the parameters' own scale."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..inputs import Array
from ..posterior import Posterior
from .chains.moves import Field
from .climbing import Peak, climb, require_resolved
from .errors import InferenceError
from .peaks import find_peaks, separate_modes
from .unbounded import Unbounded
from .weights import MAX_PARETO_K, pareto_k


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

    _target: Unbounded
    _centre: Array
    _factor: Array
    pareto_k: float
    efficiency: float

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
        return self._target.theta(self._centre + np.outer(special.ndtri(levels), sd)).T

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return self._target.theta(
            self._centre + rng.standard_normal((n, len(self.names))) @ self._factor.T
        )


def log_ratios(mean: Array, factor: Array, noise: Array, log_density: Field) -> Array:
    """Return log p̃(θ) - log q(θ) at θ = mean + factor @ noise. Their average estimates the ELBO."""
    log_q = -np.sum(noise**2 + np.log(2 * np.pi), axis=-1) / 2 - np.linalg.slogdet(factor)[1]
    return log_density(mean + noise @ factor.T) - log_q


def gaussian_fields(
    target: Unbounded, centre: Array, factor: Array, ratios: Array
) -> tuple[tuple[str, ...], Array, Array, Unbounded, Array, Array, float, float]:
    """Return the fields of a `Gaussian`. Bounded parameters get their moments by quadrature."""
    mean, cov = centre.copy(), factor @ factor.T
    if target.bounded:
        nodes, weights = special.roots_hermitenorm(150)
        weights, sd = weights / weights.sum(), np.sqrt(np.diag(cov))
        correlation = (cov / np.outer(sd, sd)).clip(-1, 1)
        values = target.theta(centre + nodes[:, None] * sd)
        mean = weights @ values
        np.fill_diagonal(cov, weights @ (values - mean) ** 2)
        for i, j in combinations(range(target.size), 2):
            if i in target.bounded or j in target.bounded:
                r = correlation[i, j]
                z = centre[j] + sd[j] * (r * nodes[:, None] + np.sqrt(1 - r**2) * nodes)
                given_i = target.parameter(z, j) @ weights
                cov[i, j] = cov[j, i] = weights @ ((values[:, i] - mean[i]) * (given_i - mean[j]))
    ratio = special.softmax(ratios)
    quality = pareto_k(ratios), float(1 / np.sum(ratio**2) / len(ratio))
    return tuple(target.model.names), mean, cov, target, centre, factor, *quality


def only_peak(target: Unbounded, start: ArrayLike | None) -> Peak:
    """Return the peak above `start` or, without one, the posterior's only peak."""
    if start is None:
        peaks = find_peaks(target)
        if len(peaks) > 1:
            raise InferenceError(
                f"{separate_modes(target, peaks)} One Gaussian cannot stand for both. Give start "
                "to fit the mode near it, or use bh.grid or bh.importance."
            )
        return peaks[0]
    z = target.z(start, "start")
    if z.ndim != 1:
        raise ValueError(f"start must be one value of θ, but has shape {z.shape}.")
    target.model.check(target.theta(z + np.array([[0], [1e-4]])), probing=True)
    peak = climb(target, z, np.full(target.size, 0.1))
    require_resolved(target, peak)
    target.model.check_peak(target.theta(peak.centre))
    target.check_gradient(peak.centre, peak.factor)
    return peak
