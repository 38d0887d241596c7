"""The fastest forms of some fits in NumPy. They check nothing, and add no intercept."""

from typing import Any

import numpy as np

Array = Any


def least_squares(X: Array, y: Array) -> Array:
    return np.linalg.solve(X.T @ X, X.T @ y).T


def weighted(X: Array, y: Array, weights: Array) -> Array:
    scaled = X * weights[:, None]
    return np.linalg.solve(scaled.T @ X, scaled.T @ y)


def ridge(X: Array, y: Array, alpha: float = 1) -> Array:
    return np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)


def ridge_by_folds(X: Array, y: Array, folds: int) -> Array:
    """One eigendecomposition for each fold serves a grid of 50 alphas."""
    joined = np.column_stack([X, y])
    parts = [part.T @ part for part in np.array_split(joined, folds)]
    total = np.sum(parts, axis=0)
    alphas = np.logspace(-6, 1, 50) * len(X)
    errors = np.zeros(len(alphas))
    for part in parts:
        rest = total - part
        values, vectors = np.linalg.eigh(rest[:-1, :-1])
        path = vectors @ ((vectors.T @ rest[:-1, -1:]) / (values[:, None] + alphas))
        path = np.vstack([path, -np.ones(len(alphas))])
        errors += (path * (part @ path)).sum(axis=0)
    best = alphas[errors.argmin()]
    return np.linalg.solve(total[:-1, :-1] + best * np.eye(X.shape[1]), total[:-1, -1])


def two_stage(X: Array, instruments: Array, y: Array) -> Array:
    first = np.linalg.solve(instruments.T @ instruments, cross := instruments.T @ X)
    return np.linalg.solve(first.T @ cross, first.T @ (instruments.T @ y))


def standard_errors(X: Array, y: Array, kind: str, clusters: Array = None, lags: int = 0) -> Array:
    """Without the corrections for few rows."""
    bread = np.linalg.inv(X.T @ X)
    residuals = y - X @ (bread @ (X.T @ y))
    if kind == "classical":
        return np.sqrt(np.diag(bread) * (residuals @ residuals) / (len(X) - X.shape[1]))
    if kind == "hc3":
        residuals /= 1 - np.einsum("ij,ij->i", X @ bread, X)
    scores = X * residuals[:, None]
    if kind == "cluster":
        scores = np.column_stack([np.bincount(clusters, column) for column in scores.T])
    meat = scores.T @ scores
    for lag in range(1, lags + 1):
        cross = scores[lag:].T @ scores[:-lag]
        meat += (1 - lag / (lags + 1)) * (cross + cross.T)
    return np.sqrt(np.diag(bread @ meat @ bread))


def equal_groups(X: Array, y: Array, size: int, keys: Array = None) -> Array:
    """Without keys, each group's rows are together."""
    if keys is not None:
        order = np.argsort(keys)
        X, y = X[order], y[order]
    xs, ys = X.reshape(-1, size, X.shape[1]), y.reshape(-1, size, 1)
    return np.linalg.solve(xs.mT @ xs, xs.mT @ ys)[..., 0]
