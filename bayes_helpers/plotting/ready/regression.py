"""Notebook 3's explorer, for any x and y."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.path import Path
from numpy.typing import ArrayLike

from ... import inputs
from ...exact.design import Design
from ...exact.features import polynomial_features, rbf_features
from ...exact.regression import condition
from ...inputs import Array
from ...posterior import round_like
from .. import estimates, marks
from ..controls import choice, count_slider, log_slider
from ..explorer import Explorer, explore
from ..figures import plain
from ..pointer import point_set

DRAGGABLE, SHOWN = 400, 1500  # rows. The others count in the fit all the same
PRIOR_VARIANCE = 10.0  # of each weight, for x and y in sds: wide enough to leave the data in charge
DEGREES = {"line": 1, "quadratic": 2, "cubic": 3}
ARROWS = "→↗↑↖←↙↓↘"  # at every 45°


class Data:
    """x and y in sds from their means, with the rows that cannot be dragged reduced ahead."""

    def __init__(self, x: Array, y: Array) -> None:
        if len(x) < 2 or np.ptp(x) == 0:
            raise ValueError("x needs at least two different values, to give the axes a scale.")
        self.centre = np.array([x.mean(), y.mean()])
        self.scale = np.array([x.std(), y.std() if np.ptp(y) else abs(y[0]) or 1])
        self.u, self.v = (x - self.centre[0]) / self.scale[0], (y - self.centre[1]) / self.scale[1]
        self.bumps = np.linspace(self.u.min(), self.u.max(), 8)
        self.rows = count_slider("N, the first rows", len(x))
        self.others = np.arange(DRAGGABLE, len(x), 1 + len(x) // SHOWN)
        self.reduced = cache(self._reduce)

    def features(self, u: ArrayLike, kind: str) -> Array:
        if kind in DEGREES:
            return polynomial_features(u, DEGREES[kind])
        bumps = rbf_features(u, self.bumps, self.bumps[1] - self.bumps[0])
        return np.c_[np.ones(len(bumps)), bumps]

    def _reduce(self, kind: str) -> dict[int, Design]:
        design, designs = Design.of(self.features([], kind), []), {}
        for n in self.rows.stops:
            rows = slice(DRAGGABLE + design.n, n)
            designs[n] = design = design.add(self.features(self.u[rows], kind), self.v[rows])
        return designs


def explore_regression(x: ArrayLike, y: ArrayLike) -> Explorer:
    """Explore the regression of y on x, in any units, with points that can be added and dragged.

    The prior is N(0, prior variance) on each weight, once x and y are in sds from their means. The
    noise starts at that of least squares. The first 400 rows can be dragged.
    """
    x_name, y_name = (plain(getattr(c, "name", None) or s) for c, s in [(x, "x"), (y, "y")])
    x, y = inputs.paired(x, y)
    data = Data(x, y)
    (_, middle), (x_sd, y_sd), count = data.centre, data.scale, len(data.u)
    slope = data.u @ data.v / count
    residual = np.linalg.norm(data.v - slope * data.u) / np.sqrt(max(count - 2, 1))
    residual = residual if residual > 1e-9 else 0.1  # an exact fit says nothing of the noise
    least, most = (float(f"{sd * y_sd:.1g}") for sd in (residual / 20, 5))

    def plane(title: str, centre: float, reach: float) -> dict[str, Any]:
        steps = np.array([-reach, reach])
        limits = {"xlim": middle + y_sd * steps, "ylim": y_sd / x_sd * (centre + steps)}
        return dict(title=title, xlabel="height", **limits)

    x_margin, y_margin = np.ptp(x) * 0.15, max(np.ptp(y), y_sd) * 0.3
    xlim, ylim = (x.min() - x_margin, x.max() + x_margin), (y.min() - y_margin, y.max() + y_margin)
    return explore(
        draw_regression,
        # Room for the prior's 95% ellipse, and for ten standard errors about least squares.
        plane("Weights", 0, 2.7 * np.sqrt(PRIOR_VARIANCE)) | dict(ylabel="slope"),
        plane("Zoom", slope, min(10 * residual / np.sqrt(count), 3)),
        dict(title="Data", xlabel=x_name, ylabel=y_name, xlim=xlim, ylim=ylim, width=2.2),
        data=data,
        prior_variance=log_slider("prior variance (x, y in sds)", 1e-4, 1000, PRIOR_VARIANCE),
        noise_sd=log_slider("noise sd (units of y)", least, most, float(f"{residual * y_sd:.3g}")),
        N=data.rows,
        features=choice("features", [*DEGREES, "bumps"]),
        points=point_set("Data", x[:DRAGGABLE], y[:DRAGGABLE], panel=2, first="N"),
    )


def draw_regression(
    axes: Any,
    data: Data,
    prior_variance: float,
    noise_sd: float,
    N: int,
    features: str,
    points: Array,
) -> dict[str, str]:
    """Left: the curve's height and slope at the mean of x, with 50% and 95% regions. Right: curves
    from the posterior, and the 95% band for a new point. The prior gives each weight a mean of 0
    and the chosen variance, once x and y are measured in sds from their means."""
    (x_mean, y_mean), (x_sd, y_sd) = data.centre, data.scale
    u, v = ((points - data.centre) / data.scale).T
    design = data.reduced(features)[N].add(data.features(u, features), v)
    fit = condition(design, None, 0, prior_variance, (noise_sd / y_sd) ** 2)

    # Height and slope are linear in the weights, and so is the tangent's intercept.
    below, here, above = y_sd * data.features([-1e-4, 0, 1e-4], features)
    tangent = np.array([here, (above - below) / (2e-4 * x_sd)])
    mean, spread = tangent @ fit.mean + [y_mean, 0], tangent @ fit.factor
    for ax in axes[:2]:
        marks.ellipses(ax, [y_mean, 0], prior_variance * tangent @ tangent.T, "prior", fill=False)
        marks.ellipses(ax, mean, spread @ spread.T, "posterior")
    marks.cloud(axes[0], mean[:1], mean[1:], "posterior", label="")  # however small the ellipses
    _point_the_way(axes[1], mean, spread @ spread.T)

    left, right = axes[2].get_xlim()
    x = np.linspace(left, right, 12 if features == "line" else 40)
    X = data.features((x - x_mean) / x_sd, features)
    band = y_mean + y_sd * fit.predict(X).interval(0.95)
    marks.band(axes[2], x, band[:, 0], band[:, 1], "predictive", label="95% of new points")
    marks.lines(axes[2], x, y_mean + y_sd * fit.sample(8, rng=0) @ X.T, "posterior", zorder=4)
    rest = data.others[data.others < N]
    rest_x, rest_y = x_mean + x_sd * data.u[rest], y_mean + y_sd * data.v[rest]
    marks.cloud(axes[2], rest_x, rest_y, "neutral", label="")
    mark = marks.points if len(data.u) < 100 else marks.cloud
    mark(axes[2], points[:, 0], points[:, 1], "data")

    def text(weights: list[float]) -> str:
        sd = float(np.linalg.norm(weights @ spread))
        return f"{round_like(weights @ mean, sd)} ± {round_like(sd, sd)}"

    if features == "line":
        readout = {"slope": text([0, 1]), "intercept": text([1, -x_mean])}
    else:
        readout = {"slope at mean x": text([0, 1]), "height": text([1, 0])}
    return readout | {"log evidence": f"{fit.log_evidence - design.n * np.log(y_sd):z,.1f}"}


def _point_the_way(ax: Any, mean: Array, cov: Array) -> None:
    """If the posterior's 95% region has left a panel, say which way it went."""
    to_fractions = ax.transLimits.transform
    (outer,), _ = estimates.rings(mean, cov)
    if not Path(to_fractions(outer)).intersects_path(Path.unit_rectangle()):
        across, up = to_fractions(mean) - 0.5
        arrow = ARROWS[round(np.degrees(np.arctan2(up, across)) / 45)]
        words = f"posterior\nout of view\n{arrow}"
        ax.text(0.5, 0.5, words, transform=ax.transAxes, ha="center", va="center", clip_on=True)
