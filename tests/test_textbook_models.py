"""Models from textbooks get the right answer, or a refusal whose advice works."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import bayes_helpers as bh

SAMPLERS = {name: partial(getattr(bh, name), rng=0) for name in ("importance", "metropolis", "hmc")}
METHODS = {"grid": bh.grid, **SAMPLERS}
POSITIVE = 0, np.inf


def assert_matches(result, mean, sd):
    error = 4 / np.sqrt(result.ess) if hasattr(result, "ess") else 0.005
    assert_allclose((result.mean - mean) / sd, 0, atol=error)
    assert_allclose(result.sd, sd, rtol=2 * error)


def on_a_lattice(log_density, *axes):
    theta = np.reshape(np.meshgrid(*axes), (len(axes), -1)).T
    weights = special.softmax(log_density(theta))
    mean = np.average(theta, axis=0, weights=weights)
    return mean, np.sqrt(np.average((theta - mean) ** 2, axis=0, weights=weights))


@pytest.mark.parametrize("method", METHODS)
def test_a_beta_binomial_hierarchy_whose_formula_cancels_far_out(method):
    rng = np.random.default_rng(3)
    k = rng.binomial(25, rng.beta(2, 10, 60))

    def log_likelihood(t):
        a, b = np.exp(t[..., :1]), np.exp(t[..., 1:])
        return np.sum(special.betaln(a + k, b + 25 - k) - special.betaln(a, b), axis=-1)

    def log_prior(t):
        return t.sum(-1) - 2.5 * np.logaddexp(t[..., 0], t[..., 1])

    model = bh.Model(log_prior, log_likelihood, ["log a", "log b"], vectorized=True)
    truth = on_a_lattice(model.log_joint, np.linspace(-2, 8, 300), np.linspace(0, 10, 300))
    assert_matches(METHODS[method](model), *truth)


@pytest.mark.parametrize("seed", range(6))
def test_laplace_finds_the_one_mode_of_such_a_hierarchy_written_with_gamma_functions(seed):
    rng = np.random.default_rng(seed)
    k = rng.binomial(20, rng.beta(3, 12, 25))

    def log_likelihood(t):
        a, b = np.exp(t[..., :1]), np.exp(t[..., 1:])
        above = special.gammaln(a + k) + special.gammaln(b + 20 - k) - special.gammaln(a + b + 20)
        return np.sum(above - special.gammaln(a) - special.gammaln(b) + special.gammaln(a + b), -1)

    def log_prior(t):
        return t.sum(-1) - 2.5 * np.logaddexp(t[..., 0], t[..., 1])

    model = bh.Model(log_prior, log_likelihood, ["log a", "log b"], vectorized=True)
    best = optimize.minimize(lambda t: -model.log_joint(t), [1, 2], method="Nelder-Mead").x
    assert_allclose(bh.laplace(model).mode, best, atol=0.01)


def test_a_solver_is_not_called_at_rates_that_the_prior_rules_out():
    times, rates = np.arange(1.0, 9), []
    y = 3 * np.exp(-0.6 * times) + np.random.default_rng(0).normal(0, 0.05, 8)

    def log_likelihood(t):
        rates.append(t[0])
        assert t[0] < 1000
        path = integrate.odeint(lambda u, _: -t[0] * u, 3, [0, *times])[1:, 0]
        return bh.log_normal(y, path, 0.05**2).sum()

    model = bh.Model(lambda t: -t[0], log_likelihood, ["rate"], {"rate": POSITIVE})
    fit = bh.laplace(model)
    mean, sd = on_a_lattice(
        lambda t: bh.log_normal(y, 3 * np.exp(-t * times), 0.05**2).sum(-1) - t[:, 0],
        np.linspace(0.4, 0.8, 400),
    )
    assert_allclose([(fit.mean - mean) / sd, fit.sd / sd - 1], 0, atol=0.02)
    assert_matches(bh.importance(model, rng=0, draws=3000), mean, sd)


def change_point():
    counts = np.random.default_rng(1).poisson(np.repeat([5, 1], 15))

    def log_likelihood(t):
        rates = np.where(np.arange(30) < t[..., :1], t[..., 1:2], t[..., 2:])
        return np.sum(special.xlogy(counts, rates) - rates, axis=-1)

    bounds = {"when": (0, 29), "before": POSITIVE, "after": POSITIVE}
    model = bh.Model(lambda t: -t[..., 1:].sum(-1), log_likelihood, [*bounds], bounds, None, True)
    # With n years before the change, each rate is conjugate and `when` is uniform on (n - 1, n).
    n, sums = np.arange(1, 30), counts.cumsum()[:-1]
    shapes, rates = 1 + np.array([sums, counts.sum() - sums]), 1 + np.array([n, 30 - n])
    weights = special.softmax(np.sum(special.gammaln(shapes) - shapes * np.log(rates), axis=0))
    means, variances = np.vstack([n - 0.5, shapes / rates]), [0 * n + 1 / 12, *(shapes / rates**2)]
    return (
        model,
        means @ weights,
        np.sqrt((variances + means**2) @ weights - (means @ weights) ** 2),
    )


def simplex(*counts):
    def log_likelihood(t):
        return special.xlogy(counts, np.stack([*t.T, 1 - t.T.sum(0)], axis=-1)).sum(-1)

    def log_prior(t):
        return np.where(t.sum(-1) < 1, 0, -np.inf)

    bounds, truth = {"p": (0, 1), "q": (0, 1)}, stats.dirichlet(np.add(counts, 1))
    model = bh.Model(log_prior, log_likelihood, [*bounds], bounds, vectorized=True)
    return model, truth.mean()[:2], np.sqrt(truth.var()[:2])


@pytest.mark.parametrize("method", ["grid", "hmc", "metropolis"])
@pytest.mark.parametrize("case", [change_point(), simplex(9, 5, 2), simplex(9, 5, 0)])
def test_a_jump_or_an_edge_gets_the_answer_or_is_sent_to_metropolis(method, case):
    try:
        result = METHODS[method](case[0])
    except bh.InferenceError as error:
        refusal = str(error)
    else:
        return assert_matches(result, *case[1:])
    assert method != "metropolis"
    assert "bh.metropolis" in refusal
    assert "improper" not in refusal


def test_hmc_answers_for_three_cells():
    model, mean, sd = simplex(9, 5, 2)
    assert_matches(bh.hmc(model, rng=0), mean, sd)


def unbounded_sigma(t):
    return bh.log_normal([2.2, 3.9, 3.1, 2.7], t[0], t[1] ** 2).sum()


REFUSALS = {
    "along sigma.*bounds": (lambda t: -(t[0] ** 2) / 50 - t[1], unbounded_sigma, ["mu", "sigma"]),
    "whole values of n": (
        lambda t: stats.poisson.logpmf(t[0], 20),
        lambda t: stats.binom.logpmf(7, t[0], 0.4),
        ["n"],
    ),
    "observation impossible": (
        lambda t: -(t[0] ** 2),
        lambda t: stats.poisson.logpmf([2, -1], np.exp(t[0])).sum(),
        ["log rate"],
    ),
}


@pytest.mark.parametrize("method", [bh.laplace, bh.grid, SAMPLERS["hmc"]])
@pytest.mark.parametrize("words", REFUSALS)
def test_a_refusal_names_the_cause(method, words):
    with pytest.raises(bh.InferenceError, match=words):
        method(bh.Model(*REFUSALS[words]))


def test_a_function_of_separate_parameters_is_named():
    with pytest.raises(TypeError, match=r"takes \(a, b\).*one argument"):
        bh.Model(lambda a, b: 0, lambda t: 0, ["a", "b"])


@pytest.mark.parametrize("bug", [lambda t: {}["key"], lambda t: np.ones(2) @ np.ones(3) * t[0]])
def test_a_bug_in_the_users_function_surfaces_with_its_traceback(bug):
    with pytest.raises((KeyError, ValueError)) as caught:
        bh.laplace(bh.Model(lambda t: -(t[0] ** 2), bug, ["a"]))
    assert caught.traceback[-1].name == "<lambda>"


def gamma_poisson():
    counts = np.array([12, 7, 21, 15, 30, 9, 44, 18, 11, 26])

    def log_likelihood(t):
        mean, shape = np.exp(t[..., :1]), np.exp(t[..., 1:])
        rate, total = shape / mean, shape + counts
        gammas = special.gammaln(total) - special.gammaln(shape)
        return np.sum(gammas + shape * np.log(rate) - total * np.log(rate + 1), axis=-1)

    model = bh.Model(lambda t: -t[..., 1] / 2, log_likelihood, ["mean", "shape"], vectorized=True)
    return model, *on_a_lattice(model.log_joint, np.linspace(1, 6, 300), np.linspace(-4, 20, 300))


def degrees_of_freedom():
    """The data are Gaussian, so only the prior holds log ν back from where the formula cancels."""
    y = np.random.default_rng(4).normal(size=30)

    def log_likelihood(t):
        scale, nu = np.exp(t[..., :1]), np.exp(t[..., 1:])
        gammas = special.gammaln((nu + 1) / 2) - special.gammaln(nu / 2)
        kernel = (nu + 1) / 2 * np.log(1 + (y / scale) ** 2 / nu)
        return np.sum(gammas - np.log(nu * np.pi) / 2 - np.log(scale) - kernel, axis=-1)

    names, bounds = ["log σ", "log ν"], {"log ν": POSITIVE}
    model = bh.Model(lambda t: -t[..., 1], log_likelihood, names, bounds, vectorized=True)
    axes = np.linspace(-1.5, 1.5, 200), np.arange(0.02, 20, 0.04)
    return model, *on_a_lattice(model.log_joint, *axes)


def si_units():
    """Planck's constant, from the energies of photons."""
    frequency = np.linspace(5e14, 9e14, 12)
    energy = 6.6e-34 * frequency + np.random.default_rng(0).normal(0, 2e-20, 12)
    model = bh.build_model(
        dict(h=stats.norm(0, 1e-32)),
        lambda h, frequency: stats.norm(h * frequency, 2e-20),
        dict(frequency=frequency, energy=energy),
        "energy",
    )
    precision = 1e64 + frequency @ frequency / 4e-40
    return model, frequency @ energy / 4e-40 / precision, precision**-0.5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", [gamma_poisson, degrees_of_freedom, si_units])
