"""Quantile and Huber regression."""

from typing import Any, TypeVar

import numpy as np

from . import _core
from ._arrays import ArrayLike
from ._outcome import Fit, InferringEstimator, names_in, per_target
from ._parameters import count, number, only, refuse

Self = TypeVar("Self", bound="QuantileRegressor")
SelfHuber = TypeVar("SelfHuber", bound="HuberRegression")

_SOLVERS = ("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex")
_ONE_A_QUANTILE = ("coef_", "intercept_", "std_errors_", "objective_", "dual_gap_", "n_iter_")


class QuantileRegressor(InferringEstimator):
    """A quantile of y, as scikit-learn's QuantileRegressor. With `alpha=0` it has standard errors.

    Parameters
    ----------
    quantile
        As in scikit-learn, or a list. For a list, y must be 1-D, the fitted arrays have a first
        axis for the quantiles, `inference_` is a list, and `predict` gives a column for each.
    alpha, fit_intercept
        As in scikit-learn, whose default alpha of 1 is a heavy L1 penalty.
    solver
        Without effect: the optimum is found by an interior-point method.
    solver_options
        Must be None.
    max_iter
        The most interior-point steps.
    level, n_jobs, device
        As for LinearRegression.
    """

    inference_: Any

    def __init__(
        self,
        *,
        quantile: float | ArrayLike = 0.5,
        alpha: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "highs",
        solver_options: None = None,
        max_iter: int = 1000,
        level: float = 0.95,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.quantile = quantile
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.solver_options = solver_options
        self.max_iter = max_iter
        self.level = level
        self.n_jobs = n_jobs
        self.device = device

    def fit(self: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the rows."""
        only(self, "solver", *_SOLVERS)
        only(self, "solver_options", None)
        level = number(self, "level", positive=True, below=1)
        x, flat, rows = self._read_fit(X, y, sample_weight)
        several = np.ndim(self.quantile) == 1 and np.size(self.quantile) > 0
        if several and not flat:
            refuse(self, "quantile", "one number if y is 2-D")
        quantiles = (
            np.asarray(self.quantile, np.float64).tolist()
            if several
            else [number(self, "quantile", positive=True, below=1)]
        )
        fits = _core.fit_quantiles(
            *rows, *names_in(X, y), level, quantiles, number(self, "alpha"), count(self, "max_iter")
        )
        for fit in fits:
            self._judge(fit)
        self._set_feature_names(x)
        each = [self._set_fitted_attributes(fit, flat=flat) for fit in fits]
        if several:
            self.inference_ = [kept["inference_"] for kept in each]
            for name in _ONE_A_QUANTILE:
                setattr(self, name, np.array([kept[name] for kept in each]))
        return self

    def summary(self) -> str:
        """The table of coefficients, errors, tests and intervals, for each quantile."""
        each = self.inference_ if isinstance(self.inference_, list) else [self.inference_]
        text = "\n".join(inference.summary for inference in each)
        if self.alpha > 0:
            text += f"\n  Standard errors need alpha=0, but alpha={self.alpha}.\n"
        return text

    def _set_fitted_attributes(self, fit: Fit, *, flat: bool) -> dict[str, Any]:
        self._keep_model(fit, flat=flat)
        self.objective_ = per_target(fit["objectives"], flat=flat)
        self.dual_gap_ = per_target(fit["duality_gaps"], flat=flat)
        self.n_iter_ = per_target(fit["iterations"], flat=flat)
        return dict(vars(self))


class HuberRegression(InferringEstimator):
    """Huber's robust regression, as statsmodels' default RLM, with its standard errors.

    scikit-learn's HuberRegressor estimates another scale and adds a penalty, so its answers differ.

    Parameters
    ----------
    threshold
        The loss is squared within this many scales of the fit, and linear beyond.
    max_iter
        The most reweightings.
    fit_intercept, level, n_jobs, device
        As for LinearRegression.
    """

    def __init__(
        self,
        *,
        threshold: float = 1.345,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        level: float = 0.95,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.threshold = threshold
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.level = level
        self.n_jobs = n_jobs
        self.device = device

    def fit(
        self: SelfHuber, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> SelfHuber:
        """Fits the rows."""
        level = number(self, "level", positive=True, below=1)
        threshold = number(self, "threshold", positive=True)
        x, flat, rows = self._read_fit(X, y, sample_weight)
        fit = _core.fit_huber(*rows, *names_in(X, y), level, threshold, count(self, "max_iter"))
        self._judge(fit)
        self._set_feature_names(x)
        self._keep_model(fit, flat=flat)
        self.scale_ = per_target(fit["scales"], flat=flat)
        self.n_iter_ = per_target(fit["iterations"], flat=flat)
        return self
