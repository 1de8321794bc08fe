"""What notebook 4 says about its numbers and pictures."""

import numpy as np
import pytest
from notebook_tools import assert_quoted, explorer, variables, with_change
from numpy.testing import assert_allclose
from scipy import special, stats
from test_exercises import attempt

import bayes_helpers as bh
from bayes_helpers.exercises import EXERCISES

ERROR, RISK = "error in the evidence", "risk per ring at 31 °F"


@pytest.mark.parametrize(
    ("name", "settings", "entry", "begins", "prose"),
    [
        ("coin_grid", dict(K=100), ERROR, "-4.6", "near 4.6%"),
        ("coin_grid", dict(K=100), "lost mass", "4.6", "which is the lost mass"),
        ("coin_grid", dict(K=100, high=0.7), ERROR, "-0.065", "0.07% of mass"),
        ("line_grid", dict(reach=20), "cells K", "324", "a single cell of the 324"),
        ("toxin", dict(prior_variance=1), "mean of b", "1.", "drops below 2"),
        ("toxin", dict(prior_variance=1000), "mean of b", "11.", "nearly that of the flat prior"),
        ("challenger", {}, RISK, "72%", "about 70% at 31 °F"),
        ("challenger", {}, "at 70 °F", "5%", "about 5% on a mild day"),
        ("challenger", dict(prior_variance=100), RISK, "74%", "Little changes"),
        ("challenger", dict(prior_variance=0.25), RISK, "42%", "by 30 points, to 42%"),
        ("challenger", dict(prior_variance=0.25), "at 70 °F", "12%", "by 7, to 12%"),
    ],
)
def test_the_readout_says_what_the_prose_says(name, settings, entry, begins, prose):
    assert_quoted(4, name, settings, entry, begins, prose)


def coin_error(found, cells):
    result = bh.grid(found["coin"], [(0, 1)], cells)
    return np.exp(result.log_evidence) - np.exp(found["exact_coin"].log_evidence)


def test_doubling_the_cells_gains_sixteen_if_the_end_slopes_match_and_otherwise_four():
    level, tilted = variables(4), with_change(4, "heads, tosses = 2, 10", "heads, tosses = 0, 10")
    assert round(coin_error(level, 40) / coin_error(level, 80)) == 16
    assert round(coin_error(tilted, 40) / coin_error(tilted, 80)) == 4
    # With no heads, p̃ is 6θ(1 - θ)¹¹, whose slopes at the ends are 6 and 0.
    assert_allclose(coin_error(tilted, 200), 6 / 24 / 200**2, rtol=1e-3)


def test_the_grid_by_hand_has_the_exact_marginals_and_its_draws_keep_their_dependence():
    found = variables(4)
    y = found["kilograms"]
    mu = stats.t(len(y) - 1, y.mean(), stats.sem(y))
    assert_allclose(found["mu_mass"] / found["d_mu"], mu.pdf(found["mus"]), atol=2e-3)
    sigma = stats.invgamma((len(y) - 1) / 2, scale=len(y) * y.var() / 2)
    exact = 2 * found["sigmas"] * sigma.pdf(found["sigmas"] ** 2)
    assert_allclose(found["sigma_mass"] / found["d_sigma"], exact, atol=2e-3)
    wide = found["sigma_draws"] > np.median(found["sigma_draws"])
    assert found["mu_draws"][wide].std() > 1.3 * found["mu_draws"][~wide].std()


def test_a_very_wide_range_puts_nearly_all_the_mass_in_one_cell():
    assert bh.grid(variables(4)["line"], [(-20, 20)] * 2, 18).mass.max() > 0.99


def test_the_challenger_risk_agrees_with_a_wide_grid_written_with_scipy():
    found = variables(4)
    a, b = np.meshgrid(np.linspace(-9, 2, 150), np.linspace(-6, 4, 150))
    log_p = -(a**2 + b**2) / 20
    for degrees, distressed in found["flights"][["temperature_f", "distressed"]]:
        log_p += stats.binom.logpmf(distressed, 6, special.expit(a + b * (degrees - 70) / 10))
    risk = np.sum(special.softmax(log_p) * special.expit(a - 3.9 * b))
    assert_allclose(found["ring_risk"](found["rings"], 31)[0], risk, atol=1e-4)


def test_the_range_of_the_challenger_grid_suits_the_flat_prior_too():
    whole = bh.grid(bh.examples.challenger(None))
    any_ring = np.sum(whole.mass * (1 - special.expit(-whole.theta @ [1, -3.9]) ** 6))
    assert_allclose([EXERCISES["4.5"].solution(), 0.967], any_ring, atol=5e-4)


def test_another_number_of_cells_runs_to_the_end():
    found = with_change(4, "K = 10", "K = 20")
    assert_allclose(found["coarse"].mass, found["mass"])
    assert found["coin_grid"].settings["K"] == len(found["mass"]) == 20


def test_the_error_panel_follows_the_coin():
    live = with_change(4, "heads, tosses = 2, 10", "heads, tosses = 8, 10")["coin_grid"]
    errors = live.figure(high=0.8).axes[1].lines[1].get_ydata()
    assert_allclose(errors[-1], stats.beta(10, 4).sf(0.8), rtol=1e-3)


def test_the_model_and_the_exact_line_share_their_noise():
    live = with_change(4, "noise_sd = 1.0, 0.5", "noise_sd = 1.0, 0.8")["line_grid"]
    assert abs(float(live.readout["error in the log evidence"])) < 1e-3
    assert live.readout["posterior sds"] != explorer(4, "line_grid").readout["posterior sds"]


def test_the_explorer_follows_the_launch_temperature():
    found = with_change(4, "launch_temperature = 31", "launch_temperature = 36")
    by_hand = found["ring_risk"](found["rings"], 36)[0]
    assert found["challenger"].readout["risk per ring at 36 °F"] == f"{by_hand:.0%}"


def test_the_grid_and_the_exact_answer_share_a_changed_prior():
    found = with_change(4, "prior_a, prior_b = 2, 2", "prior_a, prior_b = 2, 5")
    assert_allclose([found["theta"] @ found["mass"], *found["exact_coin"].mean], 4 / 17, rtol=0.01)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("K = 10", "K = 2.5", "K must be a whole number"),
        ("shuttle_prior_variance = 10", "shuttle_prior_variance = 0", "0.01 or more"),
    ],
)
def test_an_impossible_number_stops_the_run_with_its_cause(old, new, cause):
    with pytest.raises(AssertionError, match=cause):
        with_change(4, old, new)


@pytest.mark.parametrize(
    ("name", "old", "new", "hint"),
    [
        ("4.2", "0.01 /", "1 /", "holds all the mass"),
        ("4.5", "np.sum(shuttle.mass * ", "np.mean(", "every cell alike"),
        ("4.5", "shuttle.mass * ", "", "by its mass first"),
        ("4.5", "(1 - risk)**6", "(1 - np.sum(shuttle.mass * risk))**6", "average last"),
        ("4.6", " / d_second", "", "strips' masses"),
        ("4.6", "axis=0", "axis=1", "summed away the second"),
        ("4.6", "/ d_second", "/ (d_first * d_second)", "not by a cell's area"),
    ],
)
def test_a_classic_slip_is_recognised(name, old, new, hint):
    assert hint in attempt(name, old, new).partition("Hint:")[2]
