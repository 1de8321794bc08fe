"""Three conjugate pairs. In each, the data only change the prior's two parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .. import inputs
from ..inputs import Array
from ..posterior import Posterior
from .densities import log_beta_density, log_gamma_density

# Once a posterior is worth this many times the trials to be predicted, its spread changes the
# prediction by less than the rounding error in scipy's formula, so we plug in its mean.
CERTAIN = 1e8


@dataclass(frozen=True, eq=False, repr=False)
class Conjugate(Posterior):
    """The exact posterior of one parameter.

    Attributes
    ----------
    prior, posterior : frozen scipy.stats distributions
    log_evidence : float
        log p(y), with every constant of the likelihood included.
    """

    prior: Any
    posterior: Any
    log_evidence: float
    _title: str
    _predictive: Callable[[int], Any]

    def predictive(self, n: int = 1) -> Any:
        """Return the distribution of the sum of the next `n` observations, from scipy.stats."""
        return self._predictive(inputs.whole(n, "n", least=1))

    def _quantiles(self, levels: Array) -> Array:
        return self.posterior.ppf(levels)[None]

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        return self.posterior.rvs((n, 1), random_state=rng)

    def _describe(self) -> tuple[str, str]:
        return self._title, f"log evidence {self.log_evidence:z.3f}"


def _conjugate(name: str, prior: Any, posterior: Any, **fields: Any) -> Conjugate:
    mean, variance = posterior.stats()
    moments = np.array([mean]), np.array([[variance]])
    return Conjugate(*moments, prior, posterior, names=(name,), _priors={name: prior}, **fields)


def beta_binomial(successes: int, trials: int, a: float = 1, b: float = 1) -> Conjugate:
    """Learn a probability θ from k successes in N trials.

    The prior Beta(a, b) becomes the posterior Beta(a + k, b + N - k). The evidence is
    C(N, k) B(a + k, b + N - k) / B(a, b).

    Examples
    --------
    >>> beta_binomial(successes=437, trials=980)
    Posterior Beta(438, 544)
    parameter    mean      sd    2.5%   97.5%
    θ          0.4460  0.0159  0.4151  0.4772
    log evidence -6.889
    """
    k, n = inputs.whole(successes, "successes"), inputs.whole(trials, "trials")
    a, b = inputs.positive(a, "a"), inputs.positive(b, "b")
    if k > n:
        raise ValueError(f"successes ({k}) is more than trials ({n}). Are the two swapped?")
    new_a, new_b = a + k, b + (n - k)
    log_beta = partial(log_beta_density, new_a / (new_a + new_b), new_b / (new_a + new_b))
    log_likelihood = log_beta(k + 1.0, n - k + 1.0) - np.log(n + 1.0)  # the binomial probability
    log_evidence = log_likelihood + (log_beta(a, b) - log_beta(new_a, new_b))
    return _conjugate(
        "θ",
        prior=stats.beta(a, b),
        posterior=stats.beta(new_a, new_b),
        log_evidence=float(log_evidence),
        _title=f"Posterior Beta({new_a:.10g}, {new_b:.10g})",
        _predictive=partial(_binomial_sum, new_a, new_b),
    )


def _binomial_sum(a: float, b: float, n: int) -> Any:
    return stats.binom(n, a / (a + b)) if a + b > CERTAIN * n else stats.betabinom(n, a, b)


def gaussian_gaussian(
    y: ArrayLike, *, prior_mean: float = 0, prior_variance: float, noise_variance: float
) -> Conjugate:
    """Learn the mean θ of N measurements y, shape (N,), whose noise variance σ² is known.

    The prior N(m, s²) becomes a Gaussian of precision 1/s² + N/σ², whose mean is the average of
    m and ȳ, each weighted by its precision.

    Examples
    --------
    >>> gaussian_gaussian([1.0, 2.0, 3.0], prior_variance=1, noise_variance=1).mean
    array([1.5])
    """
    y = inputs.vector(y, "y")
    m = inputs.number(prior_mean, "prior_mean")
    prior_variance = inputs.positive(prior_variance, "prior_variance")
    noise_variance = inputs.positive(noise_variance, "noise_variance")
    n = len(y)
    variance = 1 / (1 / prior_variance + n / noise_variance)
    mean = variance * (m / prior_variance + y.sum() / noise_variance)
    # The evidence has a term for the scatter of y about ȳ, and one for the gap between ȳ and m.
    scatter, gap = (n * np.var(y - y[0]), np.mean(y - m)) if n else (0, 0)
    misfit = scatter / noise_variance + n * gap**2 / (noise_variance + n * prior_variance)
    narrowing = np.log(prior_variance) - np.log(variance)
    return _conjugate(
        "θ",
        prior=stats.norm(m, np.sqrt(prior_variance)),
        posterior=stats.norm(mean, np.sqrt(variance)),
        log_evidence=-float(n * np.log(2 * np.pi * noise_variance) + narrowing + misfit) / 2,
        _title=f"Posterior N({mean:z.6g}, {variance:.4g})",
        _predictive=partial(_gaussian_sum, mean, variance, noise_variance),
    )


def _gaussian_sum(mean: float, variance: float, noise_variance: float, n: int) -> Any:
    return stats.norm(n * mean, np.sqrt(n**2 * variance + n * noise_variance))


def gamma_poisson(counts: ArrayLike, *, shape: float, rate: float) -> Conjugate:
    """Learn a rate λ from the counts, shape (N,), of N equal periods.

    The prior Gamma(shape, rate) becomes the posterior Gamma(shape + Σ counts, rate + N). Call
    these (a, b) and (a', b'). The evidence is Γ(a') b^a / (Γ(a) b'^a' Π counts!).

    Examples
    --------
    >>> gamma_poisson([0, 2, 1], shape=1, rate=1).mean
    array([1.])
    """
    y = inputs.counts(counts, "counts")
    shape, rate = inputs.positive(shape, "shape"), inputs.positive(rate, "rate")
    new_shape, new_rate = shape + y.sum(), rate + len(y)
    log_gamma = partial(log_gamma_density, new_shape / new_rate)
    values, repeats = np.unique(y, return_counts=True)
    log_likelihood = repeats @ log_gamma(values + 1, 1)  # Poisson(y | λ) = Gamma(λ | y + 1, 1)
    log_evidence = log_likelihood + (log_gamma(shape, rate) - log_gamma(new_shape, new_rate))
    return _conjugate(
        "λ",
        prior=stats.gamma(shape, scale=1 / rate),
        posterior=stats.gamma(new_shape, scale=1 / new_rate),
        log_evidence=float(log_evidence),
        _title=f"Posterior Gamma({new_shape:.10g}, {new_rate:.10g})",
        _predictive=partial(_poisson_sum, new_shape, new_rate),
    )


def _poisson_sum(shape: float, rate: float, n: int) -> Any:
    if rate > CERTAIN * n:
        return stats.poisson(n * shape / rate)
    return stats.nbinom(shape, rate / (rate + n))
