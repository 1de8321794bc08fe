"""Bayesian linear regression with a Gaussian prior and Gaussian noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.linalg import lapack

from .. import inputs
from ..inputs import Array
from ..posterior import Gaussian
from .design import Design
from .intercept import Intercept
from .prediction import Prediction


def linear_regression(
    X: ArrayLike,
    y: ArrayLike,
    prior_variance: ArrayLike,
    noise_variance: float,
    *,
    prior_mean: ArrayLike = 0,
    names: Sequence[str] | None = None,
) -> "Regression":
    """Find the posterior of w, given y ~ N(Xw, σ²I) and the prior w ~ N(m, S).

    It is N(μ, Σ), with Σ = (XᵀX/σ² + S⁻¹)⁻¹ and μ = Σ (Xᵀy/σ² + S⁻¹m).
    The evidence is N(y | Xm, XSXᵀ + σ²I).

    Parameters
    ----------
    X : (N, D) array or DataFrame
        Used as given: add a column of ones for an intercept. N may be 0, or less than D.
    y : (N,) array
    prior_variance : number, (D,) array or (D, D) array
        One variance for all the weights, the diagonal of S, or S.
    noise_variance : float
        σ².
    prior_mean : number or (D,) array
    names : sequence of str, optional
        By default a DataFrame's column names, or else w0, w1, ...

    Examples
    --------
    >>> fit = linear_regression([[1, 0], [1, 1]], [1, 3], prior_variance=1, noise_variance=1)
    >>> fit.mean
    array([1., 1.])
    >>> fit.predict([[1, 2]]).mean
    array([3.])
    """
    return condition(Design.of(X, y), names, prior_mean, prior_variance, noise_variance)


def condition(
    design: Design,
    names: Sequence[str] | None,
    prior_mean: ArrayLike,
    prior_variance: ArrayLike,
    noise_variance: float,
    intercept: Intercept | None = None,
) -> "Regression":
    """Return the posterior, given the reduced data."""
    names = design.weight_names(names)
    noise_variance = inputs.positive(noise_variance, "noise_variance")
    m, S = design.per_weight(prior_mean), design.ordered(prior_variance, "prior_variance")
    mean, factor, misfit, log_narrowing = solve(design, names, m, S, noise_variance, intercept)
    log_evidence = -(design.n * np.log(2 * np.pi * noise_variance) + misfit) / 2 - log_narrowing
    S = np.array(S, dtype=float)
    return Regression(
        names=names,
        mean=mean,
        cov=factor @ factor.T,
        factor=factor,
        log_evidence=float(log_evidence),
        prior_mean=m,
        prior_variance=S if S.ndim else float(S),
        noise_variance=noise_variance,
        _design=design,
        _intercept=intercept,
    )


def solve(
    design: Design,
    names: Sequence[str],
    m: Array,
    S: Any,
    noise_variance: float,
    intercept: Intercept | None = None,
    argument: str = "prior_variance",
) -> tuple[Array, Array, float, float]:
    """Return μ, a factor F with F Fᵀ = Σ, the misfit at μ, and ½ log(det S / det Σ).

    The misfit ‖y - Xw‖²/σ² + (w - m)ᵀS⁻¹(w - m) is smallest at w = μ. With S = L Lᵀ, its second
    term is ‖L⁻¹(w - m)‖². So the prior acts as D more rows of data, and μ is a least-squares fit.
    """
    L = inputs.covariance_factor(S, argument, design.size)
    prior_rows, log_det_L = lapack.dtrtri(L, lower=True)[0], np.log(np.diag(L)).sum()
    if intercept and np.ndim(S) == 0:  # only from maximise_evidence
        prior_rows = intercept.prior_rows(float(S))
        log_det_L = -np.linalg.slogdet(prior_rows).logabsdet
    advice = (
        f"{argument} is so large that rounding error would decide the answer. "
        "Lower it, or drop or rescale columns."
    )
    stacked = design.with_prior(m, prior_rows, noise_variance)
    shift, factor, misfit = stacked.least_squares(names, advice)
    return m + shift, factor, misfit, log_det_L - np.log(np.diag(factor)).sum()


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Gaussian):
    """The posterior N(mean, cov) over the weights.

    `sample` transforms standard normal numbers by a factor that is continuous in `cov`. With a
    fixed seed, the draws therefore glide as the posterior changes.

    Attributes
    ----------
    log_evidence : float
        log p(y | X), for all the data seen so far.
    prior_mean, prior_variance, noise_variance
        The settings of the fit.
    """

    log_evidence: float
    prior_mean: Array
    prior_variance: Array | float
    noise_variance: float
    _design: Design
    _intercept: Intercept | None

    def update(self, X: ArrayLike, y: ArrayLike) -> "Regression":
        """Return the posterior after further rows, or after one more. This fit is unchanged."""
        settings = self.prior_mean, self.prior_variance, self.noise_variance, self._intercept
        return condition(self._design.add(X, y), self.names, *settings)

    def refit(
        self, *, prior_variance: ArrayLike | None = None, noise_variance: float | None = None
    ) -> "Regression":
        """Return the fit of the same data under other variances, at a cost independent of N."""
        return condition(
            self._design,
            self.names,
            self.prior_mean,
            self.prior_variance if prior_variance is None else prior_variance,
            self.noise_variance if noise_variance is None else noise_variance,
            self._intercept,
        )

    def predict(self, X: ArrayLike) -> Prediction:
        """Return the predictive distribution at the rows of X, shape (M, D)."""
        rows = self._design.rows(X)
        return Prediction.of(rows @ self.mean, rows @ self.factor, self.noise_variance, np.inf)

    def prior_of(self, name: str) -> Any:
        d, S = self.names.index(name), np.asarray(self.prior_variance)
        if self._intercept and self._intercept.direction[d] and not S.ndim:
            return None
        return stats.norm(self.prior_mean[d], np.sqrt(S[(d,) * S.ndim]))

    def _describe(self) -> tuple[str, str]:
        facts = f"noise variance {self.noise_variance:.4g}, log evidence {self.log_evidence:z.3f}"
        if isinstance(self.prior_variance, float):
            facts = f"prior variance {self.prior_variance:.4g}, {facts}"
        return f"Linear regression, N = {self._design.n:,}", facts
