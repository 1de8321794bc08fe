"""Where a search begins: among the prior's draws or, if it has none, on rays from the origin."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from ..model import prior_quantiles
from . import checks
from .measuring import half_widths
from .probing import Probe
from .rays import Rays, best_first
from .space import STEP, Frame, Space

NEAREST = 1e-4  # to the origin, where its rays begin
MODEST, ROUNDED = 25, 256  # how far out, and at how many points, θ is tried as whole numbers
PRIOR_TAIL = 1e-9  # the draws' quantiles stay this far from 0 and 1
KEPT = 1 / 16  # of the points that are scattered, the share that is worth climbing from


def origin(space: Space) -> Frame:
    """Return a place to stand when no peak is known: the prior's bulk, or else z = 0."""
    if not space.model.priors:
        return Frame(space, np.zeros(space.size), np.eye(space.size))
    levels = np.outer(special.ndtr([-1, 0, 1]), np.ones(space.size))
    low, middle, high = space.z(prior_quantiles(space.model.priors, levels)).clip(*space.limits)
    # A very vague prior has its whole bulk closer to a bound than floats can show.
    return Frame(space, middle, np.diag(np.where(high > low, (high - low) / 2, 1)))


def foothold(space: Space, z: Array | None) -> Frame:
    """Return a frame at z or at the origin, for a method that can do without a peak."""
    guess = origin(space) if z is None else origin(space)._replace(centre=z)
    guess = guess._replace(factor=guess.factor * half_widths(guess, Probe(space)).clip(max=1))
    checks.require_sound(space.model, space.theta(guess.centre + np.outer([0, STEP], guess.sd)))
    checks.require_right_gradient(guess)
    return guess


def first_starts(view: Frame, efforts: list[int]) -> Array:
    """Return places to climb from. The later efforts are for a model that is mostly zero."""
    space = view.space
    for effort in efforts:
        if space.model.priors and len(starts := scattered(view, effort)):
            return starts
        rays = Rays.all_round(view, NEAREST, effort)
        near = (view.distance(rays.z) < MODEST) & space.within(rays.z)
        if effort == efforts[0] and rays.heights[near].max() == -np.inf:
            checks.require_continuous(space, rays.z[near][:: 1 + effort // ROUNDED])
        if len(starts := rays.hills(from_a_peak=False)):
            return starts
    raise checks.nowhere_possible(space, rays.z[space.within(rays.z)])


def scattered(box: Frame, count: int) -> Array:
    """Return the best of `count` points: from the prior, or between the bounds, or in the box."""
    space, model = box.space, box.space.model
    cube = qmc.Sobol(space.size, rng=0).random(count).clip(PRIOR_TAIL, 1 - PRIOR_TAIL)
    if model.priors:
        z = space.z(prior_quantiles(model.priors, cube))
    else:
        z = np.where(np.isfinite(model.high - model.low), special.logit(cube), box.z(2 * cube - 1))
    return best_first(z, Probe(space)(z))[: int(KEPT * count)]
