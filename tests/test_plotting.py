"""The live figure and the marks."""

import io
import subprocess
import sys

import matplotlib
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from numpy.testing import assert_allclose
from PIL import Image
from scipy import stats

import bayes_helpers as bh
from bayes_helpers import plotting as bp

PANEL = {"xlim": (0, 1), "ylim": (0, 3), "xlabel": "x"}


def draw(ax, y, level):
    ax.plot([0, 1], level * y, label="line")
    if level == 3:
        raise ValueError("<too high>")
    ax.bar([0.5], [level], width=0.1)
    ax.imshow([[level]], extent=(0, 0.2, 2, 3), aspect="auto", vmin=0, vmax=3)
    return {"<top> $": level}


def make(y=None, function=draw, panel=PANEL):
    y = np.array([0.0, 1]) if y is None else y
    return bp.explore(function, panel, y=y, level=bp.slider("level", 0, 3, 1, play=True))


def picture(explorer):
    return np.asarray(explorer.picture)


def text_under(explorer):
    return explorer.view.picture.readout


def test_the_browser_is_sent_the_picture_with_its_alt_text():
    explorer = make()
    explorer.set(level=2)
    sent = np.asarray(Image.open(io.BytesIO(explorer.view.picture.jpeg)), dtype=float)
    assert np.mean(np.abs(sent - picture(explorer)) > 60) < 1e-3
    assert explorer.view.picture.alt == "Figure. x. It shows line. level = 2. <top> $ = 2."


def test_a_figure_for_slides_can_be_saved_and_leaves_the_explorer_alone():
    explorer, stream = make(), io.BytesIO()
    figure = explorer.figure(level=2)
    figure.savefig(stream, format="pdf")
    assert stream.getvalue().startswith(b"%PDF")
    assert_allclose(figure.axes[0].lines[0].get_ydata(), [0, 2])
    assert explorer.settings == {"level": 1}


def test_changing_the_data_later_does_not_change_the_picture():
    y = np.array([0.0, 1])
    explorer = make(y)
    before = picture(explorer)
    y[:] = 2
    explorer.reset()
    assert np.array_equal(picture(explorer), before)


def test_an_error_shows_under_the_figure_as_text_and_then_clears():
    explorer = make()
    before = picture(explorer)
    explorer.widgets["level"].value = 3
    assert "ValueError: &lt;too high&gt;" in text_under(explorer)
    explorer.view.reset.click()
    assert "&lt;top&gt; <span>$</span> <b>1</b>" in text_under(explorer)
    assert np.array_equal(picture(explorer), before)


def test_the_play_button_moves_the_slider():
    explorer = make()
    explorer.view.rows["level"].children[1].value = 2
    assert explorer.readout == {"<top> $": 2}


def test_limits_that_draw_changes_are_repainted_and_restored():
    def zoom(ax, y, level):
        ax.set(ylim=(0, 10**level), title=f"level {level}")

    explorer = make(function=zoom)
    before = picture(explorer)
    explorer.set(level=3)
    assert not np.array_equal(picture(explorer), before)
    explorer.reset()
    assert np.array_equal(picture(explorer), before)


def test_limits_left_out_are_fixed_by_the_first_picture():
    explorer = make(function=lambda ax, y, level: bp.curve(ax, y, level * y, "prior"), panel={})
    explorer.set(level=2)
    assert_allclose(explorer.figure().axes[0].get_ylim(), (-0.05, 1.05))


