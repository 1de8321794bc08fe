"""One small explorer in real JupyterLab, worked by mouse, finger and keyboard."""

import json

import nbformat
import pytest
from jupyterlab_driver import CHROMIUM, IDLE, PLAIN, VIEWS, act, jupyterlab, run_all, settled
from numpy.testing import assert_allclose
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium on PATH")

EXPLORER = """
from bayes_helpers import plotting as bp
def draw(axes, points, spot, rate, n, colour):
    bp.points(axes[0], *points.T, color=colour)
    bp.points(axes[1], *spot, markersize=5 + 20 * rate + n)
    return {"points": points.tolist(), "spot": spot.tolist(), "rate": rate, "n": n}
mine = bp.explore(
    draw, dict(xscale="log", xlim=(0.01, 100), ylim=(0, 10)), dict(xlim=(0, 1), ylim=(0, 1)),
    points=bp.point_set("points", [1], [5]), spot=bp.handle("spot", (0.5, 0.5), panel=1),
    rate=bp.log_slider("rate", 0.001, 0.5, 0.01), n=bp.slider("n", 0, 20, 2, play=True),
    colour=bp.choice("colour", ["red", "green", "blue"]))
"""
FOREIGN = "import ipywidgets; ipywidgets.IntSlider()"
CELLS = "jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.type)"


def write(folder, *sources):
    cells = [*map(nbformat.v4.new_code_cell, sources), nbformat.v4.new_markdown_cell("a\n\n" * 60)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "one.ipynb")


def run(page):
    run_all(page)
    view = page.locator(VIEWS)
    view.locator("img").evaluate("image => image.scrollIntoView({block: 'center'})")
    settled(view)
    return view


def value(view, name):
    settled(view)
    return json.loads(
        view.locator(".bayes-entry").filter(has_text=name).last.locator("b").inner_text()
    )


def at(view, panel, across, up):
    box = view.locator(".bayes-area").nth(panel).bounding_box()
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def assert_points(view, expected):
    """Within a pixel or two."""
    assert_allclose(value(view, "points"), expected, rtol=0.06)


def test_the_next_day_shows_stills_and_other_widgets_are_left_alone(tmp_path):
    write(tmp_path, EXPLORER, FOREIGN)
    ours = ".jp-CodeCell >> nth=0"
    with jupyterlab(tmp_path, settings=PLAIN) as opener, opener("one.ipynb") as page:
        run(page)
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.reload()
        page.wait_for_function(IDLE)
        expect(page.locator(ours).locator("img")).to_be_visible()
    assert "widget-view" in str(nbformat.read(tmp_path / "one.ipynb", 4).cells[1].outputs)
    with jupyterlab(tmp_path, settings=PLAIN) as opener, opener("one.ipynb") as page:
        expect(page.locator(".jp-CodeCell >> nth=1")).to_contain_text("model not found")
        expect(page.locator(ours).locator(".jp-RenderedImage img")).to_be_visible()


