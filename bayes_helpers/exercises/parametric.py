"""The exercises of notebooks 8, 9 and 10."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special, stats

from .. import datasets
from ..approximate.grid import grid
from ..approximate.laplace import laplace
from ..approximate.variational import variational
from ..exact.features import polynomial_features
from ..examples import logistic_regression
from ..inputs import Array
from ..model import Model
from .judging import SD_FOR_VARIANCE, Exercise, Question


def _beta(a: float, b: float) -> tuple[float, float]:
    mode = (a - 1) / (a + b - 2)
    return mode, 1 / ((a - 1) / mode**2 + (b - 1) / (1 - mode) ** 2)


def _evidence(log_p_mode: float, H: Array) -> float:
    return log_p_mode - stats.multivariate_normal(cov=np.linalg.inv(H)).logpdf(0 * H[0])


def _challenger(centre: float, unit: float, degree: int, prior_variance: float) -> Model:
    flights = datasets.challenger()
    X = polynomial_features((flights["temperature_f"] - centre) / unit, degree)
    return logistic_regression(X, flights["distressed"], prior_variance, trials=6)


@cache
def _log_bayes_factor() -> float:
    return (
        laplace(_challenger(70, 10, 1, 10)).log_evidence
        - laplace(_challenger(70, 10, 0, 10)).log_evidence
    )


def _elbo(log_p: Callable[[Array], Array], m: float, s: float, noise: Array) -> float:
    return np.mean(log_p(m + s * noise) - stats.norm.logpdf(noise)) + np.log(s)


@cache
def _shrinkage() -> float:
    model = _challenger(0, 1, 1, 100)
    return variational(model, "mean-field", rng=0).sd[1] / variational(model, "full", rng=0).sd[1]


def _poisson_terms(theta: Array, x: Array, y: Array) -> Array:
    return stats.poisson.logpmf(y, np.exp(theta[..., :1] + theta[..., 1:] * x))


@cache
def _trend() -> Array:
    table = datasets.horse_kicks()
    data = (table["year"] - 1885) / 10, table["deaths"]
    model = Model(lambda t: -t @ t / 2, lambda t: _poisson_terms(t, *data).sum(), ["a", "b"])
    return grid(model, [(-1.1, 0.1), (-0.8, 1.2)], points=20).mean


NOISE, COUNTS = np.array([0.3, -1.2, 1.6, -0.4]), np.array([2, 0, 5, 1])

EXERCISES: dict[str, Exercise | Question] = {
    "8.1": Question(
        "a",
        {
            "a": "The log posterior is multiplied by four, so the curvature is too.",
            "b": "The variance falls to a quarter. Is a width a variance?",
            "c": "It is the true mean that moves. Does scaling a function move its peak?",
        },
    ),
    "8.2": Exercise(
        _beta,
        [(3.0, 5.0), (20.0, 2.5)],
        {
            "You returned the sd, and the variance was asked for.": (
                lambda a, b: (_beta(a, b)[0], _beta(a, b)[1] ** 0.5)
            ),
            "You returned H. The variance is one over it.": (
                lambda a, b: (_beta(a, b)[0], 1 / _beta(a, b)[1])
            ),
            "Those are the exact moments. Laplace uses the mode and the curvature.": (
                lambda a, b: tuple(stats.beta.stats(a, b))
            ),
            "The exponents are a - 1 and b - 1.": lambda a, b: _beta(a + 1, b + 1),
        },
    ),
    "8.3": Exercise(
        _evidence,
        [(-3.0, np.array([[4.0, 1.0], [1.0, 2.0]])), (1.5, np.diag([0.5, 9.0, 3.0]))],
        {
            "H is the precision, so its log determinant is subtracted.": (
                lambda top, H: _evidence(top, np.linalg.inv(H))
            ),
            "The log determinant has a factor ½.": lambda top, H: _evidence(top, H @ H),
            "There is a factor √(2π) for each of the D parameters.": (
                lambda top, H: _evidence(top, H) - (len(H) - 1) / 2 * np.log(2 * np.pi)
            ),
        },
    ),
    "8.4": Exercise(
        lambda: np.exp(_log_bayes_factor()),
        slips={
            "That is the log of the Bayes factor.": _log_bayes_factor,
            "That is the other way up.": lambda: np.exp(-_log_bayes_factor()),
        },
        rtol=0.03,
    ),
    "9.1": Question(
        "b",
        {
            "a": "That term does rise. The ELBO has a second one.",
            "b": "Without the entropy, q would collapse onto the mode.",
            "c": "ELBO + KL is fixed, but each of them can change.",
        },
    ),
    "9.2": Exercise(
        lambda m, s: (m**2 + s**2 - 1) / 2 - np.log(s),
        [(1.0, 0.5), (-2.0, 3.0)],
        {
            "That is the forward KL. Average over q.": lambda m, s: (
                ((1 + m**2) / s**2 - 1) / 2 + np.log(s)
            ),
            "Here s is the sd, and you used it as the variance.": (
                lambda m, s: (m**2 + s - 1 - np.log(s)) / 2
            ),
            "It must be 0 when m = 0 and s = 1.": lambda m, s: (m**2 + s**2) / 2 - np.log(s),
        },
    ),
    "9.3": Exercise(
        _elbo,
        [(stats.norm.logpdf, 1.0, 0.5, NOISE), (stats.logistic.logpdf, -2.0, 3.0, -NOISE)],
        {
            "The entropy is left out: subtract log q.": lambda p, m, s, e: p(m + s * e).mean(),
            "You used the density of the noise. That of θ is lower by a factor s.": (
                lambda p, m, s, e: _elbo(p, m, s, e) - np.log(s)
            ),
            SD_FOR_VARIANCE: lambda p, m, s, e: _elbo(p, m, s**2, e),
            "Average log p̃ - log q over the draws. Here the entropy is estimated too.": (
                lambda p, m, s, e: p(m + s * e).mean() + stats.norm.entropy(scale=s)
            ),
        },
    ),
    "9.4": Exercise(
        _shrinkage,
        slips={
            "That is the ratio of the variances.": lambda: _shrinkage() ** 2,
            "That is the other way up.": lambda: 1 / _shrinkage(),
        },
        rtol=0.1,
    ),
    "10.1": Question(
        "b",
        {
            "a": "Laplace draws no random numbers, so it has no Monte Carlo error to reduce.",
            "b": "Its error comes from the Gaussian's shape, and effort does not change that.",
            "c": "It would find the same mode more precisely. Is the mode the mean?",
        },
    ),
    "10.2": Exercise(
        lambda chances: (np.mean(chances * (1 - chances)), chances.var()),
        [(np.array([0.1, 0.9, 0.5, 0.7]),), (np.array([0.45, 0.5, 0.6]),)],
        {
            "Your first part is the whole variance. Find π(1 - π) for each draw, then average.": (
                lambda p: (p.mean() * (1 - p.mean()), p.var())
            ),
            "Return the two parts in the other order.": lambda p: (p.var(), np.mean(p * (1 - p))),
            "Your second part is an sd.": lambda p: (np.mean(p * (1 - p)), p.std()),
            "Use ddof=0, so that the parts add up exactly.": lambda p: (
                np.mean(p * (1 - p)),
                p.var(ddof=1),
            ),
        },
    ),
    "10.3": Exercise(
        lambda theta, x, y: _poisson_terms(theta, x, y).sum(),
        [(np.array([0.5, 0.8]), NOISE, COUNTS), (np.array([-1.0, 0.2]), NOISE[:3], 2 * COUNTS[:3])],
        {
            "Sum over the observations.": _poisson_terms,
            "The constant is left out.": (
                lambda t, x, y: np.sum(_poisson_terms(t, x, y) + special.gammaln(y + 1))
            ),
        },
    ),
    "10.4": Exercise(
        lambda: _trend()[1],
        slips={"That is the mean of a.": lambda: _trend()[0]},
        atol=0.015,
    ),
}
