"""The notebooks in real JupyterLab, with a real mouse and keyboard."""

import re
import shutil

import pytest
from jupyterlab_driver import CHROMIUM, ERRORS, jupyterlab, run_all
from notebook_tools import NOTEBOOKS, cells
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium on PATH")
expect.set_options(timeout=30_000)

VIEWS = ".jp-OutputArea-output > .widget-vbox"
DIGEST = """async image => {
  const bytes = await (await fetch(image.src)).arrayBuffer();
  return new Uint8Array(await crypto.subtle.digest('SHA-1', bytes)).join();
}"""


@pytest.fixture(scope="module")
def open_notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    for path in NOTEBOOKS:
        shutil.copy(path, folder)
    with jupyterlab(folder) as opener:
        yield opener


def settled(view):
    """Return the picture's digest once it has stopped changing."""
    image, seen = view.locator("img"), []
    while len(seen) < 4 or len(set(seen[-4:])) > 1:
        assert len(seen) < 200, "the picture never came to rest"
        view.page.wait_for_timeout(80)
        seen.append(image.get_attribute("src"))
    return image.evaluate(DIGEST)


def act(view, action):
    """Do something that must change the picture, and return the picture that it ends on."""
    before = view.locator("img").get_attribute("src")
    action()
    expect(view.locator("img")).not_to_have_attribute("src", before)
    return settled(view)


def drag(handle, x):
    handle.hover()
    handle.page.mouse.down()
    handle.page.mouse.move(x, handle.bounding_box()["y"], steps=12)
    handle.page.mouse.up()


def exercise_first_slider(view):
    handle = view.locator(".noUi-handle").first
    view.evaluate("view => view.scrollIntoView({block: 'center'})")
    first = settled(view)
    now, low, high = (float(handle.get_attribute(f"aria-value{x}")) for x in ("now", "min", "max"))
    rightwards = high - now > now - low
    dragged = act(view, lambda: drag(handle, 1270 if rightwards else 300))
    assert dragged != first
    assert float(handle.get_attribute("aria-valuenow")) == (high if rightwards else low)
    # A step back and forth draws the last value afresh, so the drag must have ended on it.
    back, forth = ("ArrowLeft", "ArrowRight") if rightwards else ("ArrowRight", "ArrowLeft")
    assert act(view, lambda: handle.press(back)) != dragged
    assert act(view, lambda: handle.press(forth)) == dragged
    assert act(view, view.get_by_role("button", name="Reset").click) == first


def exercise_menu(view):
    menu, first = view.locator("select").first, settled(view)
    other = 0 if menu.evaluate("menu => menu.selectedIndex") else 1
    assert act(view, lambda: menu.select_option(index=other)) != first
    assert act(view, view.get_by_role("button", name="Reset").click) == first


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_stills_turn_into_explorers_that_follow_the_mouse(open_notebook, path):
    code = "".join(cell.source for cell in cells(path) if cell.cell_type == "code")
    explorers = code.count("bp.explore(")
    with open_notebook(path.name) as page:
        expect(page.locator(".jp-RenderedImage img")).to_have_count(
            explorers + code.count("bp.show(")
        )
        run_all(page)
        expect(page.locator(f"{VIEWS} img")).to_have_count(explorers)
        for view in page.locator(VIEWS).all():
            if view.locator(".noUi-handle").count():
                exercise_first_slider(view)
            if view.locator("select").count():
                exercise_menu(view)
        expect(page.locator(f"{ERRORS}, {VIEWS} [role=alert], mjx-merror")).to_have_count(0)
        too_wide = (
            "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
        )
        assert page.locator(f"{VIEWS}, {VIEWS} .widget-label").evaluate_all(too_wide) == []


def test_play_runs_to_the_end_and_rerunning_a_cell_spares_the_others(open_notebook):
    with open_notebook(NOTEBOOKS[0].name) as page:
        run_all(page)
        run_all(page)
        view = page.locator(VIEWS).filter(has_text="toss number")
        view.locator(".widget-play button").first.click()
        expect(view.locator(".widget-readout")).to_have_text("60", timeout=60_000)
        expect(view).to_contain_text("heads so far 39")


def test_reset_stops_play_which_can_then_start_again(open_notebook):
    with open_notebook(NOTEBOOKS[0].name) as page:
        run_all(page)
        view = page.locator(VIEWS).filter(has_text="toss number")
        first, readout = settled(view), view.locator(".widget-readout")
        for _ in range(2):
            view.locator(".widget-play button").first.click()
            expect(readout).to_have_text(re.compile(r"\d\d"))
            view.get_by_role("button", name="Reset").click()
            expect(readout).to_have_text("7")
            page.wait_for_timeout(1000)  # five steps, if it were still playing
            assert (readout.inner_text(), settled(view)) == ("7", first)
