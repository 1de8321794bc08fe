"""Variational inference with a Gaussian q."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.stats import qmc

from .. import inputs
from ..inputs import Array, Seed
from ..model import Field, Model
from .batches import progress
from .climbing import whiten
from .draws import require_room
from .errors import IMPROPER, InferenceError, NoModeError
from .gaussian import Gaussian, log_ratios
from .peaks import only_peak, origin
from .unbounded import Unbounded

TOLERANCE = 0.002  # on the gain in ELBO for each parameter, when the draws are quadrupled
IMPOSSIBLE = 1e30  # stands for an infinite cost, which L-BFGS cannot back away from


@dataclass(frozen=True, eq=False, repr=False)
class Variational(Gaussian):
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


def elbo_gradient(mean: Array, factor: Array, noise: Array, gradient: Field) -> tuple[Array, Array]:
    """Estimate the ELBO's gradient in `mean` and in `factor`, from standard normal `noise`, (S, D).

    This is the reparameterisation gradient: the chain rule through θ = mean + factor @ noise,
    plus the gradient of the entropy, log |det factor|.
    """
    slopes = gradient(mean + noise @ factor.T)
    return slopes.mean(axis=0), slopes.T @ noise / len(noise) + np.linalg.inv(factor).T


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
    space = Unbounded(model)
    rng = inputs.generator(rng)
    try:
        peak = only_peak(space, start)
    except NoModeError:  # the ELBO has a maximum even where the density has none
        peak = origin(space)
    mean, basis = peak.centre, peak.factor
    factor = basis if family == "full" else np.diag(peak.conditional_sd)
    least = 64 if draws is None else inputs.whole(draws, "draws", least=1)
    count = 2 ** int(np.ceil(np.log2(max(least, 4 * space.size))))
    require_room(count, space.size)
    for attempt in range(5):
        noise = _even_noise(count * 4**attempt, space.size, rng)
        mean, factor, gain = _maximise(space, mean, factor, basis, noise, family)
        basis = factor if family == "full" else basis
        if settled := draws is not None or (attempt > 0 and gain < TOLERANCE):
            break
    noise = rng.standard_normal((4000, space.size))
    ratios = log_ratios(mean, factor, noise, space.log_density)
    _require_support(space, mean + noise[ratios == -np.inf] @ factor.T)
    result = Variational.of(
        space,
        mean,
        factor,
        ratios,
        family=family,
        elbo=float(ratios.mean()),
        elbo_mcse=float(ratios.std() / np.sqrt(len(ratios))),
    )
    if not settled:
        raise InferenceError(f"No convergence: q keeps changing. Try bh.hmc. {IMPROPER}", result)
    return result


def _even_noise(count: int, size: int, rng: np.random.Generator) -> Array:
    """Return evenly spread normal draws whose mean is exactly 0 and covariance exactly I."""
    half = qmc.MultivariateNormalQMC(np.zeros(size), rng=rng).random(count // 2)
    half = whiten(half, np.zeros(size), np.linalg.cholesky(half.T @ half / len(half)))
    return np.vstack([half, -half])


def _maximise(
    space: Unbounded, mean: Array, factor: Array, basis: Array, noise: Array, family: str
) -> tuple[Array, Array, float]:
    """Return the best mean and factor for this noise, and the ELBO gained per parameter.

    The unknowns are a shift along `basis` and a triangular or diagonal matrix that multiplies
    `factor`. Both are well scaled, however badly the parameters are.
    """
    size = len(mean)
    free = np.tril_indices(size) if family == "full" else np.diag_indices(size)
    shift_to_q = np.linalg.solve(factor, basis)
    blocked: list[Array] = []  # draws from the last q tried that reached outside the support

    points = mean + noise @ factor.T
    heights = space.log_density(points)
    _require_support(space, points[heights == -np.inf])
    before = heights.mean() + size / 2 * np.log(2 * np.pi * np.e)  # so that the cost starts at 0

    # The ELBO is worked out in coordinates x in which the old q is standard.
    def log_density(x: Array) -> Array:
        return space.log_density(mean + x @ factor.T)

    def gradient(x: Array) -> Array:
        return space.gradient(mean + x @ factor.T, factor, precise=True)

    def unpack(unknowns: Array) -> tuple[Array, Array]:
        stretch = np.zeros((size, size))
        stretch[free] = unknowns[size:]
        np.fill_diagonal(stretch, np.exp(np.diag(stretch)))
        return shift_to_q @ unknowns[:size], stretch

    def cost(unknowns: Array) -> tuple[float, Array]:
        bar.update()
        shift, stretch = unpack(unknowns)
        elbo = log_ratios(shift, stretch, noise, log_density).mean()
        if elbo == -np.inf:
            blocked[:] = [mean + (shift + noise @ stretch.T) @ factor.T]
        by_shift, by_stretch = elbo_gradient(shift, stretch, noise, gradient)
        by_stretch[np.diag_indices(size)] *= np.diag(stretch)  # those unknowns are logs
        slope = np.r_[by_shift @ shift_to_q, by_stretch[free]]
        if not np.isfinite([elbo, *slope]).all():
            return IMPOSSIBLE, np.zeros_like(slope)
        return before - elbo, -slope

    with progress("optimising the ELBO") as bar, np.errstate(all="ignore"):
        unknowns = np.zeros(size + len(free[0]))
        options = {"gtol": 3e-3, "ftol": 1e-5, "maxiter": 300}
        best = optimize.minimize(cost, unknowns, jac=True, method="L-BFGS-B", options=options)
    if blocked and best.jac @ best.jac > size * TOLERANCE:
        _require_support(space, blocked[-1][space.log_density(blocked[-1]) == -np.inf])
    shift, stretch = unpack(best.x)
    gain = max(-best.fun, best.jac @ best.jac) / size if best.fun < IMPOSSIBLE else np.inf
    return mean + factor @ shift, factor @ stretch, gain


def _require_support(space: Unbounded, impossible: Array) -> None:
    if len(impossible):
        space.raise_if_nan(impossible)
        place = space.model.where(space.theta(impossible[0]))
        raise InferenceError(
            f"The model is -inf at {place}, where a Gaussian has mass, so the ELBO is -inf. "
            "Give bounds that end where the model's support does."
        )
