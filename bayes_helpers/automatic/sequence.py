"""A small model's posterior after any number of rows and under any widths of prior, in a moment.

For each number of rows, the likelihood is evaluated once, on draws that suit the priors as given.
Other widths only change the draws' weights. Where that leaves too few that count, the proposal is
moved there in steps, each of which refits it to its own draws, with their weights flattened.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import special
from scipy.stats import qmc

from ..built.model import BuiltModel, at_once
from ..built.widening import Widening
from ..calls import progress
from ..inputs import Array
from ..model import prior_quantiles
from ..posterior import InferenceError, effective_size
from .mixture import Mixture
from .shaping import fit, quasi_noise
from .space import Space

DRAWS, FEW_DRAWS, PILOT = 2**13, 2**11, 2**10  # few, for a model that takes one θ at a time
GOOD, TEMPERED = 0.5, 150  # the ESS to stop at, as a share of the draws, and to keep in each move
NEAR = 37  # an ESS, in a pilot, which shows that the tempering is nearly over
MOST_MOVES, PATIENCE = 200, 4  # in all, and from then on
COOLING = 0.6  # the power to which the weights are raised, until they are that even
LATTICE = 3.0  # a move goes first to widths that are powers of this, which nearby widths can share
Widths = tuple[float, ...]


@dataclass(frozen=True)
class Cloud:
    """Draws of z and θ, with log(likelihood / proposal) and the log weight that each began with."""

    proposal: Mixture
    z: Array
    theta: Array
    log_ratio: Array
    log_weights: Array

    @cached_property
    def ess(self) -> float:
        return effective_size(_weights(self.log_weights))

    @cached_property
    def order(self) -> np.ndarray:
        """What sorts each parameter, shape (D, S)."""
        return self.theta.argsort(axis=0).T

    def refitted(self) -> Mixture:
        """Flatten the weights until enough draws count, and fit a proposal to them."""
        log_weights = self.log_weights
        enough = min(TEMPERED, np.isfinite(log_weights).sum() / 2)
        while effective_size(weights := _weights(log_weights)) < enough:
            log_weights = COOLING * log_weights
        return fit(self.z, weights)


class Sequence:
    """`counts` are the numbers of rows, in ascending order, that will be asked for."""

    def __init__(self, model: BuiltModel, counts: list[int]) -> None:
        self.priors = [Widening(prior) for prior in model.priors.values()]
        bounds = {
            name: p.support(p.widest) for name, p in zip(model.names, self.priors, strict=True)
        }
        self.space = Space(replace(model, bounds=bounds))
        self._models = {n: _first_rows(model, n) for n in counts}
        self._noise = quasi_noise(DRAWS if model.vectorized else FEW_DRAWS, self.space.size)
        self._moved = lru_cache(self._move)
        cube = qmc.Sobol(self.space.size, rng=0).random(PILOT)
        z = self.space.z(prior_quantiles(self.space.model.priors, cube))
        proposal, self._clouds = fit(z, np.ones(PILOT)), {}
        with progress("Evaluating the model", sum(counts)) as bar:
            for n in filter(None, counts):
                self._clouds[n] = self._settle(proposal, n, (1,) * self.space.size)
                proposal = self._clouds[n].proposal
                bar.update(n)

    def posterior(self, n: int, widths: Widths) -> tuple[Cloud, Array]:
        """Return draws and their weights. They do not depend on what was asked for before."""
        cloud = self._clouds[n]
        for nearby in [tuple(LATTICE ** np.round(np.emath.logn(LATTICE, widths))), widths, None]:
            weights = _weights(self._log_weights(cloud.theta, cloud.log_ratio, widths))
            if nearby is None or effective_size(weights) > cloud.ess / 2:
                break
            cloud = self._moved(n, nearby)
        return cloud, weights

    def _move(self, n: int, widths: Widths) -> Cloud:
        cloud = self._clouds[n]
        return cloud if set(widths) == {1} else self._settle(cloud.proposal, n, widths)

    def _settle(self, proposal: Mixture, n: int, widths: Widths) -> Cloud:
        """Refit the proposal to its own weighted draws: first a few at a time, then all of them."""
        clouds, near = [], 0
        for _ in range(MOST_MOVES):
            cloud = self._draw(proposal, n, widths, PILOT)
            near += cloud.ess > NEAR
            if cloud.ess > GOOD * len(cloud.z) or near > PATIENCE:
                break
            proposal = cloud.refitted()
        for _ in range(PATIENCE):
            clouds.append(cloud := self._draw(proposal, n, widths, DRAWS))
            if cloud.ess > GOOD * len(cloud.z):
                break
            proposal = cloud.refitted()
        return max(clouds, key=lambda cloud: cloud.ess)

    def _draw(self, proposal: Mixture, n: int, widths: Widths, count: int) -> Cloud:
        z = proposal.place(self._noise[:count])
        theta, log_jacobian, _ = self.space.transform(z)
        within = self.space.within(z)
        log_likelihood = self._models[n].term("log_likelihood", theta, within, probing=True)
        log_ratio = log_likelihood + log_jacobian.sum(axis=1) - proposal.log_density(z)
        return Cloud(proposal, z, theta, log_ratio, self._log_weights(theta, log_ratio, widths))

    def _log_weights(self, theta: Array, log_ratio: Array, widths: Widths) -> Array:
        parts = zip(self.priors, theta.T, widths, strict=True)
        return log_ratio + sum(prior.log_density(x, width) for prior, x, width in parts)


def _first_rows(model: BuiltModel, n: int) -> BuiltModel:
    if not (likelihood := model.likelihood).row_by_row:
        return replace(model, log_likelihood=lambda t: likelihood.by_row(t)[..., :n].sum(-1))
    size = model.batch_size and at_once(n)
    return replace(model, log_likelihood=likelihood.at(slice(n)), batch_size=size)


def _weights(log_weights: Array) -> Array:
    if log_weights.max() == -np.inf:
        raise InferenceError(
            "The data are impossible at every θ drawn under these priors. Widen the priors."
        )
    return special.softmax(log_weights)
