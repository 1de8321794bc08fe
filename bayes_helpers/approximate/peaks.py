"""Find where a posterior is, with no hint of its location or its units."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .climbing import Peak, climb, require_resolved
from .errors import InferenceError
from .unbounded import Unbounded

NEGLIGIBLE = 1e-4  # of the mass, and of the variance of each parameter
MAX_PEAKS = 32  # the search stops at this many that matter

Starts = tuple[Array, Array]  # points to climb from, the best first, and a first step for each


def find_peaks(target: Unbounded, thorough: bool = False) -> list[Peak]:
    """Return the peaks that matter, the heaviest first.

    Look outwards from the origin in all directions, at every scale, and climb each hill that
    shows. Then look again from each peak found. A second peak, however small, is a sign of more,
    and makes the search `thorough`. Even so, a thin spike between the rays can be missed.
    """
    most = 2**16 if target.model.vectorized else 2**13
    effort = (
        most if thorough else 2048 if target.size in (3, 4) else 1024 if target.size < 3 else 512
    )
    peaks = _climb_new(target, _first_starts(target, max(effort // 8, 128)), [])
    near, far = (0.3, 1e6) if thorough or target.size == 1 else (2, 3e4)
    peaks = _climb_new(target, _hills(target, _that_matter(peaks)[0], near, far, effort), peaks)
    if len(peaks) > 1:
        peaks = _climb_new(target, _scatter(target, peaks, most // 2), peaks, climbs=16)
        viewed: list[Peak] = []
        while len(viewed) < MAX_PEAKS and len(kept := _that_matter(peaks)) < MAX_PEAKS:
            fresh = [peak for peak in kept if not any(peak is other for other in viewed)]
            if not fresh:
                break
            viewed.append(fresh[0])
            points = most // (2 if len(viewed) <= 3 else 16)
            peaks = _climb_new(target, _hills(target, fresh[0], 0.3, 1e6, points), peaks)
    for peak in (kept := _that_matter(peaks)):
        target.model.check_peak(target.theta(peak.centre))
    return kept


def _first_starts(target: Unbounded, points: int) -> Starts:
    origin = Peak(np.zeros(target.size), -np.inf, np.eye(target.size))
    for count in (points, 2**17):  # try harder if the model is zero almost everywhere
        starts, steps = _hills(target, origin, 1e-4, 1e7, count)
        if len(starts):
            pair = starts[0] + np.outer([0, 1], steps[0] + 0.1)
            target.model.check(target.theta(pair), probing=True)
            return starts, steps
    target.insist(_rays(origin, 0.01, 1000, 1024)[0])  # a NaN has a more useful message
    raise InferenceError(
        "log_prior + log_likelihood is -inf at every θ tried. Add up log densities instead "
        "of taking the log of a product, and give bounds for parameters that have them."
    )


def _rays(view: Peak, near: float, far: float, points: int) -> tuple[Array, Array]:
    """Return points along rays from a peak, shape (ray, step, D), and the gap in sds after each."""
    size = len(view.centre)
    rays = 2 ** max(1, round(np.log2(min(points ** (1 - 1 / size) / 2, points / 16))))
    count = min(points // rays, 2**14)
    cube = qmc.Sobol(size + 1, rng=0).random(rays)
    directions = special.ndtri(cube[:, 1:])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = near * (far / near) ** ((np.arange(count) + cube[:, :1]) / count)
    z = view.centre + radii[..., None] * (directions @ view.factor.T)[:, None]
    return z, radii * min(np.log(far / near) / count, 0.5)


def _hills(target: Unbounded, view: Peak, near: float, far: float, points: int) -> Starts:
    """Return the local maxima along rays, between `near` and `far` sds from a peak."""
    z, gaps = _rays(view, near, far, points)
    heights = target.log_density(z)
    padded = np.pad(heights, [(0, 0), (1, 1)], constant_values=-np.inf)
    hills = (heights > padded[:, :-2]) & (heights >= padded[:, 2:])
    hills[:, 0] &= view.height == -np.inf  # seen from a peak, the first step is its own slope
    order = np.argsort(-heights[hills], kind="stable")[:512]
    return z[hills][order], np.outer(gaps[hills][order], view.sd)


def _scatter(target: Unbounded, peaks: list[Peak], points: int) -> Starts:
    """Return the best of many points, spread between the bounds or else around the known peaks."""
    cube = qmc.Sobol(target.size, rng=0).random(points).clip(1e-9)
    centres, sd = np.array([peak.centre for peak in peaks]), _that_matter(peaks)[0].sd
    z = np.median(centres, axis=0) + (2 * cube - 1) * (np.ptp(centres, axis=0) + 4 * sd)
    boxed = np.isfinite(target.model.high - target.model.low)
    z[:, boxed] = special.logit(cube[:, boxed])
    heights = target.log_density(z)
    best = np.argsort(-heights, kind="stable")[: min(64, int(np.isfinite(heights).sum()))]
    return z[best], np.tile(sd, (len(best), 1))


def _climb_new(target: Unbounded, found: Starts, peaks: list[Peak], climbs: int = 8) -> list[Peak]:
    """Climb from those starts that are not on the slope of a known peak, and add what is new."""
    (starts, steps), peaks = found, list(peaks)
    waiting = np.arange(len(starts))
    if peaks:
        distances = [np.sum(((starts - peak.centre) / peak.sd) ** 2, axis=1) for peak in peaks]
        nearest = np.array([peak.centre for peak in peaks])[np.argmin(distances, axis=0)]
        waiting = waiting[~_leads_up(target, starts, nearest)]
    for _ in range(climbs if target.size <= 6 else 3):
        if not len(waiting):
            break
        top, waiting = climb(target, starts[waiting[0]], steps[waiting[0]]), waiting[1:]
        if all(top.height > peak.height for peak in peaks):
            require_resolved(target, top)
        if not peaks:
            target.check_gradient(top.centre, top.factor)
        if not any(_leads_up(target, top.centre[None], peak.centre)[0] for peak in peaks):
            peaks = [
                peak for peak in peaks if not _leads_up(target, peak.centre[None], top.centre)[0]
            ]
            peaks.append(top)
            waiting = waiting[~_leads_up(target, starts[waiting], top.centre)]
    return peaks


def _leads_up(target: Unbounded, starts: Array, tops: Array) -> np.ndarray:
    """For each start: does the straight path to its top go uphill all the way?"""
    if not len(starts):
        return np.zeros(0, dtype=bool)
    fractions = np.array([0, 0.001, 0.02, 0.1, 0.3, 0.5, 0.8, 1])[:, None, None]
    heights = target.log_density(starts + fractions * (tops - starts))
    return np.asarray((heights[1:] >= heights[:-1] - 1e-3).all(axis=0))


def _that_matter(peaks: list[Peak]) -> list[Peak]:
    """Keep a light peak only if it is far enough away to affect a variance."""
    peaks = sorted(peaks, key=lambda peak: -peak.log_mass)
    main = peaks[0]

    def influence(peak: Peak) -> float:
        reach = np.max(((peak.centre - main.centre) ** 2 + peak.sd**2) / main.sd**2)
        return np.exp(peak.log_mass - main.log_mass) * max(1, reach)

    return [peak for peak in peaks if influence(peak) > NEGLIGIBLE]


def separate_modes(target: Unbounded, peaks: list[Peak]) -> str:
    """Say where the modes are, for an error message."""
    tidy = [np.where(np.abs(p.centre) < 1e-4 * p.sd, 0, p.centre) for p in peaks[:2]]
    places = " and near ".join(f"({target.model.where(target.theta(z))})" for z in tidy)
    return f"The posterior has separate modes, near {places}."
