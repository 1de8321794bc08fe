"""The Laplace approximation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array
from ..model import Model
from .climbing import Peak, derivatives
from .errors import IMPROPER, InferenceError
from .gaussian import Gaussian, log_ratios
from .peaks import only_peak
from .unbounded import Unbounded


@dataclass(frozen=True, eq=False, repr=False)
class Laplace(Gaussian):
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
    space = Unbounded(model)
    peak = only_peak(space, start)
    space.raise_if_nan(peak.around(3))
    factor = _covariance_factor(space, peak)
    log_width = space.size / 2 * np.log(2 * np.pi) + np.linalg.slogdet(factor)[1]
    noise = np.random.default_rng(0).standard_normal((2000, space.size))
    ratios = log_ratios(peak.centre, factor, noise, space.log_density)  # only to judge the fit by
    return Laplace.of(
        space,
        peak.centre,
        factor,
        ratios,
        mode=space.theta(peak.centre),
        log_evidence=float(peak.height + log_width),
    )


@np.errstate(invalid="ignore")
def _covariance_factor(space: Unbounded, peak: Peak) -> Array:
    """Return F with F Fᵀ = H⁻¹, from the first size of differences that shows a smooth peak."""
    # Shorter steps suit a curved ridge, and longer ones a model with float32 rounding.
    for step in np.maximum([0.01, 0.001, 0.1, 0.3], np.sqrt(1e-11 * abs(peak.height))):
        slope, fine = derivatives(space, peak.centre, peak.factor, step)
        _, coarse = derivatives(space, peak.centre, peak.factor, 2 * step)
        H = (4 * fine - coarse) / 3  # cancels the differences' main error
        if not np.isfinite([*H.flat, *space.log_density(peak.around(step))]).all():
            continue
        bends, directions = np.linalg.eigh(H)
        if bends[0] < 1e-6:
            continue
        root = directions / np.sqrt(bends)
        # At a kink or a flat top, what looks like curvature depends on the step that measures it.
        steady = np.abs(root.T @ (fine - coarse) @ root).max() < 0.05
        if steady and np.abs(slope @ root).max() < 0.01 + step / 5:
            return _triangular(peak.factor @ root)
    place = space.model.where(space.theta(peak.centre))
    raise InferenceError(
        f"There is no smooth mode with negative curvature at {place}. The top is flat, has a kink, "
        f"or lies at an edge, where a bound should be. Or the data leave some direction free. {IMPROPER}"
    )


def _triangular(factor: Array) -> Array:
    """Return the Cholesky factor of F Fᵀ. It is unique, so draws do not depend on the path climbed."""
    R = np.linalg.qr(factor.T).R
    return R.T * np.sign(np.diag(R))
