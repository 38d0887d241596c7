"""Whatever the user passes as data, as something that the engine can read where it lies."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array

from . import _core, _dlpack, _frames

# A NumPy array, a list, a pandas or Polars frame, or an array that speaks DLPack.
ArrayLike = Any
Floats = NDArray[np.float64]
# Fills the array that is its last argument.
Fill = Callable[[_core.Machine, _core.Data, Any], None]

# A smaller frame is copied sooner than it is taken apart.
_MIN_ROWS_BY_COLUMNS = 5000


class Matrix(NamedTuple):
    """A user's array, and the engine's view of it."""

    data: _core.Data
    ndim: int
    source: ArrayLike
    values: ArrayLike  # The array or frame that `data` views.
    # Set on float32 features whose targets need float64 predictions.
    has_float64_targets: bool = False
    is_widened: bool = False  # `data` is a float64 copy of a float32 `source`.

    @property
    def library_array(self) -> ArrayLike:
        """An array of the library in which results are returned."""
        return self.values if self.data.on_gpu else self.source


def read_matrix(source: ArrayLike, name: str, dtype: str | None = None) -> Matrix:
    """X, or with X's `dtype` the targets or weights. Its values are not checked."""
    is_x = dtype is None
    if type(source) is np.ndarray and source.size and (source.ndim == 2 or not is_x):
        data = _core.borrow(source)
        if data is not None and (is_x or data.dtype == dtype):
            return Matrix(data, source.ndim, source, source)
        if not is_x and source.dtype.kind in "fiub" and source.ndim in (1, 2):
            converted = source.astype(dtype)
            if (data := _core.borrow(converted)) is not None:
                return Matrix(data, source.ndim, source, converted)

    array = source
    if isinstance(source, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(source), np.nan, _frames.replace_missing(source.data))
    elif _dlpack.library_of(source) is not None:
        if _dlpack.on_gpu(source, name):
            if is_x and source.ndim != 2:
                raise ValueError(f"Expected 2D array, got {source.ndim}D array instead")
            return Matrix(_dlpack.borrow_from_gpu(source, name, dtype), source.ndim, source, source)
        array = _dlpack.as_numpy(source, name)
    elif (device_array := _dlpack.convert_cuda_array(source)) is not None:
        return read_matrix(device_array, name, dtype)._replace(source=source)
    elif _frames.is_frame(source):
        return _read_frame(source, name, dtype)
    elif _frames.is_instance(source, "polars", "LazyFrame"):
        raise TypeError(f"{name} is a Polars LazyFrame: call {name}.collect() first")
    elif isinstance(source, (list, tuple)) or hasattr(source, "__array__"):
        array = _frames.replace_missing(source) if type(source) is not np.matrix else source

    array = check_array(
        array,
        dtype=dtype or [np.float64, np.float32],
        ensure_2d=is_x,
        ensure_all_finite=False,
        input_name=name,
    )
    data = _core.borrow(array) or _core.borrow(array.copy())
    assert data is not None
    return Matrix(data, array.ndim, source, array)


def read_weights(source: ArrayLike, x: _core.Data) -> _core.Data | None:
    if source is None:
        return None
    if isinstance(source, Real):
        source = np.full(x.rows, source)
    weights = read_matrix(source, "sample_weight", x.dtype)
    if weights.ndim != 1:
        raise ValueError("Sample weights must be 1D array or scalar")
    return weights.data


def read_fit_data(
    x: Matrix, y: ArrayLike, sample_weight: ArrayLike
) -> tuple[Matrix, Matrix, _core.Data | None]:
    """Features, targets and weights in one type: float32 only if that changes no value."""
    if sample_weight is not None or type(y) is not np.ndarray:
        _frames.check_index_order(X=x.source, y=y, sample_weight=sample_weight)
    if x.data.dtype == "float32":
        if _loses_range_in_float32(y):
            x = x._replace(has_float64_targets=True)
        if not (
            _is_exact_in_float32(y, "y") and _is_exact_in_float32(sample_weight, "sample_weight")
        ):
            x = widen(x)
    return x, read_matrix(y, "y", x.data.dtype), read_weights(sample_weight, x.data)


def widen(x: Matrix) -> Matrix:
    """A float64 copy. The library recognises the float32 precision of its values."""
    wide = read_matrix(x.values, "X", "float64")
    return x._replace(data=wide.data, values=wide.values, is_widened=True)


def _is_float32(source: ArrayLike) -> bool:
    dtype = getattr(source, "dtype", None)
    return dtype == np.float32 if isinstance(dtype, np.dtype) else "float32" in str(dtype).lower()


