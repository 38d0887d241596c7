"""The Python package's cases."""

import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy_fits
import warpfit
from contest import Call, Case, Contest, near_values, serve
from sklearn import linear_model, neural_network

Data = Callable[[], tuple[Any, Any]]


@lru_cache(maxsize=1)
def problem(rows: int, columns: int, dtype: str = "float64", order: str = "C") -> tuple[Any, Any]:
    """Centred, so that a peer with no intercept finds the same slopes."""
    random = np.random.default_rng(0)
    step = 1 if order == "C" else -1
    X = random.random((rows, columns)[::step], np.dtype(dtype))
    X = X if order == "C" else X.T
    X -= X.mean(axis=0, dtype=np.float64).astype(dtype)
    noise = random.random(rows, np.dtype(dtype))
    return X, X @ random.normal(size=columns).astype(dtype) + (noise - noise.mean())


def auto_mpg() -> tuple[Any, Any]:
    path = Path(__file__).parents[2] / "examples/auto-mpg.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(7), dtype=np.float32)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    return table[:, 1:].copy(), table[:, 0].copy()


def against_numpy(ours: Call, peer: Call) -> Contest:
    return Contest(ours, {"NumPy": peer}, near_values)


def slopes(*data: Any) -> Any:
    return warpfit.LinearRegression().fit(*data).coef_


def fit(data: Data) -> Contest:
    X, y = data()
    return against_numpy(partial(slopes, X, y), partial(numpy_fits.least_squares, X, y))


def fit_converted(data: Data, convert: Callable[[Any], Any]) -> Contest:
    """The peer must first make an array of floats of it."""
    X, y = data()
    X = convert(X)
    return against_numpy(
        partial(slopes, X, y), lambda: numpy_fits.least_squares(np.asarray(X, np.float64), y)
    )


def copy_metadata(library: str, X: Any) -> Any:
    columns = {f"x{j}": column.copy() for j, column in enumerate(X.T)}
    return importlib.import_module(library).DataFrame(columns)


def fit_targets(data: Data, targets: int) -> Contest:
    X, y = data()
    return fit(lambda: (X, np.outer(y, np.arange(1, targets + 1))))


def fit_weighted(data: Data) -> Contest:
    X, y = data()
    rows = (X, y, np.random.default_rng(1).random(len(X), X.dtype) + 0.5)
    return against_numpy(partial(slopes, *rows), partial(numpy_fits.weighted, *rows))


def fit_aliased(data: Data) -> Contest:
    X, y = data()
    wider = np.column_stack([X, X[:, 0] + X[:, 1]])
    return Contest(
        partial(slopes, wider, y),
        {"our plain fit": partial(slopes, X, y)},
        lambda ours, plain: near_values(wider[:99] @ ours, X[:99] @ plain),
    )


def stream(data: Data, chunks: int) -> Contest:
    """Each contender has the fit of all rows so far after each chunk."""
    parts = list(zip(*(np.array_split(values, chunks) for values in data()), strict=True))

    def ours() -> Any:
        model = warpfit.LinearRegression()
        return [model.partial_fit(*part).coef_ for part in parts][-1]

    def peer() -> Any:
        gram, cross = 0, 0
        for X, y in parts:
            gram, cross = gram + X.T @ X, cross + X.T @ y
            found = np.linalg.solve(gram, cross)
        return found

    return against_numpy(ours, peer)


def predict(data: Data) -> Contest:
    X, y = data()
    model = warpfit.LinearRegression().fit(X, y)
    coefficients, intercept = model.coef_.astype(X.dtype), float(model.intercept_)
    return against_numpy(partial(model.predict, X), lambda: X @ coefficients + intercept)


def predict_interval(data: Data) -> Contest:
    X, y = data()
    model = warpfit.LinearRegression().fit(X, y)
    variance = np.var(y - model.predict(X))
    covariance = np.linalg.inv(X.T @ X) * variance

    def peer() -> Any:
        middle = X @ model.coef_ + model.intercept_
        half = 1.96 * np.sqrt(np.einsum("ij,ij->i", X @ covariance, X) + variance)
        return middle - half, middle + half

    return against_numpy(partial(model.predict_interval, X, "prediction"), peer)


