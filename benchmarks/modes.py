"""How often the search for modes misses the second of two."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import bayes_helpers as bh
from bayes_helpers.inputs import Array

from .measure import Row

SIZES = [1, 2, 3, 5, 10]
SEARCHES: dict[str, Callable[[bh.Model], Any]] = {
    "quick (`laplace`)": bh.laplace,
    "thorough (`importance`)": partial(bh.importance, rng=0),
}


def _two_modes(size: int, ratio: float, rng: np.random.Generator) -> bh.Model:
    """Round Gaussians, each of mass 1, one up to `ratio` times as wide as the other."""
    centres = rng.normal(size=(2, size)) * 10 ** rng.uniform(0, 3) + rng.normal(size=size) * 100
    sds = 10 ** rng.uniform(-2, -1) * ratio ** rng.uniform(-0.5, 0.5, (2, 1))

    def log_density(theta: Array) -> Array:
        parts = bh.log_normal(theta[..., None, :], centres, sds**2).sum(axis=-1)
        return np.logaddexp.reduce(parts, axis=-1)

    return bh.Model(lambda _: 0.0, log_density, [f"p{d}" for d in range(size)], vectorized=True)


def _misses(method: Callable[[bh.Model], Any], model: bh.Model) -> bool:
    try:
        return bool(abs(method(model).log_evidence - np.log(2)) > 0.3)
    except bh.InferenceError:
        return False


def modes() -> Iterator[Row]:
    for widths, ratio in [("equal widths", 1), ("widths up to 16 to 1", 16)]:
        for search, method in SEARCHES.items():
            rng = np.random.default_rng(0)
            missed = [
                sum(_misses(method, _two_modes(size, ratio, rng)) for _ in range(40))
                for size in SIZES
            ]
            found = f"D = {', '.join(map(str, SIZES))}: {', '.join(map(str, missed))}"
            yield Row(f"second modes missed, of 40, {widths}, {search}", found)
