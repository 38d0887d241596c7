"""Aliased features, panels and weighted prediction intervals."""

import numpy as np
import pytest
import warpfit


def test_estimable_coefficient_keeps_its_standard_error_beside_full_dummies():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=90), np.eye(3)[np.arange(90) % 3]]
    y = X[:, 0] + rng.normal(size=90)
    model = warpfit.LinearRegression().fit(X, y)
    expected = warpfit.LinearRegression().fit(X[:, :3], y).std_errors_[0]
    np.testing.assert_allclose(model.std_errors_, [expected, np.nan, np.nan, np.nan])
    assert model.inference_.dependencies == (("x4", ["intercept", "x2", "x3"]),)
    low, _ = model.predict_interval([[0.5, 1, 0, 0], [0.5, 1, 1, 0]])
    assert np.isnan(low).tolist() == [False, True]


def test_repeated_times_give_driscoll_kraay_standard_errors():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 1)), rng.normal(size=120)
    day = rng.permutation(120) % 12
    time = np.datetime64("2024-01-01") + day
    model = warpfit.LinearRegression(cov_type="hac", lags=1).fit(X, y, time=time)
    centred = X[:, 0] - X.mean()
    scores = np.bincount(day, centred * (y - model.predict(X))) / (centred @ centred)
    assert model.std_errors_[0] == pytest.approx(
        np.sqrt(scores @ scores + scores[1:] @ scores[:-1])
    )
    with pytest.raises(ValueError, match="time needs cov_type='hac'"):
        warpfit.LinearRegression().fit(X, y, time=time)


def test_prediction_interval_uses_the_row_weight_or_the_mean():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 1)), rng.normal(size=200)
    expected = warpfit.LinearRegression().fit(X, y).predict_interval(X[:2], "prediction")
    model = warpfit.LinearRegression().fit(X, y, np.full(200, 1000))
    np.testing.assert_allclose(model.predict_interval(X[:2], "prediction"), expected)
    low, high = model.predict_interval(X[:2], "prediction", sample_weight=[1000, 250])
    np.testing.assert_allclose((high - low) / (expected[1] - expected[0]), [1, 2], rtol=0.01)
