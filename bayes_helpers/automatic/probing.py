"""Explore a model without calling its likelihood at absurd values, or believing it there."""

import numpy as np

from ..inputs import Array
from .space import NEGLIGIBLE, Frame, Space

NUDGES = 1 + 1e-13 * np.arange(-4, 5)  # factors on z: some hundreds of floats apart
NOISE = 0.5  # in a log density, rounding error that could change an answer
FLOAT32 = 1e-6  # of a log density, rounding error that sound code may have anywhere
POSTS = 25  # places at which a path is tested for noise
JUMP = 0.01  # in a log density, the least that counts as one
PAIRS = 64  # of points, between which a method looks for a break
HALVINGS = 20  # of an interval, after which a smooth density no longer changes across it


class Probe:
    """The log density of z, with the likelihood called only where the prior leaves a chance.

    An ODE solver can take hours at a rate that the prior rules out. So a point is skipped, as
    -inf, if the highest likelihood seen could not make up for its prior. Going twice as far down
    the prior as that asks lets a search reach a posterior that lies far out in the prior's tail.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.best = self.top_prior = self.top_likelihood = -np.inf
        self.low_likelihood = np.inf

    def __call__(self, z: Array) -> Array:
        prior, theta = self.space.log_prior(z)
        likelihood, waiting = np.full(prior.shape, -np.inf), prior > -np.inf
        self.top_prior = prior.max(initial=self.top_prior)
        while waiting.any():
            # Until the likelihood has been seen to vary, it says nothing of what to skip.
            varies = self.low_likelihood < self.top_likelihood
            needed = self.best - self.top_likelihood if varies else prior[waiting].max()
            allowance = NEGLIGIBLE + self.space.size + (self.top_prior - needed)
            allowance += FLOAT32 * abs(self.best) if varies else 0
            if not (wanted := waiting & (prior >= needed - allowance)).any():
                break
            likelihood = np.where(wanted, self.space.log_likelihood(theta, wanted), likelihood)
            waiting = waiting & ~wanted
            seen = likelihood[likelihood > -np.inf]
            self.low_likelihood = seen.min(initial=self.low_likelihood)
            self.top_likelihood = seen.max(initial=self.top_likelihood)
            self.best = (prior + likelihood).max(initial=self.best)
        return prior + likelihood


@np.errstate(invalid="ignore")
def is_noise(space: Space, z: Array) -> np.ndarray:
    """For z of shape (..., D): is the density there made of rounding error?

    Sound code may subtract huge numbers at a large θ, and return anything. A density that
    floats can resolve has at most one sharp corner, at the foot of a jump, among points so close.
    """
    heights = space.log_density(z[..., None, :] * NUDGES[:, None])
    corners = np.diff(heights, 2) > NOISE + FLOAT32 * np.abs(heights[..., 1:-1])
    return np.asarray(corners.sum(axis=-1) > 1)


def fence_off(home: Frame, z: Array) -> bool:
    """If rounding error takes over on the way from a peak to z, end the space there, and say so.

    Past the noise, total cancellation often gives a smooth and equally false plateau.
    """
    path, d = np.linspace(home.centre, z, POSTS), np.abs((z - home.centre) / home.sd).argmax()
    if not (noisy := is_noise(home.space, path[1:])).any():
        return False
    last_clean = np.mean(path[:2, d]) if noisy[0] else path[noisy.argmax(), d]
    home.space.limits[int(z[d] > home.centre[d]), d] = last_clean
    return True


@np.errstate(invalid="ignore")
def find_break(space: Space, starts: Array, ends: Array) -> str:
    """Look between pairs of points for a jump or an edge. Say where it is, or return "".

    Each interval is halved again and again, keeping the half with the larger change.
    """
    z, pairs = np.array([starts, ends]), np.arange(len(starts))
    heights, gaps = space.log_density(z), []
    for _ in range(HALVINGS + HALVINGS // 2):
        middle = space.log_density(centres := z.mean(axis=0))
        changes = np.abs(middle - heights)
        dropped = (changes[0] >= np.nan_to_num(changes[1])).astype(int)
        z[dropped, pairs], heights[dropped, pairs] = centres, middle
        gaps.append(np.abs(heights[1] - heights[0]))
    broken = (gaps[-1] >= np.maximum(gaps[HALVINGS] / 2, JUMP)) & (heights[0] > -np.inf)
    if not broken.any():
        return ""
    k = broken.argmax()
    space.raise_if_nan(z[1:, k], starts)
    return f"{'drops to -inf' if heights[1, k] == -np.inf else 'jumps'} at ({space.where(z[0, k])})"
