"""Work through many points in batches, and show progress if that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

import numpy as np
from tqdm import tqdm

from ..inputs import Array


def progress(description: str, total: int | None = None) -> tqdm:
    """Return a bar that appears after two seconds, and clears itself at the end."""
    return tqdm(
        desc=description, total=total, delay=2, leave=False, file=sys.stdout, unit_scale=True
    )


def batches(total: int, fixed: int | None = None) -> Iterator[slice]:
    """Yield slices that cover range(total), each about a millisecond of work for the caller.

    A vectorised likelihood builds arrays of (points × data), and only it knows how much data
    there is. Growing the batch only while it stays quick keeps those arrays small. A `fixed`
    size instead makes results repeat to the last bit, which random methods need.
    """
    opened = time.perf_counter()
    start, size = 0, fixed or 16
    with ExitStack() as stack:
        bar = None  # costly to make, so only for a job that is taking some time
        while start < total:
            stop, began = min(start + size, total), time.perf_counter()
            yield slice(start, stop)
            if not fixed and time.perf_counter() - began < 5e-4:
                size = min(4 * size, 2**14)
            if bar is None and began - opened > 0.1:
                bar = stack.enter_context(progress("evaluating the model", total))
            if bar is not None:
                bar.update(stop - bar.n)
            start = stop


def in_batches(function: Callable[[Array], Array], points: Array) -> Array:
    """Return `function(points)`, for points of shape (..., D), a batch at a time if they are many."""
    if points.size <= 128 * points.shape[-1]:
        return function(points)
    rows = points.reshape(-1, points.shape[-1])
    size = min(max(len(rows) // 64, 128), 1024)
    values = np.concatenate([function(rows[part]) for part in batches(len(rows), size)])
    return values.reshape(points.shape[:-1] + values.shape[1:])
