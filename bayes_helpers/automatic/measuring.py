"""Measure a peak's widths, and refuse one whose mass has no limit."""

import numpy as np

from ..inputs import Array
from .checks import grows_without_limit, never_falls_off
from .probing import Probe
from .space import Frame, Space

THINNEST = 1e-9  # a peak's width over its length. Rounding error would swamp anything less
NARROW = 1e-7  # the width below which such a thin peak is a spike, and not an endless ridge
VANISHING = 1e-60  # a width that is below any in SI units
FAR, LEFT = 1e12, 0.05  # sds, and the most mass that may be left there, as density × distance
OUTWARD, RISE = [1, 10, 100, 1000], 0.3  # multiples of a peak's z; a change in log density


@np.errstate(all="ignore")
def measure(top: Frame) -> Frame:
    """Stretch a frame's columns to the widths of its peak, or raise if its mass has no limit."""
    space, z, basis = top
    height = (probe := Probe(space))(z)
    widths = half_widths(top, probe)
    peak = Frame(space, z, basis * widths.clip(max=FAR))
    lengths = np.linalg.norm(peak.factor, axis=0)
    thin = np.linalg.cond(peak.factor / peak.sd[:, None]) > 1 / THINNEST
    spike = lengths.min() < NARROW if thin else peak.sd.min() < VANISHING
    # Move each parameter alone far to either side, and see how much mass is left there.
    ends = np.clip(z + np.outer([-1, 1], FAR * peak.sd + np.abs(z)), *space.limits)
    drops = height - probe(np.where(np.eye(space.size), ends[:, None], z))
    log_masses = np.log(np.abs(ends - z) / peak.sd).clip(0) - drops
    endless = log_masses > np.log(LEFT)
    # A climb that runs off to infinity also ends too thin for floats, and is no spike.
    if spike and not (endless & np.isinf([space.model.low, space.model.high])).any():
        raise grows_without_limit(space, z)
    if endless.any():
        raise never_falls_off(space, z, np.eye(space.size)[log_masses.max(axis=0).argmax()])
    if thin or np.isinf(widths).any():
        raise never_falls_off(space, z, peak.factor[:, lengths.argmax()])
    if _levels_off(space, z, probe):
        raise never_falls_off(space, z, z)
    return peak


def _levels_off(space: Space, z: Array, probe: Probe) -> bool:
    """Does the density rise from the origin to z and stay there, as when two classes separate?"""
    ray = np.outer([0, *OUTWARD], z)
    (origin, top, *beyond), priors = probe(ray), space.log_prior(ray)[0]
    return bool(-np.inf < origin < top - RISE < min(beyond) and priors[-1] >= priors[1])


def half_widths(frame: Frame, probe: Probe) -> Array:
    """Return how many of each column one can go, on its longer side, before the log drops by 1.

    It is a power of two, and for a Gaussian about one sd. It is inf if the space ends first.
    """
    space, z, basis = frame
    steps, floor = np.vstack([basis.T, -basis.T]), probe(z) - 1
    widths = np.ones((len(steps), 1))
    while (short := probe(z + 2 * widths * steps) > floor).any():
        widths[short] *= 2
    endless = (widths[:, 0] > 1) & ~space.within(z + 2 * widths * steps)
    # By now the probe may have seen so much better that it would skip z itself.
    while (long := space.log_density(z + widths * steps) < floor)[widths[:, 0] > VANISHING].any():
        widths[long] /= 2
    return np.where(endless, np.inf, widths[:, 0]).reshape(2, -1).max(axis=0)
