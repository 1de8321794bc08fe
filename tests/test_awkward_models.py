"""Sound models, written as students write them or with many modes, get the right answer."""

import math
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayes_helpers as bh


@pytest.mark.parametrize("seed", range(6))
def test_the_true_period_is_found_among_many_false_ones(seed):
    rng = np.random.default_rng(seed)
    times, period = np.sort(rng.uniform(0, 100, 40)), rng.uniform(2, 9)
    y = 2 * np.sin(2 * np.pi * times / period + 1) + rng.normal(0, 0.7, 40)

    def log_likelihood(t):
        wave = t[..., 2:] * np.sin(2 * np.pi * times / t[..., :1] + t[..., 1:2])
        return bh.log_normal(y, wave, 0.49).sum(-1)

    bounds = {"period": (1, 20), "phase": (-np.pi, np.pi), "size": (0, 10)}
    result = bh.importance(
        bh.Model(lambda t: 0.0, log_likelihood, list(bounds), bounds, vectorized=True), rng=0
    )
    assert abs(result.mean[0] - period) < 4 * result.sd[0] < 0.2


def test_all_24_relabellings_of_a_mixture_count_towards_its_evidence():
    groups = np.random.default_rng(1).normal([[10], [20], [30], [40]], 1, (4, 25))
    model = bh.Model(
        lambda t: bh.log_normal(t, 25, 400).sum(-1),
        lambda t: special.logsumexp(
            bh.log_normal(groups.reshape(-1, 1), t[..., None, :], 1), axis=-1
        ).sum(-1),
        list("abcd"),
        vectorized=True,
    )
    one = sum(
        bh.gaussian_gaussian(y, prior_mean=25, prior_variance=400, noise_variance=1).log_evidence
        for y in groups
    )
    result = bh.importance(model, rng=0)
    assert_allclose(result.log_evidence, one + np.log(24), atol=4 / np.sqrt(result.ess))


@pytest.mark.parametrize("method", [bh.grid, bh.laplace])
def test_the_log_of_a_density_that_underflows_far_away_is_fine(method):
    result = method(
        bh.Model(lambda t: 0.0, lambda t: math.log(math.exp(-((t[0] - 1.2) ** 2) / 2)), ["a"])
    )
    assert_allclose([result.mean[0], result.sd[0]], [1.2, 1], rtol=1e-4)


def test_a_nan_in_cells_without_mass_does_not_stop_the_grid():
    rng = np.random.default_rng(0)
    X = bh.polynomial_features(rng.uniform(20, 70, 60), 1)
    y = rng.random(60) < special.expit(X @ [-7, 0.16])

    def naive(w):
        p = 1 / (1 + np.exp(-w @ X.T))
        return np.sum(y * np.log(p) + (1 - y) * np.log(1 - p), axis=-1)

    careful = bh.examples.logistic_regression(X, y, 100)
    result = bh.grid(bh.Model(careful.log_prior, naive, ["a", "b"], vectorized=True))
    assert_allclose(result.mean, bh.grid(careful).mean, rtol=1e-3)


@pytest.mark.parametrize("n", [200, 5000])
def test_laplace_copes_with_a_likelihood_in_float32(n):
    y = np.random.default_rng(2).normal(3, 2, n).astype(np.float32)
    result = bh.laplace(
        bh.Model(lambda t: 0.0, lambda t: -((y - float(t[0])) ** 2).sum() / 8, ["mu"])
    )
    assert_allclose(
        [(result.mean[0] - y.mean()) * np.sqrt(n) / 2, result.sd[0] * np.sqrt(n) / 2],
        [0, 1],
        atol=0.03,
    )


@pytest.mark.parametrize("seed", range(4))
def test_hmc_copes_with_a_prior_that_is_an_if_statement(seed):
    model = bh.Model(
        lambda t: 0.0 if 0 < t[0] < 1 else -np.inf,
        lambda t: 2 * np.log(t[0]) + 8 * np.log(1 - t[0]),
        ["p"],
    )
    result = bh.hmc(model, rng=seed)
    assert abs(result.mean[0] - stats.beta(3, 9).mean()) < 4 * result.mcse[0]


def test_missing_data_are_named_even_if_the_prior_excludes_the_origin():
    model = bh.Model(lambda t: 0.0 if 1 < t[0] < 5 else -np.inf, lambda t: np.nan, ["a"])
    with pytest.raises(ValueError, match="log_likelihood returned nan"):
        bh.grid(model)


