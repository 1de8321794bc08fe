"""The exercises of notebook 3."""

import numpy as np
from scipy import stats

from .. import datasets
from ..exact.evidence import maximise_evidence
from ..exact.features import polynomial_features
from ..exact.regression import linear_regression
from ..inputs import Array
from . import hints
from .judging import Exercise, Question

LINE = polynomial_features([-1, 0.5, 2], 1), np.array([0.5, 1.0, 3.0])
CURVE = polynomial_features([1, -2], 2), np.array([2.0, -1.0])
FULL = np.array([[2.0, 0.5], [0.5, 1.0]])


def _slope(x: Array, y: Array, prior_variance: float, noise_variance: float) -> tuple[float, float]:
    fit = linear_regression(x, y, prior_variance, noise_variance)
    return fit.mean[0], fit.cov[0, 0]


def _weights(X: Array, y: Array, m: Array, S: Array, noise_variance: float) -> tuple[Array, Array]:
    fit = linear_regression(X, y, S, noise_variance, prior_mean=m)
    return fit.mean, fit.cov


def _sd(X_new: Array, Sigma: Array, noise_variance: float) -> Array:
    return np.sqrt(np.diag(X_new @ Sigma @ X_new.T) + noise_variance)


def _heavy(x: float = 1.5, spread: str = "sd") -> float:
    birds = datasets.penguins()
    X = polynomial_features(birds["flipper_length_mm"] / 10 - 20, 1)
    bird = maximise_evidence(X, birds["body_mass_g"] / 1000).predict([1, x])
    return stats.norm.sf(5, bird.mean[0], getattr(bird, spread)[0])


EXERCISES: dict[str, Exercise | Question] = {
    "3.1": Question(
        "a",
        {
            "a": "Σ falls to about a quarter, and a band's width is a standard deviation.",
            "b": "The variance does fall to about a quarter. Is a band's width a variance?",
            "c": "Look for σ² in the formula for Σ: cleaner data fix the line more tightly.",
        },
    ),
    "3.2": Exercise(
        _slope,
        [
            (np.array([1.0, 2.0]), np.array([1.5, 2.0]), 4.0, 0.5),
            (LINE[0][:, 1], LINE[1], 0.1, 2.0),
        ],
        {
            hints.RETURNED_SD: (lambda *case: tuple(np.power(_slope(*case), [1, 0.5]))),
            "You returned the precision. The variance is one over it.": (
                lambda *case: tuple(np.power(_slope(*case), [1, -1.0]))
            ),
            hints.SD_FOR_VARIANCE: lambda x, y, prior, noise: _slope(x, y, prior**2, noise**2),
        },
    ),
    "3.3": Exercise(
        _weights,
        [
            (*LINE, np.array([1.0, -1.0]), FULL, 0.25),
            (*CURVE, np.ones(3), np.diag([4, 1, 0.5]), 2.0),
        ],
        {
            hints.NO_PRIOR_MEAN: lambda X, y, m, *rest: _weights(X, y, 0 * m, *rest),
            "Precisions add, so the prior enters as the inverse of S.": (
                lambda X, y, m, S, noise: _weights(X, y, m, np.linalg.inv(S), noise)
            ),
            hints.SD_FOR_VARIANCE: lambda X, y, m, S, noise: _weights(X, y, m, S, noise**2),
            "Return μ first, and then Σ.": lambda *case: _weights(*case)[::-1],
        },
    ),
    "3.4": Exercise(
        _sd,
        [(LINE[0], FULL, 0.25), (CURVE[0], np.diag([0.1, 0.2, 0.3]), 4.0)],
        {
            hints.NOISE_LEFT_OUT: lambda X, Sigma, _: _sd(X, Sigma, 0),
            "You returned the variance, and the sd was asked for.": lambda *case: _sd(*case) ** 2,
            "Variances add, and sds do not. Take the root last.": (
                lambda X, Sigma, noise: _sd(X, Sigma, 0) + np.sqrt(noise)
            ),
            hints.SD_FOR_VARIANCE: lambda X, Sigma, noise: _sd(X, Sigma, noise**2),
        },
    ),
    "3.5": Exercise(
        _heavy,
        slips={
            hints.NOISE_LEFT_OUT: lambda: _heavy(spread="function_sd"),
            "The fit measures flippers from 20 cm, so subtract that.": lambda: _heavy(x=21.5),
            "The fit measures mass in kilograms.": lambda: 0.0,
            "That is the probability of less than 5 kg.": lambda: 1 - _heavy(),
        },
        rtol=2e-3,
    ),
}
