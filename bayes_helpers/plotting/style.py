"""One look for each role. Colours are from Okabe and Ito's and Tol's colour-blind-safe sets."""

from typing import Any, NamedTuple

WIDTH = 800  # on the page, in CSS pixels: it fits a 1280-pixel window with the file browser open
DPI = 200  # two pixels for each CSS pixel, for high-density screens


class Look(NamedTuple):
    """Line style and marker tell the roles apart where colour cannot."""

    color: str
    linestyle: Any
    marker: str


ROLES = {
    "prior": Look("#0072B2", (0, (4, 2)), "s"),
    "likelihood": Look("#E69F00", (0, (1, 1)), "^"),
    "posterior": Look("#009E73", "solid", "o"),
    "predictive": Look("#56B4E9", (0, (7, 1.5)), "D"),
    "approximation": Look("#AA3377", (0, (5, 1, 1, 1)), "o"),
    "data": Look("#000000", "solid", "o"),
    "truth": Look("#000000", (0, (2, 2)), "*"),
    "reference": Look("#808080", (0, (2, 2)), "*"),
    "failure": Look("#D55E00", (0, (3, 1, 1, 1, 1, 1)), "X"),
    "neutral": Look("#808080", "solid", "o"),
}

# Figures keep a white background of their own, so they read the same in a dark theme.
RC: dict[Any, Any] = {
    "figure.facecolor": "white",
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.4,
}


def look(role: str) -> Look:
    """Return the look of a role."""
    if role not in ROLES:
        raise ValueError(f"role must be one of {list(ROLES)}, but is {role!r}.")
    return ROLES[role]
