"""The grid approximation of a model, with whichever of its ranges and points the user gives."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .. import inputs
from ..approximate.grid import Grid
from ..model import Model
from ..posterior import InferenceError
from .axes import Axis, StretchedAxis
from .checks import require_sound
from .refining import FIRST_COUNTS, evaluate, midpoints, refine
from .search import find_peaks
from .space import Space

MAX_CELLS = 10**8  # 800 MB of masses


def grid(
    model: Model,
    ranges: Sequence[tuple[float, float]] | Mapping[str, tuple[float, float]] | None = None,
    points: int | Sequence[int] | None = None,
) -> Grid:
    """Approximate a posterior by its values at the midpoints θₖ of a grid of cells.

    With p̃ₖ = p(y | θₖ) p(θₖ) and cells of volume Δₖ, the evidence is Σₖ p̃ₖ Δₖ, the density at
    θₖ is p̃ₖ over the evidence, and the mass of a cell is that density times Δₖ.

    Parameters
    ----------
    model : Model
    ranges : one (low, high) for each parameter, in order or by name, optional
        Gives equal cells over exactly that box. Without it the posterior is searched for, and
        the cells are small at its peaks and bounds and larger in its tails.
    points : int or one int for each parameter, optional
        The number of cells along each axis. Without it the grid is refined until the log
        evidence, and the means and covariances in units of the sds, change by less than 0.001.

    Raises
    ------
    InferenceError
        If ranges or points were left out, and no grid of a workable size is reliable.

    Examples
    --------
    >>> coin = Model(lambda theta: 0.0, lambda theta: 2 * np.log(theta[0]), ["θ"], bounds={"θ": (0, 1)})
    >>> grid(coin, ranges=[(0, 1)], points=2).mass
    array([0.1, 0.9])
    >>> grid(coin).mean.round(4)
    array([0.75])
    """
    space = Space(model)
    counts = None if points is None else _counts(points, space.size)
    if (ranges is None or counts is None) and space.size not in FIRST_COUNTS:
        raise InferenceError(
            f"With {space.size} parameters, even 15 cells along each make 15^{space.size} cells. A "
            f"grid is chosen automatically for up to {max(FIRST_COUNTS)}. Use bh.hmc."
        )
    axes: Sequence[Axis]
    if ranges is None:
        peaks = find_peaks(space, thorough=True)
        home, axes = peaks[0], [StretchedAxis.around(peaks, d) for d in range(space.size)]
    else:
        home, axes = None, [Axis(low, high) for low, high in _ranges(ranges, model.names)]
    if ranges is None or counts is None:
        axes, result = refine(space, axes, home, ranges_only=counts is not None)
    if counts is not None:
        result = evaluate(model, axes, counts, probing=False)
    require_sound(model, midpoints(result, [result.mass.argmax(), result.mass.size // 3]))
    return result.named_after(model)


def _counts(points: Any, size: int) -> list[int]:
    given = list(points) if np.ndim(points) else [points] * size
    if len(given) != size:
        raise ValueError(f"points has {len(given)} entries, but the model has {size} parameters.")
    counts = [inputs.whole(count, "points", least=1) for count in given]
    if math.prod(counts) > MAX_CELLS:
        raise ValueError(
            f"points asks for {Decimal(math.prod(counts)):.2e} cells, and the limit is "
            f"{MAX_CELLS:,}. Use fewer points, or bh.importance or bh.hmc in place of a grid."
        )
    return counts


def _ranges(ranges: Any, names: Sequence[str]) -> list[tuple[float, float]]:
    if isinstance(ranges, Mapping):
        if set(ranges) != set(names):
            raise ValueError(f"ranges has {list(ranges)}, but the parameters are {list(names)}.")
        ranges = [ranges[name] for name in names]
    advice = "Give finite ends, or leave ranges out."
    pairs = np.atleast_2d(inputs.numbers(ranges, "ranges", advice))
    if pairs.shape != (len(names), 2):
        raise ValueError(
            f"ranges must have one (low, high) for each of {list(names)}, "
            f"but has shape {pairs.shape}."
        )
    return [inputs.interval(pairs[d], f"ranges for {name!r}") for d, name in enumerate(names)]
