"""Two ways to cut one parameter's range into cells."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import elementwise

from ..approximate.grid import Cuts, Grid, equal_cuts, sum_to
from ..inputs import Array
from ..posterior import InferenceError
from .space import TINY, Frame, Space, to_bounded

REACH = 7  # sds beyond every peak, to begin with
EVEN = 3  # sds, within which the cells are nearly equal
TAIL = 1e-5  # on the share of mass and of variance in one unit of u at the end of an axis
STRIDE, SHARE = 0.4, 1 / 8  # how far an end moves: half as far again in z, or this share of u
LOST = 1e-2  # on the same, where the space ends and the axis can grow no more


@dataclass(frozen=True)
class Axis:
    """Cells of equal width from `start` to `stop`."""

    start: float
    stop: float

    @property
    def length(self) -> float:
        return self.stop - self.start

    def cut(self, count: int) -> Cuts:
        return equal_cuts(self.start, self.stop, count)

    def fitted(self, result: Grid, d: int) -> "Axis":
        """Return the axis that the posterior needs. The user's own is left as it is."""
        return self


@dataclass(frozen=True)
class StretchedAxis(Axis):
    """Cells of equal width in a coordinate u, from `start` to `stop`.

    u(z) averages arcsinh((z - centre) / scale) over the posterior's peaks. Cells are thus nearly
    even across a peak, grow in proportion to the distance from it, and shrink towards a bound.
    Because the map is smooth, the midpoint rule loses none of its accuracy.
    """

    centres: Array = field(compare=False)
    scales: Array = field(compare=False)
    space: Space
    d: int

    @classmethod
    def around(cls, peaks: list[Frame], d: int) -> "StretchedAxis":
        centres, sds = np.array([(peak.centre[d], peak.sd[d]) for peak in peaks]).T
        axis = cls(0, 0, centres, EVEN * sds, peaks[0].space, d)
        return axis._between(axis.u(np.r_[min(centres - REACH * sds), max(centres + REACH * sds)]))

    def u(self, z: Array) -> Array:
        return np.arcsinh((z[..., None] - self.centres) / self.scales).mean(axis=-1)

    def cut(self, count: int) -> Cuts:
        u = np.linspace(self.start, self.stop, 2 * count + 1)
        # Each peak alone would put u at one of these, and their extremes bracket the answer.
        alone = self.centres + self.scales * np.sinh(u[:, None])
        z, model = alone[:, 0], self.space.model
        if len(self.centres) > 1:
            bracket = alone.min(axis=1) - self.scales.max(), alone.max(axis=1) + self.scales.max()
            z = elementwise.find_root(lambda z, u: self.u(z) - u, bracket, args=(u,)).x
        theta, log_jacobian, _ = to_bounded(z, model.low[self.d], model.high[self.d])
        du_dz = (1 / np.hypot(z[1::2, None] - self.centres, self.scales)).mean(axis=1)
        return Cuts(
            theta[::2], theta[1::2], self.length / count / du_dz * np.exp(log_jacobian[1::2])
        )

    def fitted(self, result: Grid, d: int) -> Axis:
        """Push out each end at which the posterior has not died away, as far as the space goes."""
        mass = sum_to(result.mass, d)
        spread = mass * (result.midpoints[d] - result.mean[d]) ** 2 / max(result.cov[d, d], TINY)
        tails = (mass + spread)[[0, -1]] * len(mass) / self.length
        stride = max(STRIDE, SHARE * self.length) * np.array([-1, 1])
        wider = self._between([self.start, self.stop] + stride * (tails > TAIL))
        if wider == self and tails.max() > LOST:
            raise InferenceError(
                f"The tails of {self.space.model.names[d]} are too heavy: they reach beyond where "
                "the model can be computed. Use a prior with lighter tails, or give ranges."
            )
        return wider

    def _between(self, ends: Array) -> "StretchedAxis":
        start, stop = np.clip(ends, *self.u(self.space.limits[:, self.d]))
        return replace(self, start=start, stop=stop)
