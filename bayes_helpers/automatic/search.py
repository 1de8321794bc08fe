"""Find where a posterior is, with no hint of its location or its units.

Climb to a first peak. Then look around from it, and climb each hill that shows. A second peak,
however small, is a sign of more, so then look hard from every one. A thin spike can be missed.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array
from ..posterior import InferenceError
from . import checks
from .climbing import climb
from .measuring import measure
from .probing import FLOAT32, fence_off, find_break, is_noise
from .rays import FEWEST_STEPS, Rays
from .space import NEGLIGIBLE, Frame, Space
from .starts import first_starts, origin, scattered

MAX_PEAKS = 32  # the search stops at this many that matter
FIRST_LOOK, QUICK_LOOK, HARD_LOOK = 2**7, 2**12, 2**16  # points
THRIFT = 8  # a factor off a look that is slow, that has a prior to guide it, or that cannot help
AXIS_STEPS = 48  # points on each ray along an axis
CLOSE, CLEAR = 0.3, 2  # sds from a peak at which the rays of a hard and of a quick look begin
FEW = 4  # parameters. With more, rays cannot hope to pass near a mode, and a few show its shoulder
STARTS, CLIMBS, SHOULDERS = 512, 8, 2  # the most that one look considers, climbs, and follows up
FIRST_STEP = 0.01  # of a climb, as a share of how far away its start was seen
WAY_UP = np.array([0, 0.001, 0.02, 0.1, 0.3, 0.5, 0.8, 1])  # where a path is tested for a valley
LEVEL = 1e-3  # a fall in log density that is no valley
# A peak with a smaller share is dropped. The methods that search quickly have errors of a percent.
SLIGHT, SLIGHT_IF_QUICK = 1e-4, 0.01


class Search:
    """The peaks found so far, each as a frame, with their heights."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.peaks: list[Frame] = []
        self.heights: list[float] = []

    def run(self, thorough: bool) -> None:
        model, size, view = self.space.model, self.space.size, origin(self.space)
        hard = HARD_LOOK // (1 if model.vectorized and not model.priors else THRIFT)
        quick = QUICK_LOOK // (1 if 1 < size <= FEW else THRIFT)
        first, effort = (hard // THRIFT, hard) if thorough else (FIRST_LOOK, quick)
        self.climb_from(view, first_starts(view, [first, hard]))
        near = CLOSE if thorough or size == 1 else CLEAR
        self._look_from(self.that_matter()[0], near, 0 if model.priors else effort)
        # On a staircase every tread is a peak, and a quick search has no need to visit them all.
        if len(self.peaks) > 1 and (thorough or not step_between(self.that_matter())):
            self._look_everywhere(hard)

    def _look_everywhere(self, effort: int) -> None:
        """Scatter points among the peaks, and then look from each, with less and less effort."""
        centres, main = np.array([peak.centre for peak in self.peaks]), self.that_matter()[0]
        reach = np.ptp(centres, axis=0) + 2 * CLEAR * main.sd
        box = Frame(self.space, np.median(centres, axis=0), np.diag(reach))
        self.climb_from(main, scattered(box, effort // 2), climbs=2 * CLIMBS)
        viewed: list[Frame] = []
        while len(viewed) < MAX_PEAKS > len(peaks := self.that_matter()):
            if not (fresh := [p for p in peaks if not any(p is seen for seen in viewed)]):
                break
            viewed.append(fresh[0])
            self._look_from(fresh[0], CLOSE, effort // (1 + len(viewed)))

    def that_matter(self, slight: float = SLIGHT) -> list[Frame]:
        """Return the peaks, heaviest first, with a share of the mass or of some variance."""
        log_masses = np.add(self.heights, [peak.log_volume for peak in self.peaks])
        main = self.peaks[log_masses.argmax()]
        spreads = [((p.centre - main.centre) ** 2 + p.sd**2) / main.sd**2 for p in self.peaks]
        kept = np.exp(log_masses - log_masses.max()) * np.max(spreads, axis=1).clip(1) > slight
        return [self.peaks[k] for k in np.argsort(-log_masses, kind="stable") if kept[k]]

    def climb_from(self, view: Frame, starts: Array, climbs: int = CLIMBS) -> None:
        """Add the peaks above those starts that are not on the slope of a known one."""
        starts = self._off_the_slopes(starts[:STARTS], self.peaks)
        for _ in range(climbs):
            if not len(starts := starts[self.space.within(starts)]):
                break
            found = self._add(top := self._climb(view, starts[0]))
            starts = self._off_the_slopes(starts[1:], self.peaks[-1:] if found else [])
        if not self.peaks:
            raise checks.grows_without_limit(self.space, top.centre)

    def _look_from(self, peak: Frame, near: float, effort: int) -> None:
        looks = [Rays.along_axes(peak, near, AXIS_STEPS if effort else FEWEST_STEPS)]
        looks += [Rays.all_round(peak, near, effort)] if effort else []
        for rays in looks:
            self.climb_from(peak, rays.hills())
            if effort and self.space.size > 2:  # in a plane, rays lie close enough to show hills
                for z in rays.shoulders()[:SHOULDERS]:
                    self._add(self._climb(peak, z))

    def _climb(self, view: Frame, start: Array) -> Frame:
        steps = FIRST_STEP * view.sd * (view.distance(start) or 1)
        if not self.peaks:
            self._require_sound(start, steps)
        return climb(Frame(self.space, start, np.diag(steps)))

    def _require_sound(self, z: Array, steps: Array) -> None:
        checks.require_sound(self.space.model, self.space.theta(np.array([z, z + steps])))

    def _add(self, top: Frame) -> bool:
        """Keep a top if it is real and new, in place of any peak that was only on its slope."""
        space, z, _ = top
        known = np.reshape([peak.centre for peak in self.peaks], (-1, space.size))
        if self._leads_up(z, known).any() or is_noise(space, z):
            return False
        if self.peaks and fence_off(self.that_matter()[0], z):
            return False
        height, highest = float(space.log_density(z)), max(self.heights, default=-np.inf)
        try:
            peak = measure(top)
        except InferenceError:
            if height > highest - NEGLIGIBLE:
                raise
            return False
        if height > highest:
            self._require_sound(z, peak.conditional_sd)
        if not self.peaks:
            checks.require_right_gradient(peak)
        kept = np.flatnonzero(~self._leads_up(known, z))
        self.peaks = [*(self.peaks[k] for k in kept), peak]
        self.heights = [*(self.heights[k] for k in kept), height]
        return True

    def _off_the_slopes(self, starts: Array, peaks: list[Frame]) -> Array:
        """Return the starts that do not lead up to the nearest of these peaks."""
        if not peaks:
            return starts
        nearest = np.argmin([peak.distance(starts) for peak in peaks], axis=0)
        return starts[~self._leads_up(starts, np.array([peak.centre for peak in peaks])[nearest])]

    def _leads_up(self, starts: Array, tops: Array) -> np.ndarray:
        """For each start: does the straight path to its top go uphill all the way?"""
        heights = self.space.log_density(starts + WAY_UP[:, None, None] * (tops - starts))
        level = LEVEL + FLOAT32 * np.abs(heights[-1])
        return np.asarray((heights[1:] >= heights[:-1] - level).all(axis=0))


def find_peaks(space: Space, thorough: bool = False) -> list[Frame]:
    """Return the peaks that matter, the heaviest first."""
    (search := Search(space)).run(thorough)
    return search.that_matter(SLIGHT if thorough else SLIGHT_IF_QUICK)


def only_peak(space: Space, start: ArrayLike | None) -> Frame:
    """Return the peak above `start` or, without one, the posterior's only peak."""
    if start is not None:
        if (z := space.start(start)).ndim != 1:
            raise ValueError(f"start must be one value of θ, but has shape {z.shape}.")
        (search := Search(space)).climb_from(origin(space)._replace(centre=z), z[None])
        return search.peaks[0]
    if len(peaks := find_peaks(space)) == 1:
        return peaks[0]
    if step := step_between(peaks):
        raise InferenceError(f"The density {step}, as no Gaussian does. Use bh.metropolis.")
    raise InferenceError(
        f"{checks.separate_modes(peaks)} One Gaussian cannot stand for both. Give start to fit "
        "the mode near it, or use bh.grid or bh.importance."
    )


def step_between(peaks: list[Frame]) -> str:
    """Say where the density jumps between the first two peaks, as on the stairs of one hill."""
    if len(peaks) == 1:
        return ""
    way = np.linspace(peaks[0].centre, peaks[1].centre, FEWEST_STEPS)
    return find_break(peaks[0].space, way[:-1], way[1:])
