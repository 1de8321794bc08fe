"""Compare a student's answer with the right one, and with the usual slips."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Verdict(NamedTuple):
    """Whether an answer is right, and what to tell the student."""

    right: bool
    message: str


NOT_TRIED = Verdict(False, "Not tried yet.")


@dataclass(frozen=True)
class Question:
    """A multiple choice. `replies` has a comment for every option, the right one included."""

    answer: str
    replies: Mapping[str, str]

    def judge(self, answer: object) -> Verdict:
        if answer is None or answer is ...:
            return NOT_TRIED
        chosen = str(answer).strip(" ().").lower()
        if chosen not in self.replies:
            return Verdict(False, f"Answer with one of {', '.join(map(repr, self.replies))}.")
        right = chosen == self.answer
        return Verdict(right, f"{'Right.' if right else 'Not yet.'} {self.replies[chosen]}")


@dataclass(frozen=True)
class Exercise:
    """An exercise whose answer is a function or, if there are no `cases`, a value.

    Parameters
    ----------
    solution : callable
        Computes the right answer: a number, an array or a tuple of those.
    cases : sequence of tuples
        Arguments on which to try the student's function.
    slips : mapping
        From a hint to a function that makes the slip which earns it.
    rtol, atol : float
        As in `numpy.allclose`.

    Examples
    --------
    >>> precision = Exercise(lambda v: 1 / v, [(4,), (0.1,)], {"That is 1/sd.": lambda v: v**-0.5})
    >>> print(precision.judge(lambda v: 1 / np.sqrt(v)).message)
    Not yet. For v = 4, I expected 0.25 but got 0.5.
    Hint: That is 1/sd.
    """

    solution: Callable[..., Any]
    cases: Sequence[tuple[Any, ...]] = ()
    slips: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    rtol: float = 1e-6
    atol: float = 1e-10

    def judge(self, answer: Any) -> Verdict:
        if answer is None or answer is ...:
            return NOT_TRIED
        if callable(answer) != bool(self.cases):
            wanted = "the function itself, without calling it" if self.cases else "a value"
            return Verdict(False, f"Not yet. Pass {wanted}.")
        results = []
        for case in self.cases or [()]:
            try:
                results.append(_call(answer, case) if self.cases else answer)
            except Exception as error:
                problem = f"your function raised {type(error).__name__}: {error}"
                return Verdict(False, f"Not yet. {self._introduce(case)} {problem}")
        if any(part is ... for result in results for part in _parts(result)):
            return NOT_TRIED
        if all(result is None for result in results):
            return Verdict(False, "Not tried yet: your function returns nothing.")
        return self._compare(results)

    def _compare(self, results: list[Any]) -> Verdict:
        def differences(function: Callable[..., Any]) -> list[tuple[Any, Any, Any]]:
            pairs = zip(self.cases or [()], results, strict=True)
            triples = [(case, _call(function, case), result) for case, result in pairs]
            return [triple for triple in triples if not self._agree(*triple[1:])]

        wrong = differences(self.solution)
        if not wrong:
            everywhere = f", on all {len(results)} inputs" if self.cases else ""
            return Verdict(True, f"Right{everywhere}.")
        case, expected, result = wrong[0]
        if self.cases:
            found = (
                f"{self._introduce(case)} I expected {_brief(expected)} but got {_brief(result)}."
            )
        else:  # quoting the expected value would end the exercise
            found = f"{_brief(result)} {self._direction(expected, result)}."
        hints = [f"\nHint: {hint}" for hint, slip in self.slips.items() if not differences(slip)]
        return Verdict(False, f"Not yet. {found}{''.join(hints[:1])}")

    def _agree(self, expected: Any, result: Any) -> bool:
        try:
            if isinstance(expected, tuple):
                return all(self._agree(*pair) for pair in zip(expected, result, strict=True))
            expected, result = np.squeeze(expected), np.squeeze(np.asarray(result, dtype=float))
        except (TypeError, ValueError):
            return False
        if expected.shape != result.shape:
            return False
        return np.allclose(result, expected, self.rtol, self.atol, equal_nan=True)

    def _direction(self, expected: Any, result: Any) -> str:
        if np.ndim(expected):
            return f"is not the answer, which has shape {np.shape(expected)}"
        if not _is_numeric(result) or np.size(result) != 1 or np.isnan(result):
            return "is not the answer, which is one number"
        if self._agree(expected, result / 100):
            return "is a percentage. Give a number between 0 and 1"
        return "is too high" if result > expected else "is too low"

    def _introduce(self, case: tuple[Any, ...]) -> str:
        names = inspect.signature(self.solution).parameters
        return "For " + " ".join(f"{n} = {_brief(v)}," for n, v in zip(names, case, strict=False))


def _call(function: Callable[..., Any], case: tuple[Any, ...]) -> Any:
    """Call on copies, so that a function which changes its arguments spoils no later check."""
    with np.errstate(all="ignore"):
        return function(*copy.deepcopy(case))


def _parts(result: Any) -> Sequence[Any]:
    return result if isinstance(result, tuple | list) else [result]


def _is_numeric(value: Any) -> bool:
    plain = isinstance(value, int | float | np.number | np.ndarray)
    return plain and np.asarray(value).dtype.kind in "iuf"


def _brief(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    if callable(value):
        return getattr(value, "__name__", "a function")
    if not _is_numeric(value):
        return f"{value!r:.80}"
    digits: Any = {"all": "{:.6g}".format}
    text = np.array2string(
        np.asarray(value), separator=", ", threshold=8, edgeitems=1, formatter=digits
    )
    return " ".join(text.split()) + (f" of shape {np.shape(value)}" if np.size(value) > 8 else "")
