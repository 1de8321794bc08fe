"""Regression against scikit-learn, the grid against one broadcast, and the small functions."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.linear_model import BayesianRidge

import bayes_helpers as bh
from bayes_helpers.inputs import Array

from .measure import Row, peak_memory, seconds, timed


def versus(what: str, ours: Callable[[], Any], peer: Callable[[], Any], name: str) -> Row:
    """Time two calls that return the same numbers."""
    (mine, answer), (theirs, expected) = timed(ours), timed(peer)
    assert_allclose(answer, expected, rtol=1e-3, atol=1e-6, err_msg=what)
    report = f"{seconds(mine)}, {peak_memory(ours)}"
    return Row(what, report, f"{name}: {seconds(theirs)}, {peak_memory(peer)}", theirs / mine)


def _regression(n: int, size: int) -> Iterator[Row]:
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, size))
    y = X @ rng.normal(size=size) + 0.5 * rng.normal(size=n)
    # Overwhelming hyperpriors hold the peer's two precisions at the values that we are given.
    held = dict(
        alpha_1=4e15, alpha_2=1e15, lambda_1=1e15, lambda_2=1e15, alpha_init=4, lambda_init=1
    )
    yield versus(
        f"`linear_regression`, {n:,} × {size}",
        lambda: bh.linear_regression(X, y, 1, 0.25).mean,
        lambda: BayesianRidge(fit_intercept=False, max_iter=1, **held).fit(X, y).coef_,
        "BayesianRidge",
    )
    yield versus(
        f"`maximise_evidence`, {n:,} × {size}",
        lambda: bh.maximise_evidence(X, y).mean,
        lambda: BayesianRidge(fit_intercept=False).fit(X, y).coef_,
        "BayesianRidge",
    )


def regression() -> Iterator[Row]:
    for n, size in [
        (30, 2),
        (1000, 10),
        (10**6, 10),
        (10**5, 50),
        (10**7, 10),
        (10**6, 50),
        (20_000, 300),
    ]:
        yield from _regression(n, size)


def _grid(points: int, n: int) -> Row:
    x = np.linspace(-1, 1, n)
    y = np.random.default_rng(0).random(n) < special.expit(2 * x)

    def log_likelihood(theta: Array) -> Array:
        z = theta[..., :1] + theta[..., 1:] * x
        return np.sum(y * z - np.logaddexp(0, z), axis=-1)

    def log_prior(theta: Array) -> Array:
        return -(theta[..., 0] ** 2 + theta[..., 1] ** 2) / 20

    def broadcast() -> Array:
        axis = (np.arange(points) + 0.5) * 10 / points - 5
        theta = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1)
        log_p = log_prior(theta) + log_likelihood(theta)
        mass = np.exp(log_p - special.logsumexp(log_p))
        return np.array([mass.sum(1) @ axis, mass.sum(0) @ axis])

    model = bh.Model(log_prior, log_likelihood, ["a", "b"], vectorized=True)
    what = f"`grid`, {points**2:,} cells, N = {n}"
    return versus(
        what, lambda: bh.grid(model, [(-5, 5)] * 2, points).mean, broadcast, "one broadcast"
    )


def grid() -> Iterator[Row]:
    for points, n in [(30, 20), (100, 20), (1000, 20), (300, 1000), (3163, 20)]:
        yield _grid(points, n)


def _small(n: int) -> dict[str, Callable[[], Any]]:
    x = np.random.default_rng(0).normal(size=n)
    X, counts = bh.polynomial_features(x, 3), np.round(x**2)
    fit, coin = bh.linear_regression(X, x, 1, 1), bh.examples.gaussian([[1]])
    return {
        "beta_binomial": partial(bh.beta_binomial, n // 3, n),
        "gaussian_gaussian": partial(bh.gaussian_gaussian, x, prior_variance=1, noise_variance=1),
        "gamma_poisson": partial(bh.gamma_poisson, counts, shape=1, rate=1),
        "polynomial_features": partial(bh.polynomial_features, x, 9),
        "rbf_features": partial(bh.rbf_features, x, np.arange(10), 1),
        "fourier_features": partial(bh.fourier_features, x, 5, 1),
        "fit.refit": partial(fit.refit, prior_variance=2),
        "fit.update": partial(fit.update, X, x),
        "fit.predict": partial(fit.predict, X),
        "fit.sample": partial(fit.sample, n, 0),
        "rejection": partial(bh.rejection, coin, stats.norm(0, 2), np.log(2), proposals=n, rng=0),
        "importance": partial(bh.importance, coin, 0, proposal=stats.norm(0, 2), draws=n),
    }


def others() -> Iterator[Row]:
    small, large = _small(100), _small(10**6)
    for name in small:
        times = (seconds(timed(calls[name], 0.5)[0]) for calls in (small, large))
        yield Row(f"`{name}`, N = 100 and 10⁶", " and ".join(times))
    bioassay = bh.examples.bioassay()
    for name, method in [("grid", bh.grid), ("importance", bh.importance), ("compare", bh.compare)]:
        yield Row(f"`{name}`, bioassay, defaults", seconds(timed(partial(method, bioassay))[0]))


def imports() -> Iterator[Row]:
    def cost(modules: str) -> float:
        return timed(
            lambda: subprocess.run([sys.executable, "-c", f"import {modules}"], check=True), 6
        )[0]

    peer = cost("numpy, scipy.stats, matplotlib.pyplot")
    for module in ("bayes_helpers", "bayes_helpers.plotting"):
        ours = cost(module)
        yield Row(
            f"`import {module}`",
            seconds(ours),
            f"numpy, scipy.stats, pyplot: {seconds(peer)}",
            peer / ours,
        )
