"""Checks for the exercises. The module named after a notebook gives its answers away."""

from . import (
    bayes_rule,
    conjugate,
    grid,
    hmc,
    laplace,
    mcmc,
    monte_carlo,
    regression,
    variational,
    which_method,
)
from .judging import Exercise, Question, Verdict

__all__ = ["EXERCISES", "Exercise", "Question", "Verdict", "check"]

EXERCISES: dict[str, Exercise | Question] = {
    **bayes_rule.EXERCISES,
    **conjugate.EXERCISES,
    **regression.EXERCISES,
    **grid.EXERCISES,
    **monte_carlo.EXERCISES,
    **mcmc.EXERCISES,
    **hmc.EXERCISES,
    **laplace.EXERCISES,
    **variational.EXERCISES,
    **which_method.EXERCISES,
}


def check(exercise: str | Exercise | Question, answer: object) -> None:
    """Print whether `answer` is right and, if it is not, what differs.

    `exercise` is a name from the notebooks, or an `Exercise` or `Question` of your own. A wrong
    or missing answer never raises, so Run All goes on.

    Examples
    --------
    >>> check("1.1", ...)
    Not tried yet.
    """
    if not isinstance(exercise, Exercise | Question):
        if exercise not in EXERCISES:
            raise ValueError(f"exercise must be one of {list(EXERCISES)}, but is {exercise!r}.")
        exercise = EXERCISES[exercise]
    print(exercise.judge(answer).message)
