"""Mixed precision, missing values, labels and pandas indexes."""

import pickle
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import warpfit
import warpfit.dask
from numpy.testing import assert_allclose, assert_array_equal

GROUPS = np.arange(200) % 4


@pytest.mark.parametrize("kind", ["LinearRegression", "Ridge", "Lasso", "HuberRegression"])
def test_float64_targets_and_weights_keep_their_digits(rows, kind):
    X, y, weights = rows[0].astype(np.float32), rows[1] + 1.7e9, rows[2] * 1e-46
    actual, expected = (getattr(warpfit, kind)().fit(x, y, weights) for x in (X, X.astype(float)))
    assert_allclose(actual.coef_, expected.coef_, rtol=1e-9)
    assert_allclose(actual.predict(X), expected.predict(X.astype(float)), rtol=1e-14)


def test_grouped_fits_and_training_keep_target_digits(rows):
    X, y = rows[0].astype(np.float32), rows[1] + 1.7e9
    actual, expected = (warpfit.fit_groups(x, y, GROUPS) for x in (X, X.astype(float)))
    assert_allclose(actual.coefficients, expected.coefficients, rtol=1e-9)
    assert warpfit.SGDRegressor(random_state=0).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("other", "expected"), [("?", "f4"), ("i1", "f4"), ("i8", "f8")])
def test_frame_precision_depends_on_column_types_alone(make_frame, other, expected):
    inches = np.random.default_rng(0).normal(68, 4, 5000).astype(np.float32)
    indicator = (np.arange(5000) % 2).astype(other)
    frame = make_frame({"a": inches, "b": inches * np.float32(2.54), "c": indicator})
    for row_count in (4999, 5000):
        model = warpfit.LinearRegression().fit(frame[:row_count], np.sqrt(inches)[:row_count])
        assert model.aliased_ == [1]
        assert model.predict(frame[:row_count]).dtype == expected


@pytest.mark.parametrize(
    "X",
    [
        np.array([[1], ["NaT"], [3], [7]], "datetime64[s]"),
        [[1], [pd.NA], [3], [7]],
        pd.DataFrame({"a": [Decimal(1), pd.NaT, Decimal(3), Decimal(7)]}),
        pl.DataFrame({"a": [1, None, 3, 7]}, {"a": pl.Int128}),
    ],
)
def test_missing_values_are_missing(X):
    with pytest.raises(ValueError, match="missing value"):
        warpfit.LinearRegression().fit(X, [2, 0, 6, 14])
    fits = warpfit.fit_groups(X, [2, 0, 6, 14], offsets=[0, 4])
    assert_allclose(fits.coefficients, [[0, 2]], atol=1e-12)


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
@pytest.mark.parametrize("convert", [list, lambda labels: pd.Series(labels, dtype="string")])
def test_missing_cluster_label_is_rejected(rows, missing, convert):
    clusters = convert([missing, *map(str, GROUPS[1:])])
    with pytest.raises(ValueError, match="missing label"):
        warpfit.LinearRegression(cov_type="cluster").fit(*rows, clusters=clusters)


def test_permuted_indexes_are_rejected(rows):
    X, y = pd.DataFrame(rows[0]), pd.Series(rows[1])
    labels = pd.Series(GROUPS)[::-1]
    model = warpfit.LinearRegression().fit(X, y.set_axis(y.index + 1))
    for call in (
        lambda: model.fit(X, y[::-1]),
        lambda: model.fit(X, y, labels),
        lambda: model.score(X, y[::-1]),
        lambda: warpfit.LinearRegression(cov_type="cluster").fit(X, y, clusters=labels),
        lambda: warpfit.fit_groups(X, y, labels),
    ):
        with pytest.raises(ValueError, match="different orders"):
            call()


def test_group_keys_match_across_types(rows):
    X, y, _ = rows
    days = np.datetime64("2024-01-01") + GROUPS
    fits = warpfit.fit_groups(
        X, y, days.astype("datetime64[ns]"), outputs=["coefficients", "fitted"]
    )
    for keys in (days.tolist(), list(pd.to_datetime(days))):
        assert_array_equal(fits.predict(X, keys), fits.fitted)
    with pytest.raises(ValueError, match="text keys"):
        warpfit.fit_groups(X, y, GROUPS).predict(X, GROUPS.astype(str))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "time",
    [
        ["2024-01-01T00:00:00.123456788", "2024-01-01T00:00:00.123456789", "9999-12-31"],
        ["2024-01-01T05:00+09:00", "2024-01-01T00:00Z", "20240101T010000"],
        pd.Categorical([11, 12, 1], [10, 11, 12, 1], ordered=True),
        pl.Series(["low", "mid", "high"], dtype=pl.Enum(["low", "mid", "high"])),
    ],
)
def test_times_keep_their_order(time):
    fits = warpfit.fit_rolling([[0], [1], [2]], [0, 1, 4], 2, time=time)
    assert_allclose(fits.coefficients[:, 1], [np.nan, 1, 3])


