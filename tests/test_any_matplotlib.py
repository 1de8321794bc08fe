"""After any moves, an explorer's picture is that of a new figure at the same settings."""

import io
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from matplotlib import patheffects, ticker
from matplotlib.offsetbox import AnnotationBbox, TextArea
from nbclient import NotebookClient
from numpy.testing import assert_array_equal

from bayes_helpers import plotting as bp
from bayes_helpers.plotting.page import paint

PANEL = dict(xlim=(0.1, 3), ylim=(0.1, 3), xlabel="x", title="Panel")
X = np.linspace(0.2, 2.8, 12)
NAMES, COLOURS = ["A", "B", "C"], ["red", "green", "blue"]


def field(k):
    return np.sin(np.outer(X, X) / (k + 1))


def own_legend(ax, k):
    ax.plot(X, X, label=NAMES[k])
    ax.legend()


def read_then_set(ax, k):
    ax.plot(ax.get_xlim(), [1, 1 + k], "o")
    ax.text(1, 1, ax.get_xlabel())
    ax.set(xlim=(-2, 5), xlabel="other")


def last_tick(ax, k):
    ax.set_xlim(0, 8)  # which has more ticks than the panel began with
    if k == 1:
        ax.xaxis.get_major_ticks()[-1].label1.set_color("red")


