"""Timing, memory, and the rows of the report."""

import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    """One comparison. A `ratio` above 1 is in our favour."""

    what: str
    ours: str
    peer: str = ""
    ratio: float | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:,.{1 if self.ratio < 20 else 0}f}×"
        return f"| {self.what} | {self.ours} | {self.peer} | {ratio} |"


def timed(call: Callable[[], Any], patience: float = 1.5) -> tuple[float, Any]:
    """Return the median seconds of repeated calls, and a result. A slow call runs only once."""
    times: list[float] = []
    while not times or (sum(times) < patience and len(times) < 200):
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    return statistics.median(times), result


def peak_memory(call: Callable[[], Any]) -> str:
    """Return the most memory that Python and numpy allocate during a call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.{1 if peak < 1e7 else 0}f} MB"


def seconds(value: float) -> str:
    """Write a time to about three digits."""
    return f"{value:.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"
