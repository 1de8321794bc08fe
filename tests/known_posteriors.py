"""Models whose posteriors have a closed form."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

import bayes_helpers as bh


class Known(NamedTuple):
    model: bh.Model
    mean: np.ndarray
    cov: np.ndarray
    log_evidence: float

    @property
    def sd(self):
        return np.sqrt(np.diag(self.cov))


def regression(x, prior_variance, noise_variance, *, gradient, vectorized):
    X = np.c_[np.ones(len(x)), x]
    y = 3 + 0.02 * X[:, -1] + np.sqrt(noise_variance) * np.random.default_rng(0).normal(size=len(X))
    S = np.full(X.shape[1], prior_variance, dtype=float)
    model = bh.Model(
        lambda w: bh.log_normal(w, 0, S).sum(-1),
        lambda w: bh.log_normal(y, w @ X.T, noise_variance).sum(-1),
        [f"w{d}" for d in range(len(S))],
        gradient=(lambda w: (y - w @ X.T) @ X / noise_variance - w / S) if gradient else None,
        vectorized=vectorized,
    )
    fit = bh.linear_regression(X, y, S, noise_variance)  # itself tested against mpmath
    return Known(model, fit.mean, fit.cov, fit.log_evidence)


def independent(*distributions):
    names = [f"p{d}" for d in range(len(distributions))]
    model = bh.Model(
        lambda t: 0.0,
        lambda t: sum(p.logpdf(t[..., d]) for d, p in enumerate(distributions)),
        names,
        {name: p.support() for name, p in zip(names, distributions, strict=True)},
        vectorized=True,
    )
    means, variances = np.array([p.stats() for p in distributions]).T
    return Known(model, means, np.diag(variances), 0)


def gamma_with_gradient():
    model = bh.Model(
        lambda t: -2 * t[0],
        lambda t: 2 * np.log(t[0]),
        ["rate"],
        {"rate": (0, None)},
        lambda t: 2 / t - 2,
    )
    return Known(model, np.array([1.5]), np.array([[0.75]]), special.gammaln(3) - 3 * np.log(2))


UNLIKE = np.random.default_rng(1).normal(size=(40, 5)) * np.logspace(-6, 6, 5)
REGRESSIONS = {
    "a line": regression(np.linspace(0, 3, 8), 2, 0.5, gradient=True, vectorized=True),
    "correlation -0.99999": regression(
        np.arange(3952, 4014), 1e8, 1, gradient=False, vectorized=False
    ),
    "unlike units": regression(UNLIKE, 1e14, 0.1, gradient=True, vectorized=True),
}
KNOWN = REGRESSIONS | {
    "every kind of bound": independent(
        stats.beta(2, 9, -1, 3), stats.gamma(2, 5), stats.weibull_max(2, 1)
    ),
    "bounded, with a gradient": gamma_with_gradient(),
    "narrow and far": independent(stats.norm(12345.6, 1e-6)),
    "kinked": independent(stats.laplace(3, 2)),
}
