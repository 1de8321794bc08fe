"""The Laplace approximation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Array
from ..model import Model
from .climbing import derivatives
from .errors import IMPROPER, InferenceError
from .gaussian import Gaussian, gaussian_fields, log_ratios, only_peak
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
    >>> counts = Model(lambda t: 0.0, lambda t: 4 * t[0] - np.exp(t[0]), ["log rate"])
    >>> fit = laplace(counts)
    >>> np.exp(fit.mode).round(4), fit.cov.round(4)
    (array([4.]), array([[0.25]]))
    """
    target = Unbounded(model)
    mode, height, basis = only_peak(target, start)
    target.insist(mode + 3 * np.vstack([basis.T, -basis.T]))
    # Shorter steps suit a curved ridge, and longer ones a model with float32 rounding.
    for step in np.maximum([0.01, 0.001, 0.1, 0.3], np.sqrt(1e-11 * abs(height))):
        if (factor := _inverse_root(target, mode, basis, step)) is not None:
            break
    else:
        raise InferenceError(
            f"There is no smooth mode with negative curvature at {model.where(target.theta(mode))}. "
            "The top is flat, has a kink, or lies at an edge, where a bound should be. Or the data leave "
            f"some direction free. {IMPROPER}"
        )
    log_evidence = height + target.size / 2 * np.log(2 * np.pi) + np.linalg.slogdet(factor)[1]
    noise = np.random.default_rng(0).standard_normal((2000, target.size))
    ratios = log_ratios(mode, factor, noise, target.log_density)  # only to judge the fit by
    return Laplace(
        *gaussian_fields(target, mode, factor, ratios), target.theta(mode), float(log_evidence)
    )


@np.errstate(invalid="ignore")
def _inverse_root(target: Unbounded, mode: Array, basis: Array, step: float) -> Array | None:
    """Return F with F Fᵀ = H⁻¹, or None unless differences of this size show a smooth peak."""
    (slope, fine), (_, coarse) = (derivatives(target, mode, basis, h) for h in (step, 2 * step))
    around = target.log_density(mode + step * np.vstack([basis.T, -basis.T]))
    if not np.isfinite([*fine.flat, *coarse.flat, *around]).all():
        return None
    bends, directions = np.linalg.eigh(
        (4 * fine - coarse) / 3
    )  # cancels the differences' main error
    if bends[0] < 1e-6:
        return None
    root = directions / np.sqrt(bends)
    # At a kink or a flat top, what looks like curvature depends on the step that measures it.
    steady = np.abs(root.T @ (fine - coarse) @ root).max() < 0.05
    return basis @ root if steady and np.abs(slope @ root).max() < 0.01 + step / 5 else None