def test_neither_rounding_error_nor_tiny_units_pass_for_a_spike(method, case):
    model, mean, sd = case()
    assert_matches(METHODS[method](model), mean, sd)


@pytest.mark.parametrize("seed", range(12))
def test_classes_that_separate_are_called_improper_in_any_units(seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, 12)) * 10.0 ** rng.integers(-1, 3)
    X = np.c_[np.ones(12), x, rng.normal(size=(12, seed % 2))]
    with pytest.raises(bh.InferenceError, match="improper"):
        bh.laplace(bh.examples.logistic_regression(X, np.arange(12) > rng.integers(1, 10), None))


@pytest.mark.parametrize("seed", range(3))
def test_hmc_does_not_stick_on_the_steep_wall_beside_an_edge(seed):
    y = stats.genextreme(0.1, 50, 8).rvs(40, random_state=1)
    priors = dict(mu=stats.norm(0, 100), s=stats.halfnorm(0, 20), c=stats.norm(0, 0.5))
    model = bh.build_model(priors, lambda mu, s, c: stats.genextreme(c, mu, s), dict(y=y), "y")
    axes = np.linspace(38, 60, 40), np.linspace(4, 22, 40), np.linspace(-0.6, 0.9, 40)
    assert_matches(bh.hmc(model, rng=seed), *on_a_lattice(model.log_joint, *axes))


