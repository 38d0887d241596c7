"""The statistics of a least-squares fit."""

import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import ArrayLike, Floats, copy_labels_to_host
from ._labels import encode_clusters, read_labels
from ._parameters import count, only


class Dependency(NamedTuple):
    """An aliased term, and the terms of which it is a linear combination."""

    term: str
    explained_by: list[str]


@dataclass(frozen=True, eq=False)
class Inference:
    """Arrays have a value for each of `terms`, and what is aliased or undefined is NaN.

    If y was 2-D, the fields from `coefficients` to `bic` have a first axis for the targets.
    """

    terms: list[str]  # The intercept, if there is one, and then the features.
    coefficients: Floats
    std_errors: Floats
    t_values: Floats
    p_values: Floats
    conf_low: Floats
    conf_high: Floats
    residual_sd: float | Floats
    r_squared: float | Floats
    adjusted_r_squared: float | Floats
    f_statistic: float | Floats
    f_p_value: float | Floats
    log_likelihood: float | Floats
    aic: float | Floats
    bic: float | Floats
    vif: Floats
    df_model: int
    df_residual: int
    df_tests: int
    summary: str = field(repr=False)
    _model: _core.LinearModel = field(repr=False)
    dependencies: tuple[Dependency, ...] = ()

    def covariance(self, target: int = 0) -> Floats:
        """The covariance matrix of one target's coefficients."""
        return _core.covariance_matrix(self._model, np.atleast_2d(self.std_errors).tolist(), target)


def inference_from(fields: dict[str, Any], *, flat: bool) -> Inference:
    model, targets = fields.pop("model"), fields.pop("targets")
    for name in targets[0]:
        values = np.array([target[name] for target in targets])
        fields[name] = values[0] if flat else values
    fields["vif"] = np.array(fields["vif"])
    terms = fields["terms"]
    fields["dependencies"] = tuple(
        Dependency(terms[term], ["intercept"] * has_intercept + [terms[j] for j in explaining])
        for term, has_intercept, explaining in fields["dependencies"]
    )
    if model.has_intercept:
        fields["terms"].insert(0, "intercept")
    return Inference(**fields, _model=model)


class Diagnostics(NamedTuple):
    """Values for the rows of a fit."""

    residuals: Floats  # Shaped as y.
    leverage: Floats
    durbin_watson: float | Floats


def read_times(time: ArrayLike, cov_type: str, row_count: int) -> NDArray[np.int64]:
    """Returns an integer for each row of `time`, in the same order."""
    if cov_type != "hac":
        raise ValueError(f"time needs cov_type='hac'. Got cov_type={cov_type!r} instead.")
    labels = read_labels(time, "time", row_count)
    if labels.on_gpu:
        raise TypeError("time must be in host memory")
    codes = np.ascontiguousarray(labels.codes, np.int64)
    if (missing_rows := np.flatnonzero(codes == np.iinfo(np.int64).min)).size:
        raise ValueError(f"time has a missing value at row {missing_rows[0]}")
    return codes


def read_covariance(estimator: Any, *supported: str | None) -> tuple[Any, int]:
    """Returns the estimator's `cov_type` in lower case, and its `lags`."""
    cov_type = estimator.cov_type
    if not (isinstance(cov_type, str) and (cov_type := cov_type.lower()) in supported):
        only(estimator, "cov_type", *supported)
    if cov_type == "hac":
        return cov_type, count(estimator, "lags", least=0)
    if estimator.lags:
        message = (
            f"lags={estimator.lags!r} has no effect with cov_type={cov_type!r}; it needs 'hac'."
        )
        warnings.warn(message, UserWarning, stacklevel=3)
    return cov_type, 0


def read_clusters(clusters: ArrayLike, cov_type: str | None) -> NDArray[np.int64]:
    if (cov_type == "cluster") != (clusters is not None):
        raise ValueError("Pass clusters to fit if, and only if, cov_type is 'cluster'")
    if clusters is None:
        return np.empty(0, np.int64)
    return encode_clusters(copy_labels_to_host(clusters, "clusters"))
