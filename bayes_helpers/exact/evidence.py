"""Let the data choose a regression's prior variance and noise variance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.linalg import lapack

from .. import inputs
from ..inputs import Array
from .design import Design
from .intercept import separate
from .regression import Regression, condition

# The scan over log(σ_w²/σ²) starts where the weights explain e⁻²⁵ of the noise variance, and ends
# where the noise is e⁻⁸⁰ of the weakest signal, which is below rounding error.
BELOW, ABOVE, STEP = 25, 80, 0.25
WEAKEST = 1e-60  # singular value that the scan follows, over the largest: exp must not overflow
TIE = 1e-9  # in -2 log evidence: an end of the scan that is this close to the best counts as best
NO_NOISE = (
    "The evidence is highest at noise_variance = 0: X can fit y exactly. "
    "Use more rows or fewer features, or set both variances in linear_regression."
)


def maximise_evidence(
    X: ArrayLike, y: ArrayLike, *, names: Sequence[str] | None = None
) -> Regression:
    """Fit with the prior N(0, σ_w² I) and the noise σ² that make p(y | X) largest.

    X has shape (N, D) and y shape (N,). The chosen values are the fit's `prior_variance` and
    `noise_variance`. If the evidence is highest where one of them is zero, this raises.

    A constant column beside others is an intercept, which does not share that prior: its size
    depends on where x and y are measured from. Instead, the function's value at the average
    row has a vague prior around the average y. So no choice of origin changes the other weights.
    The same goes for columns of 0s and 1s that add up to 1, as one for each group does.

    Examples
    --------
    >>> fit = maximise_evidence(np.ones(4), [1.0, 2.0, 3.0, 6.0])
    >>> round(fit.noise_variance, 3), round(fit.prior_variance, 3)
    (4.667, 7.833)
    """
    matrix, outputs = inputs.regression_data(X, y)
    design = Design.of_checked(matrix, outputs, inputs.column_names(X))
    intercept, prior_mean, triangle = separate(design, matrix)
    n = design.n - 1 if intercept else design.n  # centring uses up one row
    if n < 2 or not triangle[:, -1].any() or not triangle[:, :-1].any():
        raise ValueError("X and y need more rows that differ, to choose two variances.")
    s, squares = _independent_parts(triangle, n)
    prior_variance, noise_variance = _best_variances(s, squares, n)
    if design.is_rounding_error(n * noise_variance, prior_mean):
        raise ValueError(NO_NOISE)
    fit = condition(design, names, prior_mean, prior_variance, noise_variance, intercept)
    if design.is_rounding_error(n * noise_variance, fit.mean):  # large terms of Xw may cancel
        raise ValueError(NO_NOISE)
    return fit


def _independent_parts(triangle: Array, n: int) -> tuple[Array, Array]:
    """Return the singular values s of X, and the squares of y's parts along them.

    Each part is independent, with variance σ² + σ_w² s². The last is all that X cannot reach.
    """
    # The Jacobi SVD keeps small singular values accurate when the columns differ in scale.
    s, U, _, scaling, _, _ = lapack.dgejsv(triangle[:-1, :-1], joba=0, jobu=0, jobv=3, jobr=0)
    s = np.append(s * scaling[0] / scaling[1], 0)
    squares = np.append(U.T @ triangle[:-1, -1], triangle[-1, -1]) ** 2
    if n < len(s):  # n rows have only n parts, so any others are rounding error
        s, squares = s[:n], np.append(squares[: n - 1], squares[n - 1 :].sum())
    return s, squares


def _best_variances(s: Array, squares: Array, n: int) -> tuple[float, float]:
    """Return σ_w² and σ². Given their ratio, the best σ² has a formula, so we search on that."""

    def noise_and_cost(log_ratio: Array | float) -> tuple[Array, Array]:
        """The best σ², and -2 log evidence there, less a constant."""
        signal = np.multiply.outer(np.exp(log_ratio), s**2)
        noise_variance = (squares / (1 + signal)).sum(-1) / n
        return noise_variance, n * np.log(noise_variance) + np.log1p(signal).sum(-1)

    # The evidence may have several peaks, so scan all ratios that matter before refining one.
    smallest = max(s[s > 0].min(), WEAKEST * s.max())
    scan = np.arange(-2 * np.log(s.max()) - BELOW, -2 * np.log(smallest) + ABOVE, STEP)
    costs = noise_and_cost(scan)[1]
    best = int(costs.argmin())
    if costs[0] < costs[best] + TIE:
        raise ValueError(
            "The evidence is highest at prior_variance = 0: y looks like noise that X does not "
            "explain. Try other features, or set both variances in linear_regression."
        )
    if costs[-1] < costs[best] + TIE:
        raise ValueError(NO_NOISE)
    low, high = scan[best - 1], scan[best + 1]
    log_ratio = optimize.fminbound(lambda r: noise_and_cost(r)[1], low, high, xtol=1e-8)
    noise_variance = float(noise_and_cost(log_ratio)[0])
    return np.exp(log_ratio) * noise_variance, noise_variance
