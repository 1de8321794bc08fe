"""The densities behind the evidence, in a form that keeps its digits when counts are huge.

Bayes' rule gives log p(y) = log p(y | θ) + log p(θ) - log p(θ | y) at any θ. At the posterior mean
these terms are of modest size, where the usual formula subtracts logs of enormous Γ functions.
"""

from typing import Any

import numpy as np
from scipy import special

STIRLING = 1000  # from here on, what we leave out of Stirling's series is below 3e-12


def log_gamma_density(x: float, shape: Any, rate: float) -> Any:
    """Return log Gamma(x | shape, rate), for one shape or an array of them."""
    ratio = x * (rate / shape)  # of x to the mean
    stirling = np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape)
    direct = shape * np.log(shape) - shape - special.gammaln(shape)
    at_the_mean = np.where(shape < STIRLING, direct, stirling)
    return at_the_mean + shape * (np.log(ratio) - (ratio - 1)) - np.log(x)


def log_beta_density(theta: float, rest: float, a: float, b: float) -> float:
    """Return log Beta(θ | a, b). `rest` is 1 - θ, which subtraction would lose near θ = 1.

    θ is the share of one gamma variable in the sum of two, given that their sum is 1.
    """
    total = a + b
    both = log_gamma_density(theta, a, total) + log_gamma_density(rest, b, total)
    return both - log_gamma_density(1, total, total)
