"""A linear model, trained one row at a time."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, column_or_1d

from . import _core
from ._arrays import ArrayLike, Matrix
from ._estimator import LinearModel
from ._parameters import choice, count, flag, number, only
from ._training import check_status, draw_seed, set_precision, training_options

# Each loss, and the factor that makes it scikit-learn's.
_LOSSES = {"squared_error": (_core.Loss.squared, 0.5), "huber": (_core.Loss.huber, 1.0)}
_SCHEDULES = {"constant": _core.Schedule.constant, "invscaling": _core.Schedule.inverse_time}


class SGDRegressor(LinearModel):
    """Stochastic gradient descent on a linear model, as scikit-learn's SGDRegressor.

    Parameters
    ----------
    loss
        "squared_error" or "huber".
    penalty
        "l2" or None.
    learning_rate
        "invscaling" or "constant".
    average
        Must be False.
    scale
        "auto", "standard", "minmax" or None: how X and y are scaled for training. `alpha`,
        `epsilon` and `tol` act on the scaled data; `coef_` and predictions are in raw units.
    n_jobs, device
        As for LinearRegression.

    The others are as in scikit-learn.
    """

    def __init__(
        self,
        loss: str = "squared_error",
        *,
        penalty: str | None = "l2",
        alpha: float = 0.0001,
        l1_ratio: float | None = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        random_state: Any = None,
        learning_rate: str = "invscaling",
        eta0: float = 0.01,
        power_t: float = 0.25,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        warm_start: bool = False,
        average: bool | int = False,
        scale: str | bool | None = "auto",
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.epsilon = epsilon
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.warm_start = warm_start
        self.average = average
        self.scale = scale
        self.n_jobs = n_jobs
        self.device = device

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        coef_init: ArrayLike = None,
        intercept_init: ArrayLike = None,
    ) -> Self:
        """Trains from zero, from the given coefficients, or with `warm_start` from the last."""
        options = self._options(one_epoch=False)
        x, targets, _ = self._read_rows(X, y, as_fitted=False)
        if flag(self, "warm_start") and hasattr(self, "coef_"):
            coef_init = self.coef_ if coef_init is None else coef_init
            intercept_init = self.intercept_ if intercept_init is None else intercept_init
        self._train(x, targets, options, _make_initial_model(x, coef_init, intercept_init))
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains one epoch on these rows, from the current `coef_` and `intercept_`."""
        options = self._options(one_epoch=True)
        if hasattr(self, "_state"):
            options.resume = self._state
        x, targets, _ = self._read_rows(X, y, as_fitted=hasattr(self, "_state"))
        start = _make_initial_model(x, vars(self).get("coef_"), vars(self).get("intercept_"))
        if start and _serialize_parameters(start) == vars(self).get("_trained_parameters"):
            start = None  # Nothing was assigned, and `_state` has the same model unrounded.
        self._train(x, targets, options, start)
        return self

    def _options(self, *, one_epoch: bool) -> _core.TrainingOptions:
        only(self, "average", False)
        options = training_options(self, one_epoch=one_epoch)
        options.seed = draw_seed(check_random_state(self.random_state))
        options.batch_size = 1
        options.loss, options.loss_factor = choice(self, "loss", _LOSSES)
        if self.loss == "huber":
            options.huber_delta = number(self, "epsilon", positive=True)
        options.l2 = number(self, "alpha") * choice(self, "penalty", {"l2": 0.5, None: 0.0})
        options.learning_rate = number(self, "eta0", positive=True)
        options.schedule = choice(self, "learning_rate", _SCHEDULES)
        options.decay, options.decay_power = 1, number(self, "power_t")  # eta0 / t ** power_t
        options.restore_best = False
        if self.tol is not None and not one_epoch:
            options.tolerance = number(self, "tol")
            options.patience = count(self, "n_iter_no_change")
        return options

    def _train(
        self,
        x: Matrix,
        targets: Matrix,
        options: _core.TrainingOptions,
        start: _core.LinearModel | None,
    ) -> None:
        if targets.ndim != 1:  # For scikit-learn's own warning, or error, about the shape.
            column_or_1d(np.empty((targets.data.rows, targets.data.cols)), warn=True)
        intercept = flag(self, "fit_intercept")
        set_precision(options, x)
        fit = _core.fit_descent(self._machine(), x.data, targets.data, options, intercept, start)
        check_status(self, fit, options, "eta0")
        if options.resume is None:
            self._set_feature_names(x)
            self.t_ = 1.0
        self._state: _core.NetworkModel = fit.state
        model = fit.model
        self.coef_, self.intercept_ = model.coefficients[0], model.intercepts
        self._trained_parameters = _serialize_parameters(model)
        self.n_iter_ = len(fit.loss)
        self.t_ += self.n_iter_ * fit.rows_used
        self.device_ = fit.device


def _serialize_parameters(model: _core.LinearModel) -> bytes:
    return model.coefficients.tobytes() + model.intercepts.tobytes()


def _make_initial_model(
    x: Matrix, coefficients: ArrayLike, intercept: ArrayLike
) -> _core.LinearModel | None:
    if coefficients is None and intercept is None:
        return None
    return _core.LinearModel(
        np.zeros(x.data.cols) if coefficients is None else np.asarray(coefficients, np.float64),
        np.asarray(0 if intercept is None else intercept, np.float64),
    )
