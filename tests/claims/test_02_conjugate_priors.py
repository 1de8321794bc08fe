"""What notebook 2 says is so, and stays so when its numbers are changed."""

import numpy as np
import pytest
from notebook_tools import assert_quoted, explorer, variables, with_change
from numpy.testing import assert_allclose
from scipy import integrate, signal, stats

import bayes_helpers as bh
from bayes_helpers.exercises import EXERCISES

FACTOR = "Bayes factor, fair over biased"
DOUBLED = dict(N=20, prior_variance=1, noise_variance=2)


@pytest.mark.parametrize(
    ("name", "settings", "entry", "begins", "prose"),
    [
        ("coin", dict(N=0), "posterior", "Beta(6, 14)", "the posterior is the prior"),
        ("coin", dict(N=20), "weight of the prior", "50%", "exactly halfway"),
        ("prediction", dict(N=0), "predictive sd", "8.944", "every count is equally probable"),
        ("prediction", dict(N=300), "predictive sd", "2.8", "the two nearly agree"),
        ("prediction", dict(N=300), "plug-in sd", "2.68", "the two nearly agree"),
        ("euro_priors", dict(a=1), FACTOR, "2.09", "*fair* coin, two to one"),
        ("euro_priors", dict(a=10), FACTOR, "0.69", "about a third of its value"),
        ("euro_priors", dict(a=50), FACTOR, "0.51", "about two to one"),
        ("measuring", dict(N=20), "posterior sd", "0.21", "falls to 0.21"),
        ("measuring", dict(N=20), "predictive sd", "1.02", "stays just above"),
        ("measuring", dict(N=20), "posterior mean", "1.773", "returns to 1.773"),
        ("measuring", DOUBLED, "posterior mean", "1.773", "returns to 1.773"),
        ("horses", {}, "posterior mean", "0.46", "from 0.46 to 0.61"),
        ("horses", dict(N=200), "posterior mean", "0.61", "from 0.46 to 0.61"),
        ("horses", {}, "posterior sd", "0.094", "from 0.094 to 0.055"),
        ("horses", dict(N=200), "posterior sd", "0.055", "from 0.094 to 0.055"),
    ],
)
def test_the_readout_says_what_the_prose_says(name, settings, entry, begins, prose):
    assert_quoted(2, name, settings, entry, begins, prose)


def test_the_bayes_factors_for_the_births_are_those_of_a_numerical_integral():
    theta, factors = np.linspace(0, 1, 20_001), {}
    for name, rival in variables(2)["rivals"].items():
        product = stats.binom.pmf(437, 980, theta[1:-1]) * rival.prior.pdf(theta[1:-1])
        factors[name] = stats.binom.pmf(437, 980, 0.485) / integrate.trapezoid(product, theta[1:-1])
    assert [row[2] for row in variables(2)["verdicts"]] == [f"{f:.2f}" for f in factors.values()]
    assert round(factors["Beta(1, 1)"], 2) == 1.25
    assert round(factors["worth 200 births"], 2) == round(min(factors.values()), 2) == 0.20


def test_only_the_strongest_sceptic_has_the_usual_share_in_the_interval():
    sceptics = variables(2)["sceptics"]
    assert [n for n, fit in sceptics.items() if fit.interval(0.95)[0, 1] > 0.485] == [2000]
    assert_allclose(sceptics[200].prior.interval(0.95), [0.485 - 0.07, 0.485 + 0.07], atol=0.002)


def test_a_symmetric_beta_prior_gives_bias_two_to_one_and_any_prior_six_to_one():
    found, sizes = variables(2), np.geomspace(0.01, 1e6, 2000)
    factors = found["fair_over_biased"](140, 250, sizes)
    assert 45 < sizes[factors.argmin()] < 55
    assert round(1 / factors.min()) == 2
    peak = stats.binom.pmf(140, 250, np.linspace(0, 1, 1001)).max()
    assert_allclose(found["best_case"], peak / stats.binom.pmf(140, 250, 0.5))
    assert round(found["best_case"]) == 6


def test_a_flat_prior_is_logistic_in_the_log_odds():
    assert stats.kstest(variables(2)["log_odds"], "logistic").pvalue > 0.001
    middle, _, outer = np.diff(stats.logistic.cdf([-1, 1, 3, 5]))
    assert round(middle / outer) == 11


