"""What notebook 3 says about its numbers and pictures."""

import numpy as np
import pytest
from notebook_tools import assert_quoted, explorer, variables, with_change
from numpy.testing import assert_allclose
from scipy import stats
from test_exercises import attempt

import bayes_helpers as bh
from bayes_helpers.exercises import EXERCISES

WIDER, HOLDS = "extra width of the Student-t", "probability inside the plug-in band"


@pytest.mark.parametrize(
    ("name", "settings", "entry", "begins", "prose"),
    [
        ("degrees", {}, "best degree", "3", "peaks at 3"),
        ("degrees", dict(prior_variance=0.1), "best degree", "9", "a higher degree wins"),
        ("general_prior", dict(correlation=0), "slope after", "0.00 ± 0.71", "is its prior"),
        ("general_prior", dict(correlation=-0.5), "slope after", "-", "now lowers the slope"),
        ("line", dict(prior_variance=0.01), "slope", "0.0", "the lines lie flat"),
        ("unknown_noise", {}, WIDER, "42%", "42% wider"),
        ("unknown_noise", {}, HOLDS, "87.8%", "holds 88%"),
        ("unknown_noise", dict(N=50), WIDER, "2%", "shrinks to 2%"),
    ],
)
def test_the_readout_says_what_the_prose_says(name, settings, entry, begins, prose):
    assert_quoted(3, name, settings, entry, begins, prose)


def readouts(name, *steps):
    """The readout after each step, with no Reset in between."""
    live, seen = explorer(3, name), []
    live.reset()
    for step in steps:
        live.set(**step)
        seen.append(live.readout)
    live.reset()
    return seen


def test_too_little_noise_leaves_most_points_outside_the_band():
    found = variables(3)
    low, high = found["fit"].refit(noise_variance=0.01).predict(found["X"]).interval(0.95).T
    assert np.mean((low < found["y"]) & (found["y"] < high)) < 0.5


@pytest.mark.parametrize("k", range(10))
def test_a_point_dragged_to_the_top_widens_the_posterior_only_if_the_noise_is_unknown(k):
    found = variables(3)
    X, y = found["X"][:10], found["y"][:10]
    moved = np.where(np.arange(10) == k, found["data_space"]["ylim"][1], y)
    before, after = readouts("line", dict(N=10), dict(points=np.c_[X[:, 1], moved]))
    assert after["intercept"] != before["intercept"]
    assert after["slope"].split("±")[1] == before["slope"].split("±")[1]
    assert after["log evidence"] < before["log evidence"] - 5
    prior = found["relative_variance"], found["a"], found["b"]
    narrow, wide = (bh.regression_with_unknown_noise(X, v, *prior).sd for v in (y, moved))
    assert (wide > 1.3 * narrow).all()


def test_the_noise_is_pinned_down_more_tightly_than_the_prior_variance():
    steps = [dict(prior_variance=p, noise_variance=n) for p, n in [(0.28, 0.04), (1.4, 0.04)]]
    seen = readouts("variances", *steps, dict(prior_variance=0.28, noise_variance=0.2))
    losses = [readout["maximum"] - readout["log evidence"] for readout in seen]
    assert list(np.round(losses)) == [0, 2, 6]


@pytest.mark.parametrize("degree", [0, 3, 9])
def test_fit_times_occam_factor_is_the_gaussian_density_of_y(degree):
    found = variables(3)
    X, y = np.vander(found["x_cubic"], degree + 1), found["y_cubic"]
    log_fit, log_occam = found["fit_and_occam"](X, y, 10, 0.09)
    direct = stats.multivariate_normal(cov=10 * X @ X.T + 0.09 * np.eye(len(y))).logpdf(y)
    assert_allclose(log_fit + log_occam, direct)
    assert log_occam < 0


def test_the_student_t_is_the_gaussian_averaged_over_the_noise():
    found = variables(3)
    new, centre = found["new"], found["new"] @ found["mu_N"]
    c = new @ found["V_N"] @ new + 1
    end = found["student"].ppf(0.975)
    below = found["noise_given_data"].expect(lambda v: stats.norm.cdf(end, centre, np.sqrt(c * v)))
    assert_allclose(below, 0.975, rtol=1e-6)


def test_the_noise_posterior_is_bayes_rule_with_the_weights_integrated_out():
    found = variables(3)
    X, y, noises = found["X_few"], found["y_few"], np.array([0.05, 0.3, 2.0])
    unit = found["relative_variance"] * X @ X.T + np.eye(len(y))
    joint = [stats.multivariate_normal(cov=v * unit).logpdf(y) for v in noises]
    joint += stats.invgamma(found["a"], scale=found["b"]).logpdf(noises)
    assert_allclose(joint - found["noise_given_data"].logpdf(noises), found["unknown"].log_evidence)