# These leave the scenery alone, or change it in the same way each time.
QUICK = {
    "plot": lambda ax, k: ax.plot(X, X * k, X, X - k, label="lines"),
    "bars": lambda ax, k: ax.bar([1, 2], [k, 4], label="bars"),
    "scatter": lambda ax, k: ax.scatter(X, X * k, label="dots"),
    "fill": lambda ax, k: ax.fill_between(X, -1, X * k),
    "image": lambda ax, k: ax.imshow(field(k), extent=(0, 3, 0, 3)),
    "mesh": lambda ax, k: ax.pcolormesh(X, X, field(k), zorder=0),
    "text": lambda ax, k: ax.annotate(NAMES[k], (1, 1), (2, 2), arrowprops={}),
    "contours": lambda ax, k: ax.contourf(X, X, field(k)),
    "errorbar": lambda ax, k: ax.errorbar(X, X, 0.1 * k, label="errors"),
    "same labels": lambda ax, k: (ax.set(ylim=(0, 9), ylabel="y"), ax.plot(X, X * k)),
    "own legend": own_legend,
    "read then set": read_then_set,
    "read the data's limits": lambda ax, k: (ax.plot(X, X + k), ax.axhline(ax.dataLim.y0)),
}
OTHERS = {
    "tick labels": lambda ax, k: ax.bar([1, 2, 3], [3, 2, 1], tick_label=np.roll(NAMES, k)),
    "categories": lambda ax, k: ax.bar(np.roll(NAMES, k), [3, 2, 1]),
    "suptitle": lambda ax, k: ax.figure.suptitle(NAMES[k]),
    "side title": lambda ax, k: ax.set_title(NAMES[k], loc="left"),
    "title in one frame": lambda ax, k: k == 1 and ax.set_title("once"),
    "title colour": lambda ax, k: ax.set_title("same").set_color(COLOURS[k]),
    "scale in one frame": lambda ax, k: k == 1 and ax.set_yscale("log"),
    "figure text": lambda ax, k: ax.figure.text(0.5, 0.5, NAMES[k]),
    "figure colour": lambda ax, k: k == 1 and ax.figure.set_facecolor("pink"),
    "panel colour": lambda ax, k: k == 1 and ax.set_facecolor("pink"),
    "figure size": lambda ax, k: k == 1 and ax.figure.set_size_inches(5, 3),
    "legend colour": lambda ax, k: ax.plot(X, color=COLOURS[k], label="line"),
    "legend dashes": lambda ax, k: ax.plot(X, linestyle=(0, (1 + k, 2)), label="line"),
    "legend bars": lambda ax, k: ax.bar([1], [1], color=COLOURS[k], label="bar"),
    "legend effects": lambda ax, k: ax.plot(
        X, label="line", path_effects=[patheffects.withStroke(linewidth=3 + 2 * k)]
    ),
    "figure legend": lambda ax, k: ax.figure.legend(ax.plot(X), [NAMES[k]]),
    "grid": lambda ax, k: k == 1 and ax.grid(),
    "grid over a mesh": lambda ax, k: (ax.grid(), ax.pcolormesh(X, X, field(k), zorder=0)),
    "grid, then a title": lambda ax, k: (k == 1 and ax.grid(), ax.set_title("same")),
    "last tick": last_tick,
    "limits that print alike": lambda ax, k: ax.set_xlim(1e10 + np.array([0.0, 1 + k])),
    "padding": lambda ax, k: ax.figure.get_layout_engine().set(w_pad=0.1 * (k + 1)),
    "axis off": lambda ax, k: k == 1 and ax.axis("off"),
    "spine": lambda ax, k: ax.spines["top"].set_visible(k == 1),
    "inverted": lambda ax, k: k == 1 and ax.invert_yaxis(),
    "aspect": lambda ax, k: k == 1 and ax.set_aspect(1),
    "equal limits": lambda ax, k: (ax.plot(X, X * k), ax.axis("equal")),
    "autoscale": lambda ax, k: (ax.plot(X, X * (k + 1)), ax.autoscale()),
    "tick size": lambda ax, k: k == 1 and ax.tick_params(labelsize=20),
    "formatter": lambda ax, k: k == 1 and ax.yaxis.set_major_formatter(ticker.PercentFormatter()),
    "locator": lambda ax, k: k == 1 and ax.locator_params(nbins=2),
    "scientific": lambda ax, k: k == 1 and ax.ticklabel_format(scilimits=(3, 3)),
    "text outside": lambda ax, k: ax.text(1 + 1.2 * k, 2, "a long label " * 2),
    "colorbar": lambda ax, k: ax.figure.colorbar(ax.pcolormesh(X, X, k * field(k))),
    "twinx": lambda ax, k: ax.twinx().plot(X, X**k),
    "inset": lambda ax, k: ax.inset_axes([0.5, 0.5, 0.4, 0.4]).plot(X**k),
    "clear": lambda ax, k: (ax.clear(), ax.plot(X**k)),
    "clabel": lambda ax, k: ax.clabel(ax.contour(X, X, field(k))),
    "table": lambda ax, k: ax.table([[NAMES[k]]], loc="center"),
    "table below": lambda ax, k: ax.table([[name] for name in NAMES[: k + 1]], loc="bottom"),
    "boxed": lambda ax, k: ax.add_artist(AnnotationBbox(TextArea(NAMES[k] * 9), (1 + k, 3))),
    "secondary axis": lambda ax, k: ax.secondary_xaxis("top").set_xlabel(NAMES[k]),
    "arrows": lambda ax, k: ax.quiverkey(ax.quiver(X, X, X, k * X), 0.5, 0.7 + 0.2 * k, 1, "key"),
    "limits set free": lambda ax, k: (ax.set_ylim(auto=True), ax.plot(X, X * (k + 1))),
    "3d by hand": lambda ax, k: ax.figure.add_subplot(projection="3d").plot(X, X, X**k),
}


def explorer_of(draw, panel=PANEL):
    return bp.explore(lambda ax, k: draw(ax, k), panel, height=2, k=bp.slider("k", 0, 2, 0))


def assert_always_fresh(draw, panel=PANEL):
    fresh = []
    for k in range(3):  # with no explorer involved
        fig, ax = bp.figure(panel, height=2)
        with bp.style.house_style():
            draw(ax, k)
        bp.figures.add_legend(fig)
        fresh.append(np.asarray(paint(fig).convert("RGB")))
    assert not np.array_equal(fresh[0], fresh[1])
    explorer = explorer_of(draw, panel)
    for k in [0, 1, 2, 2, 1, 0]:
        explorer.set(k=k)
        assert_array_equal(explorer.picture, fresh[k], err_msg=f"at k = {k}")


@pytest.mark.parametrize("name", QUICK | OTHERS)
def test_the_picture_is_that_of_a_new_figure_to_the_last_pixel(name):
    assert_always_fresh((QUICK | OTHERS)[name])


