"""What the elastic net, and the quantile, Huber and two-stage estimators, do with a result."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin
from sklearn.exceptions import ConvergenceWarning

from . import _core
from ._arrays import ArrayLike, Floats, Matrix, names_of
from ._estimator import LinearModel, reject_inaccurate
from ._inference import Inference, inference_from
from ._parameters import flag

Fit = dict[str, Any]
Rows = tuple[_core.Machine, _core.Data, _core.Data, _core.Data | None, bool]


class Estimator(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Reads the data for, and judges, the fits that the engine returns as dicts."""

    def _read_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike
    ) -> tuple[Matrix, bool, Rows]:
        """X, whether y is 1-D, and the first arguments of every fit."""
        x, targets, weights = self._read_rows(X, y, sample_weight, as_fitted=False)
        rows = (self._machine(), x.data, targets.data, weights, flag(self, "fit_intercept"))
        return x, targets.ndim == 1, rows

    def _judge(self, fit: Fit) -> None:
        if fit["inaccurate"]:
            reject_inaccurate()
        if not fit["converged"]:
            message = f"{type(self).__name__} did not converge; try a larger max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _keep_model(self, fit: Fit, *, flat: bool) -> None:
        self._keep_coefficients(fit["model"], flat=flat)
        self.device_ = fit["device"]


class InferringEstimator(Estimator):
    """With standard errors."""

    inference_: Inference

    def summary(self) -> str:
        """The table of coefficients, errors, tests and intervals."""
        return self.inference_.summary

    def _keep_model(self, fit: Fit, *, flat: bool) -> None:
        super()._keep_model(fit, flat=flat)
        self.aliased_ = fit["aliased"]
        self.inference_ = inference_from(fit["inference"], flat=flat)
        self.std_errors_: Floats = self.inference_.std_errors[..., -self.coef_.shape[-1] :]


def names_in(X: ArrayLike, y: ArrayLike) -> tuple[list[str], list[str]]:
    """Of the features and the targets; empty where they have none."""
    return names_of(X), names_of(y)


def per_target(values: list[Any], *, flat: bool) -> Any:
    return values[0] if flat else np.array(values)