@pytest.mark.parametrize("seed", range(8))
def test_the_search_survives_the_extreme_curvature_of_a_hierarchical_model(seed):
    rng = np.random.default_rng(seed)
    y = 10 + rng.normal(size=(5, 1)) + rng.normal(size=(5, 6))

    def log_prior(t):
        effects = bh.log_normal(t[..., 3:], 0, 1).sum(-1)
        return bh.log_normal(t[..., 0], 0, 400) - t[..., 1] - t[..., 2] + effects

    def log_likelihood(t):
        means = t[..., :1] + t[..., 1:2] * t[..., 3:]
        return bh.log_normal(y, means[..., None], t[..., 2, None, None] ** 2).sum((-1, -2))

    bounds = {"tau": (0, None), "sigma": (0, None)}
    model = bh.Model(log_prior, log_likelihood, ["mu", *bounds, *"abcde"], bounds, vectorized=True)
    assert_allclose(bh.laplace(model).mode[0], y.mean(), atol=0.05)  # the groups are balanced


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", [bh.laplace, bh.grid, partial(bh.importance, rng=0)])
def test_rounding_error_at_absurd_values_is_not_taken_for_a_mode(method, seed):
    y = np.random.default_rng(seed).negative_binomial(3, 0.5, 40)

    def model(log_choose):
        def log_likelihood(t):
            m, k = t[..., :1], t[..., 1:]
            return (log_choose(k) - k * np.log1p(m / k) + y * np.log(m / (k + m))).sum(-1)

        def log_prior(t):
            return -t[..., 0] / 10 - 3 * np.log1p(t[..., 1] ** 2)

        bounds = {"m": (0, None), "k": (0, None)}
        return bh.Model(log_prior, log_likelihood, list(bounds), bounds, vectorized=True)

    # The textbook form cancels catastrophically near k = 10¹⁶.
    textbook = model(lambda k: special.gammaln(y + k) - special.gammaln(k) - special.gammaln(y + 1))
    careful = model(lambda k: -special.betaln(y + 1, k) - np.log(y + k))
    found, expected = method(textbook), method(careful)
    assert_allclose((found.mean - expected.mean) / expected.sd, 0, atol=1e-2)


@pytest.mark.parametrize("seed", range(8))
def test_a_covariance_that_is_singular_at_absurd_values_is_fine(seed):
    x = np.linspace(0, 5, 10)
    y = np.sin(x) + np.random.default_rng(seed).normal(0, 0.2, size=10)

    def log_likelihood(t):
        size, length, noise = np.exp(t)
        K = size**2 * np.exp(-(((x[:, None] - x) / length) ** 2) / 2) + noise**2 * np.eye(10)
        return -(y @ np.linalg.solve(K, y) + np.linalg.slogdet(K)[1]) / 2

    best = optimize.minimize(lambda t: t @ t / 2 - log_likelihood(t), np.zeros(3)).x
    model = bh.Model(lambda t: -t @ t / 2, log_likelihood, ["size", "length", "noise"])
    assert_allclose(bh.laplace(model).mode, best, atol=1e-3)


def test_a_second_mode_too_light_to_show_in_any_summary_is_no_obstacle():
    def log_density(t):
        return np.logaddexp(-(t[0] ** 2) / 2, np.log(1e-5) - (t[0] - 12) ** 2 / 2)

    model = bh.Model(lambda t: 0.0, log_density, ["a"])
    assert_allclose(bh.laplace(model).sd, 1, rtol=1e-4)
    assert_allclose(bh.grid(model).cov, 1 + 1e-5 * 12**2, rtol=1e-4)


@pytest.mark.parametrize("method", [bh.grid, partial(bh.metropolis, rng=0)])
def test_a_narrow_peak_at_a_julian_date_is_not_taken_for_rounding_error(method):
    day, hours = 2459000.5, np.linspace(-0.1, 0.1, 200)

    def flux(t0, x):
        return 1 - 0.01 * np.exp(-(((x - t0) / 0.003) ** 2) / 2)

    y = flux(0.03, hours) + np.random.default_rng(0).normal(0, 0.001, 200)
    (best,), ((variance,),) = optimize.curve_fit(
        lambda x, t0: flux(t0, x), hours, y, 0.03, sigma=0.001, absolute_sigma=True
    )
    priors, data = dict(t0=stats.norm(day, 0.05)), dict(x=day + hours, y=y)
    result = method(bh.build_model(priors, lambda t0, x: stats.norm(flux(t0, x), 0.001), data, "y"))
    assert_allclose((result.mean - day - best) / np.sqrt(variance), 0, atol=0.13)


def test_sds_that_differ_by_thirty_powers_of_ten_make_no_spike():
    f = np.linspace(5e14, 9e14, 12)
    y = 6.6e-34 * f + np.random.default_rng(0).normal(0, 2e-20, 12)
    priors = dict(h=stats.norm(0, 1e-32), s=stats.halfnorm(0, 1e-19))
    model = bh.build_model(priors, lambda h, s, f: stats.norm(h * f, s), dict(f=f, y=y), "y")
    assert_allclose(bh.laplace(model).mode[0], f @ y / (f @ f), rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_regression_in_float32_has_one_mode(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 2)).astype(np.float32)
    y = (X @ [1, 2] + rng.normal(size=20_000)).astype(np.float32)

    def log_likelihood(t):
        w, s = t[..., :2].astype(np.float32), t[..., 2:].astype(np.float32)
        return (-(((y - w @ X.T) / s) ** 2) / 2 - np.log(s)).sum(-1)

    model = bh.Model(lambda t: 0.0, log_likelihood, [*"abs"], {"s": (0, None)}, vectorized=True)
    exact = bh.regression_with_unknown_noise(X, y)
    assert_allclose((bh.laplace(model).mean[:2] - exact.mean) / exact.sd, 0, atol=0.1)


def test_a_flat_prior_is_accepted_if_what_it_leaves_far_out_is_beyond_all_reach():
    x = np.linspace(0, 5, 12)
    y = 3 * np.exp(-0.7 * x) + np.random.default_rng(1).normal(0, 0.3, 12)
    best, _ = optimize.curve_fit(lambda x, size, k: size * np.exp(-k * x), x, y)

    def log_likelihood(t):
        return bh.log_normal(y, t[..., :1] * np.exp(-t[..., 1:] * x), 0.09).sum(-1)

    model = bh.Model(lambda t: 0.0, log_likelihood, ["size", "k"], vectorized=True)
    assert_allclose(bh.laplace(model).mode, best, rtol=1e-4)
