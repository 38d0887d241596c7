"""NumPy arrays of every kind, frames, and what is not data."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import warpfit
from numpy.testing import assert_allclose, assert_array_equal

NAMES = ["a", "b", "c", "d"]


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def misaligned(X):
    odd = np.zeros(X.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    odd[:] = X
    return odd


SHARED = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "read-only": read_only,
    "float32": lambda X: X.astype(np.float32),
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "some columns": lambda X: np.c_[X, X][:, :4],
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "pandas by rows": lambda X: pd.DataFrame(X, columns=NAMES, copy=False),
    "pandas by columns": lambda X: pd.DataFrame(
        dict(zip(NAMES, X.T.copy(), strict=True)), copy=False
    ),
    "polars": lambda X: pl.DataFrame(dict(zip(NAMES, X.T.copy(), strict=True))),
}
CONVERTED = {
    "reversed": lambda X: X[::-1].copy()[::-1],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "misaligned": misaligned,
    "big-endian": lambda X: X.astype(">f8"),
    "int8": lambda X: X.astype(np.int8),
    "float16": lambda X: X.astype(np.float16),
    "long double": lambda X: X.astype(np.longdouble),
    "objects": lambda X: X.astype(object),
    "list": lambda X: X.tolist(),
    "mixed pandas": lambda X: pd.DataFrame(X, columns=NAMES).astype({"a": int, "b": np.float32}),
    "nullable pandas": lambda X: pd.DataFrame(X, columns=NAMES).astype("Int64"),
    "mixed polars": lambda X: pl.DataFrame(X, NAMES).cast({"a": pl.Int32}),
}


def whole_numbers(rows):
    X = np.random.default_rng(0).integers(-50, 50, (rows, 4)).astype(np.float64)
    return X, X @ [1, -2, 3, 0.5] + 7


@pytest.mark.parametrize("rows", [30, 6000])
@pytest.mark.parametrize("form", SHARED | CONVERTED)
def test_every_form_gives_the_same_fit(form, rows):
    X, y = whole_numbers(rows)
    given = (SHARED | CONVERTED)[form](X)
    model = warpfit.LinearRegression().fit(given, y)
    assert_allclose(model.coef_, [1, -2, 3, 0.5], rtol=1e-12)
    predictions = model.predict(given)
    assert predictions.dtype == (np.float32 if form == "float32" else np.float64)
    assert_allclose(predictions, y, atol=1e-10)
    assert_array_equal(np.asarray(given, float), X)
    assert list(getattr(model, "feature_names_in_", [])) == list(getattr(given, "columns", []))


@pytest.mark.parametrize("form", SHARED)
def test_floats_are_not_copied(form):
    X, y = whole_numbers(50_000)
    given = SHARED[form](X)
    y = y.astype(np.float32) if form == "float32" else np.c_[y, y][:, 0]
    warpfit.LinearRegression().fit(given, y)  # For what it imports.
    tracemalloc.start()
    warpfit.LinearRegression().fit(given, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 2


def test_a_broadcast_array_works():
    X = np.broadcast_to([1.0, 2.0], (5, 2))
    assert_allclose(warpfit.LinearRegression().fit(X, np.broadcast_to(3.0, 5)).predict(X), 3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("rows", [30, 6000])
def test_a_frames_names_are_checked_and_its_gaps_are_rejected(frame, rows):
    X, y = whole_numbers(rows)
    columns = dict(zip(NAMES, X.T.tolist(), strict=True))
    model = warpfit.Ridge().fit(frame(columns), y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame(columns)[NAMES[::-1]])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)
    columns["c"][3] = None
    with pytest.raises(ValueError, match="NaN"):
        model.predict(frame(columns))
    with pytest.raises(ValueError, match="row 3, column 2"):
        model.fit(frame(columns), y)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


@pytest.mark.parametrize("kind", ["LinearRegression", "Ridge", "SGDRegressor", "MLPRegressor"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_bad_data_is_rejected_and_the_model_stays_as_it_was(kind):
    X, y = whole_numbers(30)
    model = getattr(warpfit, kind)().fit(X, y)
    want = model.predict(X)
    bad_features = [None, "text", 3, {}, [[1], [1, 2]], X[0], X[:0], X[:, :0], X[None], X + 1j]
    bad_features += [X.astype(str).astype(object) + "x", X * [1, 1, np.nan, 1], X + np.inf]
    for bad in bad_features:
        with pytest.raises((ValueError, TypeError)):
            model.fit(bad, y)
        with pytest.raises((ValueError, TypeError)):
            model.predict(bad)
    for bad in [None, 3, np.array(3.0), y[1:], y[:, None, None], X[:, :0], y * np.nan, ["a"] * 30]:
        with pytest.raises((ValueError, TypeError)):
            model.fit(X[:, :2], bad)
    assert_array_equal(model.predict(X), want)


def test_a_masked_value_is_missing():
    X, y = whole_numbers(30)
    masked = np.ma.masked_array(X.astype(np.float32))
    assert_allclose(warpfit.Ridge().fit(masked, y).coef_, warpfit.Ridge().fit(X, y).coef_)
    masked[3, 2] = np.ma.masked
    with pytest.raises(ValueError, match="row 3, column 2"):
        warpfit.LinearRegression().fit(masked, y)
    assert_array_equal(warpfit.fit_groups(masked, y, offsets=[0, 30]).rows_used, [29])
    with pytest.raises(ValueError, match="no missing label"):
        warpfit.LinearRegression(cov_type="cluster").fit(
            X, y, clusters=np.ma.masked_equal(np.arange(30) % 5, 0)
        )


def test_an_infinity_is_found_under_a_zero_coefficient():
    model = warpfit.LinearRegression()
    model.coef_, model.intercept_ = np.array([1.0, 0.0]), 0.0
    with pytest.raises(ValueError, match="infinity"):
        model.predict([[1, np.inf]])
