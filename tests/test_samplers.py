"""The samplers, against closed forms. Tolerances are four Monte Carlo standard errors."""

import importlib
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_posteriors import KNOWN
from numpy.testing import assert_allclose
from scipy import signal, stats

import bayes_helpers as bh
from bayes_helpers.approximate.metropolis import accept_or_stay
from bayes_helpers.automatic import space

each_chain_sampler = pytest.mark.parametrize("method", [bh.metropolis, bh.hmc])
ROUND, BANANA = bh.examples.gaussian(np.eye(2)), bh.examples.banana()


def assert_within_error(result, known):
    assert (np.abs(result.mean - known.mean) < 4 * result.mcse).all()
    assert (np.abs(result.sd - known.sd) < 4 * result.mcse_sd).all()


@each_chain_sampler
@pytest.mark.parametrize("case", KNOWN)
def test_a_default_run_converges_to_the_exact_posterior(method, case):
    result = method(KNOWN[case].model, rng=0)
    assert result.rhat.max() < 1.01
    assert min(result.ess_bulk.min(), result.ess_tail.min()) >= 1000
    assert_within_error(result, KNOWN[case])


@each_chain_sampler
def test_control_without_the_acceptance_test_the_answer_is_wrong(method, monkeypatch):
    known, settings = KNOWN["a line"], dict(rng=0, step_size=0.25, draws=1000)
    if method is bh.hmc:
        settings["n_steps"] = 3
    assert_within_error(method(known.model, **settings), known)
    module = importlib.import_module(f"bayes_helpers.approximate.{method.__name__}")
    monkeypatch.setattr(
        module, "accept_or_stay", lambda a, b, ratio, rng: accept_or_stay(a, b, 0 * ratio, rng)
    )
    with pytest.raises(AssertionError):
        assert_within_error(method(known.model, **settings), known)


@each_chain_sampler
def test_control_without_the_jacobian_the_answer_is_wrong(method, monkeypatch):
    known, transform = KNOWN["every kind of bound"], space.to_bounded
    monkeypatch.setattr(
        space, "to_bounded", lambda z, *ends: (transform(z, *ends)[0], 0 * z, 0 * z)
    )
    result = method(known.model, rng=0, draws=500)
    with pytest.raises(AssertionError):
        assert_within_error(result, known)


def glide(position, momentum, step_size, n_steps):
    state = position, momentum, BANANA.gradient(position)
    for _ in range(n_steps):
        state = bh.leapfrog(*state, BANANA.gradient, step_size)
    return state[:2]


@given(
    st.lists(st.floats(-1.5, 1.5), min_size=4, max_size=4), st.floats(0.01, 0.1), st.integers(1, 20)
)
def test_leapfrog_is_reversible_and_preserves_volume(start, step_size, n_steps):
    start = np.array(start)
    position, momentum = glide(start[:2], start[2:], step_size, n_steps)
    back, flipped = glide(position, -momentum, step_size, n_steps)
    assert_allclose(np.r_[back, -flipped], start, atol=1e-9)
    nudged = start + 1e-20j * np.eye(4)  # a complex step differentiates without cancellation
    jacobian = np.hstack(glide(nudged[:, :2], nudged[:, 2:], step_size, n_steps)).imag / 1e-20
    assert_allclose(np.linalg.det(jacobian), 1, rtol=1e-9)


@pytest.mark.parametrize("method", [bh.metropolis, bh.hmc, bh.importance, bh.variational])
def test_the_same_seed_gives_the_same_answer(method):
    model = replace(bh.examples.bioassay(), gradient=None)
    first, again, other = (method(model, rng=seed) for seed in (1, np.random.default_rng(1), 2))
    assert np.array_equal(first.sample(50, rng=0), again.sample(50, rng=0))
    assert not np.array_equal(first.mean, other.mean)


