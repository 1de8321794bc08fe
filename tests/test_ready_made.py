"""The ready-made figures and explorers draw the right numbers, for any result and any units."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose
from scipy import stats

import bayes_helpers as bh
from bayes_helpers import plotting as bp
from bayes_helpers.automatic.sequence import Sequence
from bayes_helpers.built.widening import Widening
from bayes_helpers.plotting import estimates
from bayes_helpers.plotting.page import paint

rng = np.random.default_rng(0)
x = rng.uniform(30, 60, 300)
y = 100 + 0.9 * x + rng.normal(0, 0.5, 300)
X, EXACT = (
    np.c_[np.ones(300), x],
    bh.linear_regression(np.c_[x**0, x], y, 1e4, 0.25, names=["a", "b"]),
)
LINE = bh.build_model(
    dict(a=stats.norm(0, 100), b=stats.norm(0, 100)),
    lambda a, b, x: stats.norm(a + b * x, 0.5),
    dict(x=x, y=y),
    "y",
)
RESULTS = {
    "exact": lambda: EXACT,
    "grid": lambda: bh.grid(LINE),
    "laplace": lambda: bh.laplace(LINE),
    "variational": lambda: bh.variational(LINE, rng=0),
    "importance": lambda: bh.importance(LINE, rng=0),
    "hmc": lambda: bh.hmc(LINE, rng=0),
}


def numbers(text):
    return np.array(re.findall(r"-?[\d.]+(?:e[-+]\d+)?", text), dtype=float)


@pytest.mark.parametrize("method", RESULTS)
def test_the_marks_draw_any_result(method):
    result, truth = RESULTS[method](), stats.norm(EXACT.mean[1], EXACT.sd[1])
    _, (first, second, third) = bp.figure({}, {}, {})
    bp.density(first, result, name="b")
    along, height = first.lines[0].get_data()
    assert_allclose(height, truth.pdf(along), atol=0.1 * truth.pdf(truth.mean()))
    bp.contours(second, result)
    for patch, mass in zip(second.patches, [0.95, 0.5], strict=True):
        inside = Path.contains_points(patch.get_path(), EXACT.sample(20_000, rng=0))
        assert_allclose(inside.mean(), mass, atol=4 * np.sqrt(mass * (1 - mass) / 1000))
    bp.histogram(third, result, name="b")
    assert_allclose(np.mean(third.get_xlim()), truth.mean(), atol=truth.std())
    labels = [text.get_text() for text in bp.summary(result).legends[0].get_texts()]
    assert labels == ["prior", "posterior"]
    with pytest.raises(ValueError, match="name='a'"):
        bp.density(first, result)


@pytest.mark.parametrize(
    "truth", [stats.expon(), stats.cauchy(), stats.lognorm(1), stats.uniform()]
)
def test_smoothing_keeps_to_bounds_and_copes_with_heavy_tails(truth):
    draws = truth.ppf((np.arange(5000) + 0.5) / 5000)
    along, height = estimates.smooth(draws, np.ones(5000))
    assert along.min() > truth.support()[0]
    assert np.trapezoid(np.abs(height - truth.pdf(along)), along) < 0.02


@pytest.mark.parametrize(("size", "panels"), [(1, 1), (3, 6), (12, 55)])
def test_a_summary_has_a_panel_for_each_parameter_and_pair_up_to_ten(size, panels):
    names = [f"${d}_^$" for d in range(size)]  # not mathematics, or it would fail to draw
    fit = bh.regression_with_unknown_noise(rng.normal(size=(14, size)), y[:14], names=names)
    assert len(bp.summary(fit).axes) == panels


def test_a_predictive_check_spreads_widely_before_the_data_and_narrowly_after():
    before, after = (bp.predictive_check(LINE, posterior).axes[1] for posterior in (None, EXACT))
    observed = after.lines[0].get_ydata()
    assert_allclose(observed, y[x.argsort()].reshape(10, 30).mean(axis=1))
    gaps = [np.array(ax.collections[0].get_segments())[..., 1] - observed for ax in (before, after)]
    assert gaps[0].std() > 1000
    assert gaps[1].std() < 3 * 0.5 / np.sqrt(30)


@pytest.mark.parametrize(
    ("n", "origin", "x_unit", "y_unit"),
    [(5, 1990, 1, 1), (50, 0, 1e-6, 1e9), (30_000, 1e4, 100, 1e-3)],
)
def test_the_regression_explorer_starts_at_least_squares_in_any_units(n, origin, x_unit, y_unit):
    u = np.linspace(0, 9, n)
    x, y = (origin + u) * x_unit, (50 - u + np.random.default_rng(n).normal(size=n)) * y_unit
    explorer, line = bp.explore_regression(pd.Series(x, name="$x_$"), y), stats.linregress(x, y)
    for name, value, sd in [
        ("slope", line.slope, line.stderr),
        ("intercept", line.intercept, line.intercept_stderr),
    ]:
        assert_allclose(numbers(explorer.readout[name]), [value, sd], atol=0.05 * sd)
    for features, count in itertools.product(["line", "cubic", "bumps"], [0, n]):
        explorer.set(features=features, N=count, noise_sd=explorer.controls["noise_sd"].stops[0])
        assert "nan" not in str(explorer.readout)
    assert explorer.picture.tobytes() == paint(explorer.figure()).convert("RGB").tobytes()


def test_the_regression_explorer_counts_every_row_and_every_moved_point():
    x = np.random.default_rng(0).normal(size=3000)
    y = x + np.sin(9 * x)
    explorer = bp.explore_regression(x, y)
    explorer.set(N=1000, points=[(0, 300), *explorer.settings["points"][1:], (9, -200)])
    line = stats.linregress(np.r_[0, x[1:1000], 9], np.r_[300, y[1:1000], -200])
    assert_allclose(numbers(explorer.readout["slope"])[0], line.slope, atol=0.001)


@pytest.mark.parametrize(("sign", "towards_zero"), [(1, "↓"), (-1, "↑")])
def test_the_zoom_points_to_a_posterior_that_a_narrow_prior_pulls_out_of_view(sign, towards_zero):
    explorer = bp.explore_regression(x, sign * (y + 8 * np.sin(9 * x)))
    assert not explorer.figure().axes[1].texts
    explorer.set(prior_variance=1e-4)
    zoom = explorer.figure().axes[1]
    assert abs(numbers(explorer.readout["slope"])[0]) < np.abs(zoom.get_ylim()).min()
    assert zoom.texts[0].get_text().split() == ["posterior", "out", "of", "view", towards_zero]
    assert explorer.picture.tobytes() == paint(explorer.figure()).convert("RGB").tobytes()


@pytest.mark.parametrize(
    "prior", [stats.norm(3, 2), stats.lognorm(0.5), stats.uniform(0, 50), stats.beta(2, 5)]
)
@pytest.mark.parametrize("factor", [0.2, 3])
def test_a_widened_prior_has_the_density_that_goes_with_its_quantiles(prior, factor):
    wide = Widening(prior)
    along, height = estimates.from_quantiles(lambda u: wide.stretch(prior.ppf(u), factor))
    assert_allclose(np.exp(wide.log_density(along, factor))[20:-20], height[20:-20], rtol=1e-4)


def test_the_model_explorer_is_accurate_at_every_stop_though_the_posterior_is_far_narrower():
    assert EXACT.sd[1] < 100 / 10_000
    explorer = bp.explore_model(LINE)
    for n, (wa, wb) in itertools.product(
        explorer.controls["N"].stops, [(1, 1), (0.1, 10), (5, 0.2)]
    ):
        explorer.set(N=n, width_a=wa, width_b=wb)
        exact = bh.linear_regression(X[:n], y[:n], np.square([100 * wa, 100 * wb]), 0.25)
        found = [numbers(explorer.readout[name]) for name in "ab"]
        error = (found - exact.quantile([0.5, 0.025, 0.975])) / exact.sd[:, None]
        assert_allclose(error, 0, atol=0.06, err_msg=str(explorer.settings))
    assert explorer.picture.tobytes() == paint(explorer.figure()).convert("RGB").tobytes()


@pytest.mark.parametrize("centre", [lambda x: 0, np.mean], ids=["row by row", "with a mean"])
def test_the_funnel_of_an_unknown_noise_is_followed_from_the_first_row(centre):
    model = bh.build_model(
        dict(a=stats.norm(100, 50), b=stats.norm(0, 5), sigma=stats.lognorm(1.5, scale=3)),
        lambda a, b, sigma, x: stats.norm(a + b * (x - centre(x)), sigma),
        dict(x=x, y=y),
        "y",
    )
    counts, sigmas = [0, 1, 2, 3, 5, 20, 300], np.geomspace(1e-3, 1e4, 1500)
    sequence, rows = Sequence(model, counts), np.c_[np.ones(300), x - centre(x)]
    for n in counts[1:]:
        # Given σ the regression is conjugate, so only σ needs a sum.
        fit = bh.linear_regression(rows[:n], y[:n], [2500, 25], 1, prior_mean=[100, 0])
        fits = [fit.refit(noise_variance=sigma**2) for sigma in sigmas]
        log_mass = [f.log_evidence for f in fits] + stats.norm(np.log(3), 1.5).logpdf(
            np.log(sigmas)
        )
        mass = np.exp(log_mass - log_mass.max())
        cloud, weights = sequence.posterior(n, (1, 1, 1))
        for level in (0.025, 0.5, 0.975):
            q = np.quantile(cloud.theta, level, axis=0, weights=weights, method="inverted_cdf")
            below = [[*stats.norm.cdf(q[:2], f.mean, f.sd)] for f in fits]
            reached = [
                *(mass @ below),
                np.interp(q[2], sigmas, mass.cumsum() - mass / 2),
            ] / mass.sum()
            assert_allclose(reached, level, atol=4 * np.sqrt(level * (1 - level) / 2000))


def test_the_model_explorer_refuses_what_it_cannot_draw():
    many = bh.build_model(
        dict(z=stats.norm(np.zeros(4))), lambda z: stats.norm(z), {"y": y[:4]}, "y"
    )
    with pytest.raises(ValueError, match="limit is 3"):
        bp.explore_model(many)
    with pytest.raises(TypeError, match="build_model"):
        bp.explore_model(bh.examples.bioassay())
