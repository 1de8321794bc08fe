"""Grid approximation: Bayes' rule, cell by cell. Notebook 4."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from ..calls import batches
from ..inputs import Array
from ..model import Field
from ..posterior import InferenceError, Posterior, read_only

CELLS_AT_ONCE = 2**16  # so that the midpoints of a large grid need not all be in memory
FINE = 4001  # points at which a cumulative mass is interpolated, to read quantiles off it


class Cuts(NamedTuple):
    """K cells along one axis: K + 1 edges, K midpoints and K widths."""

    edges: Array
    midpoints: Array
    widths: Array


def equal_cuts(low: float, high: float, count: int) -> Cuts:
    """Cut an axis into cells of equal width."""
    marks = np.linspace(low, high, 2 * count + 1)
    return Cuts(marks[::2], marks[1::2], np.full(count, (high - low) / count))


def grid(log_density: Field, cuts: Sequence[Cuts]) -> "Grid":
    """Give each cell the mass p̃ₖ Δₖ / Σⱼ p̃ⱼ Δⱼ. The sum is the evidence.

    Examples
    --------
    >>> grid(lambda theta: 2 * np.log(theta[..., 0]), [equal_cuts(0, 1, 2)]).mass
    array([0.1, 0.9])
    """
    terms = reduce(np.add.outer, [np.log(cut.widths) for cut in cuts])  # log Δₖ
    for part in batches(terms.size, CELLS_AT_ONCE):
        index = np.unravel_index(np.arange(part.start, part.stop), terms.shape)
        theta = np.stack([cut.midpoints[k] for cut, k in zip(cuts, index, strict=True)], axis=-1)
        terms.ravel()[part] += log_density(theta)  # log p̃ₖ Δₖ

    largest = terms.max()  # taken out before exp, which would otherwise underflow
    if largest == -np.inf:
        raise InferenceError(
            "The density is -inf in every cell. Do the ranges cover the posterior?"
        )
    terms -= largest
    mass = np.exp(terms, out=terms)
    total = mass.sum()
    mass /= total
    return Grid.of(mass, float(largest + np.log(total)), cuts)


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

    @classmethod
    def of(
        cls, mass: Array, log_evidence: float, cuts: Sequence[Cuts], names: tuple[str, ...] = ()
    ) -> "Grid":
        """Work out the mean and the covariance, which are sums over the cells."""
        edges, midpoints, widths = zip(*cuts, strict=True)
        marginals = [sum_to(mass, d) for d in range(mass.ndim)]
        mean = np.array([np.sum(p * x) for p, x in zip(marginals, midpoints, strict=True)])
        centred = [x - m for x, m in zip(midpoints, mean, strict=True)]
        cov = np.diag([np.sum(p * x * x) for p, x in zip(marginals, centred, strict=True)])
        for i, j in combinations(range(mass.ndim), 2):
            cov[i, j] = cov[j, i] = np.einsum("i,ij,j", centred[i], sum_to(mass, i, j), centred[j])
        return cls(mean, cov, mass, log_evidence, edges, midpoints, widths, names=names)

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
        return Grid.of(sum_to(self.mass, *keep), self.log_evidence, cuts, names)

    def _quantiles(self, levels: Array) -> Array:
        rows = []
        for d, edges in enumerate(self.edges):
            mass = sum_to(self.mass, d)
            # A cell's true mass differs from the midpoint rule's by its second difference / 24.
            below = np.r_[0, np.cumsum(mass)[:-1] + np.diff(mass) / 24, 1]
            below = np.maximum.accumulate(below.clip(0, 1)).round(14)
            index = np.arange(len(edges))
            fine = np.linspace(0, len(mass), max(len(edges), FINE))
            position = np.interp(
                levels, np.maximum.accumulate(CubicSpline(index, below)(fine)), fine
            )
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


def sum_to(array: Array, *keep: int) -> Array:
    """Sum over all axes but those in `keep`, which come out in the order given."""
    return np.einsum(array, list(range(array.ndim)), list(keep))  # type: ignore[arg-type]
