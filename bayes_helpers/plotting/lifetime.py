"""Close a cell's old widgets when it runs again. ipywidgets would keep them all for ever."""

import gc
from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython

_cells: dict[str, tuple[str, list[Callable[[], None]]]] = {}


def close_when_cell_reruns(close: Callable[[], None]) -> None:
    """Register `close` with the running cell, and call those of that cell's previous run."""
    kernel = getattr(get_ipython(), "kernel", None)
    request: dict[str, Any] = kernel.get_parent() if kernel else {}
    # JupyterLab says which cell it is running. Other clients' cells are known by their code.
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code")
    if not cell:
        return
    run = request["header"]["msg_id"]
    last_run, closers = _cells.setdefault(cell, (run, []))
    if last_run != run:
        while closers:
            closers.pop()()
        gc.collect()  # figures hold megabytes of pixels in reference cycles
    _cells[cell] = run, [*closers, close]
