"""Models built from scipy.stats, against closed forms and against a plain loop over scipy."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import bayes_helpers as bh
from bayes_helpers.built import families

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": rng.normal(size=3), "g": [2, 0, 2], "y": [1, 0, 1], "note": list("abc")})
OUTSIDE, MATRIX = TABLE["x"], rng.normal(size=(3, 3))
PRIORS = dict(a=stats.norm(0, 1), s=stats.gamma(3), z=stats.t(5, np.arange(3), [1, 2, 3]))


def accumulates(a, z, g):
    mu = alias = z[g]
    mu += a
    return stats.norm(alias)


class Doubled:
    def __init__(self, mean):
        self.mean = mean

    def logpdf(self, y):
        return -np.abs(y - self.mean) - np.log(2)


# There are three rows, three entries in z and three trial θ, so a wrong axis would still fit.
TOGETHER = [
    lambda a, s, x: stats.norm(a * x, s),
    lambda a, s: stats.t(df=s, loc=a),
    lambda a, s, x: stats.gumbel_r(a + x, scale=s),
    lambda a, z, g: stats.poisson(np.exp(a + z[g])),
    lambda a, x: stats.bernoulli(special.expit(a * (x - x.mean()))),
    lambda a, x: stats.binom(4, np.where(x > a, 0.2, 0.7)),
    lambda z: stats.norm(z),
    lambda z: stats.norm(MATRIX @ z - z.sum() + np.dot(z, MATRIX)),
    lambda z, x: stats.norm(z[0] + z[-1] * x + np.cumsum(z)),
    lambda a, x: stats.norm(a * x - (a * x).mean()),
    lambda a, x: stats.norm(np.minimum(a * x, np.max(a * x) - 0.1)),
    lambda a: stats.norm(OUTSIDE * a),
    lambda a, x: Doubled(a * x),
    lambda a: stats.norm(0.5),
    accumulates,
]
ONE_BY_ONE = [
    lambda a, x: stats.norm(x * (a if a < 4 else 0)),
    lambda a, x: stats.norm(max(a, -4) * x),
    lambda a, x: stats.norm(math.exp(a) * x),
    lambda a, s, x: stats.norm(np.polyval([a, s], x)),
    lambda a, x: stats.bernoulli(stats.norm.cdf(a * x)),
    lambda a, s, x: stats.Normal(mu=a * x, sigma=s),
    lambda z: stats.norm(np.median(z) + z),
]


@pytest.mark.parametrize("likelihood", TOGETHER + ONE_BY_ONE)
def test_the_density_is_that_of_a_plain_loop_however_it_is_evaluated(likelihood):
    model = bh.build_model(PRIORS, likelihood, TABLE, "y")
    assert model.names == ("a", "s", "z[0]", "z[1]", "z[2]")
    assert model.vectorized == (likelihood in TOGETHER)
    theta = np.vstack([model.sample_prior(4, rng=1), [[5, 1, 0, 9, 2], [-5, 9, 3, 2, 1]]])
    for (a, s, *z), found in zip(theta, model.log_joint(theta), strict=True):
        known = dict(a=a, s=s, z=np.array(z), x=TABLE["x"].to_numpy(), g=TABLE["g"].to_numpy())
        code = likelihood.__code__
        given = likelihood(*(known[name] for name in code.co_varnames[: code.co_argcount]))
        terms = (given.logpdf if hasattr(given, "logpdf") else given.logpmf)(TABLE["y"].to_numpy())
        prior = sum(np.sum(PRIORS[name].logpdf(known[name])) for name in PRIORS)
        assert_allclose(found, prior + terms.sum(), rtol=1e-10)
    if not isinstance(given, Doubled):
        assert model.simulate(5, rng=0).shape == (5, 3)


def test_a_discrete_distribution_of_the_newer_kind_is_read_by_its_mass():
    model = bh.build_model(
        dict(p=stats.beta(2, 3)), lambda p: stats.Binomial(n=9, p=p), {"y": 4}, "y"
    )
    assert_allclose(bh.grid(model, [(0, 1)], 50).mean, 6 / 14, rtol=1e-6)


@pytest.mark.parametrize("kind", families.FORMULAS, ids=lambda kind: kind.__name__)
def test_each_short_cut_equals_scipy_inside_and_outside_the_support(kind):
    family, rng = getattr(stats, kind.__name__.removesuffix("_gen")), np.random.default_rng(0)
    values = [-2, -0.5, 0, 0.3, 1, 1, 2, 3, 7.5, 40, np.inf]
    discrete, possible = isinstance(family, stats.rv_discrete), 0
    for _ in range(400):
        shapes = rng.choice(values, family.numargs)
        frozen = family(*shapes, *[rng.choice([0, 0, -1]), rng.choice(values)][: 2 - discrete])
        y, named = rng.choice(values[:-1], 1), families.arguments(frozen)
        with np.errstate(all="ignore"):
            expected = frozen.logpmf(y) if discrete else frozen.logpdf(y)
        assert_allclose(families.log_density(family, y, named), expected, rtol=1e-12, atol=1e-12)
        possible += np.isfinite(expected[0])
    assert possible > 10


COUNTS = [3, 0, 2, 5, 1]
PAIRS = {
    "coin": (stats.beta(2, 5), lambda t: stats.binom(30, t), [7], bh.beta_binomial(7, 30, 2, 5)),
    "counts": (
        stats.gamma(2, scale=0.25),
        lambda t: stats.poisson(t),
        COUNTS,
        bh.gamma_poisson(COUNTS, shape=2, rate=4),
    ),
    "far in the prior's tail": (
        stats.norm(0, 1),
        lambda t: stats.norm(t, 0.1),
        [500, 500.2],
        bh.gaussian_gaussian([500, 500.2], prior_variance=1, noise_variance=0.01),
    ),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_conjugate_pairs_come_out_with_their_evidence(pair):
    prior, likelihood, y, exact = PAIRS[pair]
    model = bh.build_model(dict(t=prior), likelihood, dict(y=y), "y")
    grid, chains = bh.grid(model), bh.hmc(model, rng=0)
    assert_allclose((grid.interval() - exact.interval()) / exact.sd, 0, atol=2e-3)
    assert_allclose(grid.log_evidence, exact.log_evidence, atol=1e-3)
    assert abs(chains["t"].mean() - exact.mean[0]) < 4 * chains.mcse[0]


def test_eight_schools_match_posteriordb():
    schools = bh.datasets.eight_schools()
    model = bh.build_model(
        dict(mu=stats.norm(0, 5), tau=stats.halfcauchy(0, 5), z=stats.norm(np.zeros(8), 1)),
        lambda mu, tau, z, standard_error: stats.norm(mu + tau * z, standard_error),
        schools,
        "effect",
    )
    post = bh.hmc(model, rng=0)
    found = np.array([post["mu"], post["tau"], post["mu"] + post["tau"] * post["z"][:, 0]])
    mean, sd = np.array([4.41, 3.60, 6.15]), np.array([3.31, 3.20, 5.62])  # of 10,000 draws
    assert_allclose((found.mean(axis=1) - mean) / sd, 0, atol=4 * np.sqrt(1 / post.ess + 1e-4))


def line(data, likelihood=lambda a, b, x: stats.norm(a + b * x, 0.5), **priors):
    priors = dict(a=stats.norm(0, 2), b=stats.norm(0, 2)) | priors
    return bh.build_model(priors, likelihood, data, "y")


def test_simulations_follow_the_predictive_distributions():
    model, X = line(TABLE), bh.polynomial_features(TABLE["x"], 1)
    new, exact = {"x": [-3, 4]}, bh.linear_regression(X, TABLE["y"], 4, 0.25, names=["a", "b"])
    before = bh.linear_regression(X[:0], [], 4, 0.25).predict(X)
    for draws, truth in [
        (model.simulate(20_000, rng=0), before),
        (model.simulate(20_000, 0, exact, new), exact.predict([[1, -3], [1, 4]])),
    ]:
        assert_allclose((draws.mean(axis=0) - truth.mean) / truth.sd, 0, atol=4 / np.sqrt(20_000))
        assert_allclose(draws.std(axis=0), truth.sd, rtol=4 / np.sqrt(40_000))


def test_new_rows_are_refused_if_they_would_move_a_mean_inside_the_likelihood():
    model = line(TABLE, lambda a, b, x: stats.norm(a + b * (x - x.mean())))
    with pytest.raises(ValueError, match="depends on the others"):
        model.simulate(3, data={"x": [50]})


@pytest.mark.parametrize(
    "data",
    [
        TABLE.to_records(),
        TABLE.convert_dtypes().set_index("note"),
        {"x": TABLE[["x"]], "y": TABLE[["y"]].to_numpy(), "unused": [None]},
        {"x": tuple(TABLE["x"]), "y": [True, False, True]},
    ],
)
def test_every_form_of_table_gives_the_same_model(data):
    assert_array_equal(line(data).log_joint([0.3, -1]), line(TABLE).log_joint([0.3, -1]))


def test_the_data_are_read_once():
    data = {"x": np.arange(3.0), "y": np.ones(3)}
    model = line(data)
    before = model.log_joint([0, 1])
    data["x"] += 1
    data["y"] += 5
    assert model.log_joint([0, 1]) == before


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (dict(data=TABLE.assign(x=[1, None, 2])), "'x' has 1 missing value.*row 1"),
        (dict(data=TABLE.assign(y=[1, 2, "n/a"])), "'y'.*text 'n/a' in row 2"),
        (dict(data=dict(x=[1, 2], y=[1, 2, 3])), "different lengths.*'x': 2"),
        (dict(data=dict(x=TABLE["x"][::-1], y=TABLE["y"])), "different pandas indexes"),
        (dict(data=TABLE.rename(columns={"y": "y1"})), "no column 'y'.*Did you mean 'y1'"),
        (dict(data=np.ones((3, 2))), "data must be a DataFrame"),
        (dict(data=TABLE.assign(a=1)), "'a' is both"),
        (dict(b=stats.poisson(3)), "prior of b, poisson, is discrete"),
        (dict(b=stats.norm), "prior of b must be"),
        (dict(b=stats.norm(0, -1)), "prior of b has arguments"),
        (dict(likelihood=lambda a, xx: stats.norm(a)), "'xx'.*Did you mean 'x'"),
        (dict(likelihood=lambda a, y: stats.norm(a).logpdf(y)), "must return a distribution"),
        (dict(likelihood=lambda a: stats.norm), "with its arguments"),
        (dict(likelihood=lambda a, x: stats.norm(a * x[:, None])), r"shape \(3, 3\)"),
        (dict(likelihood=lambda a: stats.lognorm(1, scale=np.exp(a))), "0.0 in row 1.*outside"),
        (dict(likelihood=lambda a: stats.norm(a, -1)), "NaN at every θ"),
    ],
)
def test_the_mistake_is_named(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        line(**{"data": TABLE, **mistake})


def test_an_observation_that_only_the_far_tail_of_the_prior_allows_is_accepted():
    model = bh.build_model(dict(t=stats.expon()), lambda t: stats.uniform(0, t), dict(y=[40]), "y")
    assert 40 < bh.metropolis(model, rng=0).mean[0] < 41.2


def test_rebinding_a_variable_later_does_not_change_the_model():
    source = "lambda mu, x: stats.norm(shift(MEAN) + 0 * x, sd)"
    for mean in ("mu", "float(mu)"):
        notebook = dict(stats=stats, sd=1, offset=0)
        exec("def shift(mu): return mu + offset", notebook)
        likelihood = eval(source.replace("MEAN", mean), notebook)
        model = bh.build_model(dict(mu=stats.norm(0, 1e-9)), likelihood, TABLE, "y")
        notebook.update(sd=10, offset=50)
        assert_allclose(model.log_likelihood(np.zeros(1)), stats.norm.logpdf([1, 0, 1]).sum())
        assert np.abs(model.simulate(100, rng=0, data={"x": [1]})).max() < 5


@pytest.mark.parametrize(
    ("likelihood", "means"),
    [
        (lambda z, big: stats.norm(z[0] * big**3 / 1e21 + big**-1 * 1e7), [2, 8.5]),
        (lambda z, flag: stats.norm(z[0] * (flag + flag)), [2, 0]),
        (lambda z, flag: stats.norm(z[0] * ~flag), [0, 1]),
        (lambda z, flag: stats.norm(z[flag]), [5, 1]),
        (lambda z, level, big: stats.norm(z[level] * big**3 / 1e21), [5, 8]),
    ],
)
def test_a_column_serves_for_arithmetic_or_for_indexing_however_it_is_stored(likelihood, means):
    data = dict(big=[10**7, 2 * 10**7], flag=[True, False], level=[1.0, 0.0], y=[0.3, 0.9])
    model = bh.build_model(dict(z=stats.norm(np.zeros(3))), likelihood, data, "y")
    expected = stats.norm.logpdf(data["y"], means).sum()
    assert_allclose(model.log_likelihood(np.array([[1.0, 5, 9]])), expected)


@pytest.mark.parametrize("noise", [stats.uniform(0, 10), stats.halfcauchy(0, 5)])
@pytest.mark.parametrize(("unit", "degree"), [(1e4, 2), (1e7, 1), (1e10, 1)])
def test_a_posterior_is_found_though_every_prior_draw_is_absurdly_far_off(noise, unit, degree):
    u = np.linspace(2, 10, 40)
    X, y = bh.polynomial_features(u * unit, degree), u + np.random.default_rng(0).normal(size=40)
    priors = dict(w=stats.norm(np.zeros(degree + 1), 100), s=noise)
    model = bh.build_model(priors, lambda w, s, X: stats.norm(X @ w, s), dict(X=X, y=y), "y")
    exact = bh.regression_with_unknown_noise(X, y)
    assert_allclose((bh.laplace(model).mean[:-1] - exact.mean) / exact.sd, 0, atol=0.01)


def test_a_negative_rate_counts_as_impossible():
    model = bh.build_model(dict(t=stats.norm(1, 3)), lambda t: stats.poisson(t), {"y": [0, 1]}, "y")
    t = np.linspace(0, 20, 20_001)
    mass = stats.norm.pdf(t, 1, 3) * t * np.exp(-2 * t)
    assert_allclose(bh.grid(model).mean, t @ mass / mass.sum(), rtol=1e-3)


def test_a_very_vague_prior_can_be_fitted_but_not_simulated():
    priors = dict(v=stats.invgamma(0.001, scale=0.001))
    model = bh.build_model(priors, lambda v: stats.norm(0, v**0.5), dict(y=np.ones(12)), "y")
    assert_allclose(bh.grid(model).mean, 6.001 / 5.001, rtol=1e-3)
    with pytest.raises(ValueError, match="so wide that the data overflow"):
        model.simulate(100, rng=0)


def test_three_columns_may_index_at_once():
    data = dict(i=[0, 1], j=[1, 2], k=[2, 2], y=[0.3, 0.9])
    priors = dict(z=stats.norm(np.zeros(3)))
    model = bh.build_model(priors, lambda z, i, j, k: stats.norm(z[i] + z[j] - z[k]), data, "y")
    expected = stats.norm.logpdf(data["y"], [-3, 5]).sum()
    assert_allclose(model.log_likelihood(np.array([[1.0, 5, 9]])), expected)


def test_a_likelihood_may_change_its_columns_fail_at_some_theta_and_read_a_closure():
    def likelihood(a, x):
        x *= 2
        return stats.norm(math.sqrt(a) * x, sd)

    sd = 1
    model = bh.build_model(dict(a=stats.norm()), likelihood, TABLE, "y")
    sd = 10
    expected = stats.norm.logpdf(TABLE["y"], 4 * TABLE["x"]).sum()
    assert_allclose(model.log_likelihood(np.array([4.0])), expected)


def test_new_rows_of_the_wrong_shape_are_named():
    data = dict(x=[1, 2, 3], y=[2, 4, 7])
    model = bh.build_model(dict(b=stats.norm()), lambda b, x: stats.norm(b * x), data, "y")
    with pytest.raises(ValueError, match=r"'x' has shape \(1, 2\)"):
        model.simulate(5, data=dict(x=[[190, 200]]))


@pytest.mark.parametrize("tiny", [1e-3, 1e-4, 1e-6])
def test_a_gamma_prior_whose_quantiles_underflow_can_be_fitted(tiny):
    priors, counts = dict(rate=stats.gamma(tiny, scale=1 / tiny)), [3, 5, 2, 4]
    model = bh.build_model(priors, lambda rate: stats.poisson(rate), dict(y=counts), "y")
    assert_allclose(bh.grid(model).mean, (14 + tiny) / (4 + tiny), rtol=1e-3)
