"""The log densities of scipy.stats, with a short cut for the commonest families.

scipy checks and broadcasts every argument, which costs five times what the formula does. The
formulas here give a value that is not finite wherever such a check could matter, and then
scipy has the last word.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from ..inputs import Array

LOG_ROOT_2PI = np.log(2 * np.pi) / 2


def _given(valid: Any) -> Array:
    """A term to add to a formula: 0 where it applies, and NaN where it does not."""
    return np.where(valid, 0, np.nan)


def _norm(y: Array, loc: Any = 0, scale: Any = 1) -> Array:
    return np.square(y - loc) * (-0.5 / scale**2) - (np.log(scale) + LOG_ROOT_2PI)


def _t(y: Array, df: Any, loc: Any = 0, scale: Any = 1) -> Array:
    constant = np.log(special.poch(df / 2, 0.5) / np.sqrt(df * np.pi) / scale)
    return np.log1p(np.square(y - loc) * (1 / scale**2 / df)) * (-(df + 1) / 2) + constant


def _lognorm(y: Array, s: Any, loc: Any = 0, scale: Any = 1) -> Array:
    return _norm(logs := np.log(y - loc), np.log(scale), s) - logs


def _gamma(y: Array, a: Any, loc: Any = 0, scale: Any = 1) -> Array:
    constant = _given(a > 0) - special.gammaln(a) - a * np.log(scale)
    return (a - 1) * np.log(y - loc) - (y - loc) / scale + constant


def _uniform(y: Array, loc: Any = 0, scale: Any = 1) -> Array:
    return _given((y > loc) & (y < loc + scale)) - np.log(scale)


def _folded(formula: Callable[..., Array]) -> Callable[..., Array]:
    return lambda y, loc=0, scale=1: formula(y, loc, scale) + np.log(2) + _given(y >= loc)


def _poisson(y: Array, mu: Any, loc: Any = 0) -> Array:
    k = y - loc
    return k * np.log(mu) - mu + (_given(k == np.floor(k)) - special.gammaln(k + 1))


def _bernoulli(y: Array, p: Any, loc: Any = 0) -> Array:
    k = y - loc
    sign = 2 * k - 1 + _given((k == 0) | (k == 1)) + _given(np.min(p) >= 0 and np.max(p) <= 1)
    return np.log(p * sign + (1 - k))  # p if k is 1, and 1 - p if it is 0


def _binom(y: Array, n: Any, p: Any, loc: Any = 0) -> Array:
    k = y - loc
    ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    ways = ways + _given((k == np.floor(k)) & (n == np.floor(n)))
    return k * np.log(p) + (n - k) * np.log1p(-p) + ways


FORMULAS: dict[type, Callable[..., Array]] = {
    type(stats.norm): _norm,
    type(stats.halfnorm): _folded(_norm),
    type(stats.t): _t,
    type(stats.halfcauchy): _folded(lambda y, loc, scale: _t(y, 1, loc, scale)),
    type(stats.lognorm): _lognorm,
    type(stats.gamma): _gamma,
    type(stats.expon): lambda y, loc=0, scale=1: _gamma(y, 1, loc, scale),
    type(stats.uniform): _uniform,
    type(stats.poisson): _poisson,
    type(stats.bernoulli): _bernoulli,
    type(stats.binom): _binom,
}


def is_frozen(distribution: object) -> bool:
    """Is this a distribution of one variable from scipy.stats, with its arguments given?"""
    return isinstance(getattr(distribution, "dist", None), stats.rv_continuous | stats.rv_discrete)


def arguments(frozen: Any) -> dict[str, Any]:
    """Return a frozen distribution's arguments by name."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, frozen.args, strict=False)) | frozen.kwds


@np.errstate(all="ignore")
def log_density(family: Any, y: Array, named: dict[str, Array]) -> Array:
    """Return `family.logpdf(y, **named)`, or its `logpmf`."""
    named = {name: np.asarray(x, float) for name, x in named.items()}
    if type(family) in FORMULAS and y.size:
        values = FORMULAS[type(family)](y, **named)
        if np.isfinite(values.sum()):
            return values
    return (family.logpmf if isinstance(family, stats.rv_discrete) else family.logpdf)(y, **named)


def draw(family: Any, named: dict[str, Any], shape: Any, rng: np.random.Generator) -> Array:
    """Return `family.rvs(**named)`. numpy wants a number of trials as an integer."""
    named = {name: np.asarray(x, float) for name, x in named.items()}
    if "n" in named and (named["n"] % 1 == 0).all():
        named["n"] = named["n"].astype(int)
    return family.rvs(**named, size=shape, random_state=rng)
