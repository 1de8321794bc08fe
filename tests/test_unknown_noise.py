"""Regression with unknown noise, against least squares and the multivariate Student-t."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayes_helpers as bh

fit_to = bh.regression_with_unknown_noise
rng = np.random.default_rng(0)
X = bh.polynomial_features(rng.uniform(0, 3, 9), 2)
y = X @ [1, -2, 0.5] + rng.normal(0, 0.4, 9)
PRIOR = dict(relative_prior_variance=[[4, 1, 0], [1, 2, 0], [0, 0, 9]], shape=2.5, scale=0.7)
PRIOR["prior_mean"] = [1, 0, -1]


@pytest.mark.parametrize("n", [3, 4, 30])
@pytest.mark.parametrize(("origin", "x_unit", "y_unit"), [(0, 1, 1), (2000, 1e9, 1e-12)])
def test_with_no_prior_the_intervals_are_those_of_least_squares(n, origin, x_unit, y_unit):
    u = np.linspace(0, 10, n)
    x, y = (origin + u) * x_unit, (u + np.random.default_rng(n).normal(size=n)) * y_unit
    line, reach = stats.linregress(x, y), stats.t.interval(0.9, n - 2)
    fit, new = fit_to(bh.polynomial_features(x, 1), y), (origin + 14) * x_unit
    expected = np.outer([line.intercept_stderr, line.stderr], reach)
    expected += [[line.intercept], [line.slope]]
    assert_allclose(fit.interval(0.9), expected, rtol=1e-8)
    s2, leverage = line.stderr**2 * n * x.var(), (1 + (new - x.mean()) ** 2 / x.var()) / n
    there, centre = fit.predict([[1, new]]), line.intercept + line.slope * new
    for found, share in [
        (there.interval(0.9), 1 + leverage),
        (there.function_interval(0.9), leverage),
    ]:
        assert_allclose(found[0], centre + np.multiply(reach, np.sqrt(s2 * share)), rtol=1e-8)
    chi2 = stats.chi2.interval(0.9, n - 2)[::-1]
    assert_allclose(fit.noise.interval(0.9), (n - 2) * s2 / np.array(chi2), rtol=1e-8)
    assert np.isinf(fit.sd).all() == (n <= 4)


@pytest.mark.parametrize("n", [1, 2, 9])
def test_the_evidence_is_a_multivariate_t_density(n):
    V, rows = np.array(PRIOR["relative_prior_variance"]), X[:n]
    marginal = stats.multivariate_t(rows @ [1, 0, -1], 0.28 * (np.eye(n) + rows @ V @ rows.T), df=5)
    assert_allclose(fit_to(rows, y[:n], **PRIOR).log_evidence, marginal.logpdf(y[:n]), rtol=1e-10)


def test_the_predictive_density_is_a_ratio_of_evidences():
    before = fit_to(X[:-1], y[:-1], **PRIOR)
    there, after = before.predict(X[-1]), before.update(X[-1], y[-1])
    scale = there.sd * np.sqrt(1 - 2 / there.degrees)
    density = stats.t.logpdf(y[-1], there.degrees, there.mean, scale)
    assert_allclose(after.log_evidence - before.log_evidence, density)


@pytest.mark.parametrize(
    "prior", [{}, PRIOR, dict(shape=1, scale=2), dict(relative_prior_variance=3)]
)
def test_updating_equals_one_batch(prior):
    stepwise, batch = fit_to(X[:5], y[:5], **prior).update(X[5:], y[5:]), fit_to(X, y, **prior)
    assert_allclose(stepwise.interval(), batch.interval())
    assert_allclose(stepwise.noise.mean(), batch.noise.mean())


@pytest.mark.parametrize("fit", [fit_to(X, y), bh.linear_regression(X, y, 4, 0.16)])
def test_draws_fall_in_the_intervals_as_often_as_they_should(fit):
    there, error = fit.predict([[1, 5, 25], [1, 5.1, 26]]), 4 * np.sqrt(0.09 / 40_000)
    for result in (fit, there):
        draws, (low, high) = result.sample(40_000, rng=0), result.interval(0.9).T
        assert_allclose(np.mean((low < draws) & (draws < high), axis=0), 0.9, atol=error)
    shared = np.prod(there.function_sd / there.sd)  # the two rows have nearly the same function
    assert_allclose(np.corrcoef(draws.T)[0, 1], shared, atol=0.01)


WIDE = np.random.default_rng(1).normal(size=(200_000, 2))


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        (X[:3], y[:3], "3 rows cannot fix 3 weights"),
        (np.c_[X, 0.1 * X[:, 1] + 7], y, "collinear.*w3"),
        (np.c_[X, 0 * y], y, "collinear.*w3"),
        (np.c_[WIDE, WIDE @ [0.3, 0.7]], WIDE[::-1, 0], "collinear"),
        (X, X @ [0.1, 0.2, 0.3], "fits y exactly"),
        (np.c_[np.ones(9), 1990 + np.arange(9)], 0.1 * np.arange(9), "fits y exactly"),
        (WIDE, WIDE @ [0.3, 0.7], "fits y exactly"),
    ],
)
def test_a_posterior_that_does_not_exist_is_refused_until_there_is_a_prior(X, y, words):
    with pytest.raises(ValueError, match=words):
        fit_to(X, y)
    assert np.isfinite(fit_to(X, y, 10, 2, 1).log_evidence)


def test_an_improper_prior_has_no_evidence():
    with pytest.raises(ValueError, match="needs a proper prior"):
        _ = fit_to(X, y).log_evidence


def test_a_noise_that_is_nearly_known_gives_the_evidence_for_that_noise():
    known = bh.linear_regression(X, y, 10 * 0.16, 0.16)
    assert_allclose(fit_to(X, y, 10, 1e15, 0.16e15).log_evidence, known.log_evidence, rtol=1e-10)