def test_the_advice_for_a_posterior_without_an_sd_works():
    y = np.array([9.7, 9.9, 10.4])
    model = bh.Model(
        lambda t: -np.log(t[..., 1]),
        lambda t: bh.log_normal(y, t[..., :1], t[..., 1:] ** 2).sum(-1),
        ["mu", "sigma"],
        {"sigma": POSITIVE},
        vectorized=True,
    )
    with pytest.raises(bh.InferenceError, match=r"too heavy.*draws=2000"):
        bh.metropolis(model, rng=0)
    ends = bh.metropolis(model, rng=0, draws=2000).interval(0.9)[0]
    assert_allclose(stats.t(2, y.mean(), stats.sem(y)).cdf(ends), [0.05, 0.95], atol=4 * 0.007)


def centred_hierarchy(y, noise_variance):
    """Its density has no mode, as it grows without limit when the groups agree and τ shrinks."""

    def log_prior(t):
        groups = bh.log_normal(t[..., 2:], t[..., :1], t[..., 1:2] ** 2).sum(-1)
        return groups - np.log1p(t[..., 1] ** 2 / 25)

    def log_likelihood(t):
        return bh.log_normal(y, t[..., 2:], noise_variance).sum(-1)

    names = ["mu", "tau", *"abcdefgh"]
    return bh.Model(log_prior, log_likelihood, names, {"tau": POSITIVE}, vectorized=True)


