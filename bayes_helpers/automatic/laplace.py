"""The Laplace approximation of a model: find the mode, and make sure that it is smooth."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..approximate.laplace import derivatives
from ..approximate.laplace import laplace as expand
from ..approximate.variational import log_ratios
from ..inputs import Array
from ..model import Model
from ..posterior import InferenceError
from .gaussian import Fitted
from .probing import PAIRS, find_break
from .search import only_peak
from .space import Frame, Space

STEPS = 0.003, 0.0003, 0.03, 0.3  # in sds. Short ones suit a curved ridge, and long ones float32
STEADY, SKEW = 0.05, 1 / 3  # the curvature may change by STEADY + SKEW × step when the step doubles
ROUNDING = 1e-11  # of the log density, the least that a second difference must show
BULK = 3  # sds, within which the model must not be NaN
CHECKS = 2000  # draws, only to judge the fit by


@dataclass(frozen=True, eq=False, repr=False)
class Laplace(Fitted):
    """The Gaussian that matches the log posterior to second order at its `mode`.

    A bounded parameter is expanded on the log or logit scale, Jacobian included. Its `mode` is
    the peak on that scale mapped back, which is the median of the approximation.
    """

    mode: Array
    log_evidence: float

    def _describe(self) -> tuple[str, str]:
        return "Laplace approximation", f"log evidence {self.log_evidence:z.3f}, {self._trust()}"


def laplace(model: Model, *, start: ArrayLike | None = None) -> Laplace:
    """Approximate the posterior by N(mode, H⁻¹), where H is minus the Hessian of its log.

    The log evidence is then log p(y, mode) + (D/2) log 2π - (1/2) log det H.

    Parameters
    ----------
    model : Model
    start : (D,) array, optional
        Use the mode above this point. By default the modes are searched for.

    Raises
    ------
    InferenceError
        If there is no mode, there are several, or the curvature at the mode is not negative.

    Examples
    --------
    >>> counts = Model(lambda theta: 0.0, lambda theta: 4 * theta[0] - np.exp(theta[0]), ["log rate"])
    >>> fit = laplace(counts)
    >>> np.exp(fit.mode).round(4), fit.cov.round(4)
    (array([4.]), array([[0.25]]))
    """
    space = Space(model)
    peak = only_peak(space, start)
    noise = np.random.default_rng(0).standard_normal((CHECKS, space.size))
    space.raise_if_nan(peak.z(BULK * np.r_[np.eye(space.size), -np.eye(space.size)]), peak.centre)
    rounding = np.sqrt(ROUNDING * abs(space.log_density(peak.centre)))
    for step in np.maximum(STEPS, rounding):
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            fit, log_evidence = expand(peak.log_density, 0 * peak.centre, step, peak.own_gradient)
            # At a kink or a flat top, what looks like curvature depends on the step that measures it.
            slope, hessian = derivatives(peak.log_density, fit.mean, 2 * step)
            mismatch = fit.factor.T @ hessian @ fit.factor + np.eye(space.size)
            if np.abs(np.r_[mismatch.flat, slope @ fit.factor]).max() < STEADY + SKEW * step:
                q = Frame(space, peak.z(fit.mean), _triangular(peak.factor @ fit.factor))
                ratios = log_ratios(q.centre, q.factor, noise, space.log_density)
                log_evidence += peak.log_volume
                return Laplace.of(q, ratios, mode=space.theta(q.centre), log_evidence=log_evidence)
    broken = find_break(space, peak.z(0 * noise[:PAIRS]), peak.z(noise[:PAIRS]))
    raise InferenceError(
        f"There is no smooth mode with negative curvature at ({space.where(peak.centre)}): "
        f"the density {broken or 'has a kink or a flat top there'}. Use bh.metropolis."
    )


def _triangular(factor: Array) -> Array:
    """Return the Cholesky factor of F Fᵀ. It is unique, so draws do not depend on the path climbed."""
    R = np.linalg.qr(factor.T).R
    return R.T * np.sign(np.diag(R))
