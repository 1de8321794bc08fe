"""In many dimensions too, a second mode is noticed: the answer counts it, or is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayes_helpers as bh
from bayes_helpers import log_normal


def model(log_prior, log_likelihood, size):
    return bh.Model(log_prior, log_likelihood, [f"p{d}" for d in range(size)], vectorized=True)


def mixture(centres, variances):
    """Two Gaussians of equal mass, with evidence 1."""

    def log_density(theta):
        parts = log_normal(theta[..., None, :], centres, variances).sum(-1)
        return np.logaddexp.reduce(parts, axis=-1) - np.log(2)

    return model(lambda theta: 0.0, log_density, centres.shape[1])


def twins(rng):
    return mixture(rng.normal(30, 100, size=(2, 12)), 0.01)


def one_parameter_has_a_narrow_second_mode(rng):
    centres, variances = np.tile(rng.normal(0, 5, size=10), (2, 1)), np.ones((2, 10))
    centres[1, 3] += rng.uniform(10, 300)
    variances[1, 3] = 0.05
    return mixture(centres, variances)


def regression(weights_of, size, rng):
    true = np.r_[2, rng.choice([-1.5, 1.5], size - 1)]
    X = rng.normal(size=(60, len(weights_of(true))))
    y = X @ weights_of(true) + rng.normal(size=60)
    return model(
        lambda theta: log_normal(theta, 0, 4).sum(-1),
        lambda theta: log_normal(y, weights_of(theta) @ X.T, 1).sum(-1),
        size,
    )


def a_weight_is_a_square(rng):
    return regression(lambda theta: theta ** np.r_[2, np.ones(7, int)], 8, rng)


def a_weight_is_a_product(rng):
    def weights(theta):
        return np.concatenate([theta[..., :1] * theta[..., 1:2], theta[..., 2:]], axis=-1)

    return regression(weights, 7, rng)


KINDS = [twins, one_parameter_has_a_narrow_second_mode, a_weight_is_a_square, a_weight_is_a_product]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_laplace_refuses(kind, seed):
    with pytest.raises(bh.InferenceError, match="separate modes"):
        bh.laplace(kind(np.random.default_rng(seed)))


@pytest.mark.parametrize("method", [bh.metropolis, bh.hmc])
def test_the_chains_refuse(method):
    with pytest.raises(bh.InferenceError, match="separate modes"):
        method(twins(np.random.default_rng(0)), rng=0)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_importance_sampling_counts_both(kind):
    result = bh.importance(kind(np.random.default_rng(0)), rng=0)
    assert_allclose(result.log_evidence, 0, atol=4 / np.sqrt(result.ess))
