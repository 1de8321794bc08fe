"""From prior to posterior, for a model of up to three parameters."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...automatic.sequence import Sequence
from ...built.model import BuiltModel
from ...built.widening import Widening
from ...inputs import Array
from ...posterior import effective_size, round_like
from .. import estimates, marks
from ..controls import count_slider, select_slider
from ..explorer import Explorer, explore
from ..figures import plain

WIDTHS = [0.1, 0.14, 0.2, 0.25, 0.33, 0.5, 0.7, 1, 1.4, 2, 3, 4, 5, 7, 10]
LEVELS = [0.025, 0.5, 0.975]
VAGUEST = 10_000  # posterior widths, beyond which a prior is not followed
ROUGH = 300  # an ESS below which the readout says so


@np.errstate(all="ignore")
def explore_model(model: BuiltModel) -> Explorer:
    """Explore a model from `build_model`, with a slider for each prior's width and one for N.

    A width of 2 doubles the prior's sd: about its median, or from its bound if that is zero or
    the only one. A prior within -1 and 1 keeps its bounds, and is widened on the logit scale.
    The explorer's settings are `N`, and `width_` followed by each parameter's name.
    """
    if not isinstance(model, BuiltModel):
        raise TypeError("model must come from bh.build_model, whose priors can be widened.")
    if len(model.names) > 3:
        raise ValueError(
            f"model has {len(model.names)} parameters, and the limit is 3. "
            "Use bp.summary(bh.hmc(model))."
        )
    rows = count_slider("N, the first rows", count := len(model.likelihood.y))
    sequence = Sequence(model, rows.stops)
    last = _marginals(sequence, count, (1,) * len(model.names))[0]
    far, near = [], []
    sliders: dict[str, Any] = {}
    for d, (name, prior) in enumerate(zip(model.names, sequence.priors, strict=True)):
        low, _, high = last[d][1]
        reach = (high - low) * np.array([-1, 1])
        broad = np.r_[prior.stretch(prior.prior.ppf([0.03, 0.97]), 1.5), [low, high] + reach / 4]
        broad = np.clip([broad.min(), broad.max()], *([low, high] + VAGUEST * reach))
        broad += np.ptp(broad) * np.array([-0.04, 0.04])
        # Leave room for the posterior of a tenth of the rows.
        close = np.clip([low, high] + reach * np.clip(count**0.3 / 4, 0.5, 2), *broad)
        far.append(_panel(name, broad))
        near.append(_panel(name, np.clip(close, *prior.support(prior.widest))))
        stops = [width for width in WIDTHS if prior.narrowest <= width <= prior.widest]
        sliders[f"width_{name}"] = select_slider(f"width of the prior on {name}", stops, 1)
    far[0]["title"], near[0]["title"] = "On the prior's scale", "On the posterior's scale"
    panels = [panel for pair in zip(far, near, strict=True) for panel in pair]
    priors = [estimates.from_quantiles(prior.prior.ppf)[0] for prior in sequence.priors]
    layout: dict[str, Any] = {"rows": len(far), "height": 1.5 + 0.95 * len(far)}
    return explore(
        draw_model, *panels, **layout, sequence=sequence, knots=priors, **sliders, N=rows
    )


def _panel(name: str, view: Array) -> dict[str, Any]:
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*view)
    return dict(xlabel=plain(name), xlim=view, xticks=ticks, ylim=(0, 1.1), yticks=[])


@np.errstate(all="ignore")
def draw_model(
    axes: Any, sequence: Sequence, knots: list[Array], N: int, **widths: float
) -> dict[str, str]:
    """Each parameter's prior, and its posterior after N rows, with each curve scaled to a peak
    of the same height. The readout has the median and the central 95% interval."""
    names, readout = sequence.space.model.names, {}
    factors = tuple(widths[f"width_{name}"] for name in names)
    marginals, effective = _marginals(sequence, N, factors)
    for d, (curve, (low, middle, high)) in enumerate(marginals):
        pair = axes[2 * d : 2 * d + 2]
        x, before = _prior_curve(sequence.priors[d], factors[d], knots[d], pair)
        after = (x, before) if curve is None else (curve[0], curve[1] / curve[1].max())
        for ax in pair:
            marks.curve(ax, after[0], after[1], "posterior", fill=True)
            marks.curve(ax, x, before, "prior")
        low, middle, high = (round_like(q, (high - low) / 2) for q in (low, middle, high))
        readout[names[d]] = f"{middle} ({low} to {high})"
    return readout | ({"rough": f"{effective:.0f} effective draws"} if effective < ROUGH else {})


def _prior_curve(prior: Widening, factor: float, knots: Array, axes: Any) -> tuple[Array, Array]:
    """Return points that suit the prior, its bounds and both panels, with its density at each."""
    left, right = np.transpose([ax.get_xlim() for ax in axes])
    views, span, bounds = np.linspace(left, right, 30), right[0] - left[0], prior.support(factor)
    edges = np.add.outer(bounds, 1e-4 * span * np.array([-1, 1]))
    x = np.r_[prior.stretch(knots[::2], factor), views.ravel(), edges.ravel()]
    x = np.unique(x.clip(views.min(), views.max()))
    density = np.exp(prior.log_density(x, factor))
    # A density may be infinite at a bound, so what counts as its peak is the first step inside.
    inner = np.abs(np.subtract.outer(x, bounds)).min(axis=1) > span / 500
    return x, (density / (density[inner].max(initial=0) or 1)).clip(max=2)


def _marginals(sequence: Sequence, n: int, widths: tuple[float, ...]) -> tuple[list[Any], float]:
    """Return each parameter's curve (None for the prior) with its quantiles, and the ESS."""
    if n == 0:
        pairs = zip(sequence.priors, widths, strict=True)
        return [(None, p.stretch(p.prior.ppf(LEVELS), width)) for p, width in pairs], np.inf
    (cloud, weights), parts = sequence.posterior(n, widths), []
    for x, order in zip(cloud.theta.T, cloud.order, strict=True):
        pair = x[order], weights[order]
        (x, density), quantiles = estimates.smooth(*pair), estimates.sorted_quantiles(*pair, LEVELS)
        parts.append(((np.r_[x[0], x, x[-1]], np.r_[0, density, 0]), quantiles))
    return parts, effective_size(weights)
