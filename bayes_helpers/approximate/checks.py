"""Catch what is wrong with a model, before a method computes on it."""

import inspect
import warnings

import numpy as np

from ..calls import HOW_TO_VECTORIZE, UserFunction
from ..inputs import Array, is_pandas
from ..model import Model
from .climbing import Peak, half_widths
from .errors import IMPROPER, InferenceError, grows_without_limit, never_falls_off, piles_up
from .unbounded import Unbounded, resolvable_range

HANDLES_GAPS = {
    "dropna",
    "fillna",
    "isna",
    "isnull",
    "notna",
    "notnull",
    "isnan",
    "isfinite",
    "nansum",
}


def require_repeatable(model: Model, points: Array) -> None:
    """Raise unless a few θ, shape (n, D), give the same values one at a time as together."""
    together = model.log_joint(points, probing=True)
    alone = [model.log_joint(point, probing=True) for point in points]
    if not np.allclose(together, alone, rtol=1e-5, atol=1e-5):
        advice = HOW_TO_VECTORIZE if model.vectorized else "They must not use random numbers."
        raise ValueError(f"log_prior or log_likelihood gave two answers for one θ. {advice}")


def require_no_dropped_nan(model: Model, mode: Array) -> None:
    """Raise if the density at a mode is finite only because a NaN was dropped, as pandas does."""
    _require_complete_data(model.log_likelihood)
    theta = mode[None] if model.vectorized else mode
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore", invalid="warn"):
        warnings.simplefilter("always")
        model.log_prior(theta.copy())
        model.log_likelihood(theta.copy())
    if any(str(warning.message).endswith(("in log", "in sqrt")) for warning in caught):
        raise ValueError(
            f"The model takes the log or root of a negative number at {model.where(mode)}, and "
            "the NaN is then dropped, as it is by the sum of a pandas Series. Give that parameter "
            "bounds. If this is meant, as in np.where, clip the argument."
        )


def _require_complete_data(function: UserFunction) -> None:
    """Raise if the function names a pandas column with gaps, and does nothing about them."""
    if not inspect.isfunction(function) or HANDLES_GAPS & set(function.__code__.co_names):
        return
    words = [*function.__code__.co_names, *function.__code__.co_consts]
    variables = inspect.getclosurevars(function)
    for name, data in {**variables.globals, **variables.nonlocals}.items():
        if not is_pandas(data):
            continue
        columns = {name: data}
        if data.ndim == 2:
            columns = {f"{name}[{key!r}]": data[key] for key in data if str(key) in words}
        for label, column in columns.items():
            if (gaps := np.asarray(column.isna())).any():
                raise ValueError(
                    f"log_likelihood uses {label}, which has missing values (the first in row "
                    f"{gaps.argmax()}). pandas would skip them in some terms and not in others. "
                    "Drop those rows first."
                )


def require_right_gradient(space: Unbounded, peak: Peak) -> None:
    """Compare the model's gradient with differences, at typical points around a peak."""
    if space.model.gradient is None:
        return
    z = peak.centre + np.random.default_rng(0).normal(size=(5, space.size)) @ peak.factor.T
    sd = peak.conditional_sd
    measured = space.differences(z, np.diag(sd))
    given = space.gradient(z, np.eye(space.size)) * sd
    rounding = 1e-12 * np.abs(space.log_density(z))[:, None]
    with np.errstate(invalid="ignore"):
        agree = np.abs(given - measured) < 0.003 * (1 + np.abs(measured)) + rounding
    wrong = np.isfinite(measured) & ~agree
    d = int(wrong.sum(axis=0).argmax())
    if wrong[:, d].sum() < 2:  # a single point may sit on a kink
        return
    k = wrong[:, d].argmax()
    theta, log_jacobian, jacobian_slope = space.transform(z[k])
    slopes_in_z = np.array([given[k, d], measured[k, d]]) / sd[d]
    claimed, true = (slopes_in_z - jacobian_slope[d]) / np.exp(log_jacobian[d])
    raise ValueError(
        f"gradient is wrong for {space.model.names[d]}: at {space.model.where(theta)} it gives "
        f"{claimed:.4g}, but log_prior + log_likelihood has slope {true:.4g}. "
        "Include the prior's term, or leave gradient out."
    )


def require_finite_mass(space: Unbounded, peak: Peak) -> None:
    """Raise if the mass around a peak is finite only because the floats run out."""
    axes = np.eye(space.size)
    for d, name in enumerate(space.model.names):
        limits = resolvable_range(space.model.low[d], space.model.high[d])
        if not peak.centre[d] < limits[1]:
            raise never_falls_off(name)
        ends = peak.centre + np.outer(limits - peak.centre[d], axes[d])
        if d in space.bounded and space.log_density(ends).max() > peak.height - 5:
            raise piles_up(name, "a limit")
    if space.log_density(peak.around(1e12)).max() > peak.height - np.log(1e12):
        raise InferenceError(f"The density falls off more slowly than 1/distance. {IMPROPER}")
    widths = half_widths(space, peak.centre, axes)
    if (widths < np.maximum(1e-14 * np.abs(peak.centre), 1e-31)).any():
        raise grows_without_limit(space.model.where(space.theta(peak.centre)))
