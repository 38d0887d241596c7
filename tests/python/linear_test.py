"""LinearRegression and Ridge, against scikit-learn and statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import warpfit
from numpy.testing import assert_allclose
from sklearn import linear_model


def assert_same_model(got, want, X):
    for ours, theirs in [
        (got.coef_, want.coef_),
        (got.intercept_, want.intercept_),
        (got.predict(X), want.predict(X)),
    ]:
        assert np.shape(ours) == np.shape(theirs)
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("kind", ["LinearRegression", "Ridge"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("problem", ["plain", "column", "targets", "collinear", "wide"])
def test_agrees_with_scikit_learn(rows, kind, fit_intercept, weighted, problem):
    X, y, weights = (array[:3] if problem == "wide" else array for array in rows)
    y = {"column": y[:, None], "targets": np.c_[y, X[:, 0] ** 2]}.get(problem, y)
    if problem == "collinear":
        X = np.c_[X, 2 * X[:, 0] - X[:, 1], np.full(len(X), 3.0)]
    got, want = (
        getattr(library, kind)(fit_intercept=fit_intercept).fit(X, y, weights if weighted else None)
        for library in (warpfit, linear_model)
    )
    assert_same_model(got, want, X + 1)
    if kind == "LinearRegression":
        assert got.rank_ == want.rank_


@pytest.mark.parametrize("alpha", [0, 1e4, [0.5, 300], np.array([7.0])])
def test_ridge_penalties(rows, alpha):
    X, y, _ = rows
    y = np.c_[y, X[:, 0] ** 2]
    assert_same_model(warpfit.Ridge(alpha).fit(X, y), linear_model.Ridge(alpha).fit(X, y), X)


def test_predictions_follow_coefficients_that_the_user_sets():
    model = warpfit.LinearRegression()
    model.coef_, model.intercept_ = np.array([1, 2]), 10
    assert model.predict([[3, 4]]) == [21]


def test_partial_fit_equals_one_fit_and_a_bad_chunk_changes_nothing(rows):
    X, y, weights = rows
    whole = warpfit.LinearRegression().fit(X, y, weights)
    model = warpfit.LinearRegression()
    for chunk in np.split(np.arange(200), [1, 3, 90]):
        model.partial_fit(X[chunk], y[chunk], weights[chunk])
        for bad in [(X, y * np.nan), (X[:, :2], y), (X, np.c_[y, y]), (X, y, -weights)]:
            with pytest.raises(ValueError):
                model.partial_fit(*bad)
    assert_same_model(model, whole, X)
    assert_allclose(model.std_errors_, whole.std_errors_, rtol=1e-10)


def test_partial_fit_rejects_what_it_cannot_continue(rows):
    model = warpfit.LinearRegression().fit(*rows)
    with pytest.raises(ValueError, match="fit_intercept"):
        model.set_params(fit_intercept=False).partial_fit(*rows)
    with pytest.raises(ValueError, match="cov_type"):
        warpfit.LinearRegression(cov_type="hc1").partial_fit(*rows)


@pytest.mark.parametrize("cov_type", ["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"])
def test_inference_agrees_with_statsmodels_after_a_pickle(rows, cov_type):
    X, y, weights = rows
    groups = np.arange(200) % 11
    settings = {"cluster": {"groups": groups}, "hac": {"maxlags": 3}}.get(cov_type)
    name = "nonrobust" if cov_type == "classical" else cov_type.upper()
    want = sm.WLS(y, sm.add_constant(X), weights).fit(cov_type=name, cov_kwds=settings, use_t=True)
    clusters = [f"shop {group}" for group in groups] if cov_type == "cluster" else None
    model = warpfit.LinearRegression(cov_type=cov_type, lags=3, level=0.9)
    model = pickle.loads(pickle.dumps(model.fit(X, y, weights, clusters)))

    got = model.inference_
    assert got.terms == ["intercept", "x1", "x2", "x3", "x4"]
    for ours, theirs in [
        (model.std_errors_, want.bse[1:]),
        (got.coefficients, want.params),
        (got.t_values, want.tvalues),
        (got.p_values, want.pvalues),
        (np.c_[got.conf_low, got.conf_high], want.conf_int(0.1)),
        (got.covariance(), want.cov_params()),
        ([got.r_squared, got.adjusted_r_squared], [want.rsquared, want.rsquared_adj]),
        ([got.f_statistic, got.df_residual], [want.fvalue, want.df_resid]),
        ([got.log_likelihood, got.aic, got.bic], [want.llf, want.aic, want.bic]),
    ]:
        assert_allclose(ours, theirs, rtol=1e-8)


def test_intervals_and_diagnostics_agree_with_statsmodels(rows):
    X, y, _ = rows
    want = sm.OLS(y, sm.add_constant(X)).fit()
    predictions = want.get_prediction(sm.add_constant(X + 1))
    one = warpfit.LinearRegression().fit(X, y)
    two = warpfit.LinearRegression().fit(X, np.c_[X[:, 0] ** 2, y])
    for kind in ("confidence", "prediction"):
        ends = predictions.conf_int(obs=kind == "prediction", alpha=0.2).T
        assert_allclose(one.predict_interval(X + 1, kind, 0.8), ends, rtol=1e-9)
        assert_allclose(np.array(two.predict_interval(X + 1, kind, 0.8))[..., 1], ends, rtol=1e-9)
    assert_allclose(two.std_errors_[1], want.bse[1:], rtol=1e-10)
    assert_allclose(two.inference_.covariance(1), want.cov_params(), rtol=1e-9)

    residuals, leverage, durbin_watson = one.diagnose(X, y)
    assert_allclose(residuals, want.resid, atol=1e-10)
    assert_allclose(leverage, want.get_influence().hat_matrix_diag, rtol=1e-9)
    assert durbin_watson == pytest.approx(sm.stats.durbin_watson(want.resid), rel=1e-10)
    assert_allclose(two.diagnose(X, np.c_[X[:, 0] ** 2, y]).residuals[:, 1], want.resid, atol=1e-10)


def test_the_summary_names_the_columns_and_the_aliased_one_has_no_error(rows):
    X, y, _ = rows
    frame = pd.DataFrame(X, columns=["age", "höhe", "mass", "tilt"]).assign(twice=2 * X[:, 0])
    model = warpfit.LinearRegression().fit(frame, pd.Series(y, name="price"))
    assert model.aliased_ == [4]
    assert np.isnan(model.std_errors_[4])
    assert all(name in model.summary() for name in [*frame.columns, "price"])


def test_clusters_must_match_the_covariance_and_the_rows(rows):
    X, y, _ = rows
    with pytest.raises(ValueError, match="cov_type"):
        warpfit.LinearRegression().fit(X, y, clusters=np.arange(200))
    for clusters in (None, np.zeros(200), np.arange(199), np.r_[np.nan, 1:200], np.ones((200, 2))):
        with pytest.raises(ValueError, match="cluster"):
            warpfit.LinearRegression(cov_type="cluster").fit(X, y, clusters=clusters)


def test_an_answer_beyond_float64_is_an_error(rows):
    X, y, _ = rows
    with pytest.raises(np.linalg.LinAlgError):
        warpfit.LinearRegression().fit(X * 1e-200, y * 1e200)
