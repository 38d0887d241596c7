"""The elastic net, and quantile, Huber and two-stage fits, against scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import warpfit
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from statsmodels.sandbox.regression.gmm import IV2SLS


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ElasticNet", {"alpha": 0.3, "tol": 1e-14, "max_iter": 10**5}),
        ("Lasso", {"alpha": 0.3, "tol": 1e-14, "max_iter": 10**5}),
        ("ElasticNetCV", {"l1_ratio": 0.9, "cv": 3, "tol": 1e-14, "max_iter": 10**5}),
        ("QuantileRegressor", {"quantile": 0.2, "alpha": 0.05}),
        ("QuantileRegressor", {"alpha": 0}),
    ],
)
def test_the_optimum_is_scikit_learns(rows, name, parameters, intercept):
    got, want = (
        getattr(module, name)(fit_intercept=intercept, **parameters).fit(*rows)
        for module in (warpfit, linear_model)
    )
    assert_allclose(got.predict(rows[0]), want.predict(rows[0]), atol=1e-8)
    assert_allclose(got.coef_, want.coef_, atol=1e-9)
    assert_array_equal(got.coef_ == 0, want.coef_ == 0)
    if name == "ElasticNetCV":
        assert_allclose(got.alphas_, want.alphas_)
        assert_allclose(got.cv_rmse_**2, want.mse_path_.mean(axis=1))
        assert got.alpha_ == pytest.approx(want.alpha_)


def test_each_quantile_has_statsmodels_errors(rows):
    X, y, _ = rows
    quantiles = [0.1, 0.5, 0.75]
    got = warpfit.QuantileRegressor(quantile=quantiles, alpha=0).fit(X, y)
    for k, quantile in enumerate(quantiles):
        # Its reweighting stops about 1e-6 short of the optimum.
        want = sm.QuantReg(y, sm.add_constant(X)).fit(quantile, p_tol=1e-10, max_iter=10**4)
        assert_allclose(got.predict(X)[:, k], want.fittedvalues, atol=1e-4)
        assert_allclose(got.inference_[k].covariance(), want.cov_params(), rtol=1e-4)
        assert_allclose(got.std_errors_[k], want.bse[1:], rtol=1e-5)
        assert 0 <= got.dual_gap_[k] < 1e-10 * got.objective_[k]
    assert got.summary().count("Check loss") == 3


@pytest.mark.parametrize("threshold", [0.8, 1.345])
def test_huber_is_statsmodels_rlm(rows, threshold):
    X, y, _ = rows
    got = warpfit.HuberRegression(threshold=threshold).fit(X, y)
    want = sm.RLM(y, sm.add_constant(X), sm.robust.norms.HuberT(threshold)).fit(200, tol=1e-13)
    assert_allclose(got.inference_.coefficients, want.params, rtol=1e-7)
    assert_allclose(got.inference_.covariance(), want.cov_params(), rtol=1e-7)
    assert got.scale_ == pytest.approx(want.scale, rel=1e-8)


@pytest.mark.parametrize("model", [warpfit.QuantileRegressor(alpha=0), warpfit.HuberRegression()])
def test_the_scale_of_the_weights_changes_no_error(rows, model):
    X, y, weights = rows
    for first, second in [(None, np.full(200, 7.0)), (weights, weights * 1e-30)]:
        want = model.fit(X, y, first).std_errors_
        assert_allclose(model.fit(X, y, second).std_errors_, want, rtol=1e-8)


@pytest.fixture
def confounded():
    """Column 1 is confounded, and 0 and 3 are its instruments."""
    random = np.random.default_rng(1)
    X, hidden = random.normal(size=(120, 4)) + 2, random.normal(size=120)
    X[:, 1] += X[:, 0] - X[:, 3] + hidden
    return X, 1 + 2 * X[:, 1] - X[:, 2] + hidden * X[:, 2], random.uniform(0.5, 2, 120)


def test_two_stages_are_statsmodels(confounded):
    X, y, _ = confounded
    frame = pd.DataFrame(X, columns=["z", "price", "income", "cost"])
    got = warpfit.TwoStageLeastSquares(["price"], ["z", "cost"]).fit(frame, y)
    known = sm.add_constant(X[:, [2, 0, 3]])
    want = IV2SLS(y, sm.add_constant(X[:, 1:3]), known).fit()
    assert got.inference_.terms == ["intercept", "price", "income"]
    assert_allclose(got.inference_.covariance(), want.cov_params())
    assert_allclose(got.predict(frame), sm.add_constant(X[:, 1:3]) @ want.params)
    assert_allclose(got.std_errors_, [np.nan, *want.bse[1:], np.nan])
    test = sm.OLS(X[:, 1], known).fit().f_test(np.eye(4)[2:])
    (stage,) = got.first_stages_
    assert_allclose([stage.f_statistic, stage.f_p_value], [test.fvalue, test.pvalue])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("cov_type", ["classical", "hc0", "hc1", "cluster", "hac"])
def test_two_stage_errors_are_a_sandwich_of_the_structural_residuals(
    confounded, cov_type, intercept
):
    X, y, weights = confounded
    clusters = np.arange(120) % 17 if cov_type == "cluster" else None
    model = warpfit.TwoStageLeastSquares(
        [1], [0, 3], fit_intercept=intercept, cov_type=cov_type, lags=2
    )
    got = model.fit(X, y, weights, clusters).inference_

    terms, known = (sm.add_constant(X[:, j]) if intercept else X[:, j] for j in ([1, 2], [0, 2, 3]))
    predicted = np.transpose([sm.WLS(term, known, weights).fit().fittedvalues for term in terms.T])
    b = sm.WLS(y, predicted, weights).fit().params
    want = sm.WLS(y - (terms - predicted) @ b, predicted, weights).fit(
        cov_type="nonrobust" if cov_type == "classical" else cov_type,
        cov_kwds={"cluster": {"groups": clusters}, "hac": {"maxlags": 2}}.get(cov_type),
        use_t=True,
    )
    assert_allclose([got.coefficients, got.std_errors, got.p_values], [b, want.bse, want.pvalues])
    assert got.f_statistic == pytest.approx(want.f_test(np.eye(len(b))[-2:]).fvalue)


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_a_median_converges_where_dummies_leave_many_optima():
    random = np.random.default_rng(0)
    for _ in range(300):
        level = np.arange(60) % 3
        X = np.column_stack([random.normal(size=(60, 2)), level == 1, level == 2])
        y = (X.sum(axis=1) + random.normal(size=60)).round(1)
        model = warpfit.QuantileRegressor(alpha=0).fit(X, y)
        assert model.dual_gap_ < 2e-9 * model.objective_


def test_features_of_zeros_are_aliased(rows):
    stages = warpfit.TwoStageLeastSquares([0], [1], cov_type="hc1")
    for model in (stages, warpfit.QuantileRegressor(alpha=0), warpfit.HuberRegression()):
        model.set_params(fit_intercept=False).fit(0 * rows[0], rows[1])
        assert not model.coef_.any()
        assert 0 in model.aliased_


def test_weak_instruments_and_fits_that_stop_short_warn(rows):
    X, y, _ = rows
    with pytest.warns(RuntimeWarning, match="x1 are weak"):
        warpfit.TwoStageLeastSquares([0], [3]).fit(X, y)
    for kind in (warpfit.QuantileRegressor, warpfit.HuberRegression):
        with pytest.warns(ConvergenceWarning):
            kind(max_iter=1).fit(X, y)


def test_cross_validation_keeps_its_grid_and_warns_if_it_is_too_short():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 2)) * [1, 2e4]
    with pytest.warns(UserWarning, match="below the default grid"):
        model = warpfit.ElasticNetCV(l1_ratio=1).fit(X, 5 * X[:, 0] + random.normal(size=300))
    assert (len(model.alphas_), model.l1_ratio_) == (100, 1)
