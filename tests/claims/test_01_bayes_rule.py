"""What notebook 1 says is so, and stays so when its numbers are changed."""

import numpy as np
import pytest
from notebook_tools import assert_quoted, explorer, variables, with_change
from numpy.testing import assert_allclose
from scipy import stats

from bayes_helpers.exercises import EXERCISES

ILL, FACTOR = "P(ill | positive)", "Bayes factor, fair over bent"
CREDIBLE, LOPSIDED = "credible intervals that hit", "too low costs 4 times as much"


@pytest.mark.parametrize(
    ("name", "settings", "entry", "begins", "prose"),
    [
        ("screening", dict(sensitivity=0.99), ILL, "9.1%", "from 8.3% to 9.1%"),
        ("screening", dict(specificity=0.99), ILL, "47.6%", "jumps to 47.6%"),
        ("screening", dict(base_rate=0.5), ILL, "90.0%", "now means 90%"),
        ("screening", dict(base_rate=0.001), ILL, "0.9%", "0.9% in place of 8.3%"),
        ("fridge", dict(noise_variance=10), "posterior mean", "4.1", "almost to the prior"),
        ("fridge", dict(prior_variance=10), "posterior mean", "5.9", "copies the likelihood"),
        ("fridge", dict(reading=4), "evidence", "0.325", "from 0.33 to 0.0016"),
        ("fridge", dict(reading=8), "evidence", "0.00157", "from 0.33 to 0.0016"),
        ("models", {}, FACTOR, "2.5", "by a factor of 2.5"),
        ("models", dict(k=13), FACTOR, "1.5", "takes the lead at 14"),
        ("models", dict(k=14), FACTOR, "0.7", "takes the lead at 14"),
        ("models", dict(k=17), FACTOR, "0.0228", "a factor of about 44"),
        ("models", dict(k=17, b=0), FACTOR, "1", "goes to 1"),
        ("tossing", dict(N=1), "this toss", "heads", "One head rules out"),
        ("tossing", dict(N=2), "moved by", "-0.17", "It is tails, and it moves the mean by 0.17"),
        ("tossing", dict(N=30), "moved by", "-0.02", "Toss 30 moves the mean by 0.02"),
        ("guessing", dict(loss=LOPSIDED, guess=0.3), "posterior below your guess", "80%", "80% of"),
        ("covering", dict(truth=4), CREDIBLE, "98%", "hit 98% of the time"),
        ("covering", dict(truth=8), "confidence intervals that hit", "95%", "the same ones miss"),
    ],
)
def test_the_readout_says_what_the_prose_says(name, settings, entry, begins, prose):
    assert_quoted(1, name, settings, entry, begins, prose)


def assert_the_fridge_is_exact(found):
    exact, live = found["exact"], found["fridge"]
    assert_allclose([found["evidence"], live.readout["evidence"]], np.exp(exact.log_evidence), 1e-6)
    assert_allclose(live.readout["posterior mean"], exact.mean[0])
    assert_allclose(found["credible"], exact.interval(0.95)[0], atol=found["step"])
    centre, half = found["intervals"](found["reading"], *found["fridge_model"])["credible"]
    assert_allclose([centre - half, centre + half], exact.interval(0.95)[0], atol=1e-4)


def test_the_rectangles_the_explorer_and_the_borrowed_interval_agree_with_the_exact_posterior():
    explorer(1, "fridge").reset()
    assert_the_fridge_is_exact(variables(1))


def test_each_loss_picks_its_own_summary_of_the_exact_posterior():
    found, exact = variables(1), stats.beta(2, 8)
    best = [found["theta"][loss.argmin()] for loss in found["expected_losses"].values()]
    summaries = [exact.mean(), exact.median(), 1 / 8, exact.ppf(0.8)]
    assert_allclose(best, summaries, atol=found["delta"])
    assert_allclose(list(found["centres"].values()), summaries[:3], atol=found["delta"])


def test_a_person_who_is_probably_well_should_still_be_examined():
    found = variables(1)
    assert_allclose([found["if_examined"], found["if_at_home"]], [99 / 108, 50 * 9 / 108])


