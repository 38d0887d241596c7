"""The columns of a Dask collection, and the features that they give in every partition."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pandas

from ._arrays import ArrayLike
from ._frames import replace_missing
from ._partitions import on_partitions, reduce_in_order

_MAX_LEVELS = 1000
_NUMERAL = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
# Text is turned into zeros and ones this many values at a time.
_PIECE_VALUES = 1 << 23

_Words = dict[Any, set[str]]


@dataclass(frozen=True)
class Columns:
    """A text column gives a feature for each of its levels but the first."""

    count: int
    names: list[Any] | None = None  # Of a frame.
    levels: dict[Any, list[str]] = field(default_factory=dict)
    has_float64_targets: bool = False  # As in Matrix, for any partition.

    @classmethod
    def of(cls, X: ArrayLike) -> "Columns":
        """Text costs a pass over its columns."""
        if not hasattr(X, "columns"):
            return cls(X.shape[1])
        text = []
        for name, dtype in X.dtypes.items():
            if str(dtype).startswith("decimal"):
                continue
            if dtype.kind in "OU":  # Strings, categories and objects.
                text.append(name)
            elif dtype.kind not in "fiub":
                raise ValueError(f"column {name!r} holds {dtype}, which is not numbers or text")
        if not X.columns.is_unique:
            raise ValueError("X has two columns of one name")
        words = reduce_in_order(_unite, on_partitions(_find_words, X[text])) if text else {}
        levels = {
            name: _order_levels(words[name], X[name])
            for name in text
            if X.dtypes[name] == "category" or not _is_decimal_text(words[name])
        }
        return cls(len(X.columns), list(X.columns), levels)

    @property
    def features(self) -> int:
        return self.count + sum(len(levels[1:]) - 1 for levels in self.levels.values())

    def feature_names(self) -> list[str]:
        """Empty for an array."""
        names: list[str] = []
        for name in self.names or []:
            if name in self.levels:
                names += (f"{name}={level}" for level in self.levels[name][1:])
            else:
                names.append(str(name))
        return names

    def check(self, X: ArrayLike) -> None:
        if hasattr(X, "columns") and self.names is not None:
            if list(X.columns) != self.names:
                raise ValueError(f"X has the columns {list(X.columns)}, not {self.names}")
        elif self.levels:
            raise ValueError("X must be a frame, as the model has text columns")
        elif len(shape := np.shape(X)) != 2 or shape[1] != self.count:
            raise ValueError(f"X must be 2D, with {self.count} columns")

    def pieces(self, *parts: ArrayLike) -> Iterator[tuple[ArrayLike, ...]]:
        """Runs of a partition's rows, none empty, and each small enough to encode."""
        rows = len(parts[0])
        step = max(_PIECE_VALUES // max(self.features, 1) if self.levels else rows, 1)
        for start in range(0, rows, step):
            yield tuple(_some_rows(part, slice(start, start + step)) for part in parts)

    def encode(self, X: ArrayLike) -> ArrayLike:
        """The features of rows in memory. Without text, they stay where they lie."""
        self.check(X)
        if not self.levels:
            return X
        features = np.empty((len(X), self.features), order="F")
        start = 0
        for name, column in X.items():
            if name in self.levels:
                levels = self.levels[name]
                values = _level_numbers(column, levels)[:, None] == np.arange(1, len(levels))
            else:
                values = np.asarray(replace_missing(column), np.float64)[:, None]
            features[:, start : start + values.shape[1]] = values
            start += values.shape[1]
        return features


def _is_decimal_text(words: set[str]) -> bool:
    """True for numerals of which some have a fraction. Dask turns Decimal objects into those."""
    return any("." in word for word in words) and all(map(_NUMERAL.fullmatch, words))


def _order_levels(levels: set[str], column: Any) -> list[str]:
    """In the order of an ordered categorical's categories, or else in byte order."""
    if not getattr(column.dtype, "ordered", False):
        return sorted(levels)
    dtype = (column if column.cat.known else column.partitions[0].compute()).dtype
    ordered = [category for category in map(str, dtype.categories) if category in levels]
    if len(ordered) < len(levels):
        raise ValueError(
            f"ordered column {column.name!r} has different categories in different partitions: "
            "set them with cat.set_categories"
        )
    return ordered


def _some_rows(part: ArrayLike, rows: slice) -> ArrayLike:
    if np.ndim(part) == 0:  # No weights, or one for all.
        return part
    return part.iloc[rows] if hasattr(part, "iloc") else part[rows]


def _factorize(column: Any) -> tuple[Any, list[str]]:
    codes, values = pandas.factorize(column)
    if (codes < 0).any():
        label = column.index[codes.argmin()]
        raise ValueError(f"column {column.name!r} has a missing value, at index {label}")
    if column.dtype == object:
        values = [float(value) if isinstance(value, Decimal) else value for value in values]
    return codes, [str(value) for value in values]


def _find_words(text: Any) -> _Words:
    return _unite([{name: set(_factorize(column)[1]) for name, column in text.items()}])


def _unite(found: Sequence[_Words]) -> _Words:
    united = {name: set[str]().union(*(words[name] for words in found)) for name in found[0]}
    for name, levels in united.items():
        if len(levels) > _MAX_LEVELS:
            raise ValueError(
                f"column {name!r} has over {_MAX_LEVELS} levels, such as {min(levels)!r}. "
                "Drop it, or convert it to numbers."
            )
    return united


def _level_numbers(column: Any, levels: list[str]) -> Any:
    codes, words = _factorize(column)
    numbers = pandas.Index(levels).get_indexer(words)
    if (numbers < 0).any():
        word = words[numbers.argmin()]
        raise ValueError(f"column {column.name!r} has {word!r}, which is not a level of the model")
    return numbers[codes]
