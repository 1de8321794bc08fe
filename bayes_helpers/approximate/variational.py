"""Variational inference with a Gaussian q."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, optimize, special
from scipy.stats import qmc

from .. import inputs
from ..inputs import Array, Seed
from ..model import Model
from .batches import progress
from .chains.moves import Field
from .errors import IMPROPER, InferenceError, NoModeError
from .gaussian import Gaussian, gaussian_fields, log_ratios, only_peak
from .unbounded import Unbounded
from .weights import require_room

TOLERANCE = 0.002  # on the gain in ELBO for each parameter, when the draws are quadrupled


@dataclass(frozen=True, eq=False, repr=False)
class Variational(Gaussian):
    """The Gaussian q with the highest ELBO.

    Attributes
    ----------
    elbo, elbo_se : float
        A lower bound on the log evidence, estimated on fresh draws, and its standard error.
    """

    family: str
    elbo: float
    elbo_se: float

    def _describe(self) -> tuple[str, str]:
        facts = f"ELBO {self.elbo:z.3f} ± {self.elbo_se:.3f}, {self._trust()}"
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
    >>> normal = Model(lambda t: 0.0, lambda t: -((t[0] - 3) ** 2) / 8, ["a"])
    >>> fit = variational(normal, rng=0)
    >>> fit.mean.round(2), fit.sd.round(2)
    (array([3.]), array([2.]))
    """
    if family not in ("full", "mean-field"):
        raise ValueError(f'family must be "full" or "mean-field", but is {family!r}.')
    target, rng = Unbounded(model), inputs.generator(rng)
    try:
        mean, _, basis = only_peak(target, start)
    except NoModeError:  # the ELBO has a maximum even where the density has none
        mean, basis = np.zeros(target.size), np.eye(target.size)
    factor = (
        basis if family == "full" else np.diag(1 / np.linalg.norm(np.linalg.inv(basis), axis=0))
    )
    least = 64 if draws is None else inputs.whole(draws, "draws", least=1)
    count = 2 ** int(np.ceil(np.log2(max(least, 4 * target.size))))
    require_room(count, target.size)
    for attempt in range(5):
        noise = _even_noise(count * 4**attempt, target.size, rng)
        mean, factor, gain = _maximise(target, mean, factor, basis, noise, family)
        basis = factor if family == "full" else basis
        if settled := draws is not None or (attempt > 0 and gain < TOLERANCE):
            break
    noise = rng.standard_normal((4000, target.size))
    ratios = log_ratios(mean, factor, noise, target.log_density)
    _require_support(target, mean + noise[ratios == -np.inf] @ factor.T)
    quality = float(ratios.mean()), float(ratios.std() / np.sqrt(len(ratios)))
    result = Variational(*gaussian_fields(target, mean, factor, ratios), family, *quality)
    if not settled:
        raise InferenceError(f"No convergence: q keeps changing. Try bh.hmc. {IMPROPER}", result)
    return result


def _even_noise(count: int, size: int, rng: np.random.Generator) -> Array:
    """Return evenly spread normal draws whose mean is exactly 0 and covariance exactly I."""
    half = special.ndtri(qmc.Sobol(size, rng=rng).random(count // 2).clip(1e-10))
    half = linalg.solve_triangular(
        np.linalg.cholesky(half.T @ half / len(half)), half.T, lower=True
    ).T
    return np.vstack([half, -half])


def _maximise(
    target: Unbounded, mean: Array, factor: Array, basis: Array, noise: Array, family: str
) -> tuple[Array, Array, float]:
    """Return the best mean and factor for this noise, and the ELBO gained per parameter.

    The unknowns are a shift along `basis` and a triangular or diagonal matrix that multiplies
    `factor`. Both are well scaled, however badly the parameters are.
    """
    size = len(mean)
    free = np.tril_indices(size) if family == "full" else np.diag_indices(size)
    shift_to_q = np.linalg.solve(factor, basis)

    blocked: list[Array] = []  # draws from any q tried that reached outside the support

    def unpack(unknowns: Array) -> tuple[Array, Array]:
        stretch = np.zeros((size, size))
        stretch[free] = unknowns[size:]
        np.fill_diagonal(stretch, np.exp(np.diag(stretch)))
        return shift_to_q @ unknowns[:size], stretch

    def cost(unknowns: Array) -> tuple[float, Array]:
        bar.update()
        shift, stretch = unpack(unknowns)  # in coordinates where the old q is standard
        elbo = log_ratios(
            shift, stretch, noise, lambda x: target.log_density(mean + x @ factor.T)
        ).mean()
        if elbo == -np.inf:
            blocked.append(mean + (shift + noise @ stretch.T) @ factor.T)
        by_shift, by_stretch = elbo_gradient(
            shift,
            stretch,
            noise,
            lambda x: target.gradient(mean + x @ factor.T, factor, central=True),
        )
        by_stretch[np.diag_indices(size)] *= np.diag(stretch)
        slope = np.r_[by_shift @ shift_to_q, by_stretch[free]]
        return (
            (before - elbo, -slope)
            if np.isfinite([elbo, *slope]).all()
            else (1e30, np.zeros_like(slope))
        )

    points = mean + noise @ factor.T
    heights = target.log_density(points)
    _require_support(target, points[heights == -np.inf])
    before = heights.mean() + size / 2 * np.log(2 * np.pi * np.e)  # so that the cost starts at 0
    with progress("optimising the ELBO") as bar, np.errstate(all="ignore"):
        unknowns = np.zeros(size + len(free[0]))
        options = {"gtol": 3e-3, "ftol": 1e-5, "maxiter": 300}
        best = optimize.minimize(cost, unknowns, jac=True, method="L-BFGS-B", options=options)
    if blocked and best.jac @ best.jac > size * TOLERANCE:
        _require_support(target, blocked[-1][target.log_density(blocked[-1]) == -np.inf])
    shift, stretch = unpack(best.x)
    gain = max(-best.fun, best.jac @ best.jac) / size if best.fun < 1e30 else np.inf
    return mean + factor @ shift, factor @ stretch, gain


def _require_support(target: Unbounded, impossible: Array) -> None:
    if len(impossible):
        target.insist(impossible)
        raise InferenceError(
            f"The model is -inf at {target.model.where(target.theta(impossible[0]))}, where a Gaussian "
            "has mass, so the ELBO is -inf. Give bounds that end where the model's support does."
        )