def test_the_chains_can_do_without_a_mode():
    y = 3 + 2 * np.random.default_rng(8).normal(size=8)
    mean, sd = on_a_lattice(
        lambda t: (
            bh.log_normal(y, t[:, :1], 1 + t[:, 1:] ** 2).sum(-1) - np.log1p(t[:, 1] ** 2 / 25)
        ),
        np.linspace(-12, 18, 300),
        np.arange(0.02, 30, 0.04),
    )
    result = bh.metropolis(centred_hierarchy(y, 1), rng=1)
    assert_allclose((result.mean[:2] - mean) / sd, 0, atol=4 / np.sqrt(result.ess))


def test_vi_without_a_mode_begins_at_the_start_that_is_given():
    y = 500 + 10 * np.random.default_rng(8).normal(size=8)
    model, start = centred_hierarchy(y, 100), [500, 1, *np.full(8, 500)]
    fit = bh.variational(model, rng=0, start=start, draws=256)
    assert abs(fit.mean[0] - y.mean()) < stats.sem(y)


@pytest.mark.parametrize("seed", range(2))
def test_hmc_runs_on_until_it_has_seen_the_long_tail_of_the_degrees_of_freedom(seed):
    y = np.random.default_rng(3).standard_t(3, 40)
    priors = dict(s=stats.halfnorm(0, 10), nu=stats.expon(1, 29))
    model = bh.build_model(priors, lambda s, nu: stats.t(nu, 0, s), dict(y=y), "y")
    axes = np.linspace(0.2, 4, 100), np.arange(1.1, 400, 0.2)
    mean, sd = on_a_lattice(model.log_joint, *axes)
    result = bh.hmc(model, rng=seed)
    assert (
        np.abs([result.mean - mean, result.sd - sd]) < 4 * np.array([result.mcse, result.mcse_sd])
    ).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["grid", "importance"])
def test_a_level_stretch_is_not_cut_short_where_rounding_error_begins(method, seed):
    """With a flat prior on log(a + b), the likelihood levels off at that of one shared rate."""
    k = np.random.default_rng(seed).binomial(20, 0.25, 15)

    def log_likelihood(t):
        a, b = (np.exp(t[..., 1:]) * special.expit(side * t[..., :1]) for side in (1, -1))
        return np.sum(special.betaln(a + k, b + 20 - k) - special.betaln(a, b), axis=-1)

    with pytest.raises((bh.InferenceError, ValueError), match=r"fall off|too heavy|needs bounds"):
        METHODS[method](bh.Model(lambda t: 0.0, log_likelihood, ["u", "v"], vectorized=True))
