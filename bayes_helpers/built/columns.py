"""Take named columns from a user's table, and check them once."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from .. import inputs

Columns = dict[str, np.ndarray]


def header(data: Any) -> list[Any]:
    """Return the names of the columns in a DataFrame, a structured array or a dict."""
    if isinstance(data, Mapping):
        return list(data)
    names = getattr(data, "columns", getattr(getattr(data, "dtype", None), "names", None))
    if names is None:
        raise TypeError(
            "data must be a DataFrame, a structured array or a dict of columns, such as "
            f"dict(y=y), but is a {type(data).__name__}."
        )
    return list(names)


def suggestion(name: object, known: Iterable[object]) -> str:
    """Return a question about the nearest known name, or "" if none is near."""
    near = difflib.get_close_matches(str(name), list(map(str, known)), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def read(data: Any, names: Iterable[str]) -> Columns:
    """Return copies of these columns, all of one length. A single number stands for a column."""
    known, given = header(data), {}
    for name in names:
        if name not in known:
            raise ValueError(f"data has no column {name!r}, only {known}.{suggestion(name, known)}")
        given[name] = data[name]
    columns = {name: _column(value, f"Column {name!r}") for name, value in given.items()}
    lengths = {name: len(column) for name, column in columns.items() if column.ndim}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns have different lengths: {lengths}.")
    indexes = {name: value.index for name, value in given.items() if inputs.is_pandas(value)}
    if not all(index.equals(next(iter(indexes.values()))) for index in indexes.values()):
        raise ValueError(
            f"The columns {list(indexes)} have different pandas indexes, so their rows may not "
            "belong together. Put them in one DataFrame, or use .to_numpy() to match by position."
        )
    rows = max(lengths.values(), default=1)
    return {name: x if x.ndim else np.full(rows, x) for name, x in columns.items()}


def readings(columns: Columns) -> Iterator[Columns]:
    """Yield the columns as floats, and then with more and more as integers or truth values.

    Arithmetic needs floats: a cube of integers can overflow, and True + True is True. But a column
    that indexes or masks cannot be floats, whichever way it was stored.
    """
    floats = {name: column.astype(float) for name, column in columns.items()}
    masks = [(name, bool) for name, column in columns.items() if column.dtype == bool]
    indexes = [(name, int) for name, column in floats.items() if (column % 1 == 0).all()]
    changes = [*masks, *indexes]
    # Every choice of up to two columns, and then all of them, as there are too many in between.
    few = [chosen for count in (0, 1, 2) for chosen in combinations(changes, count)]
    for chosen in [*few, [*indexes, *masks], indexes]:
        yield floats | {name: floats[name].astype(kind) for name, kind in chosen}


def _column(value: Any, name: str) -> np.ndarray:
    numbers = inputs.numbers(value, name, "Drop those rows, as DataFrame.dropna does.")
    numbers = numbers.astype(bool if np.asarray(value).dtype == bool else float)
    return numbers.reshape(-1) if numbers.shape[1:] == (1,) else numbers