def test_one_penguin_may_differ_from_the_line_by_0_8_kg():
    assert round(1.96 * np.sqrt(variables(3)["birds"].noise_variance), 1) == 0.8
    assert round(EXERCISES["3.5"].solution(), 3) == 0.401


def test_uncentred_years_give_an_eighth_of_the_slope():
    found = variables(3)
    year, co2 = found["year"][found["past"]], found["co2"][found["past"]]
    slope, intercept = np.polyfit(year, co2 - 330, 1)
    centred, raw = (float(found["straight_line"](origin)[1].split()[0]) for origin in (1975, 0))
    assert_allclose(centred, slope, atol=1e-3)
    assert round(slope / raw) == 8
    assert intercept < -2000
    assert round(np.var(co2 - 330 - slope * year - intercept)) == 6


def test_a_tenth_of_the_twelve_years_held_out_are_inside_the_band():
    found = variables(3)
    assert np.sum(~found["past"]) == 12 * 12
    assert round(found["inside"][~found["past"]].mean(), 1) == 0.1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("prior_variance = 1.0", "prior_variance = 30"),
        ("noise_variance = 0.25", "noise_variance = 4"),
        ("N = 50", "N = 3"),
    ],
)
def test_everything_follows_a_changed_number(old, new):
    found = with_change(3, old, new)
    found["line"].set(N=found["N"])
    scores = [found["log_fit"] + found["log_occam"], found["line"].readout["log evidence"]]
    assert_allclose(scores, found["first_form"])
    assert found["first_form"] != variables(3)["first_form"]
    assert_allclose(found["m_now"], found["fit"].mean)
    helper = found["unknown"].predict(found["new"]).interval(0.95)[0]
    assert_allclose(found["student"].interval(0.95), helper)


def test_the_map_of_the_evidence_follows_the_number_of_bumps():
    found = with_change(3, "bumps = 9", "bumps = 4")
    X = np.exp(-((found["x_wavy"][:, None] - np.linspace(-1, 1, 4)) ** 2) / (2 * 0.3**2))
    expected = stats.multivariate_normal(cov=5 * X @ X.T + 0.3 * np.eye(20)).logpdf(found["y_wavy"])
    assert_allclose(found["variances"].readout["log evidence"], expected)


def test_with_no_data_the_posterior_is_the_prior():
    found = with_change(3, "N = 50", "N = 0")
    assert_allclose(found["Sigma"], found["S"])
    assert not found["counts"].any()
    for name in ["line", "unknown_noise"]:
        before = found[name].readout
        found[name].set(N=1)
        assert found[name].readout == before


def test_a_vague_prior_leaves_the_data_in_plain_view():
    found = with_change(3, "prior_variance = 1.0", "prior_variance = 100")
    assert np.ptp(found["y"]) > np.ptp(found["data_space"]["ylim"]) / 4
    assert np.abs(found["prior_draws"]).max() < found["all_weights"]["xlim"][1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("prior_variance = 1.0", "prior_variance = 0", "variance must be above"),
        ("N = 50", "N = 50.5", "N must be a whole number"),
        ("= 0.8, 1.2, 0.05", "= -1, 1.2, 0.05", "S has no inverse"),
    ],
)
def test_an_impossible_number_stops_the_run_with_its_cause(old, new, cause):
    with pytest.raises(AssertionError, match=cause):
        with_change(3, old, new)


@pytest.mark.parametrize(
    ("name", "old", "new", "hint"),
    [
        ("3.2", " + 1 / prior_variance", "", "no prior"),
        ("3.2", "1 / prior_variance", "prior_variance", "Precisions add"),
        ("3.2", "(x @ y) / noise_variance", "(x @ y)", "divide Σxy"),
        (
            "3.3",
            "np.linalg.inv(S))\n    return Sigma @ (X.T @ y / noise_variance + np.linalg.solve(S, m))",
            "1 / S)\n    return Sigma @ (X.T @ y / noise_variance + (1 / S) @ m)",
            "inverts each entry",
        ),
        ("3.3", "np.linalg.inv(S)", "1 / S", "inverts each entry"),
        ("3.5", "21.5 - 20", "21.5", "beyond 20"),
        ("3.5", "sf(5,", "sf(5000,", "same units"),
        ("3.5", "bird.sd[0]", "bird.sd[0]**2", "as if it were an sd"),
        ("3.6", " + (mu - m) @ precision @ (mu - m)", "", "second term"),
        ("3.6", "(mu - m) @ precision @ (mu - m)", "mu @ precision @ mu", "not from zero"),
        ("3.6", "R / 2", "R", "half of R"),
        ("3.6", "len(y) / 2", "(len(y) + len(m)) / 2", "does not belong"),
    ],
)
def test_a_classic_slip_is_recognised(name, old, new, hint):
    assert hint in attempt(name, old, new).partition("Hint:")[2]


def test_a_small_probability_is_not_blamed_on_units():
    assert "units" not in EXERCISES["3.5"].judge(1e-12).message
