"""Variational inference on a model: start at the mode, and add draws until q settles."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import qmc

from .. import inputs
from ..approximate.variational import log_ratios
from ..approximate.variational import variational as maximise_elbo
from ..calls import progress
from ..inputs import Array, Seed
from ..model import Model
from ..posterior import InferenceError
from .checks import NoModeError
from .gaussian import Fitted
from .search import only_peak
from .space import Frame, Space
from .starts import foothold

FIRST_DRAWS, ROUNDS, GROWTH = 64, 5, 4  # each round has that many times the draws of the last
DRAWS_EACH = 4  # the least for each parameter, so that the draws span every direction
TOLERANCE = 0.002  # on the gain in ELBO for each parameter, from one round to the next
CHECKS = 4000  # fresh draws, for the ELBO that is reported and to judge the fit by


@dataclass(frozen=True, eq=False, repr=False)
class Variational(Fitted):
    """The Gaussian q with the highest ELBO.

    Attributes
    ----------
    elbo, elbo_mcse : float
        A lower bound on the log evidence, estimated on fresh draws, and its Monte Carlo error.
    """

    family: str
    elbo: float
    elbo_mcse: float

    def _describe(self) -> tuple[str, str]:
        facts = f"ELBO {self.elbo:z.3f} ± {self.elbo_mcse:.3f}, {self._trust()}"
        return f"Variational inference, {self.family} covariance", facts


def variational(
    model: Model,
    family: str = "full",
    rng: Seed = None,
    *,
    start: ArrayLike | None = None,
    draws: int | None = None,
) -> Variational:
    """Find the Gaussian q that maximises the ELBO, E_q[log p(y, θ) - log q(θ)].

    The expectation is taken over a fixed set of draws, so that an ordinary optimiser can tell
    when it has converged. The set grows until it no longer changes the answer.

    Parameters
    ----------
    model : Model
    family : "full" or "mean-field"
        Any covariance, or a diagonal one.
    rng : int or numpy Generator, optional
    start : (D,) array, optional
        Begin at the mode above this point. By default the modes are searched for.
    draws : int, optional
        Optimise once, over this many draws (rounded up to a power of two), with no check.

    Raises
    ------
    InferenceError
        If the posterior has several modes and no `start` is given, or q does not settle.

    Examples
    --------
    >>> normal = Model(lambda theta: 0.0, lambda theta: -((theta[0] - 3) ** 2) / 8, ["a"])
    >>> fit = variational(normal, rng=0)
    >>> fit.mean.round(2), fit.sd.round(2)
    (array([3.]), array([2.]))
    """
    if family not in ("full", "mean-field"):
        raise ValueError(f'family must be "full" or "mean-field", but is {family!r}.')
    space, rng, mean_field = Space(model), inputs.generator(rng), family == "mean-field"
    least = inputs.draws(FIRST_DRAWS if draws is None else draws, "draws", 2 * space.size)
    count = 2 ** int(np.ceil(np.log2(max(least, DRAWS_EACH * space.size))))
    try:
        peak = only_peak(space, start)
    except NoModeError:  # the ELBO has a maximum even where the density has none
        peak = foothold(space, None if start is None else space.start(start))
    q = peak._replace(factor=np.diag(peak.conditional_sd)) if mean_field else peak
    with progress("Rounds of optimising the ELBO") as bar:
        for attempt in range(ROUNDS):
            _ratios(q, noise := _even_noise(count * GROWTH**attempt, space.size, rng))
            # A mean-field q is far narrower than the ridge along which its mean must travel.
            basis = np.asarray(np.linalg.solve(q.factor, peak.factor)) if mean_field else None
            best, gain = maximise_elbo(q.log_density, q.gradient, noise, mean_field, basis)
            q = Frame(space, q.z(best.mean), q.factor @ best.factor)
            if settled := draws is not None or (attempt > 0 and gain < TOLERANCE * space.size):
                break
            bar.update()
    ratios = _ratios(q, rng.standard_normal((CHECKS, space.size)))
    elbo, error = float(ratios.mean()), float(ratios.std() / np.sqrt(CHECKS))
    result = Variational.of(q, ratios, family=family, elbo=elbo, elbo_mcse=error)
    if not settled:
        message = f"No convergence: q still changes at {len(noise):,} draws. Try bh.metropolis."
        raise InferenceError(message, result)
    return result


def _even_noise(count: int, size: int, rng: np.random.Generator) -> Array:
    """Return evenly spread normal draws whose mean is exactly 0 and covariance exactly I."""
    half = qmc.MultivariateNormalQMC(np.zeros(size), rng=rng).random(count // 2)
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])


def _ratios(q: Frame, noise: Array) -> Array:
    """Return log p̃ - log q at these draws, all of which must be possible."""
    ratios = log_ratios(q.centre, q.factor, noise, q.space.log_density)
    if len(impossible := q.z(noise[ratios == -np.inf])):
        q.space.raise_if_nan(impossible, q.centre)
        raise InferenceError(
            f"The model is -inf at ({q.space.where(impossible[0])}), where a Gaussian has mass, so "
            "the ELBO is -inf. Give bounds if that parameter has any, or else use bh.metropolis."
        )
    return ratios
