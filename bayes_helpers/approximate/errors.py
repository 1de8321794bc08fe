"""How a method declines to give an answer that it cannot vouch for."""

from typing import Any

IMPROPER = (
    "The posterior may be improper (its total mass infinite): use a proper prior, and check that "
    "log_likelihood uses every parameter and is not negated."
)


class InferenceError(RuntimeError):
    """A method could not reach a reliable posterior. The message says why, and what to try.

    Attributes
    ----------
    result : Posterior or None
        What the method had when it gave up, to look at and not to trust.
    """

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(f"{message} This error's .result holds the run." if result else message)
        self.result = result


class NoModeError(InferenceError):
    """The density rises without end, as in the neck of a funnel. Sampling may still work."""


def never_falls_off(name: str) -> InferenceError:
    """The error for a parameter along which the density stays level, or rises, for ever."""
    return InferenceError(
        f"There is no mode: the density does not fall off along {name}. {IMPROPER}"
    )


def grows_without_limit(place: str) -> NoModeError:
    """The error for a climb that ends in a spike too thin for floats."""
    return NoModeError(
        f"There is no mode: the density grows without limit towards {place}. Give bounds if the "
        "prior ends there. If a scale is shrinking to zero, write that part in non-centred form."
    )


def piles_up(name: str, limit: str) -> InferenceError:
    """The error for mass that lies too near a bound to be measured."""
    return InferenceError(
        f"The posterior of {name} piles up closer to {limit} than floats can resolve. {IMPROPER} "
        "If it is proper, model the log of the distance instead."
    )
