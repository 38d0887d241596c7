"""An estimator on the benchmark's own rows. The values are the intercept and the coefficients."""

import importlib
from collections.abc import Callable
from functools import partial

import numpy as np
from forms import Array
from libraries import Library, Torch
from synthetic import generate_table
from work import Message, Work, timed

# What a peer wants prepared, such as a column of ones, is made before the clock starts.
Forms = dict[str, Callable[[], Array]]


def with_ones(x: Array) -> Array:
    return np.c_[np.ones(len(x)), x]


def median(x: Array, y: Array) -> Forms:
    model = importlib.import_module("statsmodels.regression.quantile_regression").QuantReg
    design = with_ones(x)
    return {"QuantReg": lambda: model(y, design).fit().params}


def huber(x: Array, y: Array) -> Forms:
    model = importlib.import_module("statsmodels.robust.robust_linear_model").RLM
    design = with_ones(x)
    return {"RLM": lambda: model(y, design).fit().params}


def lasso(x: Array, y: Array) -> Forms:
    model = importlib.import_module("sklearn.linear_model").LassoCV

    def fit(jobs: int | None) -> Array:
        fitted = model(cv=5, precompute=True, n_jobs=jobs).fit(x, y)
        return np.r_[fitted.intercept_, fitted.coef_]

    return {"LassoCV": partial(fit, None), "LassoCV+threads": partial(fit, -1)}


def two_stage(x: Array, y: Array) -> Forms:
    """The first column is endogenous, and the last two are its instruments."""
    model = importlib.import_module("statsmodels.sandbox.regression.gmm").IV2SLS
    design, instruments = with_ones(x[:, :-2]), with_ones(x[:, 1:])
    return {"IV2SLS": lambda: model(y, design, instruments).fit().params}


class Estimator:
    def __init__(self, fits: Forms) -> None:
        self.fits = fits

    def forms(self) -> list[Message]:
        return [{"name": name, "widen": True} for name in self.fits]

    def run(self, request: Message) -> tuple[list[float], list[float]]:
        calls = [timed(self.fits[request["form"]]) for _ in range(request["calls"])]
        return [seconds for seconds, _ in calls], list(calls[-1][1])


def prepare(library: Library, fields: Message) -> Work:
    name, row_count = fields["estimator"], fields["rows"]
    if isinstance(library, Torch):
        table = generate_table(library, row_count, fields["features"], name)
        make_forms = importlib.import_module("torch_estimators").make_forms
        return Estimator(make_forms(library, name, table.float() if fields["float32"] else table))
    x, y = np.split(np.fromfile(fields["path"]), [-row_count])
    make = {"median": median, "huber": huber, "lasso-cv": lasso, "two-stage": two_stage}[name]
    return Estimator(make(x.reshape(row_count, -1), y))
