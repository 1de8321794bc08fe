"""What a regression expects of new observations."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from .. import inputs
from ..inputs import Array, Seed
from ..posterior import read_only


@dataclass(frozen=True, eq=False)
class Prediction:
    """The predictive distribution at M inputs: Gaussian, or Student-t if the noise is unknown.

    Attributes
    ----------
    mean : (M,) array
        xᵀμ.
    function_sd : (M,) array
        √(xᵀΣx), the uncertainty about the function xᵀw.
    sd : (M,) array
        √(xᵀΣx + σ²), the uncertainty about a new observation, noise included.
    degrees : float
        Of freedom. A Gaussian has infinitely many. With 2 or fewer, the sds are infinite.
    """

    mean: Array
    function_sd: Array
    sd: Array
    degrees: float
    _loadings: Array = field(repr=False)  # (M, D): how D standard normal numbers move the function
    _noise: float = field(repr=False)

    @classmethod
    def of(cls, mean: Array, loadings: Array, noise: float, degrees: float) -> "Prediction":
        """Build it from the function's scale factor, and the square of the noise's scale."""
        squares = np.sum(loadings**2, axis=1)  # xᵀΣx
        function_sd = np.sqrt(t_variance(squares, degrees))
        sd = np.sqrt(t_variance(squares + noise, degrees))
        return cls(read_only(mean), read_only(function_sd), read_only(sd), degrees, loadings, noise)

    def interval(self, probability: float = 0.95) -> Array:
        """Return the central interval for a new observation at each input, shape (M, 2)."""
        return self._interval(probability, self._noise)

    def function_interval(self, probability: float = 0.95) -> Array:
        """The same for the function xᵀw, without the noise."""
        return self._interval(probability, 0)

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Return `n` new data sets, shape (n, M). Each has its own w, which its rows share."""
        n, rng = inputs.whole(n, "n"), inputs.generator(rng)
        function = rng.standard_normal((n, self._loadings.shape[1])) @ self._loadings.T
        noise = np.sqrt(self._noise) * rng.standard_normal(function.shape)
        return self.mean + (function + noise) * t_stretch(self.degrees, n, rng)

    def _interval(self, probability: float, noise: float) -> Array:
        tail = (1 - inputs.probability(probability, "probability")) / 2
        reach = (
            special.stdtrit(self.degrees, tail) if self.degrees < np.inf else special.ndtri(tail)
        )
        scale = np.sqrt(np.sum(self._loadings**2, axis=1) + noise)
        return self.mean[:, None] + np.outer(scale, [reach, -reach])


def t_variance(squared_scale: Array, degrees: float) -> Array:
    """Return the variance, or the covariance, of a Student-t: infinite up to 2 degrees."""
    if degrees > 2:
        return squared_scale / (1 - 2 / degrees)
    return np.where(squared_scale == 0, 0, np.copysign(np.inf, squared_scale))


def t_stretch(degrees: float, n: int, rng: np.random.Generator) -> Array | float:
    """Return factors, shape (n, 1), that turn rows of Gaussian draws into Student-t draws."""
    return np.sqrt(degrees / rng.chisquare(degrees, (n, 1))) if degrees < np.inf else 1.0