def standard_errors(data: Data, kind: str) -> Contest:
    X, y = data()
    clusters = np.random.default_rng(1).integers(5000, size=len(X)) if kind == "cluster" else None
    lags = 8 if kind == "hac" else None
    model = warpfit.LinearRegression(cov_type=kind, lags=lags)
    return against_numpy(
        lambda: model.fit(X, y, clusters=clusters).std_errors_,
        partial(numpy_fits.standard_errors, X, y, kind, clusters, lags or 0),
    )


def ridge(data: Data) -> Contest:
    X, y = data()
    return against_numpy(lambda: warpfit.Ridge().fit(X, y).coef_, partial(numpy_fits.ridge, X, y))


def like_sklearn(data: Data, name: str, method: str = "fit", **parameters: Any) -> Contest:
    X, y = data()
    kind = getattr(neural_network if name == "MLPRegressor" else linear_model, name)
    ours, peer = getattr(warpfit, name)(**parameters), kind(**parameters)
    if method == "predict":
        ours, peer = ours.fit(X, y), peer.fit(X, y)

    def check(_ours: Any, _theirs: Any) -> None:
        assert ours.score(X, y) > peer.score(X, y) - 0.02, "our R² is lower"

    arguments = (X, y) if method == "fit" else (X,)
    calls = [partial(getattr(model, method), *arguments) for model in (ours, peer)]
    return Contest(calls[0], {"scikit-learn": calls[1]}, check)


def network(data: Data, hidden: tuple[int, ...], batch: int, epochs: int = 1) -> Contest:
    """PyTorch joins in where it is installed, and has few enough steps to be the faster peer."""
    settings: dict[str, Any] = {"batch_size": batch, "max_iter": epochs, "n_iter_no_change": epochs}
    contest = like_sklearn(
        data, "MLPRegressor", hidden_layer_sizes=hidden, random_state=0, **settings
    )
    if batch >= 256 and importlib.util.find_spec("torch"):
        training, libraries = map(importlib.import_module, ("training", "libraries"))
        X, y = data()
        recipe = training.Recipe("", *X.shape, 1, True, hidden, "relu", batch, epochs, 1e-3)
        trainer = training.TorchTrainer(libraries.Torch("cpu"), recipe, X, y[:, None], False)
        contest.peers["PyTorch"] = partial(trainer, 0)
    return contest


def groups(data: Data, size: int, shuffled: bool) -> Contest:
    X, y = data()
    keys = np.arange(len(X)) // size
    keys = np.random.default_rng(1).permutation(keys) if shuffled else keys
    return against_numpy(
        lambda: warpfit.fit_groups(X, y, keys, fit_intercept=False).coefficients,
        partial(numpy_fits.equal_groups, X, y, size, keys if shuffled else None),
    )


def against_statsmodels(ours: Call, peer: Callable[[Any], Any]) -> Contest:
    module = importlib.import_module("statsmodels.api")
    importlib.import_module("statsmodels.regression.rolling")
    return Contest(ours, {"statsmodels": partial(peer, module)}, near_values)


def rolling(data: Data, window: int) -> Contest:
    X, y = data()
    return against_statsmodels(
        lambda: warpfit.fit_rolling(X, y, window, fit_intercept=False).coefficients[window:],
        lambda sm: (
            sm.regression.rolling.RollingOLS(y, X, window).fit(params_only=True).params[window:]
        ),
    )


def median(data: Data) -> Contest:
    X, y = data()
    return against_statsmodels(
        lambda: warpfit.QuantileRegressor(alpha=0).fit(X, y).coef_,
        lambda sm: sm.QuantReg(y, X).fit().params,
    )


def huber(data: Data) -> Contest:
    X, y = data()
    return against_statsmodels(
        lambda: warpfit.HuberRegression().fit(X, y).coef_, lambda sm: sm.RLM(y, X).fit().params
    )


def two_stage(data: Data) -> Contest:
    """The last column is the instrument of the first."""
    X, y = data()
    X = X.copy()
    X[:, 0] += X[:, -1]
    model = warpfit.TwoStageLeastSquares([0], [X.shape[1] - 1])
    return against_numpy(
        lambda: model.fit(X, y).coef_[:-1], partial(numpy_fits.two_stage, X[:, :-1], X[:, 1:], y)
    )


def on(
    what: str, shape: tuple[Any, ...], set_up: Callable[..., Contest], *more: Any, target: float = 1
) -> Case:
    """A case on `problem(*shape)`."""
    name = " ".join((f"Python {what} {shape[0]}x{shape[1]}", *shape[2:]))
    return Case(name, partial(set_up, partial(problem, *shape), *more), target)


