"""Linear regression, against the textbook formulas in 120-digit arithmetic."""

import tracemalloc
from contextlib import suppress

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

import bayes_helpers as bh


def data(n, size, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, size))
    return X, X @ rng.normal(size=size) + 0.5 * rng.normal(size=n)


@mpmath.workdps(120)
def textbook(X, y, S, noise, m):
    """μ and Σ from the normal equations, and the evidence from the N × N Gaussian."""
    X, y, S, m = map(mpmath.matrix, (X.tolist(), y.tolist(), S.tolist(), m.tolist()))
    cov = (X.T * X / noise + S**-1) ** -1
    mean = cov * (X.T * y / noise + S**-1 * m)
    C, r = X * S * X.T + noise * mpmath.eye(len(y)), y - X * m
    misfit = (r.T * mpmath.lu_solve(C, r))[0]
    log_evidence = -(misfit + mpmath.log(mpmath.det(2 * mpmath.pi * C))) / 2
    return np.array(mean.tolist(), float)[:, 0], np.array(cov.tolist(), float), float(log_evidence)


X6, Y6 = data(6, 3)
FULL = np.array([[2, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 4]])
POWERS = bh.polynomial_features(np.linspace(3, 9, 30), 10)
CASES = {
    "a full prior with a mean": (X6, Y6, FULL, 0.3, np.array([1.0, -2, 3])),
    "a diagonal prior": (X6, Y6, np.array([1e-6, 1, 1e6]), 0.3, np.zeros(3)),
    "a weight pinned by its prior": (X6, Y6, np.array([1e-20, 1, 1]), 0.3, np.array([5.0, 0, 0])),
    "more weights than rows": (*data(3, 8), 2.0, 0.1, np.zeros(8)),
    "almost no noise": (*data(3, 5), 1.0, 1e-12, np.zeros(5)),
    "collinear columns": (np.c_[X6, X6[:, 0], 2 * X6[:, 1]], Y6, 1e6, 0.3, np.zeros(5)),
    "a column of zeros": (np.c_[X6, np.zeros(6)], Y6, 3.0, 0.3, np.zeros(4)),
    "powers up to ten": (POWERS, np.sin(POWERS[:, 1]), 1e30, 1e-4, np.zeros(11)),
}


@pytest.mark.parametrize("case", CASES)
def test_the_fit_matches_exact_arithmetic(case):
    X, y, S, noise, m = CASES[case]
    mean, cov, log_evidence = textbook(X, y, S if np.ndim(S) == 2 else S * np.eye(len(m)), noise, m)
    fit, sd = bh.linear_regression(X, y, S, noise, prior_mean=m), np.sqrt(np.diag(cov))
    assert_allclose(fit.mean, mean, rtol=1e-6, atol=1e-9 * sd.max())
    assert_allclose((fit.cov - cov) / np.outer(sd, sd), 0, atol=1e-6)
    assert_allclose(fit.log_evidence, log_evidence, rtol=1e-7)


@pytest.mark.parametrize(("n", "size"), [(9001, 3), (1300, 70)])
def test_rows_in_many_blocks_match_the_normal_equations(n, size):
    X, y = data(n, size)
    expected = np.linalg.solve(X.T @ X + 0.25 * np.eye(size), X.T @ y)
    assert_allclose(bh.linear_regression(X, y, 1, 0.25).mean, expected, rtol=1e-9)


def test_without_data_the_posterior_is_the_prior():
    fit = bh.linear_regression(np.empty((0, 3)), [], FULL, 1, prior_mean=[1, 2, 3])
    assert_allclose(fit.mean, [1, 2, 3])
    assert_allclose(fit.cov, FULL)
    assert_allclose(fit.log_evidence, 0, atol=1e-14)


def test_collinear_columns_under_a_flat_prior_are_refused():
    with pytest.raises(ValueError, match="collinear"):
        bh.linear_regression(np.c_[X6, X6.sum(1)], Y6, 1e40, 1)


@given(st.integers(0, 12), st.integers(1, 5), st.integers(0, 999))
def test_updating_point_by_point_in_any_order_equals_one_batch_update(n, size, seed):
    X, y = data(n, size, seed)
    batch, fit = bh.linear_regression(X, y, 2, 0.3), bh.linear_regression(X[:0], y[:0], 2, 0.3)
    for i in np.random.default_rng(seed).permutation(n):
        fit = fit.update(X[i], y[i])
    for name in ("mean", "cov", "log_evidence"):
        assert_allclose(getattr(fit, name), getattr(batch, name), atol=1e-10)


