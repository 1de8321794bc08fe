"""Run code that was written for one θ on many at once, or find out that this cannot be done.

The code is given a `Many`, which acts as one value and holds a batch of them. It allows only
operations that treat each member of the batch alone. Any other, such as `if`, raises TypeError.
So the operations are the same for every θ, and a `Tape` can repeat them without the code.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

ENTRY_BY_ENTRY = {np.where, np.clip}
ALONG_A_VECTOR = {np.sum, np.mean, np.prod, np.max, np.min, np.std, np.cumsum, np.sort}
METHODS = {"sum", "mean", "prod", "max", "min", "std", "cumsum", "clip", "dot"}


class Place(int):
    """Stands for the result of an earlier step of a tape. Place 0 is θ."""


class Tape:
    """The operations that have been done on θ, in order."""

    def __init__(self) -> None:
        self.steps: list[tuple[Callable[..., Any], list[Any]]] = []

    def record(self, function: Callable[..., Any], *operands: Any) -> "Many":
        """Apply a function of plain arrays, and keep it with copies of its fixed operands."""
        result = function(*(x.values if isinstance(x, Many) else x for x in operands))
        self.steps.append((function, list(map(keep, operands))))
        return Many(result, self, Place(len(self.steps)))

    def replay(self, theta: np.ndarray, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """Return the value of each of `wanted`, from `keep`, for a new batch of θ."""
        results = [theta]
        for function, operands in self.steps:
            results.append(function(*(results[x] if type(x) is Place else x for x in operands)))
        return {name: results[x] if type(x) is Place else x for name, x in wanted.items()}


def keep(operand: Any) -> Any:
    """Return what a tape stores for an operand: its place, or a copy if it does not depend on θ."""
    if isinstance(operand, Many):
        return operand.place
    return operand if np.isscalar(operand) or operand is None else np.array(operand)


class Many(NDArrayOperatorsMixin):
    """`values` has shape (batch, *shape)."""

    __pandas_priority__ = 10_000  # so that a Series leaves the arithmetic to us

    def __init__(self, values: np.ndarray, tape: Tape, place: Place) -> None:
        self.values, self.tape, self.place = values, tape, place
        self.shape, self.ndim = values.shape[1:], values.ndim - 1

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("This needs one θ at a time.")

    __bool__ = __array__

    def __len__(self) -> int:
        return len(self.values[0])

    def __getitem__(self, index: Any) -> "Many":
        entries = np.arange(self.values[0].size).reshape(self.shape)[index]
        return self.tape.record(lambda x: x.reshape(len(x), -1).take(entries, axis=1), self)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        in_place = options.pop("out", None)
        if method != "__call__" or options or (in_place and in_place[0] is not self):
            return NotImplemented
        if ufunc is np.matmul:
            return self._product(*operands)
        if ufunc.signature or ufunc.nout > 1:
            return NotImplemented
        result = self.tape.record(ufunc, *aligned(operands))
        if in_place and self.ndim:  # += changes an array under all its names, but not a number
            vars(self).update(vars(result))
            return self
        return result

    def __array_function__(self, function: Any, _: Any, operands: Any, options: Any) -> Any:
        if options:
            return NotImplemented
        if function in ENTRY_BY_ENTRY and len(operands) == 3:
            return self.tape.record(function, *aligned(operands))
        if function in ALONG_A_VECTOR and len(operands) == self.ndim == 1:
            return self.tape.record(partial(function, axis=-1), self)
        return self._product(*operands) if function is np.dot else NotImplemented

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return partial(getattr(np, name), self)
        raise AttributeError(name)

    def _product(self, left: Any, right: Any) -> Any:
        """A vector of parameters times a fixed vector or matrix, on either side."""
        fixed = np.asarray(right) if left is self else np.asarray(left).T
        if self.ndim != 1 or fixed.ndim not in (1, 2):
            return NotImplemented
        return self.tape.record(np.matmul, self, fixed)


def aligned(operands: Sequence[Any]) -> list[Any]:
    """Give each `Many` axes of length 1, until its values broadcast as the operands would."""
    ndim = max(x.ndim if isinstance(x, Many) else np.ndim(x) for x in operands)

    def padded(x: Any) -> Any:
        if not isinstance(x, Many):
            return keep(x)
        new_axes = (slice(None), *[None] * (ndim - x.ndim))  # after the batch's own axis
        return x.tape.record(itemgetter(new_axes), x) if x.ndim < ndim else x

    return list(map(padded, operands))
