"""Samplers against emcee and PyMC, and Laplace and VI against PyMC, on logistic regression."""

import logging
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import emcee
import numpy as np
import pymc as pm
from arviz_stats.base import array_stats
from scipy import special

import bayes_helpers as bh
from bayes_helpers.inputs import Array

from .measure import Row, seconds, timed

logging.getLogger("pymc").setLevel(logging.ERROR)


class Problem:
    """One data set, with its model as a student would write it for each library."""

    def __init__(self, n: int, size: int) -> None:
        rng = np.random.default_rng(n + size)
        self.X = X = np.c_[np.ones(n), rng.normal(size=(n, size - 1))]
        self.y = y = 1.0 * (
            rng.random(n) < special.expit(X @ rng.normal(size=size) / np.sqrt(size))
        )
        self.size, self.name = size, f"N = {n:,}, D = {size}"

        def log_likelihood(w: Array) -> Array:
            z = w @ X.T
            return (y * z - np.logaddexp(0, z)).sum(-1)

        parts = lambda w: -(w**2).sum(-1) / 8, log_likelihood, [f"w{d}" for d in range(size)]
        self.plain = bh.Model(*parts)
        self.model = bh.Model(
            *parts, gradient=lambda w: (y - special.expit(w @ X.T)) @ X - w / 4, vectorized=True
        )
        self.truth = bh.hmc(self.model, rng=99, draws=3000)

    def pymc(self) -> Any:
        with pm.Model() as model:
            pm.Bernoulli(
                "y",
                logit_p=pm.math.dot(self.X, pm.Normal("w", 0, 2, shape=self.size)),
                observed=self.y,
            )
        return model

    def error(self, mean: Array, sd: Array) -> float:
        """The largest error in a mean or an sd, in posterior sds."""
        return np.max(np.abs([mean - self.truth.mean, sd - self.truth.sd]) / self.truth.sd)

    def rate(self, sample: Callable[[int], Array], runs: int) -> float:
        """The median over seeds of the smallest bulk ESS per second of the whole call."""
        rates = []
        for seed in range(runs):
            began = time.perf_counter()
            draws = sample(seed)
            elapsed = time.perf_counter() - began
            assert self.error(draws.mean((0, 1)), draws.std((0, 1))) < 0.25, self.name
            rates.append(array_stats.ess(draws, chain_axis=0, draw_axis=1).min() / elapsed)
        return statistics.median(rates)

    def ours(self, method: Any, model: bh.Model) -> float:
        return self.rate(lambda seed: method(model, rng=seed).draws, runs=5)

    def emcee(self, vectorize: bool) -> float:
        def sample(seed: int) -> Array:
            def log_p(w: Array) -> Array:
                return self.model.log_prior(w) + self.model.log_likelihood(w)

            sampler = emcee.EnsembleSampler(32, self.size, log_p, vectorize=vectorize)
            sampler.random_state = np.random.RandomState(seed).get_state()
            steps = 1500 + 300 * self.size  # enough for an ESS near 1,000
            sampler.run_mcmc(0.1 * np.random.default_rng(seed).normal(size=(32, self.size)), steps)
            return sampler.get_chain(discard=steps // 5).swapaxes(0, 1)

        return self.rate(sample, runs=1)

    def nuts(self) -> float:
        def sample(seed: int) -> Array:
            options = dict(progressbar=False, compute_convergence_checks=False, chains=4, cores=2)
            return (
                pm.sample(model=self.pymc(), random_seed=seed, **options).posterior["w"].to_numpy()
            )

        sample(0)  # compile, so that the timed call finds its code in the cache
        return self.rate(sample, runs=1)


def samplers() -> Iterator[Row]:
    for n, size in [(100, 2), (1000, 2), (300, 5), (100, 10), (1000, 10), (10_000, 5)]:
        problem = Problem(n, size)
        hmc, walk = (problem.ours(method, problem.model) for method in (bh.hmc, bh.metropolis))
        ensemble, nuts = problem.emcee(True), problem.nuts()
        peers = f"emcee: {ensemble:,.0f}; PyMC: {nuts:,.0f}"
        yield Row(f"`hmc`, {problem.name}", f"{hmc:,.0f} ESS/s", peers, hmc / max(ensemble, nuts))
        yield Row(
            f"`metropolis`, {problem.name}",
            f"{walk:,.0f} ESS/s",
            f"emcee: {ensemble:,.0f}",
            walk / ensemble,
        )


def plain() -> Iterator[Row]:
    for n, size in [(100, 2), (1000, 2), (300, 5), (100, 10)]:
        problem = Problem(n, size)
        hmc, walk = (problem.ours(method, problem.plain) for method in (bh.hmc, bh.metropolis))
        ours, peer = f"`metropolis` {walk:,.0f}, `hmc` {hmc:,.0f} ESS/s", problem.emcee(False)
        yield Row(
            f"plain model, {problem.name}", ours, f"emcee: {peer:,.0f}", max(hmc, walk) / peer
        )


def _pymc_laplace(problem: Problem) -> tuple[Array, Array]:
    with problem.pymc():
        point = pm.find_MAP(progressbar=False)
        return point["w"], np.sqrt(
            np.diag(np.linalg.inv(pm.find_hessian(point, negate_output=False) * -1))
        )


def _pymc_advi(problem: Problem) -> tuple[Array, Array]:
    q = pm.fit(model=problem.pymc(), method="fullrank_advi", progressbar=False, random_seed=0)
    return q.mean.eval(), q.std.eval()


def gaussians() -> Iterator[Row]:
    for n, size in [(100, 2), (1000, 10), (10_000, 5)]:
        problem = Problem(n, size)
        pairs: list[Any] = [
            ("laplace", bh.laplace, _pymc_laplace),
            ("variational", partial(bh.variational, rng=0), _pymc_advi),
        ]
        for name, method, peer in pairs:
            peer(problem)  # compile
            (mine, fit), (theirs, moments) = (
                timed(partial(method, problem.model)),
                timed(partial(peer, problem)),
            )
            errors = problem.error(fit.mean, fit.sd), problem.error(*moments)
            assert errors[0] < errors[1] + 0.02, (name, errors)
            ours, other = (
                f"{seconds(t)}, error {e:.2f}" for t, e in zip((mine, theirs), errors, strict=True)
            )
            yield Row(f"`{name}`, {problem.name}", ours, f"PyMC: {other}", theirs / mine)