@pytest.mark.parametrize("dtype", [pd.ArrowDtype(pa.decimal128(9, 2)), object])
def test_dask_decimals_are_numeric_and_ordered_levels_keep_their_order(dtype):
    prices = pd.array([Decimal(n) / 4 for n in range(8)], dtype)
    sizes = pd.Categorical(["small", "large"] * 4, ["small", "large"], ordered=True)
    frame = pd.DataFrame({"price": prices, "size": sizes, "y": np.arange(8) + 3.0 * sizes.codes})
    table = dd.from_pandas(frame, npartitions=2)
    for sizes in (table["size"], table["size"].cat.as_unknown()):
        model = warpfit.dask.LinearRegression().fit(table[["price"]].assign(size=sizes), table.y)
        assert_allclose(model.coef_, [4, 3])


def test_dask_keeps_target_digits_beside_float32_features(rows):
    frame = pd.DataFrame({"a": rows[0][:, 0].astype(np.float32), "b": GROUPS > 1})
    table = dd.from_pandas(frame.assign(y=rows[1] + 1.7e9), npartitions=3)
    model = warpfit.dask.LinearRegression().fit(table[["a", "b"]], table.y)
    expected = warpfit.LinearRegression().fit(frame, rows[1] + 1.7e9).predict(frame)
    assert_allclose(model.predict(table[["a", "b"]]).compute(), expected, rtol=1e-14)


def test_penalised_quantile_summary_names_alpha(rows):
    assert "need alpha=0" in warpfit.QuantileRegressor().fit(*rows).summary()


def test_wide_inference_runs_in_a_worker_thread():
    X = np.random.default_rng(0).normal(size=(520, 501))
    assert (warpfit.LinearRegression().fit(X[:, 1:], X[:, 0]).std_errors_ > 0).all()


def test_errors_name_their_cause(rows):
    X, y, _ = rows
    model = warpfit.LinearRegression()
    for call, message in [
        (lambda: model.fit(pd.DataFrame({"a": pd.Categorical(GROUPS)}), y), "'a'.*category"),
        (lambda: model.fit(pd.DataFrame({"a": y, "b": y * np.nan}), y), "column 'b'"),
        (lambda: model.fit(pl.DataFrame(X).lazy(), y), "collect"),
        (lambda: warpfit.fit_rolling(X, y, np.timedelta64(9, "ns")), "number of rows"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_int128_target_is_numeric():
    model = warpfit.LinearRegression().fit([[1], [2]], pl.Series([2, 4], dtype=pl.Int128))
    assert_allclose(model.coef_, [2])


def test_unused_lags_warn(rows):
    with pytest.warns(UserWarning, match="lags=4 has no effect"):
        warpfit.LinearRegression(lags=4).fit(*rows)


def test_partial_window_may_exceed_the_rows(rows):
    actual, expected = (warpfit.fit_rolling(*rows[:2], n, partial=True) for n in (252, 200))
    assert_allclose(actual.coefficients, expected.coefficients, rtol=1e-9)


def test_cov_type_ignores_case_and_none_fits_coefficients_alone(rows):
    upper, lower, bare = (
        warpfit.LinearRegression(cov_type=name).fit(*rows) for name in ("HC1", "hc1", None)
    )
    assert_array_equal(upper.std_errors_, lower.std_errors_)
    bare = pickle.loads(pickle.dumps(bare))
    assert_allclose(bare.coef_, lower.coef_, rtol=1e-11)
    for call in (bare.summary, lambda: bare.diagnose(*rows), lambda: bare.partial_fit(*rows)):
        with pytest.raises((AttributeError, ValueError), match="cov_type"):
            call()


def test_partial_fit_continues_from_assigned_coefficients(rows):
    X, y, _ = rows
    model = warpfit.SGDRegressor(eta0=1e-9).partial_fit(X[:5], y[:5])
    model.coef_ = np.array([10.0, 20, 30, 40])
    assert_allclose(model.partial_fit(X, y).coef_, [10, 20, 30, 40], rtol=1e-4)
