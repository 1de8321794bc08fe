"""Find where a posterior is, with no hint of its location or its units."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .climbing import Peak, climb, require_resolved
from .errors import InferenceError
from .unbounded import Unbounded

NEGLIGIBLE = 1e-4  # of the mass, and of the variance of each parameter


def find_peaks(target: Unbounded, effort: int) -> list[Peak]:
    """Return the peaks that matter, the heaviest first, looking at about `effort` points a view.

    Look outwards from the origin in all directions, at every scale, and climb each hill that
    shows. Then look again from the peaks found. A thin spike between the rays can be missed.
    """
    origin, units = np.zeros(target.size), np.eye(target.size)
    for points in (max(effort // 8, 128), 2**17):  # try harder if the model is mostly zero
        starts, steps = _hills(target, origin, units, 1e-4, 1e7, points)
        if len(starts):
            break
    else:
        target.insist(origin + 0.1)  # a NaN has a more useful message
        raise InferenceError(
            "log_prior + log_likelihood is -inf at every θ tried. Add up log densities instead "
            "of taking the log of a product, and give bounds for parameters that have them."
        )
    target.model.check(target.theta(starts[0] + np.outer([0, 1], steps[0] + 0.1)), probing=True)
    peaks = _climb_new(target, starts, steps, [])
    for rank in range(3):
        for peak in _that_matter(peaks)[rank : rank + 1]:
            peaks = _climb_new(
                target, *_hills(target, peak.centre, peak.factor, 0.3, 1e6, effort), peaks
            )
    return _that_matter(peaks)


def _hills(
    target: Unbounded, centre: Array, basis: Array, near: float, far: float, points: int
) -> tuple[Array, Array]:
    """Return the local maxima along rays from `centre`, highest first, and a step for each."""
    rays = 2 ** max(1, round(np.log2(min(points ** (1 - 1 / target.size) / 2, points / 16))))
    count = min(points // rays, 2**14)
    cube = qmc.Sobol(target.size + 1, rng=0).random(rays)
    directions = special.ndtri(cube[:, 1:])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    radii = near * (far / near) ** ((np.arange(count) + cube[:, :1]) / count)
    z = centre + radii[..., None] * (directions @ basis.T)[:, None]
    heights = target.log_density(z)
    padded = np.pad(heights, [(0, 0), (1, 1)], constant_values=-np.inf)
    hills = (heights > padded[:, :-2]) & (heights >= padded[:, 2:])
    order = np.argsort(-heights[hills], kind="stable")
    gaps = radii[hills][order] * min(np.log(far / near) / count, 0.5)
    return z[hills][order], np.outer(gaps, np.linalg.norm(basis, axis=1))


def _climb_new(target: Unbounded, starts: Array, steps: Array, peaks: list[Peak]) -> list[Peak]:
    """Climb from those starts that are not on the slope of a known peak, and add what is new."""
    peaks, waiting = list(peaks), np.arange(len(starts))
    for peak in peaks:
        waiting = waiting[~_leads_up(target, starts[waiting], peak)]
    for _ in range(8 if target.size <= 6 else 3):
        if not len(waiting):
            break
        found, waiting = climb(target, starts[waiting[0]], steps[waiting[0]]), waiting[1:]
        if all(found.height > peak.height for peak in peaks):
            require_resolved(target, found)
        if not peaks:
            target.check_gradient(found.centre, found.factor)
        if not any(_leads_up(target, found.centre[None], peak)[0] for peak in peaks):
            peaks = [peak for peak in peaks if not _leads_up(target, peak.centre[None], found)[0]]
            peaks.append(found)
            waiting = waiting[~_leads_up(target, starts[waiting], found)]
    return peaks


def _leads_up(target: Unbounded, starts: Array, peak: Peak) -> np.ndarray:
    """For each start: does the straight path to the peak go uphill all the way?"""
    if not len(starts):
        return np.zeros(0, dtype=bool)
    fractions = np.array([0, 0.001, 0.02, 0.1, 0.3, 0.5, 0.8, 1])[:, None, None]
    heights = target.log_density(starts + fractions * (peak.centre - starts))
    return np.asarray((heights[1:] >= heights[:-1] - 1e-3).all(axis=0))


def _that_matter(peaks: list[Peak]) -> list[Peak]:
    """Keep a light peak only if it is far enough away to affect a variance."""
    peaks = sorted(peaks, key=lambda peak: -peak.log_mass)
    main = peaks[0]

    def influence(peak: Peak) -> float:
        reach = np.max(((peak.centre - main.centre) ** 2 + peak.sd**2) / main.sd**2)
        return np.exp(peak.log_mass - main.log_mass) * max(1, reach)

    return [peak for peak in peaks if influence(peak) > NEGLIGIBLE]


def survey(target: Unbounded) -> list[Peak]:
    """A quicker search than the grid's, for methods that go on to explore for themselves."""
    return find_peaks(target, 1024 if target.size <= 3 else 512)


def separate_modes(target: Unbounded, peaks: list[Peak]) -> str:
    """Say where the modes are, for an error message."""
    tidy = [np.where(np.abs(p.centre) < 1e-4 * p.sd, 0, p.centre) for p in peaks[:2]]
    places = " and near ".join(f"({target.model.where(target.theta(z))})" for z in tidy)
    return f"The posterior has separate modes, near {places}."