def test_each_interval_keeps_its_own_promise_and_not_the_other():
    found = variables(1)

    def rates(truth, y):
        return [int(rate[:-1]) / 100 for rate in found["hit_rates"](truth, y)]

    tolerance = 0.005 + 4 * np.sqrt(0.9 * 0.1 / 10_000)  # rounding, and Monte Carlo error
    ours, half = found["like_ours"], 1.96 * np.sqrt(0.5)
    inside = np.diff(found["exact"].posterior.cdf([6 - half, 6 + half]))[0]
    assert round(inside, 1) == 0.9
    given_reading = rates(found["fridges"][ours], found["readings"][ours])
    assert_allclose(given_reading, [inside, 0.95], atol=tolerance)
    # At 7 degrees the credible interval's centre, (4 + 2y) / 3, has mean 6 and variance 2/9.
    near = 7 + 1.96 * np.sqrt(1 / 3) * np.array([-1, 1])
    covered = np.diff(stats.norm(6, np.sqrt(2 / 9)).cdf(near))[0]
    assert_allclose(rates(7, 7 + found["noise"]), [0.95, covered], atol=tolerance)


def test_at_eight_degrees_about_a_third_of_the_credible_intervals_hit():
    near = 8 + 1.96 * np.sqrt(1 / 3) * np.array([-1, 1])
    covered = np.diff(stats.norm(20 / 3, np.sqrt(2 / 9)).cdf(near))[0]
    assert round(1 / covered) == 3
    live = explorer(1, "covering")
    live.set(truth=8)
    shown = int(live.readout[CREDIBLE][:-1]) / 100
    assert_allclose(shown, covered, atol=0.005 + 4 * np.sqrt(2 / 9 / 20_000))


def test_toss_by_toss_ends_at_the_beta_posterior_and_the_dogmatic_one_is_narrower():
    found = variables(1)
    heads, theta = found["tosses"].sum(), found["theta"]
    assert_allclose(found["beliefs"][-1], stats.beta.pdf(theta, heads + 1, 31 - heads), atol=1e-6)
    assert np.cov(theta, aweights=found["dogmatic"]) < np.cov(theta, aweights=found["at_once"]) / 4


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reading = 6", "reading = -3.5"),
        ("prior_mean, prior_variance = 4, 1", "prior_mean, prior_variance = -18, 90"),
        ("noise_variance = 0.5", "noise_variance = 0.01"),
    ],
)
def test_everything_about_the_fridge_follows_a_changed_number(old, new):
    found = with_change(1, old, new)
    assert found["evidence"] != variables(1)["evidence"]
    assert_the_fridge_is_exact(found)


def test_a_changed_base_rate_reaches_the_explorer_and_the_decision():
    found = with_change(1, "base_rate = 0.01 ", "base_rate = 0.0002 ")
    assert found["screening"].readout[ILL] == "0.2%"
    assert found["if_at_home"] < found["if_examined"]


def test_the_models_follow_a_changed_number_of_tosses():
    found = with_change(1, "heads, trials = 12, 20", "heads, trials = 60, 100")
    assert_allclose(found["models"].readout[FACTOR], 101 * stats.binom.pmf(60, 100, 0.5))


def test_a_base_rate_of_zero_survives_a_positive_test():
    found = with_change(1, "base_rate = 0.01 ", "base_rate = 0 ")
    assert found["health_posterior"][0] == 0
    assert found["screening"].readout[ILL] == "0.0%"


def test_with_no_tosses_the_prior_stands_and_neither_model_wins():
    found = with_change(1, "k, N = 8, 10", "k, N = 0, 0")
    assert_allclose(found["coin_posterior"], found["coin_prior"])
    assert found["shapes"] == ["peaks at 0.5", "is flat", "peaks at 0.5"]
    models = with_change(1, "heads, trials = 12, 20", "heads, trials = 0, 0")["models"]
    models.set(k=1)
    assert_allclose(models.readout[FACTOR], 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("base_rate = 0.01 ", "base_rate = 5 ", "Shares run from 0 to 1"),
        ("k, N = 8, 10", "k, N = 8, 5", "k must be"),
        ("noise_variance = 0.5", "noise_variance = 0", "variance must be above"),
        ("reading = 6", "reading = 60", "rounds to zero"),
        ("= 12, 20", "= 25, 20", "heads must be"),
        ("= 0.7, 30", "= 0.7, 0", "at least one toss"),
        ("inspected = 1, 8", "inspected = 1.5, 8", "faulty must be"),
    ],
)
def test_an_impossible_number_stops_the_run_with_its_cause(old, new, cause):
    with pytest.raises(AssertionError, match=cause):
        with_change(1, old, new)


@pytest.mark.parametrize(
    ("name", "answer", "hint"),
    [
        ("1.2", 98.37, "percentage"),
        ("1.2", 0.984, "Did you round?"),
        ("1.5", 81, "percentage"),
        ("1.5", 123 / 342, "That is the prior"),
        ("1.6", 0.25, "odds"),
    ],
)
def test_a_likely_slip_is_recognised(name, answer, hint):
    assert hint in EXERCISES[name].judge(answer).message
