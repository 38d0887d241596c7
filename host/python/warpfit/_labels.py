"""Keys and times of any kind, as the whole numbers in the same order that the engine sorts."""

import re
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._arrays import ArrayLike
from ._frames import is_instance, is_missing

_MISSING = np.iinfo(np.int64).min


class Labels(NamedTuple):
    codes: object
    on_gpu: bool
    decode: Callable[[NDArray[np.int64]], NDArray[Any]]


def read_labels(source: ArrayLike, name: str, rows: int) -> Labels:
    """`name` is "groups", "time" or "clusters"."""
    if factors := _factorize(source):
        distinct, indices = factors
        _check_shape(indices, name, rows)
        values = _as_array(distinct)
        if (categories := _get_ordered_categories(source)) is not None:
            ranks = {category: rank for rank, category in enumerate(categories)}
            codes = np.array([ranks[value] for value in distinct], np.int64)
            order = np.argsort(codes)
            labels = Labels(codes, False, lambda c: values[order[codes[order].searchsorted(c)]])
        else:
            labels = _encode(values, name)
        return labels._replace(codes=np.append(np.asarray(labels.codes), _MISSING)[indices])
    foreign = _dlpack.library_of(source) is not None
    on_gpu = foreign and _dlpack.on_gpu(source, name)
    if not on_gpu:
        source = _dlpack.as_numpy(source, name) if foreign else _as_array(source)
    _check_shape(source, name, rows)
    if on_gpu:
        if "int" not in str(source.dtype):
            raise TypeError(f"{name} is {source.dtype}; on a GPU it must hold integers")
        library = _dlpack.library_of(source)
        # A product is dense in every library.
        with _dlpack.enable_64_bits(library):
            dense = library.asarray(source, dtype=library.int64) * 1
        return Labels(_dlpack.export(dense, name), True, np.asarray)
    return _encode(source, name)


def encode_clusters(source: ArrayLike) -> NDArray[np.int64]:
    """An integer for each of the host labels in `source`, none of which may be missing."""
    if np.ndim(source) == 1:
        codes = np.asarray(read_labels(source, "clusters", len(source)).codes)
        if not (codes == _MISSING).any():
            return codes
    raise ValueError("clusters must be 1D, with no missing label")


def match_keys(keys: NDArray[Any], fitted_keys: NDArray[Any]) -> list[int]:
    """The index of each of `keys` in `fitted_keys`, or -1. Equal times match in any type."""
    new, fitted = _normalize_keys(keys), _normalize_keys(fitted_keys)
    fitted_kinds = {kind for kind, _ in fitted}
    if kinds := {kind for kind, _ in new} - fitted_kinds:
        raise ValueError(
            f"groups has {min(kinds)} keys, but the fit has {min(fitted_kinds)} keys, such as "
            f"{fitted_keys[0]!r}. Convert groups to that type."
        )
    indices = {key: index for index, key in enumerate(fitted)}
    return [indices.get(key, -1) for key in new]


def _normalize_keys(keys: NDArray[Any]) -> list[tuple[str, Any]]:
    if keys.dtype.kind in "iufb":
        return [("numeric", key) for key in keys.tolist()]
    return [_normalize_key(key) for key in keys]


def _normalize_key(key: Any) -> tuple[str, Any]:
    if isinstance(key, (str, bytes)):
        return "text", key.encode(errors="surrogatepass") if isinstance(key, str) else key
    if isinstance(key, datetime) and key.tzinfo is not None:
        return "timezone-aware", key
    if isinstance(key, (date, timedelta)):
        convert = np.datetime64 if isinstance(key, date) else np.timedelta64
        key = key.to_numpy() if hasattr(key, "to_numpy") else convert(key)
    if isinstance(key, (np.datetime64, np.timedelta64)):
        seconds = key.astype(f"{key.dtype.kind}8[s]")
        nanoseconds = (key - seconds).astype("m8[ns]")
        kind = "datetime" if key.dtype.kind == "M" else "timedelta"
        return kind, (int(seconds.astype(np.int64)), int(nanoseconds.astype(np.int64)))
    return "numeric" if isinstance(key, (Number, np.bool_)) else type(key).__name__, key


def _get_ordered_categories(series: ArrayLike) -> ArrayLike:
    """The categories of an ordered pandas categorical or a Polars Enum, or else None."""
    dtype = series.dtype
    is_ordered = getattr(dtype, "ordered", False) or is_instance(dtype, "polars", "Enum")
    return dtype.categories if is_ordered else None


