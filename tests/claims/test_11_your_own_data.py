"""What notebook 11 says of the penguins, and that a change of file in one cell is enough."""

import numpy as np
import pytest
from notebook_tools import assert_quoted, variables, with_change
from numpy.testing import assert_allclose
from scipy import special, stats

import bayes_helpers as bh


@pytest.mark.parametrize(
    ("name", "settings", "entry", "begins", "prose"),
    [
        ("first_look", dict(N=20), "slope", "31.6 ± 13", "About 20 penguins"),
        ("first_look", dict(N=100), "slope", "34", "rises from 34"),
        ("first_look", dict(N=200), "slope", "49.5", "to 50 between rows"),
        ("first_look", dict(prior_variance=1e-4), "slope", "6.", "nearly flat"),
        ("first_look", dict(features="quadratic"), "log evidence", "-2,531", "penguins it does"),
        ("sensitivity", dict(width_b=10), "b", "49.", "hardly moves"),
        ("sensitivity", dict(width_b=0.1), "b", "46.", "from 50 to 46"),
    ],
)
def test_the_readout_says_what_the_prose_says(name, settings, entry, begins, prose):
    assert_quoted(11, name, settings, entry, begins, prose)


def test_a_hundredth_of_the_prior_birds_weigh_less_than_nothing_and_the_curve_wins():
    found = variables(11)
    assert 0.005 < np.mean(found["imagined"] < 0) < 0.015
    assert 2000 < np.exp(found["gain"]) < 10_000


@pytest.mark.parametrize(("rows", "separator"), [(6, "\t"), (60, ";")])
def test_another_file_needs_a_change_to_one_cell(rows, separator, tmp_path):
    year = 1960 + np.arange(rows)
    level = 3e-4 * (year - 1900 + np.random.default_rng(0).normal(size=rows))
    lines = [
        ["year", "note", "sea level"],
        *zip(year, "x" * rows, level, strict=True),
        [2030, "", ""],
    ]
    text = "\r\n".join(separator.join(map(str, line)) for line in lines)
    (path := tmp_path / "mine.csv").write_text(text, encoding="utf-8-sig")
    old = 'bh.datasets.path("penguins")  # or your own, such as "heights.csv"\n'
    old += 'X, Y = "flipper_length_mm", "body_mass_g"'
    found = with_change(11, old, f"{str(path)!r}\nX, Y = 'year', 'sea level'")
    line = stats.linregress(year, level)
    assert len(found["rows"]) == rows
    assert_allclose(found["posterior"].mean[1], line.slope, atol=line.stderr / 2)
    assert found["gain"] < 0


def test_the_sign_of_the_slope_is_open_after_ten_penguins():
    first = variables(11)["rows"][:10]
    assert stats.linregress(*first.to_numpy().T).pvalue > 0.05


def test_a_height_for_each_species_beats_the_line_and_the_curve():
    found = variables(11)
    x, y = stats.zscore(found["rows"].to_numpy()).T
    species = found["table"]["species"].to_numpy()[:, None] == ["Adelie", "Chinstrap", "Gentoo"]
    sds = np.linspace(0.4, 0.6, 21)

    def log_evidence(X):
        scores = [bh.linear_regression(X, y, 1, sd**2).log_evidence for sd in sds]
        return special.logsumexp(scores - sds)

    line, curve = (log_evidence(np.vander(x, size)) for size in (2, 3))
    assert_allclose(curve - line, found["gain"], atol=0.1)
    assert log_evidence(np.column_stack([species, x])) > curve + 3


def test_a_true_or_false_predictor_runs_as_far_as_the_curve(tmp_path):
    treated = np.arange(40) % 2 == 1
    mass = 3 * treated + np.random.default_rng(0).normal(size=40)
    lines = ["flipper_length_mm,body_mass_g", *map("{},{}".format, treated, mass)]
    (path := tmp_path / "mine.csv").write_text("\n".join(lines))
    with pytest.raises(AssertionError, match="A curve needs three values of x"):
        with_change(11, 'bh.datasets.path("penguins")', repr(str(path)))