def test_a_log_slider_stops_at_round_numbers():
    stops = [value for _, value in bp.log_slider("v", 0.01, 100, 0.04).widget().options]
    assert (stops[0], stops[-1], len(stops)) == (0.01, 100, 81)
    assert {0.04, 0.25, 1, 30} <= set(stops)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make().set(level=9), "level must be a whole number from 0 to 3"),
        (lambda: make().set(level=1.5), "level must be a whole number"),
        (lambda: make().set(other=1), "'other' is not one of the controls"),
        (lambda: bp.slider("a", 0, 1, 2), "'a' must lie between"),
        (lambda: bp.log_slider("a", 0, 1, 1), "low end of 'a' must be above zero"),
        (lambda: bp.curve(bp.figure({})[1], [0], [0], "priors"), "role must be one of"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_ellipses_and_contours_hold_the_mass_that_they_claim():
    gaussian = stats.multivariate_normal([1, -2], [[2, -1.2], [-1.2, 1]])
    grid = bh.grid(bh.Model(lambda t: 0.0, gaussian.logpdf, ["a", "b"], vectorized=True))
    _, ax = bp.figure({})
    bp.ellipses(ax, gaussian.mean, gaussian.cov, "prior")
    bp.contours(ax, grid, "posterior")
    draws = gaussian.rvs(100_000, random_state=0)
    held = [patch.get_path().contains_points(draws).mean() for patch in ax.patches]
    assert_allclose(held, [0.95, 0.5] * 2, atol=0.01)


@pytest.mark.filterwarnings("error")
def test_marks_take_a_colour_and_the_short_keywords_of_matplotlib():
    _, ax = bp.figure({})
    bp.curve(ax, [0, 1], [0, 1], "prior", lw=7, ls=":", c="red")
    bp.cloud(ax, [0], [0], ms=9)
    bp.band(ax, [0, 1], 0, 1, "prior", color="red")
    curve, cloud = ax.lines
    assert (curve.get_linewidth(), curve.get_linestyle(), curve.get_color()) == (7, ":", "red")
    assert cloud.get_markersize() == 9
    assert ax.patches[0].get_facecolor() == (1, 0, 0, 0.3)


def test_a_density_and_a_histogram_follow_a_log_axis():
    _, ax = bp.figure(dict(xscale="log", xlim=(0.01, 100)))
    bp.density(ax, stats.lognorm(1.5), "prior")
    x, y = ax.lines[0].get_data()
    assert_allclose(x[y.argmax()], np.exp(-(1.5**2)), rtol=0.03)
    bp.histogram(ax, [0.05, 0.5, 5, 50], "approximation", bins=4)
    heights = [bar.vertices[:, 1].max() for bar in ax.collections[0].get_paths()]
    assert_allclose(heights, 0.25 / np.array([0.09, 0.9, 9, 90]))


@pytest.mark.parametrize(
    ("text", "stop"),
    [("0.5", 0.5), (" 1e-2 ", 0.01), ("0.37", 0.35), *((t, None) for t in ["", "a", "nan", "7"])],
)
def test_a_typed_number_goes_to_the_nearest_stop(text, stop):
    assert bp.log_slider("rate", 0.001, 0.5, 0.01).read(text) == stop


def test_a_weighted_histogram_leaves_room_for_the_mass_outside_its_limits():
    _, ax = bp.figure(PANEL)
    bp.histogram(ax, [0.2, 0.7, 5], "approximation", bins=2, weights=[1, 3, 4])
    heights = [bar.vertices[:, 1].max() for bar in ax.collections[0].get_paths()]
    assert_allclose(heights, [0.25, 0.75])


def test_a_narrow_density_keeps_its_peak():
    _, ax = bp.figure(PANEL)
    bp.density(ax, stats.norm(0.1234, 1e-5), "prior")
    assert_allclose(ax.lines[0].get_ydata().max(), stats.norm.pdf(0, 0, 1e-5), rtol=1e-2)


def test_matplotlib_settings_are_left_alone():
    before = dict(matplotlib.rcParams)
    make()
    assert dict(matplotlib.rcParams) == before


def test_computation_imports_no_plotting():
    code = "import sys, bayes_helpers.exercises; print({'matplotlib', 'ipywidgets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_running_a_cell_again_releases_its_old_explorers():
    setup = "import gc, ipywidgets, matplotlib.figure\nfrom bayes_helpers import plotting as bp"
    explore = "bp.explore(lambda ax, n: None, {}, n=bp.slider('n', 0, 3, 1, play=True))"
    count = (
        "gc.collect()\n"
        "kinds = ipywidgets.Widget, matplotlib.figure.Figure\n"
        "print([sum(issubclass(type(o), kind) for o in gc.get_objects()) for kind in kinds])"
    )
    twice = f"{explore}\n{explore}"
    sources = [setup, twice, count, *[twice] * 5, count]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook).execute()
    first, last = (notebook.cells[k].outputs[0].text for k in (2, -1))
    assert first == last
    assert last.endswith(", 2]\n")
