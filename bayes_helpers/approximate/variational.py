"""Variational inference: the Gaussian q with the highest ELBO. Notebook 9.

A draw from q is θ = mean + factor @ noise, where `noise`, shape (S, D), is standard normal.
"""

import numpy as np
from scipy import optimize

from ..inputs import Array
from ..model import Field
from ..posterior import Gaussian

STOP = {"gtol": 3e-3, "ftol": 1e-5, "maxiter": 300}  # well within the error of a finite `noise`
IMPOSSIBLE = 1e30  # stands for an infinite cost, which L-BFGS cannot back away from


def log_ratios(mean: Array, factor: Array, noise: Array, log_density: Field) -> Array:
    """Return log p̃(θ) - log q(θ) for each draw. Their average is the ELBO."""
    log_q = -np.sum(noise**2 + np.log(2 * np.pi), axis=-1) / 2 - np.linalg.slogdet(factor)[1]
    return log_density(mean + noise @ factor.T) - log_q


def elbo_gradient(mean: Array, factor: Array, noise: Array, gradient: Field) -> tuple[Array, Array]:
    """Estimate the ELBO's gradient in `mean` and in `factor`.

    This is the reparameterisation gradient: the chain rule through θ = mean + factor @ noise,
    plus the gradient of the entropy, log |det factor|.
    """
    slopes = gradient(mean + noise @ factor.T)
    return slopes.mean(axis=0), slopes.T @ noise / len(noise) + np.linalg.inv(factor).T


@np.errstate(all="ignore")
def variational(
    log_density: Field, gradient: Field, noise: Array, mean_field: bool, basis: Array | None = None
) -> tuple[Gaussian, float]:
    """Climb the ELBO from q = N(0, I). Return the best q, and the ELBO gained or still to gain.

    The noise stays fixed, so the ELBO is an ordinary function, and an ordinary optimiser will do.
    Its unknowns are the mean, along the columns of `basis`, and the free entries of the factor.
    """
    size = noise.shape[1]
    basis = np.eye(size) if basis is None else basis
    free = np.diag_indices(size) if mean_field else np.tril_indices(size)
    before = log_ratios(np.zeros(size), np.eye(size), noise, log_density).mean()

    def unpack(unknowns: Array) -> tuple[Array, Array]:
        factor = np.zeros((size, size))
        factor[free] = unknowns[size:]
        np.fill_diagonal(factor, np.exp(np.diag(factor)))  # logs keep the diagonal positive
        return basis @ unknowns[:size], factor

    def cost(unknowns: Array) -> tuple[float, Array]:
        mean, factor = unpack(unknowns)
        if not np.isfinite(elbo := log_ratios(mean, factor, noise, log_density).mean()):
            return IMPOSSIBLE, np.zeros_like(unknowns)
        by_mean, by_factor = elbo_gradient(mean, factor, noise, gradient)
        by_factor[np.diag_indices(size)] *= np.diag(factor)
        slope = np.r_[by_mean @ basis, by_factor[free]]
        return (before - elbo, -slope) if np.isfinite(slope).all() else (IMPOSSIBLE, 0 * unknowns)

    start = np.zeros(size + len(free[0]))
    best = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", options=STOP)
    mean, factor = unpack(best.x)
    gain = max(-best.fun, best.jac @ best.jac) if best.fun < IMPOSSIBLE else np.inf
    return Gaussian(mean, factor @ factor.T, factor), gain
