"""pandas and Polars inputs: a frame's floating-point type, its values, and index checks."""

import sys
from itertools import combinations
from typing import Any

import numpy as np

_EXACT_IN_FLOAT32 = {"bool", "boolean", "int8", "uint8", "int16", "uint16", "float16", "float32"}


def is_instance(source: Any, package: str, class_name: str) -> bool:
    """`isinstance`, without importing `package`."""
    return isinstance(source, getattr(sys.modules.get(package), class_name, ()))


def is_frame(source: Any) -> bool:
    return is_instance(source, "pandas", "DataFrame") or is_instance(source, "polars", "DataFrame")


def choose_dtype(frame: Any) -> str:
    """float32 if a column has that type and it holds all the others exactly; else float64."""
    dtypes = {getattr(dtype, "numpy_dtype", dtype) for dtype in set(frame.dtypes)}
    names = {str(dtype).lower() for dtype in dtypes}
    return "float32" if "float32" in names and names <= _EXACT_IN_FLOAT32 else "float64"


def convert_columns(frame: Any, dtype: str) -> Any:
    """`frame` with NaN for missing values. Columns that NumPy can already read are not copied."""
    polars = sys.modules.get("polars")
    if polars and isinstance(frame, polars.DataFrame):
        target = polars.Float32 if dtype == "float32" else polars.Float64
        others = {name: kind for name, kind in frame.schema.items() if kind != target}
        for name, kind in others.items():
            if not kind.is_numeric() and kind not in (polars.Boolean, polars.Null):
                raise _make_type_error(name, kind)
        return frame.cast(target) if others else frame
    converted = frame
    for index, kind in enumerate(frame.dtypes):
        if isinstance(kind, np.dtype) and kind.kind in "fiub":
            continue
        if kind.kind in "mMc" or kind.name == "category":
            raise _make_type_error(frame.columns[index], kind)
        try:
            values = np.asarray(replace_missing(frame.iloc[:, index]), dtype)
        except (TypeError, ValueError) as error:
            raise _make_type_error(frame.columns[index], kind) from error
        converted = frame.copy(deep=False) if converted is frame else converted
        converted.isetitem(index, values)
    return converted


def _make_type_error(name: object, dtype: object) -> ValueError:
    return ValueError(
        f"column {name!r} has the type {dtype}, which is not numeric. Convert it to floats or, if "
        "it is categorical, one-hot encode it, as pandas.get_dummies does."
    )


def is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True


def replace_missing(source: Any) -> Any:
    """A NumPy array with NaN in place of NaT, None and pandas.NA."""
    if is_instance(source, "polars", "Series") and source.dtype.is_integer():
        source = source.cast(float)  # NumPy has no 128-bit integers.
    array = np.asarray(source)
    if array.dtype.kind in "mM":
        return np.where(np.isnat(array), np.nan, array.astype(np.float64))
    if array.dtype.kind == "O":
        mask = np.fromiter(map(is_missing, array.flat), bool, array.size)
        return np.where(mask.reshape(array.shape), np.nan, array)
    return array


def check_index_order(**inputs: Any) -> None:
    """Rejects pandas inputs whose indexes hold the same labels in different orders."""
    indexes = [(name, value.index) for name, value in inputs.items() if hasattr(value, "iloc")]
    for (name, index), (other_name, other) in combinations(indexes, 2):
        if not is_instance(index, "pandas", "Index") or not is_instance(other, "pandas", "Index"):
            continue
        if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
            continue
        if index.isin(other).all() and other.isin(index).all():
            raise ValueError(
                f"The indexes of {name} and {other_name} have the same labels in different orders. "
                f"Pass {other_name}.loc[{name}.index] to pair rows by label, or "
                f"{other_name}.to_numpy() to pair them by position."
            )
