"""Bayes' rule on a given grid of cells, in log space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...inputs import Array
from ...model import Model
from ...posterior import Posterior, read_only
from ..batches import batches
from ..checks import require_no_dropped_nan, require_repeatable
from ..errors import InferenceError
from .axes import Axis, Cuts


@dataclass(frozen=True, eq=False, repr=False)
class Grid(Posterior):
    """A posterior on K₁ × ... × K_D cells. Axis d of each array belongs to parameter d.

    Attributes
    ----------
    mass : (K₁, ..., K_D) array
        The probability of each cell. It sums to 1.
    log_evidence : float
    edges, midpoints, widths : tuples of D arrays
        The cells along each axis.
    """

    mass: Array
    log_evidence: float
    edges: tuple[Array, ...]
    midpoints: tuple[Array, ...]
    widths: tuple[Array, ...]

    @property
    def cell_volume(self) -> Array:
        """Δ for each cell, with the shape of `mass`."""
        return reduce(np.multiply.outer, self.widths)

    @cached_property
    def density(self) -> Array:
        """The posterior density at each midpoint: mass / Δ."""
        return read_only(self.mass / self.cell_volume)

    @property
    def theta(self) -> Array:
        """Every cell's midpoint, shape (K₁, ..., K_D, D)."""
        return np.stack(np.meshgrid(*self.midpoints, indexing="ij", copy=False), axis=-1)

    @property
    def edge_mass(self) -> float:
        """The mass of the outermost cells. If it is not tiny, the ranges may cut some off."""
        return max(0.0, 1 - float(self.mass[(slice(1, -1),) * self.mass.ndim].sum()))

    def marginal(self, *names: str) -> "Grid":
        """Return the grid of the named parameters alone, with the others summed out."""
        if not names or len(set(names) & set(self.names)) < len(names):
            raise ValueError(f"names must be some of {list(self.names)}, but is {list(names)}.")
        keep = [self.names.index(name) for name in names]
        cuts = [Cuts(self.edges[d], self.midpoints[d], self.widths[d]) for d in keep]
        return _summarise(names, sum_to(self.mass, *keep), self.log_evidence, cuts)

    def _quantiles(self, levels: Array) -> Array:
        rows = []
        for d, edges in enumerate(self.edges):
            mass = sum_to(self.mass, d)
            # A cell's true mass differs from the midpoint rule's by its second difference / 24.
            below = np.r_[0, np.cumsum(mass)[:-1] + np.diff(mass) / 24, 1]
            below = np.maximum.accumulate(below.clip(0, 1)).round(14)
            index = np.arange(len(edges))
            fine = np.linspace(0, len(mass), max(len(edges), 4001))
            position = np.interp(levels, PchipInterpolator(index, below)(fine), fine)
            rows.append(PchipInterpolator(index, edges)(position))
        return np.array(rows)

    def _sample(self, n: int, rng: np.random.Generator) -> Array:
        """Choose cells by their mass, then a point uniformly within each."""
        chosen = rng.choice(self.mass.size, size=n, p=self.mass.ravel())
        cells = zip(self.edges, np.unravel_index(chosen, self.mass.shape), strict=True)
        return np.column_stack([rng.uniform(edges[k], edges[k + 1]) for edges, k in cells])

    def _describe(self) -> tuple[str, str]:
        facts = (
            f"log evidence {self.log_evidence:z.3f}, mass in the largest cell "
            f"{self.mass.max():.2%}, in the outermost cells {self.edge_mass:.2%}"
        )
        return f"Grid of {' × '.join(map(str, self.mass.shape))} cells", facts


def evaluate(model: Model, axes: Sequence[Axis], counts: Sequence[int]) -> Grid:
    """Return the posterior on the grid that cuts each axis into its count of cells."""
    cuts = [axis.cut(count) for axis, count in zip(axes, counts, strict=True)]
    return normalise(model, cuts, log_terms(model, cuts))


def log_terms(model: Model, cuts: Sequence[Cuts], probing: bool = False) -> Array:
    """Return log(p̃ₖ Δₖ) for every cell, without ever holding all the midpoints at once."""
    shape = tuple(len(cut.midpoints) for cut in cuts)

    def midpoints(cells: np.ndarray) -> Array:
        index = np.unravel_index(cells, shape)
        return np.array([cut.midpoints[k] for cut, k in zip(cuts, index, strict=True)]).T

    terms = reduce(np.add.outer, [np.log(cut.widths) for cut in cuts]).ravel()
    for part in batches(math.prod(shape)):
        terms[part] += model.log_joint(midpoints(np.arange(part.start, part.stop)), probing=probing)
    best, other = midpoints(np.array([terms.argmax(), len(terms) // 3]))
    require_repeatable(model, np.array([best, other]))
    if terms.max() > -np.inf:
        require_no_dropped_nan(model, best)
    return terms.reshape(shape)


def normalise(model: Model, cuts: Sequence[Cuts], terms: Array) -> Grid:
    """Turn log(p̃ₖ Δₖ) into masses. Taking out the largest term first prevents underflow."""
    largest = terms.max()
    if largest == -np.inf:
        raise InferenceError(
            "log_prior + log_likelihood is -inf in every cell. Check that ranges covers the "
            "posterior, and add up log densities instead of taking the log of a product."
        )
    mass = terms - largest
    total = np.exp(mass, out=mass).sum()
    mass /= total
    return _summarise(model.names, mass, float(largest + np.log(total)), cuts)


def sum_to(array: Array, *keep: int) -> Array:
    """Sum over all axes but those in `keep`, which come out in the order given."""
    return np.einsum(array, list(range(array.ndim)), list(keep))  # type: ignore[arg-type]


def _summarise(
    names: Sequence[str], mass: Array, log_evidence: float, cuts: Sequence[Cuts]
) -> Grid:
    edges, midpoints, widths = zip(*cuts, strict=True)
    marginals = [sum_to(mass, d) for d in range(mass.ndim)]
    mean = np.array([np.sum(p * x) for p, x in zip(marginals, midpoints, strict=True)])
    centred = [x - m for x, m in zip(midpoints, mean, strict=True)]
    cov = np.diag([np.sum(p * x * x) for p, x in zip(marginals, centred, strict=True)])
    for i, j in combinations(range(mass.ndim), 2):
        cov[i, j] = cov[j, i] = np.einsum("i,ij,j", centred[i], sum_to(mass, i, j), centred[j])
    return Grid(tuple(names), mean, cov, mass, log_evidence, edges, midpoints, widths)
