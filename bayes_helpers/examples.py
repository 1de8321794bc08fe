"""The models that several notebooks share. All are vectorised."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from . import datasets, inputs
from .approximate.grid import Grid
from .automatic.grid import grid
from .exact.features import polynomial_features
from .inputs import Array
from .model import Model, log_normal


def _flat(_: Array) -> float:
    return 0.0


def logistic_regression(
    X: ArrayLike, y: ArrayLike, prior_variance: float | None, trials: ArrayLike = 1
) -> Model:
    """y successes in `trials`, with log odds Xw and the prior N(0, prior_variance I).

    X has shape (N, D) and y shape (N,). A `prior_variance` of None is the flat prior.
    """
    rows, successes = inputs.regression_data(X, y)
    successes, n = inputs.counts(successes, "y"), inputs.counts(trials, "trials")
    if len(n) not in (1, len(rows)) or (successes > n).any():
        raise ValueError("trials must be one count, or one for each row, and no less than y.")
    n = np.full(len(rows), n)
    variance = None if prior_variance is None else inputs.positive(prior_variance, "prior_variance")
    log_choose = -np.sum(np.log1p(n) + special.betaln(successes + 1, n - successes + 1))
    # log(1 + e^z) is z/2 + |z|/2 + log(1 + e^-|z|), and its slope is (1 + tanh(z/2)) / 2.
    # Written so, both functions run several times as fast as with np.logaddexp.
    columns = rows.T.copy()
    linear = (successes - n / 2) @ rows
    halved = n[:, None] * rows / 2

    def log_prior(w: Array) -> Array | float:
        return 0.0 if variance is None else log_normal(w, 0, variance).sum(axis=-1)

    def log_likelihood(w: Array) -> Array:
        size = np.abs(w @ columns)
        tail = np.exp(-size.clip(max=40))  # 1 + e^-40 is already 1, and underflow is slow
        return log_choose + w @ linear - (size / 2 + np.log(1 + tail)) @ n

    def gradient(w: Array) -> Array:
        prior_slope = 0 if variance is None else -w / variance
        return prior_slope + linear - np.tanh(w / 2 @ columns) @ halved

    names = inputs.column_names(X) or [f"w{d}" for d in range(rows.shape[1])]
    return Model(log_prior, log_likelihood, names, gradient=gradient, vectorized=True)


def gaussian(cov: ArrayLike) -> Model:
    """A posterior that is N(0, cov), with evidence 1."""
    size = len(np.atleast_1d(cov))
    factor = inputs.covariance_factor(cov, "cov", size)
    root = np.linalg.inv(factor).T
    precision = root @ root.T
    constant = -np.log(np.sqrt(2 * np.pi) * np.diag(factor)).sum()
    return Model(
        _flat,
        lambda theta: constant - np.sum((theta @ root) ** 2, axis=-1) / 2,
        [f"θ{d + 1}" for d in range(size)],
        gradient=lambda theta: -theta @ precision,
        vectorized=True,
    )


def banana() -> Model:
    """θ1 ~ N(0, 1) and θ2 ~ N(θ1² - 1, 0.25): a curved ridge, with evidence 1."""

    def log_density(theta: Array) -> Array:
        first, second = theta[..., 0], theta[..., 1]
        return log_normal(first, 0, 1) + log_normal(second, first**2 - 1, 0.25)

    def gradient(theta: Array) -> Array:
        pull = (theta[..., 0] ** 2 - 1 - theta[..., 1]) / 0.25
        return np.stack([-theta[..., 0] * (1 + 2 * pull), pull], axis=-1)

    return Model(_flat, log_density, ["θ1", "θ2"], gradient=gradient, vectorized=True)


def funnel() -> Model:
    """θ2 ~ N(0, 9) is the log variance of θ1 ~ N(0, exp θ2). After Neal (2003); evidence 1."""

    def log_density(theta: Array) -> Array:
        return log_normal(theta[..., 1], 0, 9) + log_normal(theta[..., 0], 0, np.exp(theta[..., 1]))

    def gradient(theta: Array) -> Array:
        pull = theta[..., 0] * np.exp(-theta[..., 1])
        return np.stack([-pull, (theta[..., 0] * pull - 1) / 2 - theta[..., 1] / 9], axis=-1)

    return Model(_flat, log_density, ["θ1", "θ2"], gradient=gradient, vectorized=True)


def two_modes(distance: float = 8.0) -> Model:
    """Round Gaussians of sd 0.5, `distance` apart along θ1, with weights 0.3 and 0.7; evidence 1."""
    centres = np.array([[-0.5, 0], [0.5, 0]]) * inputs.number(distance, "distance")

    def parts(theta: Array) -> Array:
        return np.log([0.3, 0.7]) + log_normal(theta[..., None, :], centres, 0.25).sum(axis=-1)

    def gradient(theta: Array) -> Array:
        gap = np.diff(parts(theta))
        return (centres[0] + special.expit(gap) * (centres[1] - centres[0]) - theta) / 0.25

    def log_density(theta: Array) -> Array:
        return np.logaddexp.reduce(parts(theta), axis=-1)

    return Model(_flat, log_density, ["θ1", "θ2"], gradient=gradient, vectorized=True)


def bioassay(copies: int = 1) -> Model:
    """Notebook 4's dose-response model, with its flat prior, for `copies` of the experiment."""
    table = datasets.bioassay()
    X = polynomial_features(table["log_dose"], 1)
    model = logistic_regression(X, copies * table["deaths"], None, copies * table["animals"])
    return replace(model, names=["a", "b"])


