"""What the estimators that are trained by gradient descent share."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from . import _core
from ._arrays import Matrix
from ._parameters import choice, count, flag, number

_SCALINGS = {
    "auto": _core.Scaling.automatic,
    "standard": _core.Scaling.standard,
    "minmax": _core.Scaling.minmax,
    "none": _core.Scaling.none,
    True: _core.Scaling.automatic,
    False: _core.Scaling.none,
    None: _core.Scaling.none,
}


def training_options(estimator: Any, *, one_epoch: bool) -> _core.TrainingOptions:
    """From the parameters that SGDRegressor and MLPRegressor have in common, but for the seed."""
    options = _core.TrainingOptions()
    options.scaling = choice(estimator, "scale", _SCALINGS)
    options.shuffle = flag(estimator, "shuffle")
    options.incremental = one_epoch
    options.epochs = 1 if one_epoch else count(estimator, "max_iter")
    if flag(estimator, "early_stopping"):
        if one_epoch:
            raise ValueError("partial_fit does not support early_stopping=True")
        fraction = number(estimator, "validation_fraction", positive=True, below=1)
        options.validation_fraction = fraction
    if estimator.verbose:
        options.on_epoch = _print_epoch
    return options


def set_precision(options: _core.TrainingOptions, x: Matrix) -> None:
    """As in scikit-learn, the arithmetic is in the type of X. Scaling precedes the rounding."""
    is_float32 = x.is_widened or x.data.dtype == "float32"
    options.precision = _core.ScalarType.float32 if is_float32 else _core.ScalarType.float64


def draw_seed(random: np.random.RandomState) -> int:
    return int(random.randint(2**31))


def check_status(
    estimator: Any, fit: _core.TrainingSummary, options: _core.TrainingOptions, rate_name: str
) -> None:
    """`rate_name` is the estimator's parameter for the learning rate."""
    if fit.status == "diverged":
        if "learning rate" not in fit.advice:
            raise ValueError(fit.advice)
        advice = f"Reduce {rate_name}"
        if options.scaling != _core.Scaling.automatic:
            advice += f", or train a new estimator with scale='auto', not {estimator.scale!r}"
        raise ValueError(f"Training diverged with {rate_name}={options.learning_rate}. {advice}.")
    if fit.status == "epoch_limit" and options.tolerance is not None:
        message = (
            f"Maximum iterations ({options.epochs}) reached before convergence. "
            "Consider increasing max_iter to improve the fit."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=4)


def _print_epoch(report: _core.EpochReport) -> bool:
    print(f"Iteration {report.epoch}, loss = {report.loss:.8f}")
    return True
