"""Let the data choose a regression's prior variance and noise variance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.linalg import lapack

from ..inputs import Array
from .design import Design
from .regression import Regression, condition


def maximise_evidence(
    X: ArrayLike, y: ArrayLike, *, names: Sequence[str] | None = None
) -> Regression:
    """Fit with the prior N(0, σ_w² I) and the noise σ² that make p(y | X) largest.

    X has shape (N, D) and y shape (N,). The chosen values are the fit's `prior_variance` and
    `noise_variance`. If the evidence is highest where one of them is zero, this raises.

    Examples
    --------
    >>> fit = maximise_evidence(np.ones(4), [1.0, 2.0, 3.0, 6.0])
    >>> round(fit.noise_variance, 3), round(fit.prior_variance, 3)
    (4.667, 7.833)
    """
    design = Design.of(X, y)
    triangle, n = design.triangle, design.n
    if n < 2 or not triangle[:, -1].any() or not triangle[:, :-1].any():
        raise ValueError("X and y need two or more rows, not all zero, to choose two variances.")

    # Along the left singular vectors of X, y has independent parts of variance σ²(1 + ratio s²).
    # The Jacobi SVD keeps small singular values accurate when the columns differ in scale.
    s, U, _, work, _, _ = lapack.dgejsv(triangle[:-1, :-1], joba=0, jobu=0, jobv=3, jobr=0)
    s = s * work[0] / work[1]
    s[n:] = 0
    parts, leftover = (U.T @ triangle[:-1, -1]) ** 2, triangle[-1, -1] ** 2

    def profile(log_ratio: Array | float) -> tuple[Array, Array]:
        """At a ratio σ_w²/σ²: -2 log evidence (less a constant) at the best σ², and that σ²."""
        signal = np.multiply.outer(np.exp(log_ratio), s**2)
        noise_variance = ((parts / (1 + signal)).sum(-1) + leftover) / n
        return n * np.log(noise_variance) + np.log1p(signal).sum(-1), noise_variance

    # The evidence may have several peaks, so scan all ratios that matter before refining one.
    smallest = max(s[s > 0].min(), 1e-60 * s.max())
    scan = np.arange(-2 * np.log(s.max()) - 25, -2 * np.log(smallest) + 80, 0.25)
    costs, noises = profile(scan)
    best = int(costs.argmin())
    if costs[0] < costs[best] + 1e-9:
        raise ValueError(
            "The evidence is highest at prior_variance = 0: y looks like noise that X does not "
            "explain. Try other features, or set both variances in linear_regression."
        )
    if costs[-1] < costs[best] + 1e-9 or noises[best] < 1e-28 * noises[0]:
        raise ValueError(
            "The evidence is highest at noise_variance = 0: X can fit y exactly. "
            "Use more rows or fewer features, or set both variances in linear_regression."
        )
    log_ratio = optimize.fminbound(lambda r: profile(r)[0], *scan[[best - 1, best + 1]], xtol=1e-8)
    noise_variance = float(profile(log_ratio)[1])
    prior_variance = np.exp(log_ratio) * noise_variance
    return condition(design, names, 0, prior_variance, noise_variance)
