"""Each worked solution passes its check, and each slip fails with its own hint."""

import re

import numpy as np
import pytest
from notebook_tools import NOTEBOOKS, cells, execute, run, tagged

from bayes_helpers.exercises import EXERCISES, Exercise, Question, check

PLACES = {
    re.search(r'check\("(.+?)"', cell.source)[1]: (path, index)
    for path in NOTEBOOKS
    for index, cell in enumerate(cells(path))
    if tagged(cell, "exercise")
}


def attempt(name, old="", new=""):
    """Run the notebook's solution, with one edit, and then the exercise's own call to check."""
    path, index = PLACES[name]
    stub, folded = cells(path)[index : index + 2]
    assert tagged(folded, "solution")
    assert re.findall("<details><summary>(.*?)</summary>", folded.source) == ["Hint", "Solution"]
    (solution,) = re.findall(r"```python\n(.*?)```", folded.source, flags=re.S)
    assert old in solution
    code = f"{solution.replace(old, new)}\n{stub.source.splitlines()[-1]}"
    return execute(code, dict(run(path)[1][index]))


def test_the_notebooks_and_the_package_have_the_same_exercises():
    assert list(PLACES) == list(EXERCISES)
    for path in NOTEBOOKS:
        assert sum(place == path for place, _ in PLACES.values()) >= 4


@pytest.mark.parametrize("name", PLACES)
def test_the_worked_solution_is_right(name):
    assert attempt(name).startswith("Right")


@pytest.mark.parametrize("name", PLACES)
def test_the_untouched_exercise_is_calm(name):
    path, index = PLACES[name]
    assert execute(cells(path)[index].source, dict(run(path)[1][index])) == "Not tried yet.\n"


@pytest.mark.parametrize("name", EXERCISES)
def test_each_slip_fails_with_its_own_hint(name):
    exercise = EXERCISES[name]
    if isinstance(exercise, Question):
        slips = {reply: key for key, reply in exercise.replies.items() if key != exercise.answer}
    else:
        slips = {hint: slip if exercise.cases else slip() for hint, slip in exercise.slips.items()}
    assert slips
    for hint, answer in slips.items():
        verdict = exercise.judge(answer)
        assert not verdict.right
        assert verdict.message.endswith(hint)


@pytest.mark.parametrize(
    ("name", "old", "new", "hint"),
    [
        ("1.3", "product / product.sum()", "product", "unnormalised"),
        ("1.4", " * (theta[1] - theta[0])", "", "Δ is missing"),
        ("1.4", "np.sqrt", "", "as if it were an sd"),
        ("1.4", "np.sqrt(noise_variance)", "noise_variance", "as if it were an sd"),
        ("2.3", "v + noise_variance", "v", "noise is left out"),
        ("3.3", " + np.linalg.solve(S, m)", "", "prior mean is missing"),
        ("3.4", " + noise_variance)", ")", "noise is left out"),
        ("3.4", "np.sqrt", "", "returned the variance"),
        ("3.5", "bird.sd", "bird.function_sd", "noise is left out"),
        ("4.3", "delta * p_tilde.sum()", "p_tilde.sum()", "Δ is missing"),
        ("4.4", "log_p.max()", "0", "underflowed"),
    ],
)
def test_a_classic_slip_made_in_the_worked_solution_is_recognised(name, old, new, hint):
    assert re.match(f"Not yet.*Hint: .*{hint}", attempt(name, old, new), flags=re.S)


DOUBLE = Exercise(lambda x: 2 * x, [(np.array([1.0, 2.0]),), (np.array([3.0, 4.0]),)])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda x: [2, 4], "For x = [3, 4], I expected [6, 8] but got [2, 4]."),
        (lambda x: 2.0, "I expected [2, 4] but got 2."),
        (lambda x: x * np.nan, "but got [nan, nan]"),
        (lambda x: "four", "but got 'four'"),
        (lambda x: x[5], "your function raised IndexError"),
        (lambda: 1, "your function raised TypeError"),
        (lambda x: None, "returns nothing"),
        (np.array([2.0, 4.0]), "Pass the function itself"),
    ],
)
def test_any_wrong_answer_gets_a_message_and_no_traceback(answer, message, capsys):
    check(DOUBLE, answer)
    assert message in capsys.readouterr().out


def test_a_function_that_works_in_place_can_be_checked_twice():
    def double(x):
        x *= 2
        return x

    assert [DOUBLE.judge(double).right for _ in range(2)] == [True, True]
