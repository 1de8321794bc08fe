"""Fit a mixture of many parts to weighted draws, so that it can follow a funnel."""

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..inputs import Array
from .mixture import Mixture
from .space import TINY

DEGREES, FITTING = 6, 1000  # of freedom. In the fit, parts are Gaussian, which draws them apart
PARTS, EM_STEPS, FITTED = 10, 7, 768  # the last is the number of draws that the fit looks at
FAVOUR = 9  # the most extra weight that a draw gets for lying in a tail
EDGE = 1e-9  # how near a quasi-random level may be to 0
FLOOR, FLOATS = 1e-7, 1000  # the least width of the draws: in their sds, and in steps of a float
BROAD, BREADTH = 0.08, 1.3  # the share of one more part, and its width over that of all the draws


def quasi_noise(count: int, size: int) -> Array:
    """Return standard Student-t draws, any run of which is evenly spread."""
    gaussian = special.ndtri(qmc.Sobol(size, rng=0).random(count).clip(EDGE))
    squares = np.sum(gaussian**2, axis=1, keepdims=True)
    stretched = size * special.fdtri(size, DEGREES, special.chdtr(size, squares))
    return gaussian * np.sqrt(stretched / squares)


def fit(z: Array, weights: Array) -> Mixture:
    """Begin with parts as wide as all the draws, and run a few steps of EM."""
    # Favour each parameter's tails, or no part would be spared for the neck of a funnel.
    squares = (z - weights @ z) ** 2
    weights = weights * (1 + (squares / (weights @ squares + TINY)).max(axis=1).clip(max=FAVOUR))
    levels = (np.arange(FITTED) + 1 / 2) / FITTED
    z = z[np.searchsorted(np.cumsum(weights), levels * weights.sum())]
    centre = z.mean(axis=0)
    floor = np.diag(FLOOR * z.std(axis=0) + FLOATS * np.spacing(np.abs(centre)))
    factor = np.linalg.qr(np.vstack([(z - centre) / np.sqrt(FITTED), floor])).R.T
    seeds = z[np.linspace(0, FITTED - 1, PARTS + 2).astype(int)[1:-1]]
    parts = Mixture(np.ones(PARTS), seeds, np.tile(factor, (PARTS, 1, 1)), {FITTING: 1})
    for _ in range(EM_STEPS):
        parts = parts.refitted(z, np.ones(FITTED))
    shares = np.sqrt(parts.shares)  # a light part, as in a funnel's neck, needs draws to grow
    return Mixture(
        shares=np.r_[BROAD, (1 - BROAD) * shares / shares.sum()],
        centres=np.vstack([centre, parts.centres]),
        factors=np.vstack([[BREADTH * factor], parts.factors]),
        tails={DEGREES: 1},
    )