@given(st.lists(st.integers(-8, 8), min_size=4, max_size=4))
def test_changing_units_changes_nothing_but_units(powers):
    *columns, unit = 10.0 ** np.array(powers)
    scale = unit / np.array(columns)
    fit = bh.linear_regression(X6, Y6, FULL, 0.3)
    other = bh.linear_regression(
        X6 * columns, Y6 * unit, FULL * np.outer(scale, scale), 0.3 * unit**2
    )
    assert_allclose(other.mean / scale, fit.mean)
    assert_allclose(other.log_evidence + 6 * np.log(unit), fit.log_evidence)


def test_update_and_refit_leave_the_fit_alone():
    S = FULL.copy()
    fit = bh.linear_regression(X6, Y6, S, 0.3)
    S *= 100
    fit.update(X6, Y6)
    assert_allclose(fit.refit(noise_variance=2).mean, textbook(X6, Y6, FULL, 2, np.zeros(3))[0])
    assert_allclose(fit.refit().mean, textbook(X6, Y6, FULL, 0.3, np.zeros(3))[0])


def test_the_predictive_density_is_a_ratio_of_evidences():
    fit, x = bh.linear_regression(X6, Y6, FULL, 0.3), np.array([[1.0, 2, -1]])
    new = fit.predict(x)
    gain = fit.update(x, [0.7]).log_evidence - fit.log_evidence
    assert_allclose(stats.norm.logpdf(0.7, new.mean, new.sd), gain)
    assert_allclose(new.function_sd**2, np.diag(x @ fit.cov @ x.T))


def test_draws_have_the_posterior_moments():
    fit = bh.linear_regression(X6, Y6, FULL, 0.3)
    white = np.linalg.solve(np.linalg.cholesky(fit.cov), (fit.sample(40_000, rng=0) - fit.mean).T)
    assert_allclose(white.mean(1), 0, atol=4 / 200)
    assert_allclose(np.cov(white), np.eye(3), atol=4 * np.sqrt(2) / 200)


def test_draws_with_one_seed_glide_as_the_posterior_changes():
    fit = bh.linear_regression(X6, Y6, 1, 0.3)
    path = np.array([fit.refit(prior_variance=v).sample(5, rng=0) for v in np.logspace(-3, 3, 300)])
    assert np.abs(np.diff(path, axis=0)).max() < 0.05
    nudged = fit.update([[1e-3, 0, 0]], [0])  # one more row must not flip a sign in the factor
    assert_allclose(nudged.sample(5, rng=0), fit.sample(5, rng=0), atol=1e-4)


def test_memory_does_not_grow_with_the_number_of_rows():
    X, y = data(300_000, 5)
    tracemalloc.start()
    bh.linear_regression(X, y, 1, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 50


@pytest.mark.parametrize(("n", "size"), [(30, 4), (12, 1), (40, 25)])
def test_maximising_the_evidence_matches_a_direct_search(n, size):
    X, y = data(n, size)

    def cost(logs):
        return -stats.multivariate_normal(
            cov=np.exp(logs[0]) * X @ X.T + np.exp(logs[1]) * np.eye(n)
        ).logpdf(y)

    direct = optimize.minimize(cost, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7})
    fit = bh.maximise_evidence(X, y)
    assert_allclose([fit.prior_variance, fit.noise_variance], np.exp(direct.x), rtol=1e-4)
    assert_allclose(fit.log_evidence, -direct.fun)


@pytest.mark.parametrize(
    "X",
    [
        POWERS,
        np.c_[POWERS[:, :3], POWERS[:, 1]],
        bh.rbf_features(POWERS[:, 1], np.linspace(3, 9, 50), 1),
    ],
    ids=["badly scaled", "collinear", "wide"],
)
def test_no_other_variances_have_a_higher_evidence(X):
    fit = bh.maximise_evidence(X, 5 + 3 * np.sin(POWERS[:, 1]) + data(30, 1)[0][:, 0] / 3)
    factors = [*np.logspace(-12, 8, 21), 0.99, 1.01]
    for a in factors:
        for b in [0.01, 0.1, 0.99, 1, 1.01, 10, 100]:
            other = fit.refit(
                prior_variance=a * fit.prior_variance, noise_variance=b * fit.noise_variance
            )
            assert other.log_evidence <= fit.log_evidence + 1e-7


def test_an_evidence_with_no_maximum_is_refused():
    with pytest.raises(ValueError, match="noise_variance = 0"):
        bh.maximise_evidence(X6, X6 @ [1, 2, 3])
    with pytest.raises(ValueError, match="prior_variance = 0"):
        bh.maximise_evidence(np.ones(4), [1, -1, 2, -2])


def test_beside_an_intercept_the_origins_of_x_and_y_change_no_other_weight():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 2))
    y = x @ [1, -2] + rng.normal(size=30)
    near = bh.maximise_evidence(np.c_[np.ones(30), x], y)
    far = bh.maximise_evidence(np.c_[np.ones(30), np.add(x, [2000, -50])], y + 1e4)
    assert_allclose([far.mean[1:], far.sd[1:]], [near.mean[1:], near.sd[1:]], rtol=1e-6)


