"""Ridge regression."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from . import _core
from ._arrays import ArrayLike
from ._estimator import LinearModel, require_accurate
from ._parameters import flag, number, only, refuse

_SOLVERS = ("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga")


class Ridge(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Least squares with the penalty `alpha * |coef_|²`, as scikit-learn's Ridge.

    Parameters
    ----------
    alpha, fit_intercept
        As in scikit-learn. `alpha` may have a value for each target.
    copy_X, max_iter, tol, solver, random_state
        Without effect: X is never changed, and the optimum is found directly.
    positive
        Must be False.
    n_jobs, device
        As for LinearRegression.
    """

    def __init__(
        self,
        alpha: float | ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the rows."""
        x, targets, weights = self._read_rows(X, y, sample_weight, as_fitted=False)
        fit = _core.fit_ridge(
            self._machine(),
            x.data,
            targets.data,
            weights,
            flag(self, "fit_intercept"),
            self._checked_alphas(targets.data.cols),
        )
        require_accurate(fit)
        self._set_feature_names(x)
        self._set_fitted_attributes(fit, flat=targets.ndim == 1)
        return self

    def _set_fitted_attributes(self, fit: _core.RidgeFit, *, flat: bool) -> None:
        self._keep_coefficients(fit.model, flat=flat)
        if fit.model.targets == 1:
            self.coef_ = self.coef_.ravel()  # As scikit-learn's, though not its intercept.
        self.n_iter_ = None
        self.solver_ = "cholesky"
        self.device_ = fit.device

    def _checked_alphas(self, targets: int) -> list[float]:
        only(self, "positive", False)
        only(self, "solver", *_SOLVERS)
        if not isinstance(self.alpha, (np.ndarray, list, tuple)):
            return [number(self, "alpha")] * targets
        alphas = np.asarray(self.alpha, np.float64).ravel()
        if len(alphas) not in (1, targets):
            refuse(self, "alpha", f"one number, or one for each of the {targets} targets")
        return [float(alpha) for alpha in np.broadcast_to(alphas, targets)]
