"""Many regressions in one call: one for each group of rows, or for each window."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from . import _arrays, _core, _dlpack
from ._arrays import ArrayLike, Matrix
from ._estimator import _DEFAULT_THREADS
from ._frames import check_index_order
from ._labels import match_keys, read_labels

_TERM_OUTPUTS = ("coefficients", "std_errors")
_OUTPUTS = (*_TERM_OUTPUTS, "residual_sd", "r_squared", "rmse", "fitted", "residuals")


class ManyStatus(IntEnum):
    """How one of many fits ended. From TOO_FEW_ROWS on, its numbers are NaN."""

    OK = 0
    RANK_DEFICIENT = 1
    TOO_FEW_ROWS = 2
    INFINITE_VALUE = 3
    INACCURATE = 4
    INCOMPLETE_WINDOW = 5
    DROPPED = 6


@dataclass(frozen=True)
class ManyFits:
    """Arrays of X's library and device, with a first axis of fits. Those not asked for are None.

    A 2-D y adds an axis of targets. `coefficients` and `std_errors` end with one of terms: the
    intercept, if there is one, and then the features. `fitted` and `residuals` are by X's rows.
    """

    status: ArrayLike
    rows_used: ArrayLike
    coefficients: ArrayLike
    std_errors: ArrayLike
    residual_sd: ArrayLike
    r_squared: ArrayLike
    rmse: ArrayLike
    fitted: ArrayLike
    residuals: ArrayLike
    fit_intercept: bool
    feature_names: list[str]
    rows_dropped: int
    device: str
    # Fits x targets, if y has several columns and a NaN. `status` is then each fit's worst.
    target_status: ArrayLike = field(default=None, kw_only=True)
    target_rows_used: ArrayLike = field(default=None, kw_only=True)


@dataclass(frozen=True)
class GroupedFits(ManyFits):
    """A fit for each of `keys`, a NumPy array in ascending order."""

    keys: NDArray[Any] = field(repr=False)

    def predict(
        self, X: ArrayLike, groups: ArrayLike, *, device: str = "auto", n_jobs: int | None = None
    ) -> ArrayLike:
        """Each row by the fit of its key, in float64; NaN for a key that has none."""
        if self.coefficients is None:
            raise ValueError("predict needs 'coefficients' among the outputs of the fit")
        names = _arrays.names_of(X)
        if names and self.feature_names and names != self.feature_names:
            raise ValueError(f"X has the columns {names}, but the fit had {self.feature_names}")
        x, machine = _arrays.read_matrix(X, "X"), _machine(device, n_jobs)
        grouping, keys = _group(machine, x, groups, None)
        table = self._coefficient_table(machine)[match_keys(keys, self.keys)]
        found = _core.predict_groups(machine, x.data, grouping, table, self.fit_intercept)
        return _dlpack.convert_like(x.library_array, found, (-1, *self.coefficients.shape[1:-1]))

    def _coefficient_table(self, machine: _core.Machine) -> _arrays.Floats:
        """On the host, with zeros for aliased terms, and a last row of NaN."""
        with _dlpack.enable_64_bits(_dlpack.library_of(self.coefficients)):
            flat = self.coefficients.reshape((len(self.keys), -1))
        table = np.asarray(_arrays.to_host(flat, "coefficients", machine))
        table = table.reshape(len(table), -1, self.coefficients.shape[-1])
        fitted = ~np.isnan(table).all(axis=2, keepdims=True)
        table = np.where(np.isnan(table) & fitted, 0, table)
        return np.vstack([table, np.full_like(table[:1], np.nan)])


def fit_groups(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike = None,
    *,
    offsets: ArrayLike = None,
    sample_weight: ArrayLike = None,
    fit_intercept: bool = True,
    alpha: float = 0.0,
    min_rows: int | None = None,
    outputs: Collection[str] = ("coefficients",),
    device: str = "auto",
    n_jobs: int | None = None,
) -> GroupedFits:
    """A least squares fit, or with `alpha` a ridge fit, of each group of rows.

    `groups` has each row's key, in any order. For rows that are grouped already, `offsets` may
    stand in for it: group g is rows offsets[g]:offsets[g + 1]. A row with a NaN does not count, and
    a fit needs `min_rows` that do: by default, as many as its terms. `outputs` names the arrays of
    ManyFits to compute.
    """
    if (groups is None) == (offsets is None):
        raise ValueError("give either groups or offsets")
    x, machine = _arrays.read_matrix(X, "X"), _machine(device, n_jobs)
    if offsets is None:
        grouping, keys = _group(machine, x, groups, None)
    else:
        whole = np.asarray(_arrays.copy_labels_to_host(offsets, "offsets"))
        if whole.ndim != 1 or whole.dtype.kind not in "iu":
            raise ValueError("offsets must be a 1-D array of integers, from 0 to the count of rows")
        grouping = _core.group_offsets(machine, x.data, np.ascontiguousarray(whole, np.int64))
        keys = grouping.keys
    if len(keys) == 0:
        raise ValueError("every key in groups is missing")
    options = _core_options(fit_intercept, alpha, min_rows, outputs)
    found = _fit(machine, x, y, sample_weight, grouping, options, (False, None, False))
    return GroupedFits(**found, fit_intercept=fit_intercept, keys=keys)


def fit_rolling(
    X: ArrayLike,
    y: ArrayLike,
    window: int | None,
    *,
    groups: ArrayLike = None,
    time: ArrayLike = None,
    partial: bool = False,
    sample_weight: ArrayLike = None,
    fit_intercept: bool = True,
    alpha: float = 0.0,
    min_rows: int | None = None,
    outputs: Collection[str] = ("coefficients",),
    device: str = "auto",
    n_jobs: int | None = None,
) -> ManyFits:
    """For each row, a fit of the `window` rows that end there; with None, of all rows so far.

    No window crosses `groups`, and `time` orders the rows within each. `partial` also fits the
    shorter windows at the start. The rest is as for `fit_groups`.
    """
    _check_row_count(window, "window")
    x, machine = _arrays.read_matrix(X, "X"), _machine(device, n_jobs)
    if partial and window is not None and window > x.data.rows:
        window = None  # Every window is then an expanding one.
    grouping = None if groups is None and time is None else _group(machine, x, groups, time)[0]
    options = _core_options(fit_intercept, alpha, min_rows, outputs)
    found = _fit(machine, x, y, sample_weight, grouping, options, (True, window, bool(partial)))
    return ManyFits(**found, fit_intercept=fit_intercept)


def _machine(device: str, n_jobs: int | None) -> _core.Machine:
    return _core.Machine(device, _DEFAULT_THREADS if n_jobs is None else effective_n_jobs(n_jobs))


def _check_row_count(count: Any, name: str) -> None:
    is_integer = isinstance(count, Integral) and not isinstance(count, np.timedelta64)
    if count is not None and not (is_integer and -(2**63) < count < 2**63):
        raise ValueError(f"{name} is {count!r}; it must be a whole number of rows, or None")


def _core_options(
    intercept: bool, alpha: float, min_rows: int | None, outputs: Collection[str]
) -> _core.ManyOptions:
    _check_row_count(min_rows, "min_rows")
    if not isinstance(alpha, Real):
        raise ValueError(f"alpha is {alpha!r}; it must be one number")
    wanted = {outputs} if isinstance(outputs, str) else set(outputs)
    if unknown := wanted.difference(_OUTPUTS):
        raise ValueError(f"outputs has {sorted(unknown)}; it may have {', '.join(_OUTPUTS)}")
    return _core.ManyOptions(bool(intercept), alpha, min_rows, *(n in wanted for n in _OUTPUTS))


def _group(
    machine: _core.Machine, x: Matrix, groups: ArrayLike, time: ArrayLike
) -> tuple[_core.Groups, NDArray[Any]]:
    """The groups, and their keys as the user knows them."""
    check_index_order(X=x.source, groups=groups, time=time)
    keys = None if groups is None else read_labels(groups, "groups", x.data.rows)
    times = None if time is None else read_labels(time, "time", x.data.rows)
    places = {labels.on_gpu for labels in (keys, times) if labels}
    if len(places) > 1:
        raise ValueError("groups and time must both be on the host, or both on the GPU")
    found = _core.group_labels(
        machine, x.data, keys and keys.codes, times and times.codes, True in places
    )
    return found, keys.decode(found.keys) if keys else found.keys


def _fit(
    machine: _core.Machine,
    x: Matrix,
    y: ArrayLike,
    sample_weight: ArrayLike,
    grouping: _core.Groups | None,
    options: _core.ManyOptions,
    windows: tuple[bool, int | None, bool],
) -> dict[str, Any]:
    x, targets, weights = _arrays.read_fit_data(x, y, sample_weight)
    found = _core.fit_many(machine, x.data, targets.data, weights, grouping, options, *windows)
    each = (targets.data.cols,) if targets.ndim == 2 else ()
    for name in ("status", "rows_used"):
        found[name] = _dlpack.convert_like(x.library_array, found[name])
    fits = found["status"].shape[0]
    for name in (*_OUTPUTS, "target_status", "target_rows_used"):
        if found[name] is not None:
            shape = (fits, *each, -1) if name in _TERM_OUTPUTS else (-1, *each)
            found[name] = _dlpack.convert_like(x.library_array, found[name], shape)
    dropped = grouping.rows_dropped if grouping else 0
    return found | {"feature_names": _arrays.names_of(x.source), "rows_dropped": dropped}
