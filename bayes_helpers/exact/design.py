"""Regression data, checked and reduced to a triangle whose size does not depend on N."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from .. import inputs
from ..inputs import Array

MAX_COLUMNS = 10_000
PRECISION = 1e-13  # relative, of the triangle: 30 times the rounding error seen at 10⁷ rows


def absorb(triangle: Array, X: Array, y: Array) -> Array:
    """Return the R of the QR factorisation of `triangle` stacked on [X y].

    RᵀR gains [X y]ᵀ[X y], but that product, which would lose half the digits, is never formed.
    """
    triangle = np.array(triangle, order="F")
    size = len(triangle)
    # Blocks this small stay in the cache, and LAPACK works on them without waking its threads.
    rows, panel = (8000 // size, 4) if size <= 64 else (512, 32)
    for start in range(0, len(y), rows):
        block = np.empty((min(rows, len(y) - start), size), order="F")
        block[:, :-1], block[:, -1] = X[start : start + rows], y[start : start + rows]
        triangle = lapack.dtpqrt(0, min(panel, size), triangle, block, True, True)[0]
    return triangle


@dataclass(frozen=True, eq=False)
class Design:
    """All that the likelihood needs to know of n rows: ‖Xw - y‖ = ‖triangle @ [w, -1]‖."""

    triangle: Array
    n: int
    columns: tuple[str, ...] | None

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> "Design":
        """Reduce X, shape (N, D), and y, shape (N,). A 1-D X is a single predictor."""
        return cls.of_checked(*inputs.regression_data(X, y), inputs.column_names(X))

    @classmethod
    def of_checked(cls, matrix: Array, outputs: Array, columns: tuple[str, ...] | None) -> "Design":
        """The same, for data that have been through `inputs.regression_data`."""
        size = matrix.shape[1]
        if size > MAX_COLUMNS:
            raise ValueError(
                f"X has {size:,} columns, and the limit is {MAX_COLUMNS:,}, because the posterior "
                "covariance is a D × D matrix. Use fewer features."
            )
        triangle = absorb(np.zeros((size + 1, size + 1)), matrix, outputs)
        return cls(triangle, len(outputs), columns)

    @property
    def size(self) -> int:
        """D, the number of weights."""
        return len(self.triangle) - 1

    def add(self, X: ArrayLike, y: ArrayLike) -> "Design":
        """Return the design with more rows."""
        matrix = self.rows(X)
        triangle = absorb(self.triangle, matrix, inputs.outputs(X, y, matrix.shape))
        return Design(triangle, self.n + len(matrix), self.columns)

    def with_prior(self, m: Array, prior_rows: Array, noise_variance: float) -> "Design":
        """Return the design for w - m, in units of the noise, with `prior_rows` whose y is 0."""
        triangle = self.triangle / np.sqrt(noise_variance)
        triangle[:, -1] -= triangle[:, :-1] @ m
        triangle = absorb(triangle, prior_rows, np.zeros(self.size))
        triangle *= np.copysign(1, np.diag(triangle))[:, None]  # so that it changes continuously
        return Design(triangle, self.n + self.size, self.columns)

    def least_squares(self, names: Sequence[str], advice: str) -> tuple[Array, Array, float]:
        """Return the best w, a triangular F with F Fᵀ = (XᵀX)⁻¹, and ‖Xw - y‖²."""
        R, projection = self.triangle[:-1, :-1], self.triangle[:-1, -1]
        factor, singular = lapack.dtrtri(R)
        lengths = np.linalg.norm(R, axis=0)
        magnification = np.max(np.linalg.norm(factor, axis=1) * lengths)  # of rounding errors
        if singular or not magnification * PRECISION < 1:
            # R's diagonal is the part of each column that those before it do not explain.
            own_share = np.abs(np.diag(R)) / np.where(lengths, lengths, 1)
            raise ValueError(
                f"The columns of X are collinear, as that of {names[int(own_share.argmin())]} is a "
                f"combination of the others. {advice}"
            )
        return lapack.dtrtrs(R, projection)[0], factor, self.triangle[-1, -1] ** 2

    def is_rounding_error(self, squared_error: float, w: Array) -> bool:
        """Could ‖Xw - y‖² be this large although the fit is exact?"""
        size_of_terms = np.linalg.norm(self.triangle, axis=0) @ np.abs(np.append(w, 1))
        return np.sqrt(squared_error) <= PRECISION * size_of_terms

    def weight_names(self, names: Sequence[str] | None) -> tuple[str, ...]:
        """Return the given names, or else X's header, or else w0, w1, ..."""
        if names is None:
            return inputs.labels(self.columns or [f"w{d}" for d in range(self.size)], "X's header")
        names = inputs.labels(names)
        if len(names) != self.size:
            raise ValueError(f"names has {len(names)} entries, but X has {self.size} columns.")
        return names

    def ordered(self, value: Any, name: str) -> Any:
        """Put a pandas Series or DataFrame that is labelled by X's columns into their order."""
        columns = list(self.columns or [])
        for axis, index in enumerate(value.axes if columns and inputs.is_pandas(value) else []):
            labels = list(map(str, index))
            if sorted(labels) == sorted(columns):
                value = value.take([labels.index(column) for column in columns], axis=axis)
            elif list(index) != list(range(len(index))):
                raise ValueError(f"{name} is labelled {labels}, but X has the columns {columns}.")
        return value

    def per_weight(self, prior_mean: ArrayLike) -> Array:
        """Return a prior mean with an entry for each weight."""
        m = inputs.vector(self.ordered(prior_mean, "prior_mean"), "prior_mean")
        if len(m) not in (1, self.size):
            raise ValueError(f"prior_mean has {len(m)} values, but X has {self.size} columns.")
        return np.full(self.size, m)

    def rows(self, X: ArrayLike) -> Array:
        """Return new inputs as a matrix with this design's columns, in this design's order."""
        matrix = inputs.numbers(X, "X", "Drop those rows.")
        columns = inputs.column_names(X)
        if matrix.ndim < 2 and (self.size == 1 or matrix.size in (0, self.size)):
            if self.size > 1 and hasattr(X, "keys"):  # one row of a DataFrame
                columns = tuple(map(str, X.keys()))
            matrix = matrix.reshape(-1, self.size)
        if matrix.shape[1:] != (self.size,):
            raise ValueError(
                f"X must have the {self.size} columns of the fit, but has shape {matrix.shape}. "
                "Build the same features for the new inputs."
            )
        if columns is None or self.columns is None or columns == self.columns:
            return matrix
        if set(columns) != set(self.columns):
            raise ValueError(
                f"X has the columns {list(columns)}, but the fit has {list(self.columns)}."
            )
        return matrix[:, [columns.index(name) for name in self.columns]]
