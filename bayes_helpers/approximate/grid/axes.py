"""Two ways to cut one parameter's range into cells."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import elementwise

from ...inputs import Array
from ..unbounded import to_bounded


class Cuts(NamedTuple):
    """K cells along one axis: K + 1 edges, K midpoints and K widths."""

    edges: Array
    midpoints: Array
    widths: Array


@dataclass(frozen=True, eq=False)
class Axis:
    """Cells of equal width from `start` to `stop`."""

    start: float
    stop: float

    @property
    def length(self) -> float:
        return self.stop - self.start

    def cut(self, count: int) -> Cuts:
        marks = np.linspace(self.start, self.stop, 2 * count + 1)
        return Cuts(marks[::2], marks[1::2], np.full(count, self.length / count))


@dataclass(frozen=True, eq=False)
class StretchedAxis(Axis):
    """Cells of equal width in a coordinate u, from `start` to `stop`.

    u(z) averages arcsinh((z - centre) / scale) over the posterior's peaks, where z is the
    unbounded form of the parameter. Cells are thus nearly even across a peak, grow in
    proportion to the distance from it, and shrink towards a bound. Because the map is smooth,
    the midpoint rule loses none of its accuracy.
    """

    centres: Array
    scales: Array
    bounds: tuple[float, float]

    def u(self, z: Array) -> Array:
        return np.arcsinh((z[..., None] - self.centres) / self.scales).mean(axis=-1)

    def cut(self, count: int) -> Cuts:
        u = np.linspace(self.start, self.stop, 2 * count + 1)
        # Each peak alone would put u at one of these, and their extremes bracket the answer.
        alone = self.centres + self.scales * np.sinh(u[:, None])
        z = alone[:, 0]
        if len(self.centres) > 1:
            bracket = alone.min(axis=1) - self.scales.max(), alone.max(axis=1) + self.scales.max()
            z = elementwise.find_root(lambda z, u: self.u(z) - u, bracket, args=(u,)).x
        theta, log_jacobian, _ = to_bounded(z, *self.bounds)
        du_dz = (1 / np.hypot(z[1::2, None] - self.centres, self.scales)).mean(axis=1)
        with np.errstate(over="ignore"):
            widths = self.length / count / du_dz * np.exp(log_jacobian[1::2])
        return Cuts(theta[::2], theta[1::2], widths)
