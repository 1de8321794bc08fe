"""Sliders in real JupyterLab, and whole notebooks in a fresh kernel."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from tests.jupyterlab_driver import jupyterlab, run_all

from .measure import Row, seconds

HERE = Path(__file__).parent
NOTEBOOKS = sorted((HERE.parent / "notebooks").glob("*.ipynb"))

# A picture counts as shown when an <img> has loaded it. ipympl's is not in the page, so hook them all.
WATCH = """() => {
  window.shown = [];
  const src = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, 'src');
  const note = () => shown.push(performance.now());
  document.addEventListener('load', e => e.target.tagName === 'IMG' && note(), true);
  Object.defineProperty(HTMLImageElement.prototype, 'src', {...src, set(url) {
    if (!this.isConnected) this.addEventListener('load', note);
    src.set.call(this, url);
  }});
  document.addEventListener('mouseup', () => window.released = performance.now(), true);
}"""


def _time_slider(page: Any, handle: Any) -> tuple[float, float]:
    """Return the milliseconds from key press to picture, and from the end of a drag to rest."""
    handle.evaluate("h => { h.scrollIntoView({block: 'center'}); h.focus(); }")
    handle.evaluate(
        "h => h.addEventListener('keydown', () => window.pressed = performance.now(), true)"
    )
    page.wait_for_timeout(400)
    now, low, high = (
        float(handle.get_attribute(f"aria-value{end}")) for end in ("now", "min", "max")
    )
    rightwards, delays = high - now > now - low, []
    for press in range(10):
        page.evaluate("shown.length = 0")
        page.keyboard.press("ArrowRight" if (press % 2 == 0) == rightwards else "ArrowLeft")
        page.wait_for_timeout(120)  # polling would compete with the kernel for a core
        page.wait_for_function("shown.length", polling=100)
        delays.append(page.evaluate("shown[0] - pressed"))
    box = handle.bounding_box()
    handle.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + (150 if rightwards else -150), box["y"], steps=15)
    page.mouse.up()
    page.wait_for_function("performance.now() - Math.max(released, ...shown) > 600", polling=200)
    return statistics.median(delays), page.evaluate("Math.max(0, shown.at(-1) - released)")


def sliders() -> Iterator[Row]:
    times = {}
    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as open_notebook:
        for path in [HERE / "baselines.ipynb", *NOTEBOOKS]:
            shutil.copy(path, folder)
            with open_notebook(path.name) as page:
                run_all(page)
                page.wait_for_timeout(3000)
                page.evaluate(WATCH)
                handles = page.locator(".noUi-handle").all()
                times[path.stem] = [_time_slider(page, handle) for handle in handles]
    interact, floor, *sizes, ipympl = (delay for delay, _ in times.pop("baselines"))
    times["all notebooks"] = [pair for pairs in times.values() for pair in pairs]
    for name, pairs in times.items():
        delays, rests = zip(*pairs, strict=True)
        median = statistics.median(delays)
        ours = f"median {median:.0f} ms, slowest {max(delays):.0f} ms; at rest within {max(rests):.0f} ms"
        yield Row(
            f"{len(pairs)} sliders, {name}",
            ours,
            f"`interact`: {interact:.0f} ms",
            interact / median,
        )
    yield Row("the same", f"median {median:.0f} ms", f"ipympl: {ipympl:.0f} ms", ipympl / median)
    yield Row(
        "the same",
        f"median {median:.0f} ms",
        f"swapping ready images: {floor:.0f} ms",
        floor / median,
    )
    for name, small, large in zip(["prior variance", "noise"], sizes[:2], sizes[2:], strict=True):
        yield Row(
            f"{name} slider, N = 10⁶", f"{large:.0f} ms", f"N = 100: {small:.0f} ms", small / large
        )


def notebooks() -> Iterator[Row]:
    for path in NOTEBOOKS:
        notebook = nbformat.read(path, as_version=4)
        peak = (
            "print(next(line for line in open('/proc/self/status') if 'VmHWM' in line).split()[1])"
        )
        notebook.cells.append(nbformat.v4.new_code_cell(peak))
        began = time.perf_counter()
        NotebookClient(notebook).execute()
        elapsed, kilobytes = time.perf_counter() - began, int(notebook.cells[-1].outputs[0].text)
        yield Row(
            f"Run All, {path.stem}", f"{seconds(elapsed)}, kernel {kilobytes * 1024 / 1e6:.0f} MB"
        )
