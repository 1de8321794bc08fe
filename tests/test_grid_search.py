"""`bh.grid(model)` with nothing else given is right, or says why it cannot be."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayes_helpers as bh

POSITIVE = (0, np.inf)


def model_of(log_density, size=1, bounds=None):
    names = list("abcdefgh")[:size]
    limits = bounds and dict.fromkeys(names, bounds)
    return bh.Model(lambda t: 0.0, log_density, names, limits, vectorized=True)


def assert_exact(result, mean, cov, log_evidence=0.0, tolerance=1e-3):
    sd = np.sqrt(np.diag(np.atleast_2d(cov)))
    assert_allclose((result.mean - mean) / sd, 0, atol=tolerance)
    assert_allclose((result.cov - cov) / np.outer(sd, sd), 0, atol=2 * tolerance)
    assert_allclose(result.log_evidence, log_evidence, atol=tolerance)
    assert_allclose([result.mass.sum(), (result.density * result.cell_volume).sum()], 1)


ONE_PARAMETER = {
    "narrow and far": (stats.norm(12345.678, 1e-6), None),
    "tiny units": (stats.norm(3e-12, 1e-14), None),
    "huge units": (stats.norm(-5e13, 1e11), None),
    "very wide": (stats.norm(0, 1e12), None),
    "narrow within bounds": (stats.beta(3e6, 7e6), (0, 1)),
    "piled against zero": (stats.beta(1, 1e6), (0, 1)),
    "piled against one": (stats.beta(1e5, 1), (0, 1)),
    "infinite at zero": (stats.beta(0.5, 100), (0, 1)),
    "infinite at one": (stats.beta(100, 0.5), (0, 1)),
    "infinite at both bounds": (stats.beta(0.5, 0.5), (0, 1)),
    "sharply infinite": (stats.gamma(0.1), POSITIVE),
    "piled against a bound that is not zero": (stats.expon(100, 0.001), (100, np.inf)),
    "bounded above": (stats.weibull_max(1, 2), (-np.inf, 2)),
    "flat": (stats.uniform(2, 3), (2, 5)),
    "skewed": (stats.lognorm(1.5), POSITIVE),
    "heavy tails": (stats.t(3), None),
    "heavy tail above a bound": (stats.invgamma(3), POSITIVE),
    "kinked": (stats.laplace(7, 0.01), None),
    "a bound that was not declared": (stats.expon(0, 0.01), None),
    "flat, with bounds that were not declared": (stats.uniform(40, 1), None),
}


@pytest.mark.parametrize("case", ONE_PARAMETER)
def test_one_parameter_matches_the_closed_form(case):
    exact, bounds = ONE_PARAMETER[case]
    result = bh.grid(model_of(lambda t: exact.logpdf(t[..., 0]), bounds=bounds))
    assert_exact(result, exact.mean(), exact.var())
    assert_allclose(result.interval()[0], exact.interval(0.95), rtol=0, atol=2e-3 * exact.std())


MIXTURES = {
    "mirrored": ([0.5, 0.5], [[-50], [50]], [0.1, 0.1]),
    "unequal": ([0.9, 0.1], [[0], [1000]], [1, 1]),
    "both far to one side": ([0.3, 0.7], [[200], [210]], [0.05, 0.05]),
    "a spike beside a hill": ([0.5, 0.5], [[0], [50]], [1, 0.01]),
    "a spike on a hill": ([0.5, 0.5], [[0], [1.3]], [1, 0.003]),
    "needles": ([0.5, 0.5], [[-1e4], [3e4]], [1e-4, 1e-3]),
    "slight but far": ([0.999999, 1e-6], [[0], [1e4]], [1, 1]),
    "as high at 1000 as at 1": ([0.01, 0.99], [[1], [1000]], [1, 99]),
    "three": ([0.2, 0.3, 0.5], [[-30], [4], [90]], [0.1, 0.2, 0.3]),
    "diagonal": ([0.4, 0.6], [[-20, -20], [20, 20]], [0.1, 0.1]),
    "antidiagonal": ([0.4, 0.6], [[3, 40], [40, 3]], [0.05, 0.2]),
    "both far in the plane": ([0.5, 0.5], [[100, 300], [108, 295]], [0.2, 0.2]),
    "in three dimensions": ([0.3, 0.7], [[-9, 5, 2], [7, -6, 3]], [0.5, 0.3]),
}


@pytest.mark.parametrize("case", MIXTURES)
def test_separate_modes_are_all_found(case):
    weights, centres, sds = map(np.array, MIXTURES[case])
    size = centres.shape[1]

    def log_density(theta):
        each = -0.5 * (((theta[..., None, :] - centres) / sds[:, None]) ** 2).sum(-1)
        each += np.log(weights) - size * np.log(sds * np.sqrt(2 * np.pi))
        return np.logaddexp.reduce(each, axis=-1)

    mean = weights @ centres
    cov = (centres - mean).T * weights @ (centres - mean) + weights @ sds**2 * np.eye(size)
    assert_exact(bh.grid(model_of(log_density, size)), mean, cov)


@pytest.mark.parametrize(
    ("size", "correlation"), [(2, 0.0), (2, -0.9999), (3, 0.95), (4, 0.5), (5, 0.2)]
)
def test_correlated_gaussians_in_unlike_units(size, correlation):
    sd, mean = np.logspace(-4, 4, size), np.linspace(-300, 20, size)
    shape = np.full((size, size), correlation) + (1 - correlation) * np.eye(size)
    standard = stats.multivariate_normal(cov=shape)
    model = model_of(lambda t: standard.logpdf((t - mean) / sd) - np.log(sd).sum(), size)
    result = bh.grid(model)
    assert_exact(result, mean, shape * np.outer(sd, sd))
    assert_allclose(
        (result.interval() - mean[:, None]) / sd[:, None], [[-1.96, 1.96]] * size, atol=0.02
    )


def test_a_banana():
    def log_density(t):
        return -(t[..., 0] ** 2 + (t[..., 1] - t[..., 0] ** 2) ** 2 / 0.25) / 2 - np.log(np.pi)

    assert_exact(bh.grid(model_of(log_density, 2)), [0, 1], np.diag([1, 2.25]))


def test_regression_with_unknown_noise_matches_the_student_t_solution():
    rng = np.random.default_rng(0)
    X = np.c_[np.ones(15), rng.uniform(10, 30, 15)]
    y = X @ [400, -7] + 25 * rng.normal(size=15)

    def log_likelihood(t):
        return -15 * np.log(t[..., 2]) - ((y - t[..., :2] @ X.T) ** 2).sum(-1) / (
            2 * t[..., 2] ** 2
        )

    names, bounds = ["a", "b", "sigma"], {"sigma": POSITIVE}
    result = bh.grid(
        bh.Model(lambda t: -np.log(t[..., 2]), log_likelihood, names, bounds, vectorized=True)
    )
    estimate, (misfit,), *_ = np.linalg.lstsq(X, y)
    assert_allclose(result.mean[:2], estimate, rtol=1e-4)
    assert_allclose(result.cov[:2, :2], misfit / 11 * np.linalg.inv(X.T @ X), rtol=2e-3)
    sigma = np.sqrt(misfit / 2) * special.gamma(6) / special.gamma(6.5)
    assert_allclose(result.mean[2], sigma, rtol=1e-4)


def test_bioassay_matches_adaptive_quadrature():
    from scipy.integrate import cubature

    x, n, y = (bh.datasets.bioassay()[name] for name in ("log_dose", "animals", "deaths"))

    def log_likelihood(t):
        z = t[..., :1] + t[..., 1:] * x
        return (y * z - n * np.logaddexp(0, z)).sum(-1)

    def moments(t):
        return np.exp(log_likelihood(t))[:, None] * np.c_[np.ones(len(t)), t, t**2, t.prod(1)]

    total, *sums = cubature(moments, [-15, -15], [30, 150], rtol=1e-8).estimate
    a, b, aa, bb, ab = np.array(sums) / total
    cov = np.array([[aa, ab], [ab, bb]]) - np.outer([a, b], [a, b])
    assert_exact(
        bh.grid(bh.Model(lambda t: 0.0, log_likelihood, ["a", "b"])), [a, b], cov, np.log(total)
    )


def test_a_model_written_with_the_math_module_survives_the_search():
    model = bh.Model(lambda t: 0.0, lambda t: 3 * t[0] - math.exp(t[0]), ["a"])
    assert_exact(bh.grid(model), special.digamma(3), special.polygamma(1, 3), np.log(2))


def test_ranges_without_points_get_enough_equal_cells():
    exact = stats.norm(0.31234, 1e-4)
    result = bh.grid(model_of(lambda t: exact.logpdf(t[..., 0])), ranges=[(-1, 1)])
    assert_exact(result, exact.mean(), exact.var())
    assert_allclose(result.cell_volume, 2 / result.mass.size)


def test_points_without_ranges_are_kept():
    result = bh.grid(model_of(lambda t: -((t - 70) ** 2).sum(-1) / 2, 2), points=[30, 41])
    assert result.mass.shape == (30, 41)
    assert_exact(result, [70, 70], np.eye(2), np.log(2 * np.pi))


SIDES = np.array([-2, -1, 1, 2])
HOPELESS = {
    "flat": (model_of(lambda t: 0 * t[..., 0]), "improper"),
    "rising": (model_of(lambda t: t[..., 0]), "improper"),
    "one parameter unused": (model_of(lambda t: -(t[..., 0] ** 2), 2), "along b.*improper"),
    "only the sum is known": (model_of(lambda t: -(t.sum(-1) ** 2), 2), "proper"),
    "separable data": (
        model_of(
            lambda t: special.log_expit(np.sign(SIDES) * (t[..., :1] + t[..., 1:] * SIDES)).sum(-1),
            2,
        ),
        "proper",
    ),
    "1/x": (model_of(lambda t: -np.log(t[..., 0]) - t[..., 0], bounds=POSITIVE), "improper"),
    "Cauchy": (model_of(lambda t: -np.log1p(t[..., 0] ** 2)), "too heavy"),
    "too close to one": (
        model_of(lambda t: -0.95 * np.log1p(-t[..., 0]), bounds=(0, 1)),
        "piles up closer to",
    ),
    "nowhere possible": (model_of(lambda t: np.full(len(t), -np.inf)), "-inf at every"),
    "eight parameters": (model_of(lambda t: -(t**2).sum(-1), 8), "8 parameters"),
}


@pytest.mark.parametrize("case", HOPELESS)
def test_a_posterior_that_no_grid_can_hold_is_refused(case):
    model, cause = HOPELESS[case]
    with pytest.raises(bh.InferenceError, match=cause):
        bh.grid(model)
