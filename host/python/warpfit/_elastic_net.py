"""The lasso and the elastic net."""

import warnings
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from . import _core
from ._arrays import ArrayLike
from ._outcome import Estimator, Fit, per_target
from ._parameters import count, number, only, refuse

Self = TypeVar("Self", bound="ElasticNet")
SelfCV = TypeVar("SelfCV", bound="ElasticNetCV")


class _Net(Estimator):
    l1_ratio: float

    def _options(self) -> _core.ElasticNetOptions:
        if np.ndim(self.l1_ratio) > 0 or number(self, "l1_ratio") > 1:
            refuse(self, "l1_ratio", "a number in the range [0, 1]")
        return _core.ElasticNetOptions(self.l1_ratio, number(self, "tol"), count(self, "max_iter"))

    def _set_fitted_attributes(self, fit: Fit, *, flat: bool) -> None:
        self._keep_model(fit, flat=flat)
        single = fit["model"].targets == 1
        if single:
            self.coef_ = self.coef_.ravel()  # As scikit-learn's, though not its intercept.
        self.dual_gap_ = per_target(fit["duality_gaps"], flat=single)
        self.n_iter_ = per_target(fit["iterations"], flat=single)


class ElasticNet(_Net):
    """Least squares with L1 and L2 penalties, as scikit-learn's ElasticNet. It reads X once.

    Parameters
    ----------
    alpha, l1_ratio, fit_intercept, max_iter
        As in scikit-learn.
    tol
        Of the duality gap, as a share of the objective. Any value above 1e-10 is taken as that.
    precompute, copy_X, warm_start, random_state, selection
        Without effect: X is never changed, and the optimum does not depend on the way to it.
    positive
        Must be False.
    n_jobs, device
        As for LinearRegression.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.precompute = precompute
        self.max_iter = max_iter
        self.copy_X = copy_X
        self.tol = tol
        self.warm_start = warm_start
        self.positive = positive
        self.random_state = random_state
        self.selection = selection
        self.n_jobs = n_jobs
        self.device = device

    def fit(self: Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the rows."""
        settings = self._settings()
        x, flat, rows = self._read_fit(X, y, sample_weight)
        fit = _core.fit_elastic_net(*rows, *settings)
        self._judge(fit)
        self._set_feature_names(x)
        self._set_fitted_attributes(fit, flat=flat)
        return self

    def _settings(self) -> tuple[float, _core.ElasticNetOptions]:
        only(self, "positive", False)
        only(self, "selection", "cyclic", "random")
        return number(self, "alpha"), self._options()


class Lasso(ElasticNet):
    """ElasticNet with `l1_ratio=1`, as scikit-learn's Lasso."""

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        super().__init__(
            alpha,
            l1_ratio=1.0,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
            n_jobs=n_jobs,
            device=device,
        )


class ElasticNetCV(_Net):
    """ElasticNet at the alpha that K-fold cross-validation picks. It reads X once for them all.

    Parameters
    ----------
    l1_ratio
        One number; 1 gives the lasso.
    alphas
        A list to choose from. The default, 100, is scikit-learn's grid of that many.
    cv
        The count of folds, which are runs of rows, as in KFold. None means 5.
    fit_intercept, max_iter, tol, n_jobs, device
        As for ElasticNet.
    """

    def __init__(
        self,
        *,
        l1_ratio: float = 0.5,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        cv: int | None = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.l1_ratio = l1_ratio
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.cv = cv
        self.n_jobs = n_jobs
        self.device = device

    def fit(self: SelfCV, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> SelfCV:
        """Sets `alpha_`, and for each of `alphas_` a row of `coef_path_` and its `cv_rmse_`."""
        alphas = []
        if np.ndim(self.alphas) == 1 and np.size(self.alphas) > 0:
            alphas = sorted(np.asarray(self.alphas, np.float64).tolist(), reverse=True)
        else:
            only(self, "alphas", 100)
        folds = 5 if self.cv is None else count(self, "cv", least=2)
        x, flat, rows = self._read_fit(X, y, sample_weight)
        if folds > x.data.rows:
            refuse(self, "cv", f"at most n_samples={x.data.rows}")
        fit = _core.cross_validate_elastic_net(*rows, alphas, folds, self._options())
        self._judge(fit)
        if fit["grid_too_short"]:
            message = (
                "An alpha below the default grid has a lower cross-validated error. "
                "Standardize the features, or pass smaller alphas."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._set_feature_names(x)
        self._set_fitted_attributes(fit, flat=flat)
        self.l1_ratio_ = self.l1_ratio
        self.alphas_ = np.array(fit["alphas"])
        self.alpha_ = fit["alphas"][fit["best"]]
        self.cv_rmse_ = np.array(fit["rmse"])
        self.coef_path_ = fit["path"].reshape(-1, *self.coef_.shape)
        return self
