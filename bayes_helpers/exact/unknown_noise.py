"""Linear regression that learns the noise too: the Normal-inverse-gamma pair. Notebook 3."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from .. import inputs
from ..inputs import Array
from ..posterior import Posterior
from .densities import log_gamma_density
from .design import Design
from .prediction import Prediction, t_stretch, t_variance
from .regression import solve


class Prior(NamedTuple):
    """A `variance` of None is flat in w, and a `shape` and `scale` of 0 give 1/σ²."""

    mean: Array
    variance: Array | None
    shape: float
    scale: float


def regression_with_unknown_noise(
    X: ArrayLike,
    y: ArrayLike,
    relative_prior_variance: ArrayLike | None = None,
    shape: float | None = None,
    scale: float | None = None,
    *,
    prior_mean: ArrayLike = 0,
    names: Sequence[str] | None = None,
) -> "UnknownNoise":
    """Find the posterior of w and σ², given w | σ² ~ N(m, σ²V) and σ² ~ inverse gamma(a, b).

    The mean μ is that of `linear_regression` with σ² = 1. The shape a gains N/2, and the scale b
    gains half of ‖y - Xμ‖² + (μ - m)ᵀV⁻¹(μ - m). With no prior given, p(w, σ²) ∝ 1/σ², and the
    intervals are those of least squares.

    Parameters
    ----------
    X, y, prior_mean, names
        As for `linear_regression`.
    relative_prior_variance : number, (D,) array or (D, D) array, optional
        V. By default the prior on w is flat.
    shape, scale : float, optional
        a and b. By default the prior on σ² is 1/σ².

    Examples
    --------
    >>> fit = regression_with_unknown_noise([[1, 0], [1, 1], [1, 2], [1, 3]], [1, 3, 4, 8])
    >>> fit.interval(0.95)[1].round(2)
    array([0.37, 4.03])
    """
    design, V = Design.of(X, y), relative_prior_variance
    if (shape is None) != (scale is None):
        raise ValueError("Give both shape and scale for the prior on the noise, or neither.")
    if V is None and inputs.numbers(prior_mean, "prior_mean").any():
        raise ValueError(
            "prior_mean needs a relative_prior_variance. Without one, the prior is flat."
        )
    if V is not None:
        name = "relative_prior_variance"
        V = np.array(inputs.numbers(design.ordered(V, name), name))
    a = 0 if shape is None else inputs.positive(shape, "shape")
    b = 0 if scale is None else inputs.positive(scale, "scale")
    return _condition(
        design, design.weight_names(names), Prior(design.per_weight(prior_mean), V, a, b)
    )


def _condition(design: Design, names: tuple[str, ...], prior: Prior) -> "UnknownNoise":
    (m, V, a, b), n = prior, design.n
    if V is None:  # least squares, which spends a row on each weight
        advice = "or give a relative_prior_variance, shape and scale."
        if n < design.size + (a == 0):
            raise ValueError(
                f"There is no posterior: {n} rows cannot fix {design.size} weights and the "
                f"noise. Use more rows or fewer columns, {advice}"
            )
        advice = f"So there is no posterior. Drop it, centre x before taking powers, {advice}"
        mean, factor, misfit = design.least_squares(names, advice)
        n -= design.size
    else:
        mean, factor, misfit, log_narrowing = solve(
            design, names, m, V, noise_variance=1, argument="relative_prior_variance"
        )
    if b == 0 and design.is_rounding_error(misfit, mean):
        raise ValueError(
            "There is no posterior: X fits y exactly, so nothing keeps the noise above zero. "
            "Give shape and scale for a prior on the noise."
        )
    a_N, b_N = a + n / 2, b + misfit / 2
    s2 = b_N / a_N
    log_evidence = None
    if V is not None and a > 0:
        # The evidence if σ² were s², times the prior over the posterior of 1/σ² there.
        given_s2 = -(n * np.log(2 * np.pi * s2) + misfit / s2) / 2 - log_narrowing
        log_ratio = log_gamma_density(1 / s2, a, b) - log_gamma_density(1 / s2, a_N, b_N)
        log_evidence = float(given_s2 + log_ratio)
    factor = factor * np.sqrt(s2)
    cov = t_variance(factor @ factor.T, 2 * a_N)
    return UnknownNoise(mean, cov, 2 * a_N, s2, factor, log_evidence, design, prior, names=names)


@dataclass(frozen=True, eq=False, repr=False)
class UnknownNoise(Posterior):
    """The Student-t posterior over the weights. With 2 `degrees` or fewer, its `sd` is infinite.

    Attributes
    ----------
    noise : frozen scipy.stats distribution
        The inverse-gamma posterior over σ².
    degrees : float
        Of freedom: twice the shape of `noise`.
    """

    degrees: float
    _s2: float  # b_N / a_N, the estimate of σ²
    _factor: Array
    _log_evidence: float | None
    _design: Design
    _prior: Prior

    @property
    def noise(self) -> Any:
        return stats.invgamma(self.degrees / 2, scale=self._s2 * self.degrees / 2)

    @property
    def log_evidence(self) -> float:
        """log p(y | X), which only a proper prior has."""
        if self._log_evidence is None:
            raise ValueError(
                "The evidence needs a proper prior. Give relative_prior_variance, shape and scale."
            )
        return self._log_evidence

    def update(self, X: ArrayLike, y: ArrayLike) -> "UnknownNoise":
        """Return the posterior after further rows. This fit is unchanged."""
        return _condition(self._design.add(X, y), self.names, self._prior)

    def predict(self, X: ArrayLike) -> Prediction:
        """Return the Student-t predictive distribution at the rows of X, shape (M, D)."""
        rows = self._design.rows(X)
        return Prediction.of(rows @ self.mean, rows @ self._factor, self._s2, self.degrees)

    def prior_of(self, name: str) -> Any:
        d, (mean, V, shape, scale) = self.names.index(name), self._prior
        if V is None or not shape:
            return None
        return stats.t(2 * shape, mean[d], np.sqrt(V[(d,) * V.ndim] * scale / shape))

    def _quantiles(self, levels: Array) -> Array:
        scales = np.linalg.norm(self._factor, axis=1)
        return self.mean[:, None] + np.outer(scales, special.stdtrit(self.degrees, levels))

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        gaussian = rng.standard_normal((n, len(self.mean))) @ self._factor.T
        return self.mean + gaussian * t_stretch(self.degrees, n, rng)

    def _describe(self) -> tuple[str, str]:
        low, middle, high = np.sqrt(self.noise.ppf([0.025, 0.5, 0.975]))
        facts = f"noise sd {middle:.4g} (95%: {low:.4g} to {high:.4g})"
        if self._log_evidence is not None:
            facts += f", log evidence {self._log_evidence:z.3f}"
        return f"Linear regression with unknown noise, N = {self._design.n:,}", facts
