"""Find where a posterior is, with no hint of its location or its units."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .checks import (
    require_finite_mass,
    require_no_dropped_nan,
    require_repeatable,
    require_right_gradient,
)
from .climbing import Peak, climb, nearest, newton
from .errors import InferenceError, grows_without_limit
from .rays import Rays, Starts
from .unbounded import Unbounded

MAX_PEAKS = 32  # the search stops at this many that matter


def find_peaks(space: Unbounded, thorough: bool = False) -> list[Peak]:
    """Return the peaks that matter, the heaviest first.

    Look outwards from the origin in all directions, at every scale, and climb each hill that
    shows. Then look again from the best peak. A second peak, however small, is a sign of more,
    so then look hard from every one. Even so, a thin spike between the rays can be missed.
    """
    effort = _effort(space, thorough)
    peaks = _climb_new(space, _first_starts(space, effort // 8 if thorough else 128), [])
    peaks = _look_from(space, _that_matter(peaks)[0], peaks, effort, close=thorough)
    if len(peaks) > 1:
        peaks = _look_from_every_peak(space, peaks)
    # The methods that search quickly are those whose own errors are a percent or more.
    peaks = _that_matter(peaks) if thorough else _that_matter(peaks, negligible=0.01)
    for peak in peaks:
        require_no_dropped_nan(space.model, space.theta(peak.centre))
    return peaks


def only_peak(space: Unbounded, start: ArrayLike | None) -> Peak:
    """Return the peak above `start` or, without one, the posterior's only peak."""
    if start is None:
        peaks = find_peaks(space)
        if len(peaks) > 1:
            raise InferenceError(
                f"{separate_modes(space, peaks)} One Gaussian cannot stand for both. Give start "
                "to fit the mode near it, or use bh.grid or bh.importance."
            )
        return peaks[0]
    z = space.start(start)
    if z.ndim != 1:
        raise ValueError(f"start must be one value of θ, but has shape {z.shape}.")
    check_start(space, z, 1e-4)
    (peak,) = _climb_new(space, Starts(z[None], np.full((1, space.size), 0.1)), [])
    require_no_dropped_nan(space.model, space.theta(peak.centre))
    return peak


def origin(space: Unbounded) -> Peak:
    """Return z = 0 with unit widths, as a place to begin when no peak is known."""
    centre = np.zeros(space.size)
    return Peak(centre, float(space.log_density(centre)), np.eye(space.size))


def check_start(space: Unbounded, z: Array, step: Array | float) -> None:
    """Try the model at z and a step away, before anything relies on it."""
    require_repeatable(space.model, space.theta(np.array([z, z + step])))


def separate_modes(space: Unbounded, peaks: list[Peak]) -> str:
    """Say where the two heaviest modes are, for an error message."""
    tidy = [np.where(np.abs(p.centre) < 1e-4 * p.sd, 0, p.centre) for p in peaks[:2]]
    places = " and near ".join(f"({space.model.where(space.theta(z))})" for z in tidy)
    share = special.expit(peaks[1].log_mass - peaks[0].log_mass)
    light = f" The second holds only about {share:.0e} of the mass, but affects an sd."
    return f"The posterior has separate modes, near {places}.{light if share < 0.01 else ''}"


def _effort(space: Unbounded, thorough: bool) -> int:
    """Return the number of points for one look around."""
    if thorough:
        return 2**16 if space.model.vectorized else 2**13
    if space.size > 4:  # rays cannot hope to pass near a mode, and a few show its shoulder
        return 512
    return 1024 if space.size == 1 else 4096


def _first_starts(space: Unbounded, effort: int) -> Starts:
    view = origin(space)
    for points in (effort, 2**17):  # try harder if the model is zero almost everywhere
        starts = Rays.all_round(space, view, 1e-4, 1e7, points).hills(from_a_peak=False)
        if len(starts.points):
            check_start(space, starts.points[0], starts.steps[0] + 0.1)
            return starts
    space.raise_if_nan(Rays.all_round(space, view, 0.01, 1000, 1024).z)  # a more useful message
    raise InferenceError(
        "log_prior + log_likelihood is -inf at every θ tried. Add up log densities instead "
        "of taking the log of a product, and give bounds for parameters that have them."
    )


