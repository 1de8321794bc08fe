"""The exercises of notebooks 5, 6 and 7."""

from functools import cache

import numpy as np
from scipy import signal, special

from .. import datasets, examples
from ..approximate.chains.result import ess
from ..approximate.grid import grid
from ..inputs import Array
from .judging import Exercise, Question


def _weighted(f: Array, log_p: Array, log_q: Array) -> tuple[float, float]:
    weights = special.softmax(log_p - log_q)
    return weights @ f, 1 / (weights @ weights)


@cache
def _ld50_below() -> float:
    result = grid(examples.bioassay(), [(-5, 12), (0, 60)], points=[700, 401])
    a, b = np.moveaxis(result.theta, -1, 0)
    return result.mass[-a / b < -0.2].sum()


def _accept(log_ratio: float) -> float:
    return np.exp(min(0, log_ratio))


def _risk(a: Array) -> tuple[float, float]:
    risk = special.expit(a)
    return risk.mean(), risk.std() / np.sqrt(ess(risk))


def _chains_like_the_bioassay(correlation: float) -> tuple[Array]:
    noise = np.random.default_rng(0).normal(size=(4, 500))
    return (1.3 + 1.1 * signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise),)


@cache
def _school_one() -> tuple[float, float, float]:
    """The posterior means of θ₁ and μ, and E[μ] + E[τ] E[η₁], from a grid over μ and τ."""
    table = datasets.eight_schools()
    y, variance = table["effect"], table["standard_error"] ** 2
    mu, tau = np.linspace(-20, 30, 101)[:, None, None], np.arange(0.1, 80, 0.2)[:, None]
    log_prior = examples.log_normal(mu, 0, 25) - np.log1p(tau**2 / 25)
    mass = special.softmax(
        log_prior + examples.log_normal(y, mu, variance + tau**2).sum(-1, keepdims=True)
    )
    eta = (y[0] - mu) * tau / (tau**2 + variance[0])  # its mean, given μ and τ
    means = [np.sum(mass * value) for value in (mu + tau * eta, mu, tau, eta)]
    return means[0], means[1], means[1] + means[2] * means[3]


F, LOG_Q = np.array([1.0, 4.0, -2.0]), np.array([-1.0, -2.5, -0.5])
PUSH = np.array([1.0, -0.5])

