"""The grid on cells that the caller chooses."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import bayes_helpers as bh

X = np.random.default_rng(0).normal(size=(8, 3))
Y = X @ [0.5, -1, 0.2] + 0.3
EXACT = bh.linear_regression(X, Y, 2, 0.5)


def regression(vectorized=True):
    return bh.Model(
        lambda w: -np.sum(w**2 / 2 + np.log(4 * np.pi), axis=-1) / 2,
        lambda w: -np.sum((Y - w @ X.T) ** 2 / 0.5 + np.log(np.pi), axis=-1) / 2,
        ["a", "b", "c"],
        vectorized=vectorized,
    )


@pytest.fixture(scope="module")
def fine():
    return bh.grid(regression(), ranges=[(-3, 4), (-5, 3), (-4, 4)], points=[60, 70, 80])


def test_a_fine_grid_gives_the_exact_regression_posterior(fine):
    assert_allclose(fine.mean, EXACT.mean, atol=1e-9)
    assert_allclose(fine.cov, EXACT.cov, atol=1e-9)
    assert_allclose(fine.log_evidence, EXACT.log_evidence, atol=1e-9)
    assert_allclose(fine.density, stats.multivariate_normal(EXACT.mean, EXACT.cov).pdf(fine.theta))
    assert_allclose(fine.interval(0.9), EXACT.interval(0.9), atol=0.005)


def test_a_marginal_comes_in_the_order_asked_for(fine):
    pair = fine.marginal("c", "a")
    exact = stats.multivariate_normal(EXACT.mean[[2, 0]], EXACT.cov[np.ix_([2, 0], [2, 0])])
    assert_allclose(pair.density, exact.pdf(pair.theta), atol=1e-9)


def test_draws_fill_the_cells_in_proportion_to_their_mass(fine):
    draws = fine.sample(40_000, rng=0)
    assert_allclose((draws.mean(0) - EXACT.mean) / EXACT.sd, 0, atol=4 / 200)
    within_cells = np.diag([widths[0] ** 2 / 12 for widths in fine.widths])
    error = (np.cov(draws.T) - EXACT.cov - within_cells) / np.outer(EXACT.sd, EXACT.sd)
    assert_allclose(error, 0, atol=4 * np.sqrt(2) / 200)


@given(st.lists(st.integers(1, 7), min_size=3, max_size=3), st.floats(0.1, 30), st.booleans())
def test_mass_density_and_evidence_have_delta_in_the_right_place(points, reach, vectorized):
    result = bh.grid(regression(vectorized), [(-reach, reach)] * 3, points)
    delta = (2 * reach) ** 3 / np.prod(points)
    log_p = regression().log_joint(result.theta)
    assert result.mass.shape == tuple(points)
    assert_allclose([result.mass.sum(), result.density.sum() * delta], 1)
    assert_allclose(result.log_evidence, np.logaddexp.reduce(log_p, axis=None) + np.log(delta))
    assert_allclose(result.midpoints[0][0], -reach + reach / points[0], atol=1e-12)


def test_a_likelihood_far_below_the_smallest_float_does_not_underflow():
    model = bh.Model(lambda t: 0.0, lambda t: 3e4 * np.log(t[0]) + 7e4 * np.log1p(-t[0]), ["p"])
    result = bh.grid(model, [(0, 1)], 2000)
    assert_allclose(result.mean, 30001 / 100002)
    assert_allclose(result.log_evidence, special.betaln(30001, 70001))


def test_the_model_is_never_called_outside_its_bounds():
    def log_likelihood(theta):
        assert 0 < theta[0] < 1
        return 0.0

    model = bh.Model(lambda t: 0.0, log_likelihood, ["p"], {"p": (0, 1)})
    assert_allclose(bh.grid(model, {"p": (-1, 1)}, 4).mass, [0, 0, 0.5, 0.5])


def test_memory_is_far_below_cells_times_data():
    y = np.random.default_rng(0).normal(size=20_000)
    model = bh.Model(lambda t: 0.0, lambda t: -((y - t) ** 2).sum(-1) / 2, ["mu"], vectorized=True)
    tracemalloc.start()
    bh.grid(model, [(-0.1, 0.1)], 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * y.nbytes / 10


def test_the_table_shows_when_the_range_cuts_off_the_posterior():
    result = bh.grid(bh.Model(lambda t: 0.0, lambda t: 0.0, ["a"]), [(0, 1)], 10)
    assert "outermost cells 20.00%" in repr(result)
