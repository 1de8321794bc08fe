"""Climb to a mode of the log density, whatever the parameters' units.

Every step is taken in a basis whose columns are about one sd long, and the basis is renewed from
the curvature found. Libraries' optimisers keep one scale throughout, and lose their way when
sds differ by many powers of ten.
"""

import numpy as np

from ..approximate.laplace import derivatives
from ..inputs import Array
from .probing import Probe
from .space import FARTHEST, Frame

ITERATIONS, PATIENCE = 300, 12  # in all, and in which Newton's step fails
PROGRESS = 1e-6  # the least gain in log density that counts
SPAN = 0.01  # of differences, in sds
VISIBLE = 1e-7  # the least share of the height that they must change, to show in float32
BENDS = 1e-4, 1e8  # limits on a curvature, so that one bad reading cannot ruin the basis
CLIFF, RETREAT = 1e100, 30  # a curvature that means nothing, and how far the basis then shrinks
LONG_STEPS, SHORT_STEPS = np.array([8, 2, 1, 0.4]), np.logspace(-1, -6, 6)  # of Newton's step
COMPASS = 2.0 ** np.arange(-10, 3, 2)  # steps along each axis, in the units that the climb began in
FLAT = 1e4  # a growth of the basis, in a climb that stalls, which shows a ridge and no kink


@np.errstate(all="ignore")
def climb(start: Frame) -> Frame:
    """Return a frame at the top, by Newton's method or, at kinks and cliffs, a compass search."""
    space, z, basis = start
    probe, stalls = Probe(space), 0
    height, compass = float(probe(z)), np.kron(np.r_[COMPASS, -COMPASS][:, None], np.diag(start.sd))
    for _ in range(ITERATIONS):
        slope, hessian = _local_shape(Frame(space, z, basis), probe, height)
        if np.abs(hessian).max() < CLIFF:
            bends, directions = np.linalg.eigh(-hessian)
            # Taking the size of each curvature makes the step go uphill even near a saddle.
            renewal = directions / np.sqrt(np.abs(bends).clip(*BENDS))
            basis, slope = basis @ renewal, slope @ renewal
            if 1 / 2 < bends[0] <= bends[-1] < 2 and slope @ slope < 2 * PROGRESS:
                return Frame(space, np.clip(z + basis @ slope, *space.limits), basis)
            tries = [np.outer(steps, basis @ slope) for steps in (LONG_STEPS, SHORT_STEPS)]
        else:
            basis, tries = basis / RETREAT, []
        before = height
        for moves in [*tries, compass]:
            if (heights := probe(z + moves)).max() > height:
                z, height = z + moves[heights.argmax()], heights.max()
            if height > before + PROGRESS:
                break
        stalls = 0 if height > before + 1 else stalls + (moves is compass)
        if stalls > PATIENCE or np.abs(basis).max() > FARTHEST:
            flat = np.linalg.norm(basis / start.sd[:, None], ord=2) > FLAT
            return Frame(space, z, basis if flat else np.diag(start.sd))
    return Frame(space, z, basis)


def _local_shape(here: Frame, probe: Probe, height: float) -> tuple[Array, Array]:
    """Return the gradient and the Hessian in x, by differences that rounding cannot swamp."""
    step = max(SPAN, np.sqrt(VISIBLE * abs(height)))
    return derivatives(lambda x: probe(here.z(x)), 0 * here.centre, step, here.own_gradient)
