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
        super().__init__(message + (" This error's .result holds the run." if result else ""))
        self.result = result


class NoModeError(InferenceError):
    """The density rises without end, as in the neck of a funnel. Sampling may still work."""
