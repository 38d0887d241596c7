"""Least squares, with inference."""

import threading
import warnings
from concurrent.futures import Future
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.utils.validation import check_is_fitted

from . import _core, _dlpack
from ._arrays import ArrayLike, Floats, names_of, read_weights
from ._estimator import LinearModel, require_accurate
from ._frames import check_index_order
from ._inference import (
    Diagnostics,
    Inference,
    inference_from,
    read_clusters,
    read_covariance,
    read_times,
)
from ._parameters import flag, number, only

_COVARIANCES = ("classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac", None)
_MIN_DIGITS = 6
_MIN_THREADED_FEATURES = 500


class LinearRegression(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Least squares, as scikit-learn's LinearRegression, with standard errors and `partial_fit`.

    Parameters
    ----------
    fit_intercept, copy_X, tol, positive
        As in scikit-learn. X is never changed, and `tol` and `positive` must keep their defaults.
    n_jobs
        CPU threads. None means OMP_NUM_THREADS, or else every core.
    cov_type
        The standard errors: "classical", "hc0" to "hc3", "cluster" or "hac". None fits the
        coefficients alone, which is faster on wide data.
    lags
        Of Newey-West's errors, for `cov_type="hac"`.
    level
        Of the intervals.
    device
        "auto", "cpu", "cuda" or "cuda:N".
    """

    _inference: Inference | None  # The classical kind waits until it is asked for.

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        positive: bool = False,
        cov_type: str | None = "classical",
        lags: int | None = None,
        level: float = 0.95,
        device: str = "auto",
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive
        self.cov_type = cov_type
        self.lags = lags
        self.level = level
        self.device = device

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        clusters: ArrayLike = None,
        time: ArrayLike = None,
    ) -> Self:
        """Fits the rows.

        `clusters` has each row's label, for `cov_type="cluster"`. `time` has each row's time, for
        `cov_type="hac"`; repeated times give Driscoll-Kraay standard errors.
        """
        if clusters is not None or time is not None:
            check_index_order(X=X, y=y, clusters=clusters, time=time)
        self._solve(X, y, sample_weight, clusters, None, time)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Adds rows. The model is then the exact fit of these and all earlier ones."""
        only(self, "cov_type", "classical")  # The others need every row again.
        earlier = self.__dict__.get("_fit")
        if earlier is not None:
            self._require_moments(ValueError)
            only(self, "fit_intercept", earlier.model.has_intercept)
        self._solve(X, y, sample_weight, None, earlier)
        return self

    @property
    def inference_(self) -> Inference:
        """Standard errors, tests, intervals and measures of fit."""
        check_is_fitted(self)
        self._require_moments(AttributeError)
        if self._inference is None:
            self._inference = self._describe(
                _infer_interruptibly(self._fit, self._level, self.n_features_in_)
            )
        return self._inference

    @property
    def std_errors_(self) -> Floats:
        """The standard errors of `coef_`, in its shape. `inference_` has the intercept's too."""
        return self.inference_.std_errors[..., -self.n_features_in_ :]

    def summary(self) -> str:
        """The table of coefficients, errors, tests and intervals."""
        return self.inference_.summary

    def predict_interval(
        self,
        X: ArrayLike,
        kind: str = "confidence",
        level: float | None = None,
        sample_weight: ArrayLike = None,
    ) -> tuple[ArrayLike, ArrayLike]:
        """The lower and upper ends, for the mean ("confidence") or a new row ("prediction").

        A new row's variance is inverse to its `sample_weight`, by default the mean training weight.
        Both ends are NaN for a row that violates a linear dependency of the training features.
        """
        if kind not in ("confidence", "prediction"):
            raise ValueError(f"kind must be 'confidence' or 'prediction'. Got {kind!r} instead.")
        x = self._widen_for_prediction(self._read_features(X, as_fitted=True))
        if sample_weight is not None:
            check_index_order(X=X, sample_weight=sample_weight)
        model = self.inference_._model
        level = self._level if level is None else level
        weights = read_weights(sample_weight, x.data)
        fill = partial(_core.predict_interval, model, kind == "prediction", level, weights)
        out = self._fill(x, 3 * model.targets, fill)  # A prediction and its two ends, in turn.
        with _dlpack.enable_64_bits(_dlpack.library_of(out)):
            return (out[:, 1], out[:, 2]) if self.coef_.ndim == 1 else (out[:, 1::3], out[:, 2::3])

    def diagnose(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Diagnostics:
        """Residuals, leverage and Durbin-Watson, from the data that was fitted."""
        x, targets, weights = self._read_rows(X, y, sample_weight, as_fitted=True)
        self._require_moments(ValueError)
        residuals, leverage, durbin_watson = _core.diagnose(
            self._machine(), x.data, targets.data, weights, self._fit
        )
        if targets.ndim == 1:
            return Diagnostics(residuals[0], leverage, durbin_watson[0])
        return Diagnostics(residuals.T, leverage, durbin_watson)

    def _solve(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike,
        clusters: ArrayLike,
        earlier: _core.LeastSquaresFit | None,
        time: ArrayLike = None,
    ) -> None:
        level = self._checked_level()
        cov_type, lags = read_covariance(self, *_COVARIANCES)
        ids = read_clusters(clusters, cov_type)
        x, targets, weights = self._read_rows(X, y, sample_weight, as_fitted=earlier is not None)
        rows = (self._machine(), x.data, targets.data, weights)
        if time is not None:
            ids = read_times(time, cov_type, x.data.rows)

        if earlier is None:
            fit = _core.fit_least_squares(*rows, flag(self, "fit_intercept"), cov_type is None)
        else:
            fit = _core.extend_least_squares(*rows, earlier)
        check_digits(fit)
        robust = None
        if cov_type not in ("classical", None):
            robust = _core.infer_robust(*rows, fit, cov_type, level, ids, lags)

        if earlier is None:
            self._set_feature_names(x)
            self._target_names = [] if type(y) is np.ndarray else names_of(y)
        self._set_fitted_attributes(fit, level, flat=(self.coef_ if earlier else targets).ndim == 1)
        if robust is not None:
            self._inference = self._describe(robust)

    def _require_moments(self, error_type: type[Exception]) -> None:
        if not self._fit.has_moments:
            raise error_type(
                "The model was fitted with cov_type=None, which computes the coefficients alone. "
                "Fit it with another cov_type."
            )

    def _checked_level(self) -> float:
        only(self, "tol", 1e-6)
        only(self, "positive", False)
        return number(self, "level", positive=True, below=1)

    def _set_fitted_attributes(
        self, fit: _core.LeastSquaresFit, level: float, *, flat: bool
    ) -> None:
        model = fit.model
        self._keep_coefficients(model, flat=flat)
        self._fit = fit
        self._level = level
        self.rank_ = fit.rank - model.has_intercept
        self.aliased_ = fit.aliased
        self.device_ = fit.device
        self._inference = None

    def _describe(self, inference: _core.Inference) -> Inference:
        features = list(getattr(self, "feature_names_in_", []))
        fields = inference.fields(self._fit, features, self._target_names)
        return inference_from(fields, flat=self.coef_.ndim == 1)


def _infer_interruptibly(
    fit: _core.LeastSquaresFit, level: float, feature_count: int
) -> _core.Inference:
    """`infer` polls for no signal, so on wide data a worker thread runs it while this one waits."""
    if feature_count < _MIN_THREADED_FEATURES:
        return _core.infer(fit, level)
    future: Future[_core.Inference] = Future()

    def run_inference() -> None:
        try:
            future.set_result(_core.infer(fit, level))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_inference, daemon=True).start()
    return future.result()


def check_digits(fit: _core.LeastSquaresFit) -> None:
    require_accurate(fit)
    if fit.digits < _MIN_DIGITS:
        message = f"The coefficients have only about {fit.digits:.0f} correct digits."
        warnings.warn(message, RuntimeWarning, stacklevel=4)