def test_the_predictions_by_hand_are_the_closed_forms():
    found = variables(2)
    assert_allclose(found["averaged"], stats.betabinom.pmf(np.arange(31), 30, 4, 3))
    assert round(1 / found["averaged"][:11].sum()) == 7
    assert_allclose(found["predicted"], stats.nbinom.pmf(np.arange(5), 124, 202 / 203), atol=1e-4)


@pytest.mark.parametrize(
    ("density", "g", "eta"),
    [
        (stats.bernoulli.pmf, lambda t: 1 - t, lambda t: np.log(t / (1 - t))),
        (lambda y, t: stats.norm.pdf(y, t, 2), lambda t: np.exp(-(t**2) / 8), lambda t: t / 4),
        (stats.poisson.pmf, lambda t: np.exp(-t), np.log),
    ],
)
def test_the_table_of_exponential_families_leaves_a_factor_free_of_theta(density, g, eta):
    y, theta = np.array([[0], [1]]), np.linspace(0.1, 0.9, 5)
    h = density(y, theta) / (g(theta) * np.exp(eta(theta) * y))
    assert_allclose(h / h[:, :1], 1)


def test_the_sum_is_sufficient_under_gaussian_noise_and_not_under_cauchy_noise():
    posteriors = variables(2)["posteriors"]
    assert_allclose(*posteriors["Gaussian"])
    assert [len(signal.find_peaks(curve)[0]) for curve in posteriors["Cauchy"]] == [1, 2]


@pytest.mark.parametrize("y", [0, 8, 10])
def test_the_conflict_has_the_exact_gaussian_evidence(y):
    live = explorer(2, "conflict")
    live.set(y=y)
    assert_allclose(live.readout["log evidence, Gaussian prior"], stats.norm.logpdf(y, 0, 2**0.5))


def test_a_far_larger_study_does_not_overflow():
    found = with_change(2, "k, N = 437, 980", "k, N = 43700, 98000")
    assert_allclose(found["log_evidence"](43700, 98000, 1, 1), -np.log(98001))
    assert_allclose(found["sceptics"][2].mean, 437 / 980, atol=1e-5)


def test_the_gaussian_explorer_follows_a_changed_prior():
    found = with_change(2, "m, prior_variance = 0, 0.5", "m, prior_variance = 10, 0.02")
    fit = bh.gaussian_gaussian(found["y"][:5], prior_mean=10, prior_variance=0.02, noise_variance=1)
    assert_allclose(found["measuring"].readout["posterior mean"], fit.mean[0])


def test_the_horse_kicks_follow_a_changed_prior():
    found = with_change(2, "alpha, beta = 2, 2", "alpha, beta = 0.5, 30")
    assert_allclose(found["kicks"].mean, 122.5 / 230)
    assert_allclose(found["horses"].readout["posterior mean"], 22.5 / 80)


def test_the_euro_explorer_follows_changed_spins():
    found = with_change(2, "heads, spins = 140, 250", "heads, spins = 3, 20")
    expected = stats.binom.pmf(3, 20, 0.5) / stats.betabinom.pmf(3, 20, 10, 10)
    assert_allclose(found["euro_priors"].readout[FACTOR], expected)


def test_a_vague_prior_leaves_the_measurements_in_plain_view():
    found = with_change(2, "m, prior_variance = 0, 0.5", "m, prior_variance = 0, 1000")
    assert np.ptp(found["y"]) > np.ptp(found["view"]) / 4


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= 0.3, 20", "= 0, 20", "both a and b"),
        ("trials = 3, 5", "trials = 6, 5", "successes must be"),
        ("= 140, 250", "= 140, 100", "heads must be"),
        ("noise_variance = 2, 1", "noise_variance = 2, 0", "variance must be above"),
    ],
)
def test_an_impossible_number_stops_the_run_with_its_cause(old, new, cause):
    with pytest.raises(AssertionError, match=cause):
        with_change(2, old, new)


@pytest.mark.parametrize(
    ("name", "answer", "hint"),
    [
        ("2.4", stats.gamma(26, 22).sf(1), "second argument is a shift"),
        ("2.4", stats.gamma(24, scale=1 / 20).sf(1), "prior is left out"),
        ("2.4", 77.7, "percentage"),
        ("2.5", 0.5, "flat in log"),
    ],
)
def test_a_likely_slip_is_recognised(name, answer, hint):
    assert hint in EXERCISES[name].judge(answer).message
