"""The models on which notebooks 5 to 10 try each method. All are vectorised, with gradients."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from . import datasets, inputs
from .approximate.grid import Grid, grid
from .exact.design import checked
from .exact.features import polynomial_features
from .inputs import Array
from .model import Model


def log_normal(x: ArrayLike, mean: ArrayLike, variance: ArrayLike) -> Array:
    """Return log N(x | mean, variance), entry by entry. Far quicker than scipy.stats in a loop.

    Examples
    --------
    >>> np.exp(log_normal([0, 2], mean=0, variance=4)).round(3)
    array([0.199, 0.121])
    """
    return -(np.subtract(x, mean) ** 2 / variance + np.log(np.multiply(2 * np.pi, variance))) / 2


def _flat(_: Array) -> float:
    return 0.0


def logistic_regression(
    X: ArrayLike, y: ArrayLike, prior_variance: float | None, trials: ArrayLike = 1
) -> Model:
    """y successes in `trials`, with log odds Xw and the prior N(0, prior_variance I).

    X has shape (N, D) and y shape (N,). A `prior_variance` of None is the flat prior.
    """
    names, (rows, successes) = inputs.column_names(X), checked(X, y)
    rows, successes, n = (
        rows.copy(),
        inputs.counts(successes, "y").copy(),
        inputs.counts(trials, "trials"),
    )
    if len(n) not in (1, len(rows)) or (successes > n).any():
        raise ValueError("trials must be one count, or one for each row, and no less than y.")
    n = np.full(len(rows), n)
    variance = None if prior_variance is None else inputs.positive(prior_variance, "prior_variance")
    constant = -np.sum(np.log1p(n) + special.betaln(successes + 1, n - successes + 1))
    # Written with |z| and tanh, both functions run several times as fast as with np.logaddexp.
    columns, linear, halved = (
        np.ascontiguousarray(rows.T),
        (successes - n / 2) @ rows,
        n[:, None] * rows / 2,
    )

    def log_prior(w: Array) -> Array | float:
        return 0.0 if variance is None else log_normal(w, 0, variance).sum(axis=-1)

    def log_likelihood(w: Array) -> Array:
        size = np.abs(w @ columns)
        return constant + w @ linear - (size / 2 + np.log(1 + np.exp(-size.clip(max=40)))) @ n

    def gradient(w: Array) -> Array:
        return (
            linear - np.tanh(w / 2 @ columns) @ halved - (0 if variance is None else w / variance)
        )

    names = names or tuple(f"w{d}" for d in range(rows.shape[1]))
    return Model(log_prior, log_likelihood, names, gradient=gradient, vectorized=True)


def gaussian(cov: ArrayLike) -> Model:
    """A posterior that is N(0, cov), with evidence 1."""
    size = len(np.atleast_1d(cov))
    factor = inputs.covariance_factor(cov, "cov", size)
    whiten = np.linalg.inv(factor).T
    precision, constant = whiten @ whiten.T, -np.log(np.sqrt(2 * np.pi) * np.diag(factor)).sum()
    return Model(
        _flat,
        lambda t: constant - np.sum((t @ whiten) ** 2, axis=-1) / 2,
        [f"θ{d + 1}" for d in range(size)],
        gradient=lambda t: -t @ precision,
        vectorized=True,
    )


def banana() -> Model:
    """θ1 ~ N(0, 1) and θ2 ~ N(θ1² - 1, 0.25): a curved ridge, with evidence 1."""

    def log_density(t: Array) -> Array:
        return log_normal(t[..., 0], 0, 1) + log_normal(t[..., 1], t[..., 0] ** 2 - 1, 0.25)

    def gradient(t: Array) -> Array:
        pull = (t[..., 0] ** 2 - 1 - t[..., 1]) / 0.25
        return np.stack([-t[..., 0] * (1 + 2 * pull), pull], axis=-1)

    return Model(_flat, log_density, ["θ1", "θ2"], gradient=gradient, vectorized=True)


def funnel() -> Model:
    """θ2 ~ N(0, 9) is the log variance of θ1 ~ N(0, exp θ2). After Neal (2003); evidence 1."""

    def log_density(t: Array) -> Array:
        return log_normal(t[..., 1], 0, 9) + log_normal(t[..., 0], 0, np.exp(t[..., 1]))

    def gradient(t: Array) -> Array:
        pull = t[..., 0] * np.exp(-t[..., 1])
        return np.stack([-pull, (t[..., 0] * pull - 1) / 2 - t[..., 1] / 9], axis=-1)

    return Model(_flat, log_density, ["θ1", "θ2"], gradient=gradient, vectorized=True)


def two_modes(distance: float = 8.0) -> Model:
    """Round Gaussians of sd 0.5, `distance` apart along θ1, with weights 0.3 and 0.7; evidence 1."""
    centres = np.array([[-0.5, 0], [0.5, 0]]) * inputs.number(distance, "distance")

    def parts(t: Array) -> Array:
        return np.log([0.3, 0.7]) + log_normal(t[..., None, :], centres, 0.25).sum(axis=-1)

    def gradient(t: Array) -> Array:
        gap = np.diff(parts(t))
        return (centres[0] + special.expit(gap) * (centres[1] - centres[0]) - t) / 0.25

    return Model(
        _flat,
        lambda t: np.logaddexp.reduce(parts(t), axis=-1),
        ["θ1", "θ2"],
        gradient=gradient,
        vectorized=True,
    )


def bioassay() -> Model:
    """Notebook 4's dose-response model, with its flat prior."""
    table = datasets.bioassay()
    model = logistic_regression(
        polynomial_features(table["log_dose"], 1), table["deaths"], None, table["animals"]
    )
    return replace(model, names=["a", "b"])


def line() -> Model:
    """Notebook 3's straight line through its first four points: prior variance 1, noise 0.25."""
    rng = np.random.default_rng(18)
    X = polynomial_features(rng.uniform(-1, 1, size=50), 1)
    X, y = X[:4], (X @ [-0.5, 0.9] + rng.normal(0, 0.5, size=50))[:4]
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
    points: tuple[int, int] | None = None  # for `truth`, where the default would be needlessly fine

    @cached_property
    def truth(self) -> Grid:
        """The posterior on a grid, to mark other methods against."""
        return grid(self.model, points=self.points)


def targets() -> dict[str, Target]:
    """Return the six targets of the notebooks' menus, by name."""
    return {
        "correlated Gaussian": Target(gaussian([[1, 0.9], [0.9, 1]]), (-4, 4), (-4, 4), (-2, -1)),
        "regression": Target(line(), (-2, 1), (-1.5, 3.5), (-1, 0)),
        "bioassay": Target(bioassay(), (-3, 7), (-3, 38), (0, 5)),
        "banana": Target(banana(), (-3.5, 3.5), (-3, 8), (-1.5, 1)),
        "funnel": Target(funnel(), (-25, 25), (-9, 9), (1, 1), points=(2001, 100)),
        "two modes": Target(two_modes(), (-6.5, 6.5), (-3, 3), (-4, 0.5)),
    }
