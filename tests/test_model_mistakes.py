"""Every method catches the usual mistakes in a model, and does not compute on them."""

import numpy as np
import pytest

import bayes_helpers as bh

Y = np.array([0.3, -1.2, 0.8])
NOISE = np.random.default_rng(0)

METHODS = {
    "grid": bh.grid,
    "given grid": lambda model: bh.grid(model, [(-3, 3)] * 2, 8),
}
MISTAKES = {
    "not summed": (lambda t: -((Y - t[0]) ** 2), False, "log_likelihood returned 3 values.*Sum"),
    "no return": (lambda t: None, False, "log_likelihood returned None"),
    "missing data": (lambda t: np.nan * t[0], False, "log_likelihood returned nan at a = "),
    "NaN where there is mass": (lambda t: np.log(t[0] + 1), False, "returned nan at a = -"),
    "impossible": (lambda t: -np.inf, False, "-inf (at|in) every"),
    "text": (lambda t: "1.0", False, "must return a real number"),
    "random": (lambda t: NOISE.normal(), False, "two answers"),
    "indexes rows": (lambda t: -(t[0] ** 2) - t[1] ** 2, True, "vectorized=True"),
    "sums over all θ": (lambda t: -np.sum(t**2), True, "vectorized=True"),
    "mixes θ": (lambda t: -((t - t.mean(0)) ** 2).sum(-1), True, "vectorized=True"),
    "vectorised, not summed": (lambda t: -((Y - t[..., :1]) ** 2), True, "sum over the data"),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_mistake_is_named(method, mistake):
    log_likelihood, vectorized, message = MISTAKES[mistake]
    model = bh.Model(
        lambda t: -(t**2).sum(-1) / 2, log_likelihood, ["a", "b"], vectorized=vectorized
    )
    with pytest.raises((ValueError, TypeError, bh.InferenceError), match=message):
        METHODS[method](model)


def test_a_function_that_changes_its_argument_spoils_nothing():
    def log_prior(theta):
        theta *= 0
        return 0.0

    theta = np.array([2.0])
    assert bh.Model(log_prior, lambda t: t[0], ["a"]).log_joint(theta) == 2
    assert theta[0] == 2
