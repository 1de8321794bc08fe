"""A mixture of Student-t distributions that adapts to weighted draws."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from ..inputs import Array

MEMORY = 2  # draws for each parameter that a part's last shape is worth, so that none collapses


class Mixture(NamedTuple):
    """K parts over z, with shapes (K,), (K, D) and (K, D, D).

    Every part has the same `tails`, which give the share of each number of degrees of freedom.
    """

    shares: Array
    centres: Array
    factors: Array
    tails: Mapping[int, float]

    def place(self, noise: Array) -> Array:
        """Turn draws from a standard part, shape (S, D), into draws of z, part after part."""
        runs = np.split(noise, (np.cumsum(self.shares[:-1]) * len(noise)).astype(int))
        parts = zip(self.centres, self.factors, runs, strict=True)
        return np.vstack([centre + x @ factor.T for centre, factor, x in parts])

    def standardised(self, z: Array) -> Array:
        """Return z, shape (S, D), in each part's own units, as shape (K, D, S)."""
        return np.linalg.inv(self.factors) @ (np.ascontiguousarray(z.T) - self.centres[..., None])

    def log_density(self, z: Array) -> Array:
        parts = self._log_parts(self.standardised(z))
        top = parts.max(axis=0)
        return top + np.log(np.exp(parts - top).sum(axis=0))  # scipy's logsumexp is far slower

    def refitted(self, z: Array, weights: Array) -> "Mixture":
        """Move each part towards the mean and covariance of the draws that it is responsible for.

        For Gaussian parts that is a step of EM. Heavier tails come out wider, as a proposal should.
        The weights are in effective draws, and say how far to trust them over the last shape.
        """
        x = self.standardised(z)
        owned = weights * special.softmax(self._log_parts(x), axis=0)
        memory = MEMORY * z.shape[1]
        counts = owned.sum(axis=1)[:, None, None] + memory
        shifts = x @ owned[..., None] / counts
        x -= shifts
        covs = ((x * owned[:, None]) @ x.mT + memory * np.eye(z.shape[1])) / counts
        centres = self.centres + (self.factors @ shifts)[..., 0]
        factors = self.factors @ np.linalg.cholesky(covs)
        return Mixture(counts.ravel() / counts.sum(), centres, factors, self.tails)

    def _log_parts(self, x: Array) -> Array:
        """Return the log of each part's share times its density, shape (K, S)."""
        squares, half = np.einsum("kds,kds->ks", x, x), x.shape[1] / 2
        terms = []
        for df, share in self.tails.items():
            constant = special.gammaln(df / 2 + half) - special.gammaln(df / 2)
            constant += np.log(share) - half * np.log(df * np.pi)
            terms.append(constant - (df / 2 + half) * np.log1p(squares / df))
        log_scales = np.log(self.shares) - np.linalg.slogdet(self.factors)[1]
        return log_scales[:, None] + reduce(np.logaddexp, terms)