def test_with_few_rows_the_noise_is_real_or_the_fit_is_refused():
    rng, noises = np.random.default_rng(0), []
    for X in rng.normal(size=(30, 5, 9)):
        with suppress(ValueError):
            y = X @ rng.normal(size=9) + rng.normal(size=5)
            noises.append(bh.maximise_evidence(X, y).noise_variance)
    assert min(noises) > 1e-6


GROUPS, HALVES = np.eye(3)[np.arange(70) // 25], np.eye(2)[np.arange(70) % 2]
INTERCEPTS = {
    "a constant that is neither first nor 1": np.full(70, -3.7),
    "two constants": np.full((70, 2), [1e-8, 5]),
    "a column for each group": GROUPS,
    "groups and a constant": np.c_[GROUPS, np.ones(70)],
    "groups and another column of 0s and 1s": np.c_[HALVES[:, 0], GROUPS],
    "two sets of groups": np.c_[GROUPS, HALVES],
}


@pytest.mark.parametrize("kind", INTERCEPTS)
@pytest.mark.parametrize(("x_origin", "y_origin"), [(0, 0), (2000, 1e4), (1.7e9, 0)])
def test_any_kind_of_intercept_gives_the_fit_to_the_contrasts(kind, x_origin, y_origin):
    x, y = data(70, 1)
    X, y = np.c_[x, INTERCEPTS[kind]], y + x[:, 0] + GROUPS @ [0, 1, 3]
    contrasts = linalg.null_space(np.ones((1, 70))).T  # 69 combinations of rows, free of origins
    expected = bh.maximise_evidence(contrasts @ (X - X[0]), contrasts @ y)
    X[:, 0] += x_origin
    fit = bh.maximise_evidence(X, y + y_origin)
    assert_allclose([fit.mean[0], fit.sd[0]], [expected.mean[0], expected.sd[0]], rtol=1e-5)
    assert_allclose(fit.noise_variance, expected.noise_variance, rtol=1e-5)
    level = stats.norm(0, np.sqrt(70 * 100 * y.var() + fit.noise_variance)).logpdf(0)
    assert_allclose(fit.log_evidence, expected.log_evidence + level, rtol=1e-5)
    assert_allclose(fit.predict(X).mean.mean() - y_origin, y.mean(), rtol=1e-5)


def test_columns_of_0s_and_1s_that_do_not_add_up_to_1_are_no_intercept():
    X = np.c_[data(70, 1)[0], GROUPS[:, :2]]
    y = X @ [1, 2, 3] + data(70, 1, seed=1)[1]
    fit = bh.maximise_evidence(X, y)
    assert_allclose(
        fit.mean, bh.linear_regression(X, y, fit.prior_variance, fit.noise_variance).mean
    )


def test_the_rounding_error_of_timestamps_is_not_taken_for_noise():
    seconds = np.arange(30) / 10
    with pytest.raises(ValueError, match="noise_variance = 0"):
        bh.maximise_evidence(bh.polynomial_features(1.7e9 + seconds, 1), 3 * seconds)


@pytest.mark.parametrize(("n", "size"), [(3, 2), (6, 5), (10, 9), (5, 9)])
def test_a_repeated_row_among_few_leaves_real_noise_or_a_refusal(n, size):
    for seed in range(50):
        X, y = data(n, size, seed)
        X[0], y[0], X[:, -1] = X[1], y[1], 2
        try:
            assert bh.maximise_evidence(X, y + 1e6).noise_variance > 1e-6
        except ValueError as error:
            assert "The evidence is highest at" in str(error)  # noqa: PT017


def test_an_exact_fit_by_collinear_columns_is_named_as_exact():
    X = np.c_[X6[:, :2], X6[:, :2].sum(1)]
    with pytest.raises(ValueError, match="noise_variance = 0"):
        bh.maximise_evidence(X, X @ [1, 2, 3])


@pytest.mark.parametrize(
    "X",
    [
        data(60, 3)[0] * [1, 1, 1e17],
        bh.rbf_features(np.linspace(0, 100, 60), np.linspace(0, 400, 41), 10),
    ],
    ids=["nanoseconds beside ordinary units", "bumps far from the data"],
)
def test_the_peak_is_found_however_far_apart_the_scales_of_the_columns(X):
    fit = bh.maximise_evidence(X, 3 * X[:, 0] + data(60, 1, seed=1)[0][:, 0])
    for name in ("prior_variance", "noise_variance"):
        for factor in (0.999, 1.001):
            assert fit.refit(**{name: factor * getattr(fit, name)}).log_evidence < fit.log_evidence
