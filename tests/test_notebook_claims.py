"""Numbers that the prose quotes, and the random outputs that nbval does not compare."""

import numpy as np
import pytest
from notebook_tools import NOTEBOOKS, cells, explorer, run, tagged
from numpy.testing import assert_allclose

from bayes_helpers.tables import format_value

# Notebook, explorer, settings, the readout's entry, how it begins, and the prose that relies on it.
QUOTED = [
    (1, "screening", dict(sensitivity=0.99), "P(ill | positive)", "9.1%", "from 8.3% to 9.1%"),
    (1, "screening", dict(specificity=0.99), "P(ill | positive)", "47.6%", "jumps to 47.6%"),
    (1, "models", {}, "Bayes factor, fair over bent", "2.5", "by a factor of 2.5"),
    (1, "models", dict(k=17), "Bayes factor, fair over bent", "0.0228", "a factor of about 44"),
    (2, "euro_priors", dict(a=50), "Bayes factor, fair over biased", "0.51", "about two to one"),
    (2, "measuring", dict(N=20), "posterior sd", "0.21", "falls to 0.21"),
    (2, "horses", dict(N=200), "posterior mean", "0.61", "from 0.46 to 0.61"),
    (3, "degrees", {}, "best degree", "3", "peaks at 3"),
    (3, "degrees", dict(prior_variance=0.1), "best degree", "9", "a higher degree wins"),
    (4, "coin_grid", dict(high=0.5), "mass outside the range", "4.6", "near 4.6%"),
    (4, "coin_grid", dict(high=0.7), "mass outside the range", "0.07", "0.07% of mass"),
    (4, "challenger", dict(prior_variance=0.25), "risk per ring at 31 °F", "42%", "to 42%"),
    (5, "weighting", dict(width=0.3), "ESS", "54", "again about 55"),
    (5, "weighting", dict(width=0.3), "Pareto k", "0.75", "only Pareto $k$ objects"),
    (6, "chains", dict(warmup=200, length=3000), "R-hat", "1.00", "needs the longer run too"),
    (7, "mass", dict(correlation=0.999), "steps without", "140", "needs 140 steps"),
    (7, "paths", dict(step_size=0.7), "divergent", "3", "collapses beyond 0.63"),
    (8, "toxin", {}, "q(b < 0)", "5.6%", "a 5.6% chance"),
    (9, "by_hand", dict(m=-0.65, s=0.7), "KL", "0.04", "a KL of 0.04"),
    (9, "mean_field", dict(correlation=0.99), "mean-field", "0.14", "reports 0.14"),
    (9, "directions", dict(distance=8, start="the lighter mode"), "ELBO", "-1.20", "= -1.20"),
]


@pytest.mark.parametrize(("number", "name", "settings", "entry", "begins", "prose"), QUOTED)
def test_the_readout_says_what_the_prose_says(number, name, settings, entry, begins, prose):
    assert any(prose in cell.source for cell in cells(NOTEBOOKS[number - 1]))
    live = explorer(number, name)
    live.reset()
    live.set(**settings)
    assert format_value(live.readout[entry]).startswith(begins)


def variables(number):
    return run(NOTEBOOKS[number - 1])[0]


def test_nbval_compares_every_output_of_the_notebooks_that_do_not_sample():
    assert not [
        c for path in NOTEBOOKS[:4] for c in cells(path) if tagged(c, "nbval-ignore-output")
    ]


@pytest.mark.parametrize("number", [5, 6, 7])
def test_each_sampler_gets_the_bioassay_right(number):
    result, sd = variables(number)["bioassay"], np.array([1.10, 5.77])
    assert_allclose((result.mean - [1.31, 11.64]) / sd, 0, atol=4 / np.sqrt(result.ess))


@pytest.mark.parametrize(("number", "ess"), [(6, 300), (7, 300)])
def test_the_chains_written_by_hand_are_right(number, ess):
    found = variables(number)
    truth = found["targets"]["regression"].truth
    assert_allclose(
        (np.mean(found["chain"], axis=0) - truth.mean) / truth.sd, 0, atol=4 / np.sqrt(ess)
    )
    assert_allclose(np.std(found["chain"], axis=0), truth.sd, rtol=4 / np.sqrt(2 * ess))


def test_monte_carlo_by_hand_is_right_and_beats_the_grid_only_in_many_dimensions():
    found = variables(5)
    assert_allclose(found["f"].mean(), 0.9539, atol=4 * 0.21 / 100)
    assert_allclose(found["keep"].mean(), 0.3126, atol=4 * 0.47 / np.sqrt(1e5))
    assert_allclose(
        found["weights"] @ found["theta"], found["regression"].truth.mean, atol=4 * 0.47 / 32
    )
    assert list(np.less(found["random_errors"], found["grid_errors"])) == [False] * 4 + [True] * 2
    assert found["result"].pareto_k > 0.7


def test_hmc_pulls_ahead_with_dimension_and_only_the_non_centred_schools_are_right():
    found = variables(7)
    advantage = np.divide(found["efficiency"]["HMC"], found["efficiency"]["Metropolis"])
    assert advantage[0] < 3 < 24 < advantage[-1]
    bad, good, truth = found["bad"], found["good"], found["truth"]
    assert bad.divergences > 10
    assert np.mean(bad.draws[..., -1] < 0.25) < 0.01 < 0.03 < np.mean(good.draws[..., -1] < 0.25)
    assert (np.abs(good.mean[-2:] - truth.mean) < 4 * good.mcse[-2:]).all()


def test_the_scoreboards_support_the_verdict():
    boards = {name: board.scores for name, (_, board) in variables(10)["boards"].items()}
    refused = {
        name: {m for m, score in scores.items() if score.refusal} for name, scores in boards.items()
    }
    assert refused["regression"] == refused["correlated Gaussian"] == refused["bioassay"] == set()
    assert refused["banana"] == set()
    assert refused["funnel"] == {"importance", "Metropolis", "HMC"}
    assert refused["two modes"] == {"Metropolis", "HMC", "Laplace", "VI"}
    samplers = "importance", "Metropolis", "HMC"
    for name in ("bioassay", "banana"):
        assert max(boards[name][m].mean_error for m in samplers) < 4 / np.sqrt(1000)
        assert boards[name]["VI"].sd_error < -0.2


def test_the_network_and_the_penguins_behave_as_described():
    found = variables(10)
    widths = {v: [f[2] - f[0] for f, _ in bands] for v, bands in found["bands"].items()}
    point, laplace, vi, hmc = (width[35] for width in widths[2])  # at x = 0
    assert point == 0 < vi < min(laplace, hmc)
    assert widths[0.3][3][0] < widths[4][3][0]
    assert all(weights > prediction for weights, prediction in found["agreement"].values())
    assert_allclose(found["posterior"].mean, [4.156, 0.497, 0.395], atol=0.004)
