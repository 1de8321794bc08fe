"""Simulation-based calibration (Talts et al., 2018). It takes minutes: run `make calibrate`.

If parameters come from the prior and data from the model, the rank of each true parameter among
draws from the right posterior is uniform.
"""

import numpy as np
import pytest
from scipy import special, stats

import bayes_helpers as bh

RUNS, DRAWS = 200, 19
X = bh.polynomial_features(np.linspace(-1, 2, 12), 1)


def logistic(rng):
    truth = rng.normal(0, 2, size=2)
    return truth, bh.examples.logistic_regression(X, rng.random(12) < special.expit(X @ truth), 4)


def unknown_noise(rng):
    truth = np.r_[rng.normal(size=2), rng.gamma(3, 0.25)]
    y = rng.normal(X @ truth[:2], truth[2])
    return truth, bh.Model(
        lambda t: -(t[..., :2] ** 2).sum(-1) / 2 + 2 * np.log(t[..., 2]) - 4 * t[..., 2],
        lambda t: bh.log_normal(y, t[..., :2] @ X.T, t[..., 2:] ** 2).sum(-1),
        ["a", "b", "sigma"],
        {"sigma": (0, None)},
        vectorized=True,
    )


def uniformity(method, simulate):
    """The smallest chi-squared p-value over the parameters, and how many runs were refused."""
    rng, ranks = np.random.default_rng(0), []
    for _ in range(RUNS):
        truth, model = simulate(rng)
        try:
            ranks.append((method(model, rng=rng).sample(DRAWS, rng) < truth).sum(axis=0))
        except bh.InferenceError:
            continue
    counts = [np.bincount(column // 2, minlength=10) for column in np.transpose(ranks)]
    return min(stats.chisquare(count).pvalue for count in counts), RUNS - len(ranks)


@pytest.mark.parametrize("simulate", [logistic, unknown_noise])
@pytest.mark.parametrize("method", [bh.importance, bh.metropolis, bh.hmc])
def test_ranks_are_uniform(method, simulate):
    p, refused = uniformity(method, simulate)
    print(
        f"\n{method.__name__}, {simulate.__name__}: smallest p {p:.3f}, {refused} of {RUNS} refused"
    )
    assert p > 0.001
    assert refused <= RUNS / 50


def test_control_a_posterior_that_counts_the_data_thrice_is_detected():
    def overconfident(model, rng):
        thrice = bh.Model(
            model.log_prior, lambda t: 3 * model.log_likelihood(t), model.names, vectorized=True
        )
        return bh.importance(thrice, rng=rng)

    assert uniformity(overconfident, logistic)[0] < 0.001