class TestOneServer:
    @pytest.fixture(scope="class")
    @classmethod
    def opener(cls, tmp_path_factory):
        write(folder := tmp_path_factory.mktemp("lab"), EXPLORER)
        with jupyterlab(folder, settings=PLAIN) as opener:
            yield opener

    @pytest.fixture(scope="class")
    @classmethod
    def desk(cls, opener):
        with opener("one.ipynb") as page:
            yield run(page)

    @pytest.fixture
    def view(self, desk):
        desk.get_by_role("button", name="Reset").click()
        settled(desk)
        return desk

    @pytest.mark.parametrize("zoom", [1.5, 1])
    def test_the_mouse_adds_drags_and_removes(self, view, zoom):
        view.evaluate(f"view => {{ view.style.zoom = {zoom}; view.scrollIntoView(false) }}")
        mouse = view.page.mouse
        mouse.click(*at(view, 0, 0.75, 0.8))
        assert_points(view, [[1, 5], [10, 8]])
        mouse.move(*at(view, 0, 0.5, 0.5))
        mouse.down()
        mouse.move(*at(view, 0, 0.25, 1.1), steps=25)  # beyond the edge
        mouse.up()
        assert_points(view, [[0.1, 10], [10, 8]])
        view.get_by_title("Remove this point").click()
        assert_points(view, [[10, 8]])
        mouse.click(*at(view, 1, 0.2, 0.9))
        assert_allclose(value(view, "spot"), [0.2, 0.9], atol=0.01)

    def test_quick_clicks_lose_no_point(self, view):
        for place in [at(view, 0, k / 10, 0.1) for k in range(1, 10)]:
            view.page.mouse.click(*place)
        assert_points(view, [[1, 5], *([10 ** (0.4 * k - 2), 1] for k in range(1, 10))])

    def test_the_keyboard_does_the_same(self, view):
        view.locator("select").focus()
        for key in ["Tab", "Enter", *["Shift+ArrowUp"] * 2, *["ArrowRight"] * 25]:
            view.page.keyboard.press(key)
        assert_points(view, [[1, 5], [10, 7]])
        for key in ["Space", "Delete", "Tab", "Shift+ArrowLeft"]:
            view.page.keyboard.press(key)
        assert_points(view, [[10, 7]])
        assert_allclose(value(view, "spot"), [0.4, 0.5])

    @pytest.mark.parametrize(
        ("slider", "text", "key", "result"),
        [
            ("rate", "0.5", None, 0.5),
            ("rate", "0.2", "Enter", 0.2),
            ("rate", "0.0101", "Enter", 0.01),
            ("rate", "rubbish", None, 0.01),
            ("rate", "7", "Enter", 0.01),
            ("rate", "0.3", "Escape", 0.01),
            ("n", "15", "Enter", 15),
            ("n", "1x", None, 2),
        ],
    )
    def test_a_typed_number_and_the_picture_agree(self, view, slider, text, key, result):
        number = view.locator(".widget-readout").nth(["rate", "n"].index(slider))
        start = number.inner_text()
        number.click()
        view.page.keyboard.type(text)
        view.page.keyboard.press(key) if key else view.locator(".bayes-entry").first.click()
        assert value(view, slider) == float(number.inner_text()) == result
        assert f"{slider} = {result}" in view.locator("img").get_attribute("alt")
        view.get_by_role("button", name="Reset").click()
        expect(number).to_have_text(start)

    def test_keys_on_a_control_never_reach_the_notebook(self, view):
        page = view.page
        act(view, lambda: view.locator("select").press("ArrowDown"))
        view.locator(".noUi-handle").first.click()
        for control in view.locator(".noUi-handle, select, button, .bayes-area").all():
            control.focus()
            page.keyboard.type("rmdda")
        assert page.evaluate(CELLS) == ["code", "markdown"]
        assert page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex") == 0

    def test_a_finger_drags_a_point_and_scrolls_elsewhere(self, opener):
        with opener("one.ipynb", 820, 700, has_touch=True) as page:
            view, screen = run(page), page.context.new_cdp_session(page)
            tracks = [track.bounding_box() for track in view.locator(".noUi-base").all()]
            assert min(track["width"] for track in tracks) > 80

            def swipe(start, stop):
                for k in range(12):
                    x, y = (a + (b - a) * min(k, 10) / 10 for a, b in zip(start, stop, strict=True))
                    kind = {0: "touchStart", 11: "touchEnd"}.get(k, "touchMove")
                    points = [{"x": x, "y": y}] if k < 11 else []
                    screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

            top = view.bounding_box()["y"]
            swipe(at(view, 0, 0.5, 0.5), at(view, 0, 0.25, 0.9))
            page.touchscreen.tap(*at(view, 0, 0.75, 0.5))
            assert_allclose(value(view, "points"), [[0.1, 9], [10, 5]], rtol=0.1)
            assert view.bounding_box()["y"] == top
            swipe(at(view, 0, 0.2, 0.05), at(view, 0, 0.2, 0.9))
            assert len(value(view, "points")) == 2
            assert view.bounding_box()["y"] < top - 40


def test_a_start_between_two_steps_is_not_rounded(tmp_path):
    log, fine = 'log_slider("rate", 0.001, 0.5, 0.01)', 'slider("rate", 0.5, 1, 0.999, step=0.01)'
    write(tmp_path, EXPLORER.replace(log, fine))
    with jupyterlab(tmp_path, settings=PLAIN) as opener, opener("one.ipynb") as page:
        view = run(page)
        assert value(view, "rate") == 0.999
        view.locator(".noUi-handle").first.press("ArrowLeft")
        expect(view).to_contain_text("rate 0.99 ")
