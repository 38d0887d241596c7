"""What every estimator does with its data. The engine does the rest."""

import os
from typing import Any, NoReturn

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _arrays, _core
from ._arrays import ArrayLike, Floats, Matrix
from ._frames import check_index_order
from ._parameters import count, refuse

_MAX_THREADS = 1024
# joblib sets this in its workers, so that they do not each take every core.
_THREAD_LIMIT = os.environ.get("OMP_NUM_THREADS", "")
_DEFAULT_THREADS = int(_THREAD_LIMIT) if _THREAD_LIMIT.isdecimal() else 0


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A fit changes no attribute until it has succeeded."""

    device: str
    n_jobs: int | None
    n_features_in_: int
    device_: str
    _has_float64_targets = False

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """R² of the predictions for `X`."""
        check_index_order(X=X, y=y, sample_weight=sample_weight)
        machine = self._machine()
        predictions = _arrays.to_host(self.predict(X), "X", machine)
        weights = _arrays.to_host(sample_weight, "sample_weight", machine)
        return float(r2_score(_arrays.to_host(y, "y", machine), predictions, sample_weight=weights))

    def _machine(self) -> _core.Machine:
        if not isinstance(self.device, str):
            refuse(self, "device", "'auto', 'cpu', 'cuda' or 'cuda:N'")
        if self.n_jobs is None:
            return _core.Machine(self.device, _DEFAULT_THREADS)
        jobs = count(self, "n_jobs", least=-_MAX_THREADS, most=_MAX_THREADS)
        return _core.Machine(self.device, jobs if jobs > 0 else effective_n_jobs(jobs))

    def _read_features(self, X: ArrayLike, *, as_fitted: bool) -> Matrix:
        """With `as_fitted`, X must have the columns that the model was fitted on."""
        if as_fitted and "n_features_in_" not in self.__dict__:
            check_is_fitted(self)
        named = type(X) is not np.ndarray or "feature_names_in_" in self.__dict__
        if as_fitted and named:
            validate_data(self, X, reset=False, skip_check_array=True, ensure_2d=False)
        x = _arrays.read_matrix(X, "X")
        if as_fitted and x.data.cols != getattr(self, "n_features_in_", x.data.cols):
            raise ValueError(
                f"X has {x.data.cols} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input."
            )
        return x

    def _read_rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None, *, as_fitted: bool
    ) -> tuple[Matrix, Matrix, _core.Data | None]:
        x = self._read_features(X, as_fitted=as_fitted)
        if y is None:
            raise ValueError(
                f"This {type(self).__name__} estimator "
                "requires y to be passed, but the target y is None."
            )
        return _arrays.read_fit_data(x, y, sample_weight)

    def _widen_for_prediction(self, x: Matrix) -> Matrix:
        return _arrays.widen(x) if self._has_float64_targets and x.data.dtype == "float32" else x

    def _set_feature_names(self, x: Matrix) -> None:
        if type(x.source) is np.ndarray:
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, x.source, skip_check_array=True, ensure_2d=False)
        self.n_features_in_ = x.data.cols
        self._has_float64_targets = x.has_float64_targets


class LinearModel(Regressor):
    """Predicts from `coef_` and `intercept_`, which a user may change."""

    coef_: Floats
    intercept_: Any

    def predict(self, X: ArrayLike) -> ArrayLike:
        """Predictions, with the array library, device and floating-point type of `X`."""
        x = self._widen_for_prediction(self._read_features(X, as_fitted=True))
        model = _core.LinearModel(np.asarray(self.coef_), np.asarray(self.intercept_))
        return self._fill(x, None if np.ndim(self.coef_) == 1 else model.targets, model.predict)

    def _fill(self, x: Matrix, columns: int | None, fill: _arrays.Fill) -> ArrayLike:
        machine = self._machine()
        out = _arrays.fill_beside(x, columns, machine, fill)
        # A NaN or an infinity in a row reaches its prediction, so X need not be read twice.
        if not _arrays.is_sum_finite(out):
            _arrays.require_finite(x, machine)
        return out

    def _keep_coefficients(self, model: _core.LinearModel, *, flat: bool) -> None:
        self.coef_ = model.coefficients[0] if flat else model.coefficients
        if not model.has_intercept:
            self.intercept_ = 0.0
        else:
            self.intercept_ = model.intercepts[0] if flat else model.intercepts


def require_accurate(fit: _core.LeastSquaresFit | _core.RidgeFit) -> None:
    if fit.inaccurate:
        reject_inaccurate()


def reject_inaccurate() -> NoReturn:
    raise np.linalg.LinAlgError(
        "No digit of the coefficients can be trusted: they are beyond the range of float64, or "
        "the features are too nearly collinear. Rescale or drop features."
    )
