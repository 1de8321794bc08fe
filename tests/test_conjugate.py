"""The conjugate pairs, against numerical integration and published figures."""

import dataclasses
from itertools import product

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import bayes_helpers as bh

Y, COUNTS = np.array([1.2, -0.4, 2.5]), np.array([0, 3, 1, 4])
# The result, the likelihood, and the probability that the next three observations sum to 2.
PAIRS = {
    "beta": (
        bh.beta_binomial(3, 11, a=2.5, b=1.5),
        lambda t: stats.binom.pmf(3, 11, t) * stats.beta.pdf(t, 2.5, 1.5),
        lambda t: stats.binom.pmf(2, 3, t),
    ),
    "gaussian": (
        bh.gaussian_gaussian(Y, prior_mean=-1, prior_variance=4, noise_variance=0.25),
        lambda t: stats.norm.pdf(Y, t, 0.5).prod() * stats.norm.pdf(t, -1, 2),
        lambda t: stats.norm.pdf(2, 3 * t, np.sqrt(0.75)),
    ),
    "gamma": (
        bh.gamma_poisson(COUNTS, shape=3, rate=0.5),
        lambda t: stats.poisson.pmf(COUNTS, t).prod() * stats.gamma.pdf(t, 3, scale=2),
        lambda t: stats.poisson.pmf(2, 3 * t),
    ),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_evidence_moments_and_predictive_match_quadrature(pair):
    result, joint, future = PAIRS[pair]

    def integrand(t):
        return joint(t) * np.array([1, t, t**2, future(t)])

    limits = np.clip(result.prior.support(), -20, 40)
    evidence, *sums = integrate.quad_vec(integrand, *limits, epsrel=1e-11, points=[0.5])[0]
    mean, square, predicted = np.array(sums) / evidence
    assert_allclose(result.log_evidence, np.log(evidence), rtol=1e-9)
    assert_allclose([result.mean[0], result.cov[0, 0]], [mean, square - mean**2], rtol=1e-8)
    assert_allclose(result.posterior.pdf(0.7), joint(0.7) / evidence, rtol=1e-8)
    predictive = result.predictive(3)
    assert_allclose(
        (predictive.pdf if pair == "gaussian" else predictive.pmf)(2), predicted, rtol=1e-8
    )


@pytest.mark.parametrize("pair", PAIRS)
def test_draws_follow_the_posterior_and_repeat_with_the_seed(pair):
    result = PAIRS[pair][0]
    draws = result.sample(5000, rng=0)
    assert draws.shape == (5000, 1)
    assert stats.kstest(draws[:, 0], result.posterior.cdf).pvalue > 1e-3
    assert np.array_equal(draws, result.sample(5000, rng=0))


def test_placenta_previa_matches_gelman_et_al():
    births = bh.beta_binomial(successes=437, trials=980)
    assert_allclose(
        [*births.mean, *births.sd, *births.interval()[0]], [0.446, 0.016, 0.415, 0.477], atol=5e-4
    )


def test_without_data_the_posterior_is_the_prior_and_the_evidence_is_one():
    for result in (
        bh.beta_binomial(0, 0, 2, 3),
        bh.gaussian_gaussian([], prior_mean=1, prior_variance=3, noise_variance=2),
        bh.gamma_poisson([], shape=2, rate=5),
    ):
        assert_allclose(result.posterior.stats(), result.prior.stats())
        assert_allclose(result.log_evidence, 0, atol=1e-14)


def test_results_cannot_be_changed():
    result = PAIRS["beta"][0]
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.log_evidence = 0
    with pytest.raises(ValueError, match="read-only"):
        result.mean[0] = 0


@pytest.mark.parametrize("strength", [1e9, 1e15])
def test_a_prior_that_is_nearly_a_point_has_the_evidence_of_that_point(strength):
    coin = bh.beta_binomial(7, 10, strength, strength)
    assert_allclose(coin.log_evidence, stats.binom.logpmf(7, 10, 0.5), atol=1e-6)
    counts = bh.gamma_poisson([3, 2], shape=3 * strength, rate=strength)
    assert_allclose(counts.log_evidence, stats.poisson.logpmf([3, 2], 3).sum(), atol=1e-6)


SIZES = [1e-30, 1e-6, 0.5, 999, 1001, 1e9, 1e15, 1e30]


def assert_evidence(result, expected):
    assert_allclose(result.log_evidence, float(expected), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("k", "n"), [(0, 10), (7, 10), (3, 10**9), (4 * 10**11, 10**12)])
@mpmath.workdps(80)
def test_the_beta_evidence_matches_exact_arithmetic_at_any_size(k, n):
    for a, b in product(map(mpmath.mpf, SIZES), repeat=2):
        evidence = mpmath.binomial(n, k) * mpmath.beta(a + k, b + n - k) / mpmath.beta(a, b)
        assert_evidence(bh.beta_binomial(k, n, float(a), float(b)), mpmath.log(evidence))


@pytest.mark.parametrize("y", [[0], [3, 2], [10**12, 10**12 + 10**6]])
@mpmath.workdps(80)
def test_the_gamma_evidence_matches_exact_arithmetic_at_any_size(y):
    for a, b in product(map(mpmath.mpf, SIZES), repeat=2):
        evidence = mpmath.rf(a, sum(y)) * b**a / (b + len(y)) ** (a + sum(y))
        evidence /= mpmath.fprod(map(mpmath.factorial, y))
        assert_evidence(bh.gamma_poisson(y, shape=float(a), rate=float(b)), mpmath.log(evidence))


@pytest.mark.parametrize("origin", [0, 1.7e9, 1e15])
@mpmath.workdps(120)
def test_the_gaussian_evidence_matches_exact_arithmetic_at_any_size(origin):
    y = origin + Y
    for m, prior, noise in product([0, origin], SIZES, [1e-6, 1, 1e30]):
        C, r = prior * mpmath.ones(3) + noise * mpmath.eye(3), mpmath.matrix(y.tolist()) - m
        expected = -((r.T * C**-1 * r)[0] + mpmath.log(mpmath.det(2 * mpmath.pi * C))) / 2
        result = bh.gaussian_gaussian(y, prior_mean=m, prior_variance=prior, noise_variance=noise)
        assert_evidence(result, expected)


def test_a_posterior_that_is_nearly_a_point_predicts_as_that_point_does():
    coin, counts = bh.beta_binomial(7, 10, 1e15, 1e15), bh.gamma_poisson([3], shape=3e15, rate=1e15)
    assert_allclose(coin.predictive(4).pmf(1), 0.25)
    assert_allclose(counts.predictive(2).pmf(5), stats.poisson.pmf(5, 6))