def _copy_to_host(source: ArrayLike, name: str) -> Floats:
    values = read_matrix(source, name, "float64").values
    if type(values) is np.ndarray:
        return values
    return np.asarray(to_host(values, name, _core.Machine("auto", 0)), np.float64)


def _is_exact_in_float32(source: ArrayLike, name: str) -> bool:
    if source is None or _is_float32(source):
        return True
    values = _copy_to_host([source] if isinstance(source, Real) else source, name)
    with np.errstate(all="ignore"):
        return np.array_equal(values.astype(np.float32), values, equal_nan=True)


def _loses_range_in_float32(y: ArrayLike) -> bool:
    """True if float32 would resolve a target's range to fewer than about four digits."""
    if _is_float32(y):
        return False
    values = _copy_to_host(y, "y")
    with np.errstate(all="ignore"):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        magnitude = np.maximum(-low, high)
        out_of_range = (magnitude > 1e37) | ((magnitude > 0) & (magnitude < 1e-30))
        return bool(np.any(out_of_range | (magnitude > 1000 * (high - low))))


def names_of(source: ArrayLike) -> list[str]:
    """A frame's columns or a series' name, if they are text."""
    if _frames.is_instance(source, "polars", "LazyFrame"):
        return []
    names = list(getattr(source, "columns", [getattr(source, "name", None)]))
    return names if all(isinstance(name, str) and name for name in names) else []


def _read_frame(source: ArrayLike, name: str, dtype: str | None) -> Matrix:
    is_x = name == "X"
    dtype = dtype or _frames.choose_dtype(source)
    values = _frames.convert_columns(source, dtype)
    data = _borrow_frame(values, dtype) if is_x else None
    if data is None:
        array = values.to_numpy(dtype) if hasattr(values, "iloc") else values.to_numpy()
        data = read_matrix(array, name, dtype).data
        values = array
    data.set_column_names(source.columns)
    return Matrix(data, 2, source, values)


def _borrow_frame(frame: ArrayLike, dtype: str) -> _core.Data | None:
    """A frame's columns, each where it lies; only those of another type are copied."""
    if len(frame) < _MIN_ROWS_BY_COLUMNS:
        return None
    columns = [np.asarray(frame[name]) for name in names_of(frame)]
    if not columns or any(c.ndim != 1 or c.dtype.kind not in "fiub" for c in columns):
        return None
    return _core.borrow_columns([column.astype(dtype, copy=False) for column in columns])


def fill_beside(x: Matrix, columns: int | None, machine: _core.Machine, fill: Fill) -> ArrayLike:
    """An array of x's library, device and type, with its rows. No `columns` makes it 1-D."""
    if x.data.on_gpu:
        out = _core.allocate_beside(machine, x.data, columns)
    else:
        out = np.empty(x.data.rows if columns is None else (x.data.rows, columns), x.data.dtype)
    fill(machine, x.data, out)
    return _dlpack.convert_like(x.library_array, out)


def to_host(source: ArrayLike, name: str, machine: _core.Machine) -> ArrayLike:
    """An array on a GPU as a NumPy array, and anything else as it is."""
    if _dlpack.library_of(source) is None:
        device_array = _dlpack.convert_cuda_array(source)
        return source if device_array is None else to_host(device_array, name, machine)
    if not _dlpack.on_gpu(source, name):
        return _dlpack.as_numpy(source, name)
    data = _dlpack.borrow_from_gpu(source, name, None)
    copy = np.empty(tuple(source.shape), data.dtype, data.order)
    _core.copy(machine, data, copy)
    return copy


def copy_labels_to_host(source: ArrayLike, name: str) -> ArrayLike:
    """As `to_host`, for labels and offsets. Integers on a GPU must be below 2^53."""
    labels = to_host(source, name, _core.Machine("auto", 0))
    if labels is source or labels.dtype.kind != "f" or "int" not in str(source.dtype):
        return labels
    if np.abs(labels).max() >= 2**53:
        raise ValueError(f"{name} has integers of 2^53 or more: pass them in host memory")
    return labels.astype(np.int64)


def is_sum_finite(array: ArrayLike) -> bool:
    """A quick test for floats of any library. Values whose sum overflows may fail it too."""
    if type(array) is np.ndarray and array.flags.c_contiguous:
        return _core.all_finite(array)
    with np.errstate(all="ignore"), _dlpack.enable_64_bits(_dlpack.library_of(array)):
        return math.isfinite(array.sum())


def require_finite(x: Matrix, machine: _core.Machine) -> None:
    if not (x.data.on_gpu and is_sum_finite(x.values)):
        values = np.asarray(to_host(x.values, "X", machine), x.data.dtype)
        assert_all_finite(values, input_name="X")
