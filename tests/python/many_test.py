"""Grouped, rolling and expanding fits, against statsmodels and scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import warpfit
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from statsmodels.regression.rolling import RollingOLS
from warpfit import ManyStatus

CODES = np.random.default_rng(1).integers(3, size=200)


def test_each_group_is_a_weighted_fit(rows):
    X, y, w = rows
    outputs = ["coefficients", "std_errors", "residual_sd", "r_squared", "fitted", "residuals"]
    fits = warpfit.fit_groups(X, y, CODES, sample_weight=w, outputs=outputs)
    assert fits.rmse is None
    for key in fits.keys:
        own = key == CODES
        want = sm.WLS(y[own], sm.add_constant(X[own]), w[own]).fit()
        assert_allclose(fits.coefficients[key], want.params, 1e-10)
        assert_allclose(fits.std_errors[key], want.bse, 1e-10)
        assert_allclose(fits.residual_sd[key] ** 2, want.scale, 1e-10)
        assert_allclose(fits.r_squared[key], want.rsquared, 1e-10)
        assert_allclose(fits.residuals[own], want.resid, atol=1e-10)
    assert_array_equal(pickle.loads(pickle.dumps(fits)).predict(X, CODES), fits.fitted)


def test_offsets_ridge_and_several_targets(rows):
    X, y, w = rows
    both = np.c_[y, w]
    fits = warpfit.fit_groups(X, both, offsets=[0, 120, 122, 200], alpha=3)
    assert fits.status.tolist() == [ManyStatus.OK, ManyStatus.TOO_FEW_ROWS, ManyStatus.OK]
    want = Ridge(3).fit(X[122:], both[122:])
    assert_allclose(fits.coefficients[2], np.c_[want.intercept_, want.coef_], 1e-9)
    got = fits.predict(X[:3], [2, 1, 7])
    assert_allclose(got[0], want.predict(X[:1])[0])
    assert np.isnan(got[1:]).all()


@pytest.mark.parametrize(
    ("values", "make"),
    [
        (["a", "b", None], list),
        (["a", "b", np.nan], list),
        (["a", "b", None], lambda keys: pd.Series(keys, dtype="category")),
        (["a", "b", None], lambda keys: pd.Series(keys, dtype="string")),
        (["a", "b", None], pl.Series),
        (["a", "b", None], lambda keys: pl.Series(keys, dtype=pl.Categorical)),
        (["a", "b", None], lambda keys: pd.Series(pd.Categorical(keys, ["z", "b", "a"]))),
        ([2**60, 2**60 + 1, None], lambda keys: pd.Series(keys, dtype="Int64")),
        ([1, 2, 3], lambda keys: np.ma.masked_equal(keys, 3)),
        ([-1.5, 0.0, np.nan], np.array),
        (list(np.array(["2024-01-01", "2024-02-01", "NaT"], "datetime64[D]")), np.array),
    ],
)
def test_keys_of_any_kind_and_missing_ones(rows, values, make):
    X, y, _ = rows
    keys = make([values[code] for code in CODES])
    fits = warpfit.fit_groups(X, y, keys, outputs=["coefficients", "fitted"])
    assert list(fits.keys) == values[:2]
    assert fits.rows_dropped == (CODES == 2).sum()
    assert_array_equal(fits.coefficients, warpfit.fit_groups(X, y, CODES).coefficients[:2])
    assert_array_equal(fits.predict(X, keys), fits.fitted)


@pytest.mark.parametrize("window", [30, None])
def test_windows_are_those_of_statsmodels(rows, window):
    X, y, _ = rows
    y[50] = np.nan
    fits = warpfit.fit_rolling(X, y, window, min_rows=8, outputs=["coefficients", "std_errors"])
    want = RollingOLS(y, sm.add_constant(X), window, min_nobs=8, expanding=not window).fit()
    assert_allclose(fits.coefficients, want.params, 1e-7)
    assert_allclose(fits.std_errors, want.bse, 1e-7)


def test_windows_line_up_with_shuffled_rows(rows):
    X, y, _ = rows
    days = np.datetime64("2024-01-01") + np.arange(200)
    want = warpfit.fit_rolling(X, y, 20, groups=CODES)
    order = np.random.default_rng(2).permutation(200)
    got = warpfit.fit_rolling(X[order], y[order], 20, groups=CODES[order], time=days[order])
    assert_array_equal(got.coefficients, want.coefficients[order])
    assert (got.status == ManyStatus.INCOMPLETE_WINDOW).sum() == 3 * 19
    for time in (pd.Series(days).dt.tz_localize("UTC"), pd.Series(days.astype(str))):
        got = warpfit.fit_rolling(X[order], y[order], 20, groups=CODES[order], time=time[order])
        assert_array_equal(got.coefficients, want.coefficients[order])


def test_dates_match_as_keys_whatever_their_unit(rows):
    X, y, _ = rows
    fits = warpfit.fit_groups(X, y, np.datetime64("2024-01-01") + CODES)
    got = fits.predict(X[:2], np.array(["2024-01-01T00", "2024-01-01T01"], "datetime64[ns]"))
    assert np.isnan(got).tolist() == [False, True]


def test_bad_input(rows):
    X, y, _ = rows
    for call, words in [
        (lambda: warpfit.fit_groups(X, y), "either groups or offsets"),
        (lambda: warpfit.fit_groups(X, y, CODES[1:]), "X has 200 rows"),
        (lambda: warpfit.fit_groups(X, y, [None] * 200), "every key"),
        (lambda: warpfit.fit_groups(X, y, offsets=[0, 9, 8, 200]), "never fall"),
        (lambda: warpfit.fit_groups(X, y, CODES, outputs=["p"]), "outputs has"),
        (lambda: warpfit.fit_rolling(X, y, 0), "the window has 0 rows"),
        (lambda: warpfit.fit_rolling(X, y, "30D"), "window is '30D'"),
        (lambda: warpfit.fit_rolling(X, y, 9, min_rows=2.5), "min_rows is 2.5"),
        (lambda: warpfit.fit_rolling(X, y, 9, alpha=[1, 2]), "one number"),
        (lambda: warpfit.fit_groups(X, y, offsets=[0, 0.5, 200]), "array of integers"),
        (lambda: warpfit.fit_groups(X, y, pd.DataFrame(X[:, :2])), r"shape \(200, 2\)"),
        (lambda: warpfit.fit_rolling(X, y, 201), "the window has 201 rows"),
        (lambda: warpfit.fit_rolling(X, y, 9, time=CODES), "same time"),
        (lambda: warpfit.fit_rolling(X, y, 9, time=[f"1/{n}/24" for n in range(200)]), "ISO 8601"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


def test_each_target_has_its_own_missing_rows(rows):
    X, y, w = rows
    w[:199] = np.nan
    fits = warpfit.fit_groups(X, np.c_[y, w], offsets=[0, 200])
    assert_array_equal(fits.target_rows_used, [[200, 1]])
    assert_array_equal(fits.target_status, [[ManyStatus.OK, ManyStatus.TOO_FEW_ROWS]])
    assert_allclose(
        fits.predict(X, [0] * 200)[:, 0], warpfit.LinearRegression().fit(X, y).predict(X)
    )
    assert np.isnan(fits.predict(X, [0] * 200)[:, 1]).all()
