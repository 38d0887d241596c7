"""Instrumental variables."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple, TypeVar

import numpy as np

from . import _core
from ._arrays import ArrayLike, Floats
from ._frames import check_index_order
from ._inference import read_clusters, read_covariance, read_times
from ._outcome import Fit, InferringEstimator, names_in
from ._parameters import number, refuse

Self = TypeVar("Self", bound="TwoStageLeastSquares")


class FirstStage(NamedTuple):
    """What the instruments explain of an endogenous column, beyond what the other features do."""

    name: str
    f_statistic: float
    f_p_value: float
    partial_r_squared: float
    weak: bool


class TwoStageLeastSquares(InferringEstimator):
    """Regression on confounded features. X holds both the features and the instruments.

    An instrument has zero in `coef_` and NaN in `std_errors_`, and is not in `inference_`.

    Parameters
    ----------
    endogenous
        The columns of X that are confounded, by position or, in a frame, by name.
    instruments
        The columns that move those, but have no effect of their own on y.
    cov_type
        The standard errors: "classical", "hc0", "hc1", "cluster" or "hac".
    fit_intercept, lags, level, n_jobs, device
        As for LinearRegression.
    """

    def __init__(
        self,
        endogenous: Sequence[int | str],
        instruments: Sequence[int | str],
        *,
        fit_intercept: bool = True,
        cov_type: str = "classical",
        lags: int | None = None,
        level: float = 0.95,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.endogenous = endogenous
        self.instruments = instruments
        self.fit_intercept = fit_intercept
        self.cov_type = cov_type
        self.lags = lags
        self.level = level
        self.n_jobs = n_jobs
        self.device = device

    def fit(
        self: Self,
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
        cov_type, lags = read_covariance(self, "classical", "hc0", "hc1", "cluster", "hac")
        if clusters is not None or time is not None:
            check_index_order(X=X, y=y, clusters=clusters, time=time)
        ids = read_clusters(clusters, cov_type)
        columns, targets = names_in(X, y)
        settings = self._settings(columns)
        x, flat, rows = self._read_fit(X, y, sample_weight)
        if time is not None:
            ids = read_times(time, cov_type, x.data.rows)
        fit = _core.fit_two_stage(*rows, columns, targets, *settings, cov_type, ids, lags)
        self._judge(fit)
        self._set_feature_names(x)
        self._set_fitted_attributes(fit, flat=flat)
        return self

    def _settings(self, columns: list[str]) -> tuple[float, list[int], list[int]]:
        level = number(self, "level", positive=True, below=1)
        endogenous = self._positions("endogenous", columns)
        return level, endogenous, self._positions("instruments", columns)

    def _positions(self, parameter: str, columns: list[str]) -> list[int]:
        listed = getattr(self, parameter)
        if np.ndim(listed) != 1 or not all(isinstance(c, Integral) or c in columns for c in listed):
            refuse(self, parameter, "a list of the positions or names of columns of X")
        return [columns.index(c) if isinstance(c, str) else int(c) for c in listed]

    def _set_fitted_attributes(self, fit: Fit, *, flat: bool) -> None:
        def widen(values: Floats, fill: float) -> Floats:
            wide = np.full((*values.shape[:-1], self.n_features_in_), fill, np.float64)
            wide[..., fit["features"]] = values
            return wide

        self._keep_model(fit, flat=flat)
        self.coef_ = widen(self.coef_, 0)
        self.std_errors_ = widen(self.std_errors_, np.nan)
        self.aliased_ = [fit["features"][term] for term in self.aliased_]
        self.first_stages_ = [FirstStage(*stage) for stage in fit["first_stages"]]
        for stage in self.first_stages_:
            if stage.weak:
                message = (
                    f"The instruments of {stage.name} are weak: the first-stage F is "
                    f"{stage.f_statistic:.3g}. The estimates are biased, and the tests unreliable."
                )
                warnings.warn(message, RuntimeWarning, stacklevel=3)