def test_explicit_settings_give_exactly_that_run_and_its_diagnostics():
    result = bh.metropolis(
        ROUND, rng=0, step_size=1e-3, chains=3, draws=400, warmup=0, start=[5, 5]
    )
    assert result.draws.shape == (3, 400, 2)
    assert_allclose(np.diff(result.draws, axis=1).std(), 1e-3, rtol=0.06)
    assert not result.reliable
    assert "Not reliable" in repr(result)


@each_chain_sampler
@pytest.mark.parametrize("warmup", [0, 5, 400])
def test_a_run_of_given_length_is_tuned_and_kept_whole(method, warmup):
    result = method(KNOWN["a line"].model, rng=0, warmup=warmup, draws=300)
    assert result.draws.shape == (32, 300, 2)
    assert_within_error(result, KNOWN["a line"])


def test_metropolis_accepts_at_the_rate_that_theory_gives():
    result = bh.metropolis(bh.examples.gaussian([[1]]), rng=0, step_size=3, draws=2000)
    assert_allclose(result.acceptance_rate, 2 / np.pi * np.arctan(2 / 3), atol=0.01)


def test_ess_and_rhat_match_theory_for_known_chains():
    rng, chains = np.random.default_rng(0), np.zeros((4, 20_000))
    for t in range(1, 20_000):
        chains[:, t] = 0.8 * chains[:, t - 1] + 0.6 * rng.normal(size=4)
    assert_allclose(bh.ess(chains), 80_000 / 9, rtol=0.1)
    assert bh.ess(np.ones(100)) == 1
    assert bh.rhat(chains) < 1.01 < bh.rhat(chains + np.array([[0], [0], [0], [1]]))


@each_chain_sampler
def test_a_bound_that_was_not_declared_is_respected(method):
    model = bh.Model(lambda t: 0.0, lambda t: stats.expon.logpdf(t[..., 0]), ["a"], vectorized=True)
    assert_within_error(method(model, rng=0), KNOWN["kinked"]._replace(mean=1, cov=np.eye(1)))


CAUCHY = bh.Model(lambda t: 0.0, lambda t: -np.log1p(t[..., 0] ** 2), ["a"], vectorized=True)


@pytest.mark.parametrize(
    ("method", "model", "cause"),
    [
        (bh.metropolis, bh.examples.two_modes(30), "separate modes"),
        (bh.hmc, bh.examples.two_modes(), "separate modes"),
        (bh.hmc, bh.examples.funnel(), "divergences"),
        (bh.metropolis, bh.examples.funnel(), "No convergence|too heavy"),
        (bh.metropolis, CAUCHY, "too heavy"),
        (bh.importance, bh.examples.funnel(), "weights are not reliable"),
    ],
)
def test_a_run_that_cannot_be_trusted_raises_and_keeps_its_draws(method, model, cause):
    with pytest.raises(bh.InferenceError, match=cause) as caught:
        method(model, rng=0)
    assert caught.value.result.draws.shape[-1] == len(model.names)


@pytest.mark.parametrize("case", KNOWN)
def test_importance_sampling_finds_the_posterior_and_the_evidence(case):
    known = KNOWN[case]
    result = bh.importance(known.model, rng=0)
    error = 4 / np.sqrt(result.ess)
    assert result.ess >= 2000
    assert result.pareto_k < 0.7
    assert_allclose((result.mean - known.mean) / known.sd, 0, atol=error)
    assert_allclose(result.sd, known.sd, rtol=error)
    assert_allclose(result.log_evidence, known.log_evidence, atol=error)


def test_importance_sampling_weighs_separate_modes():
    result = bh.importance(bh.examples.two_modes(100), rng=0)
    assert_allclose(np.mean(result.sample(20_000, rng=0)[:, 0] > 0), 0.7, atol=0.025)
    assert_allclose(np.mean(result.draws[:1000, 0] > 0), 0.5, atol=4 * 0.016)  # in no order


