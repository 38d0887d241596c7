"""Estimators that fit Dask arrays and frames where their partitions lie, and predict lazily.

Each takes the parameters of its namesake in `warpfit`, and has its attributes. `device` and
`n_jobs` apply to each task, and `n_jobs=None` means one thread, as Dask runs tasks side by side.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Self

import dask
import numpy as np
import pandas
from sklearn.utils.validation import check_is_fitted

from . import _core, _elastic_net, _linear_regression, _ridge, _two_stage
from ._arrays import ArrayLike, Matrix, names_of, read_matrix
from ._columns import Columns
from ._estimator import LinearModel, require_accurate
from ._frames import choose_dtype
from ._parameters import flag, only
from ._partitions import on_partitions, reduce_in_order, with_whole_rows
from ._task import Spread, Task

__all__ = ["ElasticNet", "LinearRegression", "Ridge", "TwoStageLeastSquares"]

# Moments are solved where `fit` was called, which may have no GPU.
_SOLVER = _core.Machine("cpu", 0)


class _Distributed(LinearModel):
    """Sweeps each partition into moments, and merges those."""

    _columns: Columns

    @property
    def levels_(self) -> dict[str, list[str]]:
        """The levels of each text column. `feature_names_in_` has all but the first."""
        check_is_fitted(self)
        return self._columns.levels

    def predict(self, X: ArrayLike) -> ArrayLike:
        """Lazy for Dask: an array for an array, and a series or frame for a frame."""
        if not dask.is_dask_collection(X):
            return super().predict(X)
        X = with_whole_rows(X)
        task = self._fitted_task(X)
        is_frame = hasattr(X, "columns")
        narrow = (choose_dtype(X) if is_frame else X.dtype) == "float32"
        dtype = np.float32 if narrow and not self._has_float64_targets else np.float64
        shape = (0, *task.coef_.shape[:-1])
        if is_frame:
            kind = pandas.Series if len(shape) == 1 else pandas.DataFrame
            empty = kind(np.empty(shape, dtype), X._meta.index)
            return X.map_partitions(partial(task.predict_like, empty), meta=empty)
        empty = np.empty_like(X._meta, dtype, shape=shape)
        layout = {"drop_axis": 1} if len(shape) == 1 else {"chunks": (X.chunks[0], shape[1:])}
        return X.map_blocks(partial(task.predict_like, empty), meta=empty, **layout)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """R² of the predictions for `X`, from sums that each partition makes."""
        if not dask.is_dask_collection(X):
            return super().score(X, y, sample_weight)
        X = with_whole_rows(X)
        tasks = on_partitions(self._fitted_task(X).spreads, X, y=y, sample_weight=sample_weight)
        return _r_squared(reduce_in_order(_concatenate, tasks))

    def _sweep(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike, columns: Columns | None = None
    ) -> tuple[_core.Accumulator, Columns]:
        self._machine()  # Rejects a bad device before any task runs.
        intercept = flag(self, "fit_intercept")
        if np.ndim(y) == 0:
            raise ValueError(f"y must be 1D or 2D. Got {y!r} instead.")
        X = with_whole_rows(X)
        columns = columns or Columns.of(X)
        columns.check(X)
        sweep = partial(Task(columns, self.device, self.n_jobs).sweep, intercept)
        tasks = on_partitions(sweep, X, y=y, sample_weight=sample_weight)
        rows, has_float64_targets = reduce_in_order(partial(_merge_results, intercept), tasks)
        return rows, replace(columns, has_float64_targets=True) if has_float64_targets else columns

    def _remember_columns(self, columns: Columns, y: ArrayLike) -> None:
        self._columns = columns
        self._has_float64_targets = columns.has_float64_targets
        self._target_names = _target_names(y)
        self.n_features_in_ = columns.features
        self.__dict__.pop("feature_names_in_", None)
        if names := columns.feature_names():
            self.feature_names_in_ = np.array(names, object)

    def _fitted_task(self, X: ArrayLike) -> Task:
        """With a copy of the coefficients, so that a later fit does not change lazy results."""
        check_is_fitted(self)
        self._columns.check(X)
        task = Task(self._columns, self.device, self.n_jobs)
        task.coef_, task.intercept_ = np.array(self.coef_), np.array(self.intercept_)
        return task

    def _read_features(self, X: ArrayLike, *, as_fitted: bool) -> Matrix:
        check_is_fitted(self)
        if dask.is_dask_collection(X):
            raise TypeError("This method takes rows in memory. Call it on each partition.")
        return read_matrix(self._columns.encode(X), "X")


class LinearRegression(_Distributed, _linear_regression.LinearRegression):
    """Least squares of a Dask array or frame, with classical errors."""

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> Self:
        """Fits the rows."""
        self._extend(X, y, sample_weight, None)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Adds rows. The first call fixes the levels of text."""
        self._extend(X, y, sample_weight, self.__dict__.get("_fit"))
        return self

    def _extend(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike,
        earlier: _core.LeastSquaresFit | None,
    ) -> None:
        only(self, "cov_type", "classical")  # The others need a second sweep.
        level = self._checked_level()
        rows, columns = self._sweep(X, y, sample_weight, self._columns if earlier else None)
        if earlier is not None:
            rows = _merge(earlier.model.has_intercept, [_core.Accumulator(earlier), rows])
        fit = rows.least_squares(_SOLVER)
        _linear_regression.check_digits(fit)
        self._remember_columns(columns, y)
        self._set_fitted_attributes(fit, level, flat=np.ndim(self.coef_ if earlier else y) == 1)


