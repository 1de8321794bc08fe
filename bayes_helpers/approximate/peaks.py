"""Find where a posterior is, with no hint of its location or its units."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from scipy.stats import qmc

from ..inputs import Array
from .batches import batches
from .curvature import gaussian_factor, half_widths
from .errors import InferenceError
from .unbounded import Unbounded

NEGLIGIBLE = 30  # a peak this far below the best, in log mass, cannot affect a moment
IMPROPER = "The posterior may be improper (its total mass infinite): use a proper prior."


@dataclass(frozen=True, eq=False)
class Peak:
    """A local maximum in unbounded coordinates, and roughly the posterior's sds around it."""

    centre: Array
    height: float
    sd: Array


def find_peaks(target: Unbounded) -> list[Peak]:
    """Return the peaks that hold any mass, the highest first.

    Look outwards from the origin in all directions, at every scale, and climb each hill that
    shows. Then look again from the peaks found. A thin spike between the rays can be missed.
    """
    search, origin = _Search(target), np.zeros(target.size)
    effort = 2**16 if target.model.vectorized else 2**13
    for points in (effort // 8, 2**17):  # try harder if the model is zero almost everywhere
        search.look_from(origin, origin + 1, 1e-4, 1e7, points)
        if search.tops:
            break
    else:
        target.model.check(target.theta(origin[None] + 0.1))  # a NaN has a more useful message
        raise InferenceError(
            "log_prior + log_likelihood is -inf at every θ tried. Add up log densities instead "
            "of taking the log of a product, and give bounds for parameters that have them."
        )
    for rank in range(3):
        for peak in search.peaks()[rank : rank + 1]:
            search.look_from(
                peak.centre, peak.sd, 0.1, 1e6, effort // (2 if target.size == 1 else 1)
            )
    return search.peaks()


class _Search:
    """The tops climbed so far, each as (height, position)."""

    def __init__(self, target: Unbounded) -> None:
        self.target = target
        self.tops: list[tuple[float, Array]] = []

    def log_density(self, z: Array) -> Array:
        if z.ndim == 1:
            return self.target.log_density(z, probing=True)
        points = z.reshape(-1, self.target.size)
        values = [
            self.target.log_density(points[part], probing=True) for part in batches(len(points))
        ]
        return np.concatenate(values).reshape(z.shape[:-1])

    def look_from(self, centre: Array, units: Array, near: float, far: float, points: int) -> None:
        """Climb from the local maxima along rays, unless they are the slopes of a known top."""
        size = len(centre)
        rays = 2 ** max(1, round(np.log2(points ** (1 - 1 / size) / 2)))
        rays = min(rays, points // 32)
        cube = qmc.Sobol(size + 1, rng=0).random(rays)
        directions = special.ndtri(cube[:, 1:])
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        steps = points // rays
        radii = near * (far / near) ** ((np.arange(steps) + cube[:, :1]) / steps)
        z = centre + radii[..., None] * (units * directions)[:, None]
        heights = self.log_density(z)
        padded = np.pad(heights, [(0, 0), (1, 1)], constant_values=-np.inf)
        hills = (heights > padded[:, :-2]) & (heights >= padded[:, 2:])
        order = np.argsort(-heights[hills], kind="stable")
        starts, reach = z[hills][order], radii[hills][order] * np.log(far / near) / steps
        unexplained = np.ones(len(starts), dtype=bool)
        for _, top in self.tops:
            unexplained[unexplained] = ~self.leads_up(starts[unexplained], top)
        for _ in range(8):
            if not unexplained.any():
                break
            k = unexplained.argmax()
            top = self.climb(starts[k], units * reach[k])
            unexplained[k] = False
            unexplained[unexplained] = ~self.leads_up(starts[unexplained], top)

    def leads_up(self, starts: Array, top: Array) -> np.ndarray:
        """For each start: does the straight path to `top` go uphill all the way?"""
        if not len(starts):
            return np.zeros(0, dtype=bool)
        fractions = np.array([0, 0.001, 0.02, 0.1, 0.3, 0.5, 0.8, 1])[:, None, None]
        heights = self.log_density(starts + fractions * (top - starts))
        return (heights[1:] >= heights[:-1] - 1e-3).all(axis=0)

    def climb(self, start: Array, step: Array) -> Array:
        """Nelder-Mead needs no gradient, copes with -inf and, stopped by height, has no units."""
        options = {"xatol": np.inf, "fatol": 1e-5, "maxfev": 600 * len(start)}
        for _ in range(2):  # a fresh simplex frees one that has stalled or began too small
            options["initial_simplex"] = start + np.vstack([0 * step, np.diag(step)])
            with np.errstate(all="ignore"):
                top = optimize.minimize(
                    lambda z: -self.log_density(z), start, method="Nelder-Mead", options=options
                )
            start, step = top.x, half_widths(self.log_density, top.x).clip(max=1e30)
        self.tops.append((-top.fun, top.x))
        return top.x

    def peaks(self) -> list[Peak]:
        """Measure the tops, dropping repeats and those with no mass to speak of."""
        peaks: list[Peak] = []
        for height, centre in sorted(self.tops, key=lambda top: -top[0]):
            if peaks and height < peaks[0].height - 3 * NEGLIGIBLE:
                break
            if not any(self.leads_up(centre[None], peak.centre)[0] for peak in peaks):
                peaks.append(Peak(centre, height, self.spread(centre)))
        log_mass = np.array([peak.height + np.log(peak.sd).sum() for peak in peaks])
        return [peaks[k] for k in np.flatnonzero(log_mass > log_mass.max() - NEGLIGIBLE)]

    def spread(self, centre: Array) -> Array:
        widths = half_widths(self.log_density, centre)
        if np.isinf(widths).any():
            name = self.target.model.names[int(np.isinf(widths).argmax())]
            raise InferenceError(f"The density does not fall off along {name}. {IMPROPER}")
        factor = gaussian_factor(self.log_density, centre, np.diag(widths), step=0.1)
        if factor is None:
            return widths
        # Curvature misjudges the width of a flat or kinked top, so take from it only the ratio
        # of marginal to conditional sd, which is large where parameters are correlated.
        return (
            widths * np.linalg.norm(factor, axis=1) * np.linalg.norm(np.linalg.inv(factor), axis=0)
        )