@pytest.mark.parametrize(
    ("panel", "draw"),
    [
        (dict(projection="3d", xlim=(0, 3), ylim=(0, 3)), lambda ax, k: ax.plot(X, X, X**k)),
        (dict(projection="polar", ylim=(0, 3)), lambda ax, k: ax.bar(k, 3, zorder=0)),
        (dict(projection="polar"), lambda ax, k: ax.plot(X, X**k)),
        (PANEL | dict(aspect=1, yscale="log", xscale="log"), QUICK["plot"]),
        (PANEL | dict(prop_cycle=plt.cycler(color=COLOURS)), QUICK["plot"]),
    ],
)
def test_the_same_holds_on_other_kinds_of_panel(panel, draw):
    assert_always_fresh(draw, panel)


@pytest.mark.parametrize("name", QUICK)
def test_a_frame_that_leaves_the_scenery_alone_takes_the_short_cut(name):
    figures = []
    explorer = explorer_of(lambda ax, k: (figures.append(ax.figure), QUICK[name](ax, k)))
    explorer.set(k=1)
    explorer.set(k=2)
    assert figures == [figures[0]] * 3


def test_limits_that_were_left_out_give_way_to_a_change_of_scale():
    explorer = explorer_of(lambda ax, k: (ax.plot(X, X**4), k and ax.set_yscale("log")), {})
    low, high = explorer.figure(k=1).axes[0].get_ylim()
    assert 1e-4 < low < X.min() ** 4 < X.max() ** 4 < high


def test_a_frame_that_fails_half_way_leaves_no_trace():
    explorer = explorer_of(lambda ax, k: k and (ax.set_title("half"), ax.plot(X), 1 / 0))
    first = explorer.picture
    with pytest.raises(ZeroDivisionError):
        explorer.set(k=1)
    explorer.reset()
    assert_array_equal(explorer.picture, first)


@pytest.mark.parametrize("already_open", [False, True])
def test_pyplot_in_draw_is_told_what_to_write_and_leaves_no_figure(already_open):
    opened = [plt.figure().number] if already_open else []
    with pytest.raises(ValueError, match=r"ax\.plot for plt\.plot"):
        explorer_of(lambda ax, k: plt.plot(X))
    assert plt.get_fignums() == opened
    plt.close("all")


def test_a_dark_style_changes_no_figure():
    def pictures():
        explorer = explorer_of(lambda ax, k: (own_legend(ax, k), ax.text(1, 1, "words")))
        explorer.set(k=1)
        fig, ax = bp.figure(PANEL, height=2)
        ax.text(1, 1, "words")
        return [explorer.picture, *(paint(f).convert("RGB") for f in (explorer.figure(), fig))]

    with plt.style.context("dark_background"):
        dark = pictures()
    assert_array_equal(dark, pictures())


def test_a_figure_is_saved_on_white_under_a_style_that_saves_on_black():
    with plt.style.context({"savefig.facecolor": "black"}):
        bp.figure(PANEL)[0].savefig(stream := io.BytesIO(), format="raw")
    assert stream.getvalue()[:4] == bytes([255] * 4)


def test_two_panels_taken_for_one_say_so():
    with pytest.raises(AttributeError, match=r"There are 2 panels.*axes\[0\]"):
        bp.explore(lambda ax: ax.plot(X), PANEL, PANEL)


def test_a_script_gets_words_in_place_of_a_picture():
    code = "from bayes_helpers import plotting as bp; bp.show(bp.figure({'title': 'T'})[0], 'Hi.')"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Figure. T. Hi.\n"


def test_a_cell_that_ends_with_a_figure_or_an_explorer_shows_it_once():
    pictures_by_cell = {
        "from bayes_helpers import plotting as bp; import matplotlib.pyplot as plt": 0,
        "(mine := bp.explore(lambda ax: None, {}))": 1,
        "mine.figure()": 1,
        "mine": 1,
        "try: bp.explore(lambda ax: (plt.plot([1]), plt.show()), {})\nexcept ValueError: pass": 0,
        "plt.plot([1]);": 1,  # pyplot still works after being refused
        "mine.figure()  # with the inline backend loaded": 1,
    }
    cells = list(map(nbformat.v4.new_code_cell, pictures_by_cell))
    NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()
    found = [sum("image/png" in output.get("data", {}) for output in c.outputs) for c in cells]
    assert found == list(pictures_by_cell.values())
