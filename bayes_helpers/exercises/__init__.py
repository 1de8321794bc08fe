"""Checks for the notebooks' exercises. The other modules here give the answers away."""

from . import bayes_rule, conjugate, grid, parametric, regression, sampling
from .judging import Exercise, Question, Verdict

__all__ = ["EXERCISES", "Exercise", "Question", "Verdict", "check"]

EXERCISES: dict[str, Exercise | Question] = {
    name: exercise
    for module in (bayes_rule, conjugate, regression, grid, sampling, parametric)
    for name, exercise in module.EXERCISES.items()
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