def challenger(prior_variance: float | None) -> Model:
    """Notebook 4's model of O-ring distress, with log odds a + b (temperature - 70) / 10."""
    flights = datasets.challenger()
    X = polynomial_features((flights["temperature_f"] - 70) / 10, 1)
    model = logistic_regression(X, flights["distressed"], prior_variance, flights["orings"])
    return replace(model, names=["a", "b"])


def line_data() -> tuple[Array, Array]:
    """Return X and y for the first four points of notebook 3's straight line."""
    rng = np.random.default_rng(18)
    X = polynomial_features(rng.uniform(-1, 1, size=50), 1)
    y = X @ [-0.5, 0.9] + rng.normal(0, 0.5, size=50)
    return X[:4], y[:4]


def line() -> Model:
    """The regression on those points, with prior variance 1 and noise variance 0.25."""
    X, y = line_data()
    return Model(
        lambda w: log_normal(w, 0, 1).sum(axis=-1),
        lambda w: log_normal(y, w @ X.T, 0.25).sum(axis=-1),
        ["w0", "w1"],
        gradient=lambda w: (y - w @ X.T) @ X / 0.25 - w,
        vectorized=True,
    )


@dataclass(frozen=True, eq=False)
class Target:
    """A model of two parameters, with the view that shows it and a place to start a chain."""

    model: Model
    xlim: tuple[float, float]
    ylim: tuple[float, float]
    start: tuple[float, float]
    labels: tuple[str, str] | None = None  # for the axes, in place of the names
    points: tuple[int, int] | None = None  # for `truth`, where the default would be needlessly fine

    @cached_property
    def truth(self) -> Grid:
        """The posterior on a grid, to score other methods against."""
        return grid(self.model, points=self.points)


def targets() -> dict[str, Target]:
    """Return the six targets of the notebooks' menus, by name."""
    tilted = gaussian([[1, 0.9], [0.9, 1]])
    labels = "θ₁", "θ₂"
    return {
        "correlated Gaussian": Target(tilted, (-4, 4), (-4, 4), (-2, -1), labels),
        "regression": Target(line(), (-2, 1), (-1.5, 3.5), (-1, 0), ("w₀", "w₁")),
        "bioassay": Target(bioassay(), (-3, 7), (-3, 38), (0, 5)),
        "banana": Target(banana(), (-3.5, 3.5), (-3, 8), (-1.5, 1), labels),
        "funnel": Target(funnel(), (-25, 25), (-9, 9), (1, 1), labels, points=(2001, 100)),
        "two modes": Target(two_modes(), (-6.5, 6.5), (-3, 3), (-4, 0.5), labels),
    }