def least_squares_cases() -> Iterator[Case]:
    targets = {(8_000_000, 1): 1, (4_000_000, 8): 3, (1_000_000, 32): 3, (250_000, 128): 2}
    for shape, target in targets.items():
        yield on("fit", shape, fit, target=target)
        yield on("predict", shape, predict)
        if shape[1] > 1:
            yield on("fit", (*shape, "float64", "F"), fit, target=target)
            yield on("fit", (*shape, "float32"), fit, target=1.5)
    yield on("fit", (40_000, 512), fit, target=1.5)
    for odd in (
        (100, 3),
        (3001, 47),
        (9001, 1500),
        (16_000_000, 16),
        (700_001, 13, "float32", "F"),
    ):
        yield on("fit", odd, fit)
        yield on("predict", odd, predict)

    usual = (1_000_000, 16)
    for kind in ("pandas", "polars"):
        yield on(f"fit of a {kind} frame", usual, fit_converted, partial(copy_metadata, kind))
    yield on("fit of integers", usual, fit_converted, lambda X: np.rint(X * 1000).astype(np.int32))
    yield on("fit of alternate columns", usual, fit_converted, lambda X: X.repeat(2, 1)[:, ::2])
    yield on("fit of 24 targets", usual, fit_targets, 24)
    yield on("ridge", usual, ridge)
    yield on("intervals", usual, predict_interval)
    yield on("partial_fit in 100 chunks", usual, stream, 100)
    for kind in ("classical", "hc1", "hc3", "cluster", "hac"):
        yield on(f"{kind} errors", usual, standard_errors, kind)
    yield on("weighted fit", usual, fit_weighted)
    yield on("weighted fit", (200_000, 100), fit_weighted)
    yield on("hc3 errors", (200_000, 100), standard_errors, "hc3")
    yield on("intervals", (200_000, 100), predict_interval)
    yield on("classical errors", (6000, 1500), standard_errors, "classical")
    yield on("ridge", (6000, 1500), ridge)
    yield on("partial_fit in 10 chunks", (20_000, 500), stream, 10)
    for shape in ((4_000_000, 3), (1_000_000, 32)):
        yield on("aliased fit", shape, fit_aliased, target=1 / 3)


def training_cases() -> Iterator[Case]:
    sgd = partial(like_sklearn, name="SGDRegressor", max_iter=5, tol=None, random_state=0)
    yield on("SGD, 5 epochs", (1_000_000, 16), sgd, target=4)
    yield on("SGD, 5 epochs", (30_000, 300, "float32"), sgd)
    cars = partial(network, auto_mpg, (64, 32), 32, 100)
    yield Case("Python MLP 64-32, 100 epochs Auto MPG", cars, 10)
    large = (200_000, 16, "float32")
    yield on("MLP 64-32, batch 32", large, network, (64, 32), 32, target=10)
    yield on("MLP 64-32, batch 1024", large, network, (64, 32), 1024, target=2)
    predictions = partial(like_sklearn, name="MLPRegressor", method="predict", max_iter=1)
    yield on("MLP 100, predict", large, predictions)
    yield on("MLP 3 x 1024, batch 256", (8192, 16, "float32"), network, (1024,) * 3, 256)


def other_cases() -> Iterator[Case]:
    yield on("groups of 64", (3_200_000, 8), groups, 64, False, target=4)
    yield on("shuffled groups of 64", (3_200_000, 8), groups, 64, True, target=4)
    yield on("rolling 250", (100_000, 4), rolling, 250, target=50)
    yield on("median", (200_000, 16), median, target=5)
    yield on("Huber", (200_000, 16), huber)
    yield on("two-stage", (500_000, 16), two_stage)
    path = partial(like_sklearn, name="ElasticNetCV", l1_ratio=1.0, cv=5)
    yield on("lasso path, 5 folds", (500_000, 16), path, target=10)
    yield on("elastic net", (20_000, 300), partial(like_sklearn, name="ElasticNet", alpha=0.01))
    yield on("lasso", (200, 1000), partial(like_sklearn, name="Lasso", alpha=0.01))
    yield on("lasso path, 5 folds", (2000, 500), path)


if __name__ == "__main__":
    serve((*least_squares_cases(), *training_cases(), *other_cases()))
