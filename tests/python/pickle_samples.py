"""Writes the pickle samples of the installed release: python pickle_samples.py data/VERSION"""

import copy
import pickle
import sys
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import warpfit
import warpfit.dask


def record_outputs(model, X, y, groups):
    """Returns what the model computes, and what it predicts after one more `partial_fit`."""
    if isinstance(model, warpfit.GroupedFits):
        return {"predict": model.predict(X, groups)}
    if isinstance(model, warpfit.ManyFits):
        return {"coefficients": model.coefficients}
    if is_distributed := isinstance(model, warpfit.dask._Distributed):
        X = X.assign(group=groups)
    outputs = {"predict": model.predict(X)}
    for name in ("coef_", "intercept_", "std_errors_", "n_iter_", "rank_", "aliased_", "alpha_"):
        if getattr(model, name, None) is not None:
            outputs[name] = getattr(model, name)
    if hasattr(model, "inference_") and not isinstance(model.inference_, list):
        outputs["covariance"] = model.inference_.covariance()
        outputs["p_values"] = model.inference_.p_values
    if hasattr(model, "predict_interval"):
        outputs["confidence"] = model.predict_interval(X)
        outputs["prediction"] = model.predict_interval(X, "prediction")
        outputs["leverage"] = model.diagnose(X, y).leverage
    if hasattr(model, "partial_fit") and getattr(model, "cov_type", "classical") == "classical":
        chunk = [X[:10], 2 * y[:10]]
        if is_distributed:
            chunk = [dask.dataframe.from_pandas(part, npartitions=1) for part in chunk]
        outputs["partial_fit"] = copy.deepcopy(model).partial_fit(*chunk).predict(X)
    return outputs


def fit_models(X, y, groups):
    estimators = {
        "least_squares": warpfit.LinearRegression(),
        "hc3": warpfit.LinearRegression(cov_type="hc3"),
        "ridge": warpfit.Ridge(),
        "lasso": warpfit.Lasso(0.1),
        "elastic_net": warpfit.ElasticNet(0.1),
        "elastic_net_cv": warpfit.ElasticNetCV(alphas=[0.1, 1], cv=2),
        "quantile": warpfit.QuantileRegressor(alpha=0),
        "quantiles": warpfit.QuantileRegressor(quantile=[0.3, 0.7], alpha=0),
        "huber": warpfit.HuberRegression(),
        "two_stage": warpfit.TwoStageLeastSquares(["a"], ["c"]),
        "sgd": warpfit.SGDRegressor(random_state=0),
        "mlp": warpfit.MLPRegressor(hidden_layer_sizes=3, tol=1, random_state=0),
    }
    distributed = {
        "dask_least_squares": warpfit.dask.LinearRegression(),
        "dask_ridge": warpfit.dask.Ridge(),
        "dask_elastic_net": warpfit.dask.ElasticNet(0.1),
        "dask_two_stage": warpfit.dask.TwoStageLeastSquares(["a"], ["c"]),
    }
    table = dask.dataframe.from_pandas(X.assign(group=groups, y=y), npartitions=2)
    features = table.drop(columns="y")
    return {
        **{name: estimator.fit(X, y) for name, estimator in estimators.items()},
        **{name: estimator.fit(features, table.y) for name, estimator in distributed.items()},
        "groups": warpfit.fit_groups(X, y, groups),
        "rolling": warpfit.fit_rolling(X, y, 20),
    }


def write_samples(output_directory):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=24) for name in "abc"}
    columns["a"] += 2 * columns["c"]
    target = 1 + 2 * columns["a"] - columns["b"] + random.normal(size=24)
    groups = ["north", "south"] * 12
    X, y = pd.DataFrame(columns), pd.Series(target, name="y")
    samples = {"inputs": (columns, target, groups)}
    for name, model in fit_models(X, y, groups).items():
        # A copy computes the outputs, so that the sample caches nothing that is lazy.
        samples[name] = model, record_outputs(copy.deepcopy(model), X, y, groups)
    output_directory.mkdir(parents=True)
    for name, sample in samples.items():
        (output_directory / f"{name}.pickle").write_bytes(pickle.dumps(sample))


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