@each_chain_sampler
def test_a_variance_that_lies_where_the_chains_never_go_is_refused(method):
    # A Student-t, and a slab that has a millionth of the mass and most of the variance.
    def log_density(t):
        slab = np.log(1e-6) + bh.log_normal(t[..., 0], 0, 3000**2)
        return np.logaddexp(stats.t.logpdf(t[..., 0], 4), slab)

    with pytest.raises(bh.InferenceError, match="tails of a are too heavy"):
        method(bh.Model(lambda t: 0.0, log_density, ["a"], vectorized=True), rng=0)


MILD_FUNNEL = bh.Model(
    lambda t: bh.log_normal(t[..., 1], 0, 4),
    lambda t: bh.log_normal(t[..., 0], 0, np.exp(t[..., 1])),
    ["a", "log variance"],
    vectorized=True,
)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("model", "sd"), [(MILD_FUNNEL, [np.e, 2]), (BANANA, [1, 1.5])])
def test_importance_sampling_reaches_the_tails_that_make_up_an_sd(model, sd, seed):
    assert_allclose(bh.importance(model, rng=seed).sd, sd, rtol=4 * 0.02)


def test_weights_that_are_level_at_the_top_have_no_tail():
    plateau = bh.Model(lambda t: 0.0, lambda t: -np.abs(t - [4, 5]).sum(-1), ["a"], vectorized=True)
    result = bh.importance(plateau, rng=0, proposal=stats.uniform(-10, 20))
    assert result.pareto_k == -np.inf
    assert result.reliable


@pytest.mark.parametrize("rho", [-0.9, 0.9])
def test_the_error_of_an_sd_matches_theory_whichever_way_the_draws_are_correlated(rho):
    # The squares of an autoregressive chain have the autocorrelation rho², whatever its sign.
    noise = np.random.default_rng(0).normal(size=(4, 50_000, 1))
    draws = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)
    result = replace(bh.hmc(bh.examples.gaussian([[1]]), rng=0), draws=draws, cov=np.eye(1))
    theory = np.sqrt((1 + rho**2) / (1 - rho**2) / (2 * draws.size))
    assert_allclose(result.mcse_sd, theory, rtol=0.1)


def test_pareto_k_recovers_a_known_tail():
    # Exponential(1) through an Exponential(λ) proposal has weights with k = 1 - 1/λ exactly.
    model = bh.Model(lambda t: 0.0, lambda t: -t[..., 0], ["a"], vectorized=True)
    for rate in (1.5, 5):
        result = bh.importance(model, rng=0, proposal=stats.expon(scale=1 / rate), draws=200_000)
        assert_allclose(result.pareto_k, 1 - 1 / rate, atol=4 * (2 - 1 / rate) / np.sqrt(1341))
    assert "Not reliable" in repr(result)


def test_rejection_sampling_is_exact_and_checks_its_bound():
    model, proposal = bh.examples.gaussian([[1]]), stats.norm(0, 2)
    result = bh.rejection(model, proposal, np.log(2), rng=0)
    assert stats.kstest(result.draws[:, 0], "norm").pvalue > 1e-3
    assert_allclose([result.acceptance_rate, result.log_evidence], [0.5, 0], atol=0.013)
    with pytest.raises(ValueError, match=r"log_bound is 0\.5, but"):
        bh.rejection(model, proposal, 0.5, rng=0)


def test_a_long_run_shows_progress_and_can_be_interrupted():
    code = """
import _thread, threading, bayes_helpers as bh
threading.Timer(3, _thread.interrupt_main).start()
try:
    bh.metropolis(bh.examples.banana(), chains=2, draws=10**7, step_size=1)
except KeyboardInterrupt:
    print("interrupted")
"""
    environment = {key: value for key, value in os.environ.items() if key != "TQDM_DISABLE"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "Metropolis steps" in printed
    assert printed.endswith("interrupted\n")


def test_a_chain_is_seldom_left_on_the_bioassays_steep_wall_to_prolong_the_run():
    lengths = [bh.hmc(bh.examples.bioassay(), rng=seed).draws.shape[1] for seed in range(40)]
    assert np.sum(np.greater(lengths, 500)) <= 1
