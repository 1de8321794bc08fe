"""Catch what is wrong with a model, before a method computes on it."""

import numpy as np

from ..approximate.laplace import slopes
from ..calls import HOW_TO_VECTORIZE
from ..inputs import Array
from ..model import Model
from ..posterior import InferenceError, Posterior
from .space import FARTHEST, STEP, Frame, Space

SAME = 1e-5  # on two answers for one θ, which may add up their terms in different orders
TRIALS = 5  # points at which a gradient, or a failure, is looked into
SLOPE_ERROR, HEIGHT_ERROR = 0.003, 1e-12  # of a slope by differences, and of the log density itself
CROWD, NEAR_LIMIT = 0.01, 0.1  # a share of the mass, within this share of the way to a limit
TRACE = 1e-3  # of a direction or an sd: too little to mention


class NoModeError(InferenceError):
    """The density rises without end, as in the neck of a funnel. Sampling may still work."""


def require_sound(model: Model, points: Array) -> None:
    """Try the model at a few θ, shape (n, D), of which the first is possible."""
    alone = [model.log_joint(point, probing=k > 0) for k, point in enumerate(points)]
    model.log_joint(points[np.isfinite(alone)])
    if not np.allclose(model.log_joint(points, probing=True), alone, rtol=SAME, atol=SAME):
        advice = HOW_TO_VECTORIZE if model.vectorized else "They must not use random numbers."
        raise ValueError(f"log_prior or log_likelihood gave two answers for one θ. {advice}")
    invalid: list[str] = []
    with np.errstate(all="ignore", invalid="call", call=lambda kind, _: invalid.append(kind)):
        empty = model.log_likelihood((points[:1] if model.vectorized else points[0]).copy()) == 0
    if invalid and np.all(empty):
        raise ValueError(
            f"log_likelihood computes NaN at {model.where(points[0])}, as the log of a negative "
            "number does, and yet returns 0. The sum of a pandas column skips NaN. Give bounds."
        )


def require_right_gradient(peak: Frame) -> None:
    """Compare the model's gradient with differences, at typical points around a peak."""
    if peak.own_gradient is None:
        return
    axes = peak._replace(factor=np.diag(peak.conditional_sd))
    x = axes.x(peak.z(np.random.default_rng(0).normal(size=(TRIALS, peak.space.size))))
    with np.errstate(invalid="ignore"):
        given, measured = axes.gradient(x), slopes(axes.log_density, x, STEP)
        rounding = HEIGHT_ERROR * np.abs(axes.log_density(x))[:, None]
        right = np.abs(given - measured) < SLOPE_ERROR * (1 + np.abs(measured)) + rounding
    wrong = np.isfinite(measured) & ~right
    if wrong[:, (d := wrong.sum(axis=0).argmax())].sum() > 1:  # one point may sit on a kink
        k, space = wrong[:, d].argmax(), peak.space
        _, log_jacobian, slope = (part[d] for part in space.transform(axes.z(x[k])))
        slopes_in_z = np.r_[given[k, d], measured[k, d]] / axes.sd[d]
        claimed, true = (slopes_in_z - slope) / np.exp(log_jacobian)
        raise ValueError(
            f"gradient is wrong for {space.model.names[d]}: at {space.where(axes.z(x[k]))} it gives "
            f"{claimed:.4g}, but log_prior + log_likelihood has slope {true:.4g}. "
            "Include the prior's term, or leave gradient out."
        )


def require_clear_of_limits(space: Space, result: Posterior) -> None:
    """Raise if draws crowd against the end of the space, where the answer would be cut short."""
    low, middle, high = space.z(result.quantile([CROWD, 1 / 2, 1 - CROWD]).T)
    crowded = np.abs([low, high] - space.limits) < NEAR_LIMIT * np.abs(middle - space.limits)
    if crowded.any():
        raise never_falls_off(space, middle, 1.0 * crowded.any(axis=0))


def never_falls_off(space: Space, z: Array, direction: Array) -> InferenceError:
    """The error for a density whose mass goes on as far as floats can follow it."""
    involved = np.abs(direction) > TRACE * np.abs(direction).max()
    names = " and ".join(np.array(space.model.names)[involved])
    unit = direction * involved / np.abs(direction).max()
    ends = np.clip(z + np.outer([-FARTHEST, FARTHEST], unit), *space.limits)
    advice = (
        "The prior does, so the likelihood grows without limit, as it does if it is negated or "
        "fits the data exactly, or it piles up closer to a bound than floats can resolve."
    )
    if space.log_prior(ends)[0].max() > space.log_prior(z * ~involved)[0] - 1:
        advice = (
            "Nor does the prior, so the posterior is improper, or too nearly so to compute. Give "
            "bounds if those values are impossible. Otherwise use a prior that falls off there, "
            "and check that log_likelihood uses every parameter and is not negated."
        )
    return InferenceError(f"The density does not fall off along {names}, or too slowly. {advice}")


def grows_without_limit(space: Space, z: Array) -> NoModeError:
    """The error for a climb that ends in a spike too thin for floats."""
    return NoModeError(
        f"There is no mode: the density rises into a spike too thin to compute, at ({space.where(z)}). "
        "If one of these is a scale that is shrinking to zero, write the parameters that it scales "
        "in non-centred form, or give it a lower bound above zero."
    )


def nowhere_possible(space: Space, z: Array) -> InferenceError:
    """The error for a model that is -inf at all of these points."""
    prior = space.log_prior(z)[0]
    space.raise_if_nan(likeliest := z[np.argsort(-prior)[:TRIALS]], likeliest)
    if prior.max() == -np.inf:
        return InferenceError("log_prior is -inf at every θ tried. Give bounds where it is finite.")
    return InferenceError(
        "log_likelihood is -inf at every θ tried that the prior allows. Is some observation "
        "impossible, such as a count that is negative, fractional or above its number of trials? "
        "If not, add up log densities instead of taking the log of a product, or give bounds."
    )


def require_continuous(space: Space, z: Array) -> None:
    """Raise if the model, which seems -inf at these points, is possible when θ is rounded."""
    if space.log_density(z[0]) > -np.inf:  # the probe only skipped them
        return
    names, theta = np.array(space.model.names), space.theta(z)
    for whole in [*np.eye(space.size, dtype=bool), np.ones(space.size, dtype=bool)]:
        rounded = np.where(whole, theta.round(), theta)
        if space.model.log_joint(rounded, probing=True).max() > -np.inf:
            raise InferenceError(
                f"The model is possible only at whole values of {' and '.join(names[whole])}, and "
                "these methods need continuous parameters. Sum a discrete one out with "
                "scipy.special.logsumexp, or apply Bayes' rule to the evidence for each value."
            )


def separate_modes(peaks: list[Frame]) -> str:
    """Say where the two heaviest modes are, for an error message."""
    space, sd = peaks[0].space, peaks[0].sd
    first, second = (np.where(np.abs(p.centre) < TRACE * p.sd, 0, p.centre) for p in peaks[:2])
    flipped = (np.abs(first + second) < sd) & (np.abs(first) > sd)
    places = f"near ({space.where(first)}) and near ({space.where(second)})"
    message = f"The posterior has separate modes, {places}."
    if flipped.sum() == 1 and flipped.argmax() not in space.bounded:
        name = space.model.names[int(flipped.argmax())]
        message += f" They differ in the sign of {name}: if only one is meant, give it bounds."
    return message
