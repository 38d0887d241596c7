"""What a Dask worker does with one partition."""

from typing import NamedTuple

import numpy as np
import pandas

from . import _core
from ._arrays import ArrayLike, Floats, Matrix, read_matrix, to_host
from ._columns import Columns
from ._estimator import LinearModel


class Spread(NamedTuple):
    """What R² needs of some rows. The arrays have a value for each target."""

    weight: float
    mean: Floats
    squares: Floats  # About that mean.
    errors: Floats


class Task(LinearModel):
    """As much of an estimator as a worker needs. To predict, it must be given coefficients."""

    def __init__(self, columns: Columns, device: str, n_jobs: int | None) -> None:
        self.columns = columns
        self._has_float64_targets = columns.has_float64_targets
        self.device = device
        self.n_jobs = 1 if n_jobs is None else n_jobs

    def sweep(
        self, intercept: bool, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike
    ) -> tuple[_core.Accumulator, bool]:
        """Returns the moments, and whether the targets need float64 predictions."""
        has_float64_targets = False
        rows = _core.Accumulator(intercept)
        for features, targets, weights in self.columns.pieces(X, y, sample_weight):
            x, values, weight_data = self._read_rows(features, targets, weights, as_fitted=True)
            rows.add(self._machine(), x.data, values.data, weight_data)
            has_float64_targets |= x.has_float64_targets
        return rows, has_float64_targets

    def predict_like(self, empty: ArrayLike, X: ArrayLike) -> ArrayLike:
        """Predictions in an array, series or frame of the type of `empty`."""
        if len(X) == 0:
            return empty
        values = np.concatenate([self.predict(piece) for (piece,) in self.columns.pieces(X)])
        if isinstance(empty, pandas.Series):
            return pandas.Series(values, X.index, empty.dtype)
        if isinstance(empty, pandas.DataFrame):
            return pandas.DataFrame(values, X.index, empty.columns, empty.dtypes.iloc[0])
        return values.astype(empty.dtype, copy=False)

    def spreads(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike) -> list[Spread]:
        def table(values: ArrayLike, name: str) -> Floats:
            array = np.asarray(to_host(values, name, self._machine()), np.float64)
            if not np.isfinite(array).all():
                raise ValueError(f"{name} contains NaN or infinity")
            return array.reshape(len(array) if array.ndim else 1, -1)

        found = []
        for features, targets, weights in self.columns.pieces(X, y, sample_weight):
            truth, predictions = table(targets, "y"), table(self.predict(features), "X")
            if truth.shape != predictions.shape:
                raise ValueError(f"y has {truth.shape[1]} targets, not {predictions.shape[1]}")
            w = table(1 if weights is None else weights, "sample_weight")
            w = np.broadcast_to(w, (len(truth), 1))[:, 0]
            if (weight := w.sum()) != 0:
                mean = w @ truth / weight
                squares, errors = w @ (truth - mean) ** 2, w @ (truth - predictions) ** 2
                found.append(Spread(weight, mean, squares, errors))
        return found

    def _read_features(self, X: ArrayLike, *, as_fitted: bool) -> Matrix:
        return read_matrix(self.columns.encode(X), "X")