EXERCISES: dict[str, Exercise | Question] = {
    "5.1": Question(
        "c",
        {
            "a": "The share of useful draws stays the same. What about their number?",
            "b": "The error changes by a factor of two. The ESS is a count of draws.",
            "c": "The ESS is a fixed share of S, and the error falls as its square root.",
        },
    ),
    "5.2": Exercise(
        lambda: 0.16 / 0.005**2,
        slips={
            "The standard error falls as √S, so square it.": lambda: 0.16 / 0.005,
            "That is √S.": lambda: 0.4 / 0.005,
            "The variance of f is p(1 - p). You used it as the sd.": lambda: (0.16 / 0.005) ** 2,
        },
        rtol=1e-3,
    ),
    "5.3": Exercise(
        _weighted,
        [
            (F, np.array([-2.0, -2.0, -4.0]), LOG_Q),
            (F**2, np.array([-5000.0, -5001.0, -4999.5]), LOG_Q),
        ],
        {
            "The draws come from q, so divide by it.": lambda f, p, q: _weighted(f, p, 0 * q),
            "The weight is p̃ over q, and yours is upside down.": lambda f, p, q: _weighted(f, q, p),
            "np.exp underflowed to 0. Subtract the largest log weight first.": (
                lambda f, p, q: _weighted(f, np.log(np.exp(p - q)), 0 * q)
            ),
            "Your weights are unnormalised. Divide by their sum.": (
                lambda f, p, q: (np.exp(p - q) @ f, 1 / np.sum(np.exp(p - q) ** 2))
            ),
        },
    ),
    "5.4": Exercise(
        _ld50_below,
        slips={"That is the probability of being above -0.2.": lambda: 1 - _ld50_below()},
        atol=0.015,
    ),
    "6.1": Question(
        "b",
        {
            "a": "Look at its trace. How far does it get with each accepted step?",
            "b": "Longer steps are rejected more often, and still cover more ground.",
            "c": "The ESS counts independent draws, and these are correlated.",
        },
    ),
    "6.2": Exercise(
        lambda: 10_000 / 19,
        slips={
            "Each draw has partners on both sides: the sum is doubled.": lambda: 10_000 / 10,
            "The sum starts at t = 1, and not at 0.": lambda: 10_000 / 21,
            "Sum over all the lags, and not just the first.": lambda: 10_000 / 2.8,
        },
        atol=1,
    ),
    "6.3": Exercise(
        lambda log_p_old, log_p_new, log_q_forward, log_q_back: _accept(
            log_p_new - log_p_old + log_q_back - log_q_forward
        ),
        [(-3.0, -4.0, -1.0, -1.5), (-3.0, -1.0, -2.0, -1.0), (-900.0, -900.5, -0.2, -3.0)],
        {
            "This proposal is not symmetric, so q does not cancel.": lambda a, b, *_: _accept(
                b - a
            ),
            "Your ratio of q is upside down.": lambda a, b, forth, back: _accept(
                b - a + forth - back
            ),
            "That is the log of the probability.": lambda a, b, f, r: min(0, b - a + r - f),
            "A probability cannot exceed 1.": lambda a, b, forth, back: np.exp(
                b - a + back - forth
            ),
        },
    ),
    "6.4": Exercise(
        _risk,
        [_chains_like_the_bioassay(0.8), _chains_like_the_bioassay(0.5)],
        {
            "Keep the shape (chain, draw) when you call bh.ess.": lambda a: _risk(a.ravel()),
            "The draws are correlated. Divide by the root of the ESS, and not of their number.": (
                lambda a: (_risk(a)[0], special.expit(a).std() / np.sqrt(a.size))
            ),
            "That is the posterior sd. The standard error is that of the estimated mean.": (
                lambda a: (_risk(a)[0], special.expit(a).std())
            ),
            "Transform each draw, and average last.": lambda a: (
                special.expit(a.mean()),
                _risk(a)[1],
            ),
        },
        rtol=2e-3,
    ),
    "7.1": Question(
        "c",
        {
            "a": "Leapfrog's error does not pile up with distance. It depends on ε.",
            "b": "That is how Euler's error behaves. Read the leapfrog's error in both cases.",
            "c": "Leapfrog's energy error is of order ε².",
        },
    ),
    "7.2": Exercise(
        lambda step_size, n_steps: (1 + step_size**2) ** n_steps,
        [(0.5, 2), (0.1, 30)],
        {
            "That is the growth of the radius. The energy goes as its square.": (
                lambda e, n: (1 + e**2) ** (n / 2)
            ),
            "Each step multiplies the energy, so the factors compound.": lambda e, n: 1 + n * e**2,
        },
    ),
    "7.3": Exercise(
        lambda log_p_start, r_start, log_p_end, r_end: _accept(
            log_p_end - log_p_start + (r_start @ r_start - r_end @ r_end) / 2
        ),
        [
            (-2.0, PUSH, -3.0, PUSH / 2),
            (-2.0, PUSH, -1.0, PUSH[::-1]),
            (-7.0, PUSH, -6.5, 2 * PUSH),
        ],
        {
            "The momentum's energy is left out.": lambda a, _, b, __: _accept(b - a),
            "The momentum's energy is half of r·r.": lambda a, r, b, s: _accept(
                b - a + r @ r - s @ s
            ),
            "A probability cannot exceed 1.": lambda a, r, b, s: np.exp(
                b - a + (r @ r - s @ s) / 2
            ),
            "The sign is wrong: a gain in energy makes acceptance less likely.": (
                lambda a, r, b, s: _accept(a - b + (s @ s - r @ r) / 2)
            ),
        },
    ),
    "7.4": Exercise(
        lambda: _school_one()[0],
        slips={
            "That is the mean of μ. Add the school's own τη.": lambda: _school_one()[1],
            "Average last, because τ and η are correlated.": lambda: _school_one()[2],
        },
        atol=0.3,
    ),
}
