"""Data as students have them give the clean answer. Bad data get an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayes_helpers as bh

X, Y = np.array([[1.0, 2], [1, 3], [1, 5], [1, 8]]), np.array([1.0, 2, 2, 5])
FRAME = pd.DataFrame(X, columns=["one", "dose"], index=[7, 3, 9, 1])
SERIES = pd.Series(Y, index=FRAME.index)
ROUND = bh.examples.gaussian(np.eye(2))
FLAT = bh.Model(lambda t: 0.0, lambda t: 0.0, ["a", "b"])


def fit(X=X, y=Y, prior_variance=1, noise_variance=1, **more):
    return bh.linear_regression(X, y, prior_variance, noise_variance, **more)


FORMS = {
    "lists": (X.tolist(), Y.tolist()),
    "tuples": (tuple(map(tuple, X)), tuple(Y)),
    "integers": (X.astype(np.int8), Y.astype(np.uint8)),
    "float32": (X.astype(np.float32), Y.astype(np.float32)),
    "Fortran order": (np.asfortranarray(X), Y),
    "y as a column": (X, Y[:, None]),
    "nothing masked": (np.ma.array(X), np.ma.array(Y)),
    "pandas": (FRAME, SERIES),
    "y as a DataFrame": (FRAME, SERIES.to_frame()),
    "nullable": (FRAME.convert_dtypes(), SERIES.astype("Float64")),
    "booleans among numbers": (FRAME.assign(one=True), Y),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answer(form):
    X_form, y_form = FORMS[form]
    assert_allclose(fit(X_form, y_form).mean, np.linalg.solve(X.T @ X + np.eye(2), X.T @ Y))
    assert_allclose(
        fit().update(X_form, y_form).predict(X_form).mean, fit().update(X, Y).predict(X).mean
    )
    assert_allclose(bh.maximise_evidence(X_form, y_form).mean, bh.maximise_evidence(X, Y).mean)
    assert_allclose(bh.gamma_poisson(y_form, shape=2, rate=2).mean, 2)
    assert_allclose(bh.gaussian_gaussian(y_form, prior_variance=1, noise_variance=1).mean, 2)
    assert_allclose(bh.polynomial_features(y_form, 4.0)[-1], [1, 5, 25, 125, 625])


def test_inputs_are_neither_changed_nor_locked():
    given = [np.asfortranarray(X), Y.copy(), np.eye(2), np.ones(2)]
    before = [array.copy() for array in given]
    fit(*given[:3], prior_mean=given[3]).update(*given[:2])
    for array, original in zip(given, before, strict=True):
        assert array.flags.writeable
        assert np.array_equal(array, original)


def test_a_one_dimensional_x_is_a_single_predictor():
    result = fit(FRAME["dose"])
    assert_allclose(result.mean, X[:, 1] @ Y / (X[:, 1] @ X[:, 1] + 1))
    assert_allclose(result.predict([1, 2]).mean, result.mean * [1, 2])


def test_column_names_label_the_result_and_line_up_new_rows():
    result, swapped = fit(FRAME, SERIES), FRAME[["dose", "one"]]
    assert result.names == ("one", "dose")
    assert_allclose(result.predict(swapped).mean, X @ result.mean)
    assert_allclose(result.update(swapped.iloc[0], Y[0]).mean, result.update(X[:1], Y[:1]).mean)


def test_a_labelled_prior_is_matched_to_the_columns():
    variance, mean = pd.Series({"dose": 0.01, "one": 9}), pd.Series({"dose": 1, "one": 2})
    expected = fit(prior_variance=[9, 0.01], prior_mean=[2, 1]).mean
    assert_allclose(fit(FRAME, prior_variance=variance, prior_mean=mean).mean, expected)
    matrix = pd.DataFrame(np.diag(variance), variance.index, variance.index)
    assert_allclose(fit(FRAME, prior_variance=matrix, prior_mean=mean).mean, expected)
    with pytest.raises(ValueError, match="prior_mean is labelled"):
        fit(FRAME, prior_mean=pd.Series({"a": 1, "b": 2}))


def test_names_show_as_typed():
    html = fit(names=["<b>a_1", "$x$"])._repr_html_()
    assert "&lt;b&gt;a_1" in html
    assert "<span>$</span>x<span>$</span>" in html


BAD = [
    (lambda: fit(y=[1, np.nan, 2, None]), r"y has 2 missing values \(the first in row 1\). Drop"),
    (lambda: fit(y=pd.array([1, 2, pd.NA, 4])), "y has 1 missing value .*row 2"),
    (lambda: fit(y=np.ma.array(Y, mask=[0, 0, 0, 1])), "y has 1 missing value .*row 3"),
    (lambda: fit(FRAME.replace(5, np.inf)), "X has 1 infinite value .*row 2, column 'dose'"),
    (lambda: fit(FRAME.assign(kind="Adelie")), "X .*text 'Adelie' in row 0, column 'kind'"),
    (lambda: fit(y=[1, 2, "3", 4]), "y .*text '3' in row 2"),
    (lambda: fit(y=Y + 1j), "y must hold real numbers"),
    (lambda: fit(y=pd.date_range("2000", periods=4)), "y holds dates"),
    (lambda: fit([[1, 2], [3]]), "X has rows of different lengths"),
    (lambda: fit(X.T), "X looks transposed"),
    (lambda: fit(y=Y[:3]), "X has 4 rows but y has 3"),
    (lambda: fit(y=X), "y must be one column"),
    (lambda: fit(FRAME, SERIES.sort_index()), "different pandas indexes"),
    (lambda: fit(np.ones((4, 10_001))), "X has 10,001 columns, and the limit"),
    (lambda: fit(noise_variance=0), "noise_variance must be above zero"),
    (lambda: fit(noise_variance=[1, 2]), "noise_variance must be a single number"),
    (lambda: fit(noise_variance=None), "noise_variance is missing"),
    (lambda: fit(prior_variance=[1, -1]), "prior_variance must be above zero"),
    (lambda: fit(prior_variance=np.inf), "prior_variance is infinite"),
    (lambda: fit(prior_variance=np.eye(3)), "prior_variance must be a number, 2 numbers"),
    (lambda: fit(prior_variance=[[1, 0.5], [0, 1]]), "prior_variance is not symmetric"),
    (lambda: fit(prior_variance=[[1, 2], [2, 1]]), "prior_variance is not positive definite"),
    (lambda: fit(prior_mean=[1, 2, 3]), "prior_mean has 3 values"),
    (lambda: fit(names=["a"]), "names has 1 entries"),
    (lambda: fit().predict([1, 2, 3]), "X must have the 2 columns"),
    (lambda: fit(FRAME).predict(FRAME.rename(columns={"dose": "x"})), "X has the columns"),
    (lambda: fit().sample(2.5), "n must be a whole number"),
    (lambda: fit().sample(2, rng="a"), "rng must be"),
    (lambda: fit().interval(95), "probability must lie between 0 and 1"),
    (lambda: bh.beta_binomial(11, 10), r"successes \(11\) is more than trials \(10\)"),
    (lambda: bh.beta_binomial(0.5, 10), "successes must be a whole number"),
    (lambda: bh.beta_binomial(1, 10, a=0), "a must be above zero"),
    (lambda: bh.gamma_poisson([1, -2], shape=1, rate=1), "counts .*row 1 is -2"),
    (lambda: bh.rbf_features(Y, Y, width=0), "width must be above zero"),
    (lambda: bh.Model(0, sum, ["a"]), "log_prior must be a function"),
    (lambda: bh.Model(sum, sum, ["a", "a"]), "names must name each parameter once"),
    (lambda: bh.Model(sum, sum, ["a"], {"s": (0, 1)}), "bounds has 's'"),
    (lambda: bh.Model(sum, sum, ["a"], {"a": (1, 0)}), r"bounds\['a'\] .*low < high"),
    (lambda: bh.metropolis(ROUND, draws=10**12), "draws asks for .* and the limit"),
    (lambda: bh.importance(ROUND, draws=10**12), "draws asks for .* and the limit"),
    (lambda: bh.hmc(ROUND, step_size=-1), "step_size must be above zero"),
    (lambda: bh.hmc(ROUND, n_steps=0), "n_steps must be a whole number"),
    (lambda: bh.hmc(ROUND, start=[1, 2, 3]), "start needs a value for each of"),
    (lambda: bh.hmc(ROUND, start=np.zeros((3, 2)), chains=4), "start has 3 rows"),
    (
        lambda: bh.laplace(bh.Model(sum, sum, "s", {"s": (0, 1)}), start=2),
        "start is outside the bounds",
    ),
    (lambda: bh.importance(ROUND, proposal=stats.norm()), "proposal has 1 dimensions"),
    (lambda: bh.importance(ROUND, proposal=1), "proposal must be a frozen"),
    (lambda: bh.variational(ROUND, "diagonal"), "family must be"),
    (lambda: bh.compare(ROUND, bh.beta_binomial(1, 2)), "reference must be a posterior over"),
    (lambda: bh.ess(np.zeros((2, 9, 2))), "draws must have shape"),
    (lambda: bh.examples.logistic_regression(X, Y, 1), "no less than y"),
    (lambda: bh.grid(sum), "model must be a Model"),
    (lambda: bh.grid(FLAT, [(0, 1), (3, 2)]), "ranges for 'b' .*low < high"),
    (lambda: bh.grid(FLAT, [(0, 1)]), r"ranges must have one \(low, high\) for each"),
    (lambda: bh.grid(FLAT, [(0, 1), (0, np.inf)]), "ranges has 1 infinite"),
    (lambda: bh.grid(FLAT, points=0), "points must be a whole number, 1 or more"),
    (lambda: bh.grid(FLAT, points=10**10), r"1.00e\+20 cells, and the limit"),
    (lambda: bh.grid(FLAT, [(0, 1)] * 2, 3).marginal("c"), "names must be some of"),
]


@pytest.mark.parametrize(("call", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
