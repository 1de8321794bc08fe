"""The draws of several Markov chains, and their diagnostics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import ArrayLike

from .. import inputs
from ..inputs import Array
from ..posterior import Draws, read_only

MAX_RHAT = 1.01  # Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021)
MIN_ESS = 1000  # which fixes a mean to 3% of an sd
MAX_MCSE_SD = 0.05  # as a share of the sd
FEWEST = 4  # draws in a chain, so that each half has a variance


def ess(draws: ArrayLike) -> float:
    """Return the bulk effective sample size of one quantity's draws, shape (chain, draw) or (draw,).

    Examples
    --------
    >>> round(ess(np.random.default_rng(0).normal(size=(4, 1000))), -3)
    4000.0
    """
    return float(_diagnose(array_stats.ess, _one_quantity(draws), method="bulk"))


def rhat(draws: ArrayLike) -> float:
    """Return the rank-normalised split R-hat of one quantity's draws, shape (chain, draw)."""
    return float(_diagnose(array_stats.rhat, _one_quantity(draws)))


def _one_quantity(draws: ArrayLike) -> Array:
    array = np.atleast_2d(inputs.numbers(draws, "draws"))
    if array.ndim > 2:
        raise ValueError(
            f"draws must have shape (chain, draw), not {array.shape}. Take draws[..., d]."
        )
    return array


def _diagnose(function: Any, draws: Array, **options: Any) -> Array:
    """Apply a diagnostic. It is NaN if there are too few draws or chains to tell."""
    if draws.shape[1] < FEWEST or (function == array_stats.rhat and len(draws) < 2):
        return np.full(draws.shape[2:], np.nan)
    with np.errstate(all="ignore"):  # a chain that never moved has no variance
        values = np.asarray(function(draws, chain_axis=0, draw_axis=1, **options))
    if function == array_stats.ess:  # which would count the copies of a stuck draw as independent
        values = np.where(np.ptp(draws, axis=(0, 1)) == 0, 1.0, values)
    return read_only(values)


@dataclass(frozen=True, eq=False, repr=False)
class Chains(Draws):
    """The draws after warm-up, shape (chain, draw, parameter).

    Attributes
    ----------
    acceptance_rate, step_size : float
    divergent : (chain, draw) array of bool
        Whether the trajectory that led to each draw blew up. Always False for Metropolis.
    """

    acceptance_rate: float
    step_size: float
    divergent: np.ndarray
    _title: str

    @cached_property
    def rhat(self) -> Array:
        """Rank-normalised split R-hat, shape (D,). Chains that agree give less than 1.01."""
        return _diagnose(array_stats.rhat, self.draws)

    @cached_property
    def ess_bulk(self) -> Array:
        """The effective sample size for the centre of each marginal, shape (D,)."""
        return _diagnose(array_stats.ess, self.draws, method="bulk")

    @cached_property
    def ess_tail(self) -> Array:
        """The effective sample size for the 5% and 95% quantiles, shape (D,)."""
        return _diagnose(array_stats.ess, self.draws, method="tail", prob=(0.05, 0.95))

    @cached_property
    def mcse(self) -> Array:
        """The Monte Carlo standard error of each mean, shape (D,)."""
        return _diagnose(array_stats.mcse, self.draws)

    @cached_property
    def mcse_sd(self) -> Array:
        """The Monte Carlo standard error of each sd, shape (D,). Heavy tails make it large."""
        # A variance is the mean of the squares. In arviz-stats 0.8, method="sd" takes the ESS of
        # the draws for that of their squares, which under HMC can be several times smaller.
        return read_only(_diagnose(array_stats.mcse, self._squares) / 2 * self.sd)

    @property
    def divergences(self) -> int:
        """The number of trajectories that blew up."""
        return int(self.divergent.sum())

    @property
    def ess(self) -> float:
        """The smallest of the bulk and tail effective sample sizes."""
        return float(np.min([self.ess_bulk, self.ess_tail]))

    @property
    def converged(self) -> bool:
        """Is R-hat below 1.01 and every ESS at least 1,000, with no divergence?"""
        return bool(not self.divergences and self.rhat.max() < MAX_RHAT and self.ess >= MIN_ESS)

    @property
    def sd_known(self) -> np.ndarray:
        """For each parameter: is the standard error of its sd below 5%?"""
        return self.mcse_sd < MAX_MCSE_SD * self.sd

    @property
    def reliable(self) -> bool:
        """Has the run converged, and is each sd known to 5%? Ranks alone cannot show that."""
        return self.converged and bool(self.sd_known.all())

    def _describe(self) -> tuple[str, str]:
        rhat = np.floor(1000 * self.rhat.max()) / 1000  # so that a pass is never shown as 1.010
        facts = (
            f"largest R-hat {rhat:.3f}, smallest ESS {self.ess:,.0f}, "
            f"acceptance rate {self.acceptance_rate:.0%}"
        )
        if self.divergences:
            facts += f", {self.divergences:,} divergences"
        if not self.converged:
            facts += ". Not reliable: we ask for R-hat < 1.01, ESS ≥ 1,000 and no divergence."
        elif not self.reliable:
            facts += ". Not reliable: an sd has a standard error above 5%."
        return f"{self._title}, {len(self.draws)} chains of {self.draws.shape[1]:,} draws", facts