def _check_shape(labels: ArrayLike, name: str, rows: int) -> None:
    if tuple(labels.shape) != (rows,):
        raise ValueError(f"{name} has the shape {tuple(labels.shape)}, but X has {rows} rows")


def _factorize(series: ArrayLike) -> tuple[ArrayLike, NDArray[Any]] | None:
    """The distinct values, and each row's index among them or else -1.

    Only for a series that NumPy would hold as objects, which its own library reads far sooner.
    """
    dtype = getattr(series, "dtype", None)
    if hasattr(series, "factorize") and not (isinstance(dtype, np.dtype) and dtype.kind != "O"):
        indices, distinct = series.factorize()
        return distinct, indices
    polars = sys.modules.get("polars")
    if not polars or not isinstance(series, polars.Series):
        return None
    if dtype not in (polars.String, polars.Categorical, polars.Enum):
        return None
    words = series.cast(polars.String)
    distinct = words.unique().drop_nulls()
    indices = words.cast(polars.Enum(distinct)).to_physical()
    return distinct, indices.cast(polars.Int64).fill_null(-1).to_numpy()


def _encode(values: NDArray[Any], name: str) -> Labels:
    if values.dtype.kind in "iubmM":
        return _integers(values)
    if values.dtype.kind == "f":
        return _floats(values)
    if values.dtype.kind in "OSUT":
        return _objects(values, name)
    raise TypeError(f"{name} cannot be {values.dtype}")


def _as_array(source: ArrayLike) -> NDArray[Any]:
    """NumPy would turn a NaN among words into a word, and round large integers beside a gap."""
    if np.ma.is_masked(source):
        return np.array(source.tolist(), object)
    array = np.asarray(source)
    if isinstance(source, np.ndarray) or array.ndim != 1 or array.dtype.kind not in "Uf":
        return array
    if array.dtype.kind == "f" and "float" in str(getattr(source, "dtype", "")).lower():
        return array
    return np.array(list(source), object)


def _integers(values: NDArray[Any]) -> Labels:
    """Dates too: NaT is the engine's own mark of a gap."""
    if values.dtype == np.uint64 and values.max(initial=0) >= 2**63:
        distinct, codes = np.unique(values, return_inverse=True)
        return Labels(codes, False, distinct.take)
    return Labels(np.ascontiguousarray(values, np.int64), False, lambda c: c.astype(values.dtype))


def _floats(values: NDArray[Any]) -> Labels:
    """The bits of a magnitude are in its order."""
    sizes = np.abs(values, dtype=np.float64).view(np.int64)
    codes = np.where(np.isnan(values), _MISSING, np.where(values < 0, -sizes, sizes))
    return Labels(codes, False, lambda c: np.copysign(abs(c).view(np.float64), c))


def _objects(values: NDArray[Any], name: str) -> Labels:
    items = values.tolist()
    codes = dict.fromkeys(items, _MISSING)
    distinct = [item for item in codes if not is_missing(item)]
    try:
        if name != "clusters":
            distinct.sort()
    except TypeError as error:
        raise TypeError(f"{name} has values that cannot be put in order: {error}") from error
    dated = name == "time" and distinct and isinstance(distinct[0], (str, bytes))
    codes.update(
        zip(distinct, _rank_times(distinct) if dated else range(len(distinct)), strict=True)
    )
    table = np.fromiter(distinct, object, len(distinct))
    return Labels(np.fromiter(map(codes.get, items), np.int64, len(items)), False, table.take)


def _rank_times(texts: list[Any]) -> list[int]:
    """Ranks in time order. No datetime64 unit holds both nanoseconds and the year 9999."""
    times = [_parse_time(text if isinstance(text, str) else text.decode()) for text in texts]
    ranks = {time: rank for rank, time in enumerate(sorted({time for time in times if time}))}
    return [ranks[time] if time else _MISSING for time in times]


def _parse_time(text: str) -> tuple[datetime, str] | None:
    """The time, in UTC unless it has an offset, and its digits beyond microseconds."""
    text = text.strip()
    if text.lower() in ("", "nat"):
        return None
    try:
        time = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
    except ValueError as error:
        raise ValueError(f"text in time must be ISO 8601 dates, not {text!r}") from error
    digits = re.search(r"[.,]\d{6}(\d+)", text)
    return time.replace(tzinfo=time.tzinfo or UTC), digits[1].rstrip("0") if digits else ""
