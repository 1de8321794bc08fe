"""Figures for the notebooks: one style, a few marks, and `explore`, which makes a figure live."""

from .controls import choice, log_slider, select_slider, slider
from .explorer import Explorer, explore
from .figures import figure, show
from .marks import (
    band,
    bars,
    cells,
    contours,
    curve,
    density,
    ellipses,
    histogram,
    lines,
    points,
    rule,
    target,
)
from .style import ROLES

__all__ = [
    "ROLES",
    "Explorer",
    "band",
    "bars",
    "cells",
    "choice",
    "contours",
    "curve",
    "density",
    "ellipses",
    "explore",
    "figure",
    "histogram",
    "lines",
    "log_slider",
    "points",
    "rule",
    "select_slider",
    "show",
    "slider",
    "target",
]
