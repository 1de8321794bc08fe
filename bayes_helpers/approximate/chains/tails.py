"""Does a converged run have the sds right?

R-hat and ESS work on ranks, and an MCSE on the draws seen. None of them knows of a far tail that
holds little of the mass and much of the variance.
"""

import numpy as np
from scipy import special

from ...model import Model
from ..errors import InferenceError
from ..mixture import Mixture
from ..unbounded import Unbounded
from .result import MAX_MCSE_SD, Chains


def require_light_tails(space: Unbounded, result: Chains, rng: np.random.Generator) -> None:
    """Raise if some parameter's sd depends on places that the chains did not reach."""
    heavy = ~result.sd_known | _has_no_variance(space.model, result)
    kurtosis = np.mean(((result.draws - result.mean) / result.sd) ** 4, axis=(0, 1))
    if not heavy.any() and kurtosis.max() > 5:  # a Gaussian's is 3
        heavy = _variance_unseen(space, result, rng) > 4 * MAX_MCSE_SD
    if heavy.any():
        raise InferenceError(
            f"The tails of {result.names[int(heavy.argmax())]} are too heavy for its sd to be "
            "estimated, though its intervals are sound. Use a prior with lighter tails or a log "
            "scale, or try bh.grid or bh.importance.",
            result,
        )


def _has_no_variance(model: Model, result: Chains) -> np.ndarray:
    """A variance exists only if the density falls faster than 1/distance³. Look along each axis."""
    starts = result.draws[:2, -1, None, None]
    strides = np.multiply.outer([1, -1], np.diag(result.sd))
    near = model.log_joint(starts + 1e4 * strides, probing=True)  # (start, direction, parameter)
    far = model.log_joint(starts + 1e6 * strides, probing=True)
    return np.asarray((far > near - 3.01 * np.log(100)).all(axis=0).any(axis=0))


@np.errstate(all="ignore")
def _variance_unseen(space: Unbounded, result: Chains, rng: np.random.Generator) -> np.ndarray:
    """Estimate by importance sampling the variance beyond each parameter's draws, as a share."""
    draws = result.draws.reshape(-1, space.size)
    visited = space.z(draws)
    centre = visited.mean(axis=0)
    factor = np.linalg.qr(visited - centre, mode="r")
    mixture = Mixture(space, [(centre, np.transpose(factor) / np.sqrt(len(draws)))], rng)
    z, log_weights, _ = mixture.draw(40_000 if space.model.vectorized else 20_000)
    theta = space.theta(z)
    unseen = (theta < draws.min(axis=0)) | (theta > draws.max(axis=0))
    terms = special.softmax(log_weights)[:, None] * ((theta - result.mean) / result.sd) ** 2
    terms = np.where(unseen & np.isfinite(terms), terms, 0)
    return np.asarray(terms.sum(axis=0) - terms.max(axis=0))  # one freak weight is no evidence
