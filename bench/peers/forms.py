"""Least squares without an intercept, in the array operations that all the peers share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""A NumPy, PyTorch, CuPy or JAX array."""

Products: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
"""Gives X'X and X'y."""

Fit: TypeAlias = Callable[[Array, Array], Array]
"""Gives the coefficients, features by targets."""


def plain(x: Array, y: Array) -> tuple[Array, Array]:
    return x.T @ x, x.T @ y


def split(matrix: Array, batches: int) -> tuple[Array, Array]:
    """Views of the rows as `batches` equal, aligned blocks, and of those left over."""
    block = matrix.shape[0] // batches // 16 * 16
    used = batches * block
    return matrix[:used].reshape(batches, block, matrix.shape[1]), matrix[used:]


@dataclass(frozen=True)
class Batched:
    """One product a block of rows. A single tall, thin product leaves most of a GPU idle."""

    batches: int

    def __call__(self, x: Array, y: Array) -> tuple[Array, Array]:
        if x.shape[0] < 16 * self.batches:
            return plain(x, y)
        x_blocks, x_rest = split(x, self.batches)
        y_blocks, y_rest = split(y, self.batches)
        gram, cross = plain(x_rest, y_rest)
        transposed = x_blocks.swapaxes(1, 2)
        return gram + (transposed @ x_blocks).sum(0), cross + (transposed @ y_blocks).sum(0)


@dataclass(frozen=True)
class Widened:
    """Sums float32 input in float64, converting about `chunk_values` values at a time."""

    products: Products
    to_float64: Callable[[Array], Array]
    chunk_values: int

    def __call__(self, x: Array, y: Array) -> tuple[Array, Array]:
        rows, features = x.shape
        step = max(self.chunk_values // (features + y.shape[1]) // 16 * 16, 4096)
        gram, cross = 0, 0
        for first in range(0, rows, step):
            chunk = slice(first, first + step)
            parts = self.products(self.to_float64(x[chunk]), self.to_float64(y[chunk]))
            gram, cross = gram + parts[0], cross + parts[1]
        return gram, cross


def cuml_recipe(xp: Any, batches: int, x: Array, y: Array) -> Array:
    """The steps of cuML's default fit, written in the array module `xp`. It is not cuML itself."""

    def column_means(matrix: Array) -> Array:
        blocks, rest = split(matrix, batches)
        return (blocks.sum(1).sum(0) + rest.sum(0)) / matrix.shape[0]

    if not (xp.isfinite(x).all() and xp.isfinite(y).all()):
        raise ValueError("the input is not finite")
    x, y = x.copy(order="K"), y.copy(order="K")
    x_means, y_means = column_means(x), column_means(y)
    x -= x_means
    y -= y_means
    gram, cross = plain(x, y)
    values, vectors = xp.linalg.eigh(gram)
    coefficients = vectors @ (vectors.T @ cross / values[:, None])
    x += x_means
    y += y_means
    return coefficients
