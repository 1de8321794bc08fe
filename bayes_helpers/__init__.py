"""Exact and approximate Bayesian inference, written to be read.

Figures are in `bayes_helpers.plotting` and the exercises' checks in `bayes_helpers.exercises`.
"""

from . import datasets
from .approximate.errors import InferenceError
from .approximate.grid import Grid, grid
from .exact.conjugate import Conjugate, beta_binomial, gamma_poisson, gaussian_gaussian
from .exact.evidence import maximise_evidence
from .exact.features import fourier_features, polynomial_features, rbf_features
from .exact.regression import Prediction, Regression, linear_regression
from .model import Model
from .posterior import Posterior
from .tables import Table

__all__ = [
    "Conjugate",
    "Grid",
    "InferenceError",
    "Model",
    "Posterior",
    "Prediction",
    "Regression",
    "Table",
    "beta_binomial",
    "datasets",
    "fourier_features",
    "gamma_poisson",
    "gaussian_gaussian",
    "grid",
    "linear_regression",
    "maximise_evidence",
    "polynomial_features",
    "rbf_features",
]