def _look_from_every_peak(space: Unbounded, peaks: list[Peak]) -> list[Peak]:
    effort = _effort(space, thorough=True)
    peaks = _climb_new(space, _among(space, peaks, effort // 2), peaks, climbs=16)
    viewed: set[bytes] = set()
    while len(viewed) < MAX_PEAKS and len(_that_matter(peaks)) < MAX_PEAKS:
        fresh = [peak for peak in _that_matter(peaks) if peak.centre.tobytes() not in viewed]
        if not fresh:
            break
        viewed.add(fresh[0].centre.tobytes())
        share = 2 if len(viewed) <= 3 else 16
        peaks = _look_from(space, fresh[0], peaks, effort // share, close=True)
    return peaks


def _look_from(
    space: Unbounded, view: Peak, peaks: list[Peak], effort: int, close: bool
) -> list[Peak]:
    """Add the peaks that show from one of them."""
    near = 0.3 if close or space.size == 1 else 2
    rays = Rays.all_round(space, view, near, 1e6, effort)
    peaks = _climb_new(space, rays.hills(), peaks)
    if space.size > 1:
        axes = Rays.along_axes(space, view, near, 1e6)
        peaks = _climb_new(space, axes.hills(), peaks)
    if space.size > 2:  # in a plane, the rays lie close enough together to show hills
        peaks = _follow(space, axes.shoulders(limit=1), peaks)
        peaks = _follow(space, rays.shoulders(limit=3), peaks)
    return peaks


def _follow(space: Unbounded, starts: Starts, peaks: list[Peak]) -> list[Peak]:
    """Add the peaks above these starts. Most lead back to a known one, so give up on them early."""
    for start, steps in zip(*starts, strict=True):
        with suppress(InferenceError):  # so far out, rounding can pass for an endless ridge
            start = newton(space, start, np.diag(steps), iterations=20)[0]
        best = _that_matter(peaks)[0]
        if space.log_density(start) > best.height - 50:
            peaks = _climb_new(space, Starts(start[None], best.conditional_sd[None]), peaks)
    return peaks


def _among(space: Unbounded, peaks: list[Peak], effort: int) -> Starts:
    """Return the best of many points, spread between the bounds or else around the known peaks."""
    cube = qmc.Sobol(space.size, rng=0).random(effort).clip(1e-9)
    centres = np.array([peak.centre for peak in peaks])
    sd = _that_matter(peaks)[0].sd
    z = np.median(centres, axis=0) + (2 * cube - 1) * (np.ptp(centres, axis=0) + 4 * sd)
    boxed = np.isfinite(space.model.high - space.model.low)
    z[:, boxed] = special.logit(cube[:, boxed])
    heights = space.log_density(z)
    best = np.argsort(-heights, kind="stable")[: min(64, int(np.isfinite(heights).sum()))]
    return Starts(z[best], np.tile(sd, (len(best), 1)))


def _climb_new(space: Unbounded, starts: Starts, peaks: list[Peak], climbs: int = 8) -> list[Peak]:
    """Climb from those starts that are not on the slope of a known peak, and add what is new."""
    if peaks:
        tops = np.array([peak.centre for peak in peaks])[nearest(peaks, starts.points)]
        starts = starts.take(~_leads_up(space, starts.points, tops))
    climbs = climbs if space.size <= 6 else 3
    while climbs and len(starts.points):
        z, steps = starts.points[0], starts.steps[0]
        starts = starts.take(slice(1, None))
        if space.is_noise(z):
            continue
        climbs -= 1
        if (top := climb(space, z, steps)) is None:
            continue
        if all(top.height > peak.height for peak in peaks):
            require_finite_mass(space, top)
        if not peaks:
            require_right_gradient(space, top)
        if not any(_same_hill(space, top, peak) for peak in peaks):
            peaks = [*(peak for peak in peaks if not _same_hill(space, peak, top)), top]
            starts = starts.take(~_leads_up(space, starts.points, top.centre))
    if not peaks:
        raise grows_without_limit(f"a spike uphill of {space.model.where(space.theta(z))}")
    return peaks


def _same_hill(space: Unbounded, lower: Peak, upper: Peak) -> bool:
    return bool(_leads_up(space, lower.centre[None], upper.centre)[0])


def _leads_up(space: Unbounded, starts: Array, tops: Array) -> np.ndarray:
    """For each start: does the straight path to its top go uphill all the way?"""
    fractions = np.array([0, 0.001, 0.02, 0.1, 0.3, 0.5, 0.8, 1])[:, None, None]
    heights = space.log_density(starts + fractions * (tops - starts))
    return np.asarray((heights[1:] >= heights[:-1] - 1e-3).all(axis=0))


def _that_matter(peaks: list[Peak], negligible: float = 1e-4) -> list[Peak]:
    """Keep the peaks that hold more than a negligible share of the mass, or of some variance."""
    peaks = sorted(peaks, key=lambda peak: -peak.log_mass)
    main = peaks[0]

    def influence(peak: Peak) -> float:
        spread = np.max(((peak.centre - main.centre) ** 2 + peak.sd**2) / main.sd**2)
        return np.exp(peak.log_mass - main.log_mass) * max(1, spread)

    return [peak for peak in peaks if influence(peak) > negligible]
