"""Work through many points in batches, and show progress if that takes a while."""

import sys
import time
from collections.abc import Iterator

from tqdm import tqdm


def progress(description: str, total: int | None = None) -> tqdm:
    """Return a bar that appears after two seconds, and clears itself at the end."""
    return tqdm(
        desc=description, total=total, delay=2, leave=False, file=sys.stdout, unit_scale=True
    )


def batches(total: int) -> Iterator[slice]:
    """Yield slices that cover range(total), each about a millisecond of work for the caller.

    A vectorised likelihood builds arrays of (points × data), and only it knows how much data
    there is. Growing the batch only while it stays quick keeps those arrays small.
    """
    start, size = 0, 4
    with progress("evaluating the model", total) as bar:
        while start < total:
            stop, began = min(start + size, total), time.perf_counter()
            yield slice(start, stop)
            if time.perf_counter() - began < 5e-4:
                size = min(4 * size, 2**14)
            bar.update(stop - start)
            start = stop
