"""Laplace, variational inference and the scoreboard."""

from dataclasses import replace

import numpy as np
import pytest
from known_posteriors import KNOWN, REGRESSIONS
from numpy.testing import assert_allclose
from scipy import special

import bayes_helpers as bh


def assert_same_gaussian(result, known, tolerance):
    """Compare in whitened coordinates, where a thin direction counts as much as a wide one."""
    factor = np.linalg.cholesky(known.cov)
    assert_allclose(np.linalg.solve(factor, result.mean - known.mean), 0, atol=tolerance)
    white = np.linalg.solve(factor, np.linalg.solve(factor, result.cov).T)
    assert_allclose(white, np.eye(len(white)), atol=tolerance)


@pytest.mark.parametrize("case", REGRESSIONS)
def test_laplace_and_full_vi_are_exact_for_linear_regression(case):
    known = REGRESSIONS[case]
    laplace, full = bh.laplace(known.model), bh.variational(known.model, rng=0)
    assert_same_gaussian(laplace, known, 1e-4)
    assert_same_gaussian(full, known, 0.01)
    assert_allclose([laplace.log_evidence, full.elbo], known.log_evidence, atol=1e-3)
    assert "Close: " in repr(laplace)


@pytest.mark.parametrize("case", REGRESSIONS)
def test_mean_field_variances_are_one_over_the_diagonal_of_the_precision(case):
    known = REGRESSIONS[case]
    result, correlation = (
        bh.variational(known.model, "mean-field", rng=0),
        known.cov / np.outer(known.sd, known.sd),
    )
    assert_allclose(
        result.cov, np.diag(known.sd**2 / np.diag(np.linalg.inv(correlation))), rtol=0.01
    )
    assert_allclose((result.mean - known.mean) / known.sd, 0, atol=0.01)
    assert "Not reliable" in repr(result) or case != "correlation -0.99999"


@pytest.mark.parametrize("family", ["full", "mean-field"])
@pytest.mark.parametrize("case", KNOWN)
def test_the_elbo_is_below_the_evidence(case, family):
    result = bh.variational(KNOWN[case].model, family, rng=0)
    assert result.elbo < KNOWN[case].log_evidence + 4 * result.elbo_mcse + 1e-6


def test_vi_finds_the_closed_form_optimum_for_a_skewed_posterior():
    # For a Gamma(α, β) on the log scale, s² = 1/α and exp(m + s²/2) = α/β.
    result = bh.variational(KNOWN["bounded, with a gradient"].model, rng=0)
    assert_allclose([result.mean[0], result.cov[0, 0]], [1.5, 1.5**2 * np.expm1(1 / 3)], rtol=0.03)


def test_laplace_on_the_log_scale_matches_its_closed_form():
    result = bh.laplace(KNOWN["bounded, with a gradient"].model)
    assert_allclose([result.mode[0], result.mean[0]], [1.5, 1.5 * np.exp(1 / 6)], rtol=1e-5)
    assert_allclose(result.log_evidence, 3 * np.log(1.5) - 3 + np.log(2 * np.pi / 3) / 2, atol=1e-5)
    assert_allclose(
        result.interval()[0], 1.5 * np.exp(special.ndtri([0.025, 0.975]) / np.sqrt(3)), rtol=1e-5
    )


def test_covariances_of_bounded_parameters_are_on_their_own_scale():
    inner = bh.examples.gaussian([[0.5, 0.3], [0.3, 0.4]])
    model = bh.Model(
        lambda t: -np.log(t).sum(-1),
        lambda t: inner.log_likelihood(np.log(t)),
        ["a", "b"],
        dict.fromkeys("ab", (0, None)),
    )
    mean = np.exp([0.25, 0.2])
    assert_allclose(
        bh.laplace(model).cov, np.outer(mean, mean) * np.expm1([[0.5, 0.3], [0.3, 0.4]]), rtol=1e-4
    )


@pytest.mark.parametrize("with_gradient", [True, False])
def test_laplace_matches_the_published_challenger_fit_in_raw_units(with_gradient):
    flights = bh.datasets.challenger()
    X = bh.polynomial_features(flights["temperature_f"], 1)
    model = bh.examples.logistic_regression(X, flights["distressed"], None, trials=6)
    result = bh.laplace(model if with_gradient else replace(model, gradient=None))
    assert_allclose([result.mode, result.sd], [[5.085, -0.1156], [3.052, 0.0470]], rtol=1e-3)
    risk = special.expit(X @ result.mode)
    assert_allclose(result.cov, np.linalg.inv(X.T * 6 * risk * (1 - risk) @ X), rtol=1e-4)


@pytest.mark.parametrize(
    "log_density",
    [lambda t: -abs(t[0]), lambda t: -(t[0] ** 4), lambda t: -t[0] if t[0] > 0 else -np.inf],
    ids=["kink", "flat top", "edge"],
)
def test_laplace_refuses_a_top_without_negative_curvature(log_density):
    with pytest.raises(bh.InferenceError, match="no smooth mode with negative curvature"):
        bh.laplace(bh.Model(lambda t: 0.0, log_density, ["a"]))


@pytest.mark.parametrize("method", [bh.laplace, bh.variational])
def test_two_modes_are_refused_unless_one_is_chosen(method):
    with pytest.raises(bh.InferenceError, match="separate modes"):
        method(bh.examples.two_modes())
    assert_allclose(method(bh.examples.two_modes(), start=[-3, 1]).mean, [-4, 0], atol=0.01)


def test_the_scoreboard_scores_counts_and_reports_refusals():
    known = REGRESSIONS["a line"]
    reference = bh.grid(known.model)

    def refuse(model):
        model.log_joint(np.zeros((7, 2)))
        raise bh.InferenceError("no")

    methods = {
        "stubborn": refuse,
        "mean-field": lambda model: bh.variational(model, "mean-field", 0),
    }
    scores = bh.compare(known.model, reference, rng=0, methods=methods).scores
    assert list(scores)[:6] == ["grid", "importance", "Metropolis", "HMC", "Laplace", "VI"]
    assert (scores["stubborn"].refusal, scores["stubborn"].evaluations) == ("no", 7)
    assert scores["HMC"].evidence_error is None
    shrinkage = np.sqrt(1 - (known.cov[0, 1] / known.sd.prod()) ** 2)
    assert_allclose(scores["mean-field"].sd_error, shrinkage - 1, atol=0.01)
    assert_allclose(scores["mean-field"].evidence_error, np.log(shrinkage), atol=0.06)


@pytest.mark.parametrize("name", bh.examples.targets())
def test_each_example_has_the_evidence_that_it_claims_and_a_correct_gradient(name):
    target = bh.examples.targets()[name]
    point, steps = np.array(target.start) + 0.1, 1e-6 * np.eye(2)
    slope = (target.model.log_joint(point + steps) - target.model.log_joint(point - steps)) / 2e-6
    assert_allclose(target.model.gradient(point), slope, rtol=1e-6)
    if name not in ("regression", "bioassay"):
        assert_allclose(target.truth.log_evidence, 0, atol=1e-3)


def test_laplace_draws_and_verdict_do_not_depend_on_where_the_climb_began():
    first, second = (bh.laplace(bh.examples.bioassay(), start=s) for s in ([0, 1], [4, 30]))
    assert_allclose(first.sample(5, rng=0), second.sample(5, rng=0), atol=1e-3)
    assert_allclose(first.efficiency, second.efficiency, rtol=1e-3)
