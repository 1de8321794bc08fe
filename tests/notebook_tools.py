"""Find the notebooks, and run one in this process so that tests can reach its variables."""

import contextlib
import io
from functools import cache
from pathlib import Path

import nbformat

from bayes_helpers.plotting import Explorer

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def cells(path):
    return nbformat.read(path, as_version=4).cells


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", [])


def execute(source, namespace):
    """Run code and return what it printed."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(source, namespace)
    return printed.getvalue()


@cache
def run(path):
    """Return the variables after the last cell, and those at each exercise cell, by cell index."""
    namespace, at_exercise = {}, {}
    for index, cell in enumerate(cells(path)):
        if cell.cell_type == "code":
            execute(cell.source, namespace)
            if tagged(cell, "exercise"):
                at_exercise[index] = dict(namespace)
    return namespace, at_exercise


def explorers(path):
    return {name: value for name, value in run(path)[0].items() if isinstance(value, Explorer)}


def explorer(number, name):
    return explorers(NOTEBOOKS[number - 1])[name]