class Ridge(_Distributed, _ridge.Ridge):
    """Ridge regression of a Dask array or frame."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the rows."""
        flat = np.ndim(y) < 2
        alphas = self._checked_alphas(1 if flat else np.shape(y)[1])
        rows, columns = self._sweep(X, y, sample_weight)
        fit = rows.ridge(_SOLVER, alphas)
        require_accurate(fit)
        self._remember_columns(columns, y)
        self._set_fitted_attributes(fit, flat=flat)
        return self


class ElasticNet(_Distributed, _elastic_net.ElasticNet):
    """The elastic net, or with `l1_ratio=1` the lasso, of a Dask array or frame."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fits the rows."""
        settings = self._settings()
        rows, columns = self._sweep(X, y, sample_weight)
        fit = _core.solve_elastic_net(_SOLVER, rows, *settings)
        self._judge(fit)
        self._remember_columns(columns, y)
        self._set_fitted_attributes(fit, flat=np.ndim(y) == 1)
        return self


class TwoStageLeastSquares(_Distributed, _two_stage.TwoStageLeastSquares):
    """Instrumental variables in a Dask array or frame, with classical errors.

    `endogenous` and `instruments` refer to `feature_names_in_`, where text is `column=level`.
    """

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> Self:
        """Fits the rows."""
        only(self, "cov_type", "classical")  # The others need a second sweep.
        columns = Columns.of(with_whole_rows(X))
        names = columns.feature_names()
        settings = self._settings(names)
        rows, columns = self._sweep(X, y, sample_weight, columns)
        fit = _core.solve_two_stage(_SOLVER, rows, names, _target_names(y), *settings)
        self._judge(fit)
        self._remember_columns(columns, y)
        self._set_fitted_attributes(fit, flat=np.ndim(y) == 1)
        return self


def _target_names(y: ArrayLike) -> list[str]:
    return names_of(y) if hasattr(y, "index") else []


def _merge(intercept: bool, parts: Sequence[_core.Accumulator]) -> _core.Accumulator:
    total = _core.Accumulator(intercept)  # A task may run twice, so it must not change its input.
    for part in parts:
        total.merge(part)
    return total


def _merge_results(
    intercept: bool, results: Sequence[tuple[_core.Accumulator, bool]]
) -> tuple[_core.Accumulator, bool]:
    return _merge(intercept, [rows for rows, _ in results]), any(flag for _, flag in results)


def _concatenate(lists: Sequence[list[Spread]]) -> list[Spread]:
    return list(chain.from_iterable(lists))


def _r_squared(spreads: list[Spread]) -> float:
    if not spreads:
        raise ValueError("There is no row to score")
    weights, means, squares, errors = map(np.array, zip(*spreads, strict=True))
    total = squares.sum(0) + weights @ (means - weights @ means / weights.sum()) ** 2
    unexplained = errors.sum(0)
    # As in scikit-learn, a constant target scores one if it is matched, and otherwise zero.
    share = np.divide(unexplained, total, out=np.sign(unexplained), where=total > 0)
    return float(np.mean(1 - share))
