"""Grouped and rolling fits, with no intercept and no checks. The values are the mean slopes."""

import importlib
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from forms import Array
from libraries import Case, Library, PolarsOls, Torch
from work import Message, Work, timed

# A form takes the rows to fit, and gives each fit's slopes.
Forms = dict[str, Callable[[int], Array]]
MIN_ROWS = 32


def solve_gauss_jordan(augmented: Array) -> Array:
    """Solves a batch of small systems [A b] in place, with one PyTorch operation for each pivot."""
    for j in range(augmented.shape[1]):
        pivot_row = augmented[:, j : j + 1, j + 1 :] / augmented[:, j : j + 1, j : j + 1]
        augmented[:, :, j + 1 :].addcmul_(augmented[:, :, j : j + 1].clone(), pivot_row, value=-1)
        augmented[:, j : j + 1, j + 1 :] = pivot_row
    return augmented[:, :, -1:]


def fit_and_wait(library: Library, fit: Callable[[int], Array], row_count: int) -> Array:
    slopes = fit(row_count)
    library.to_host(slopes[:1])  # Waits for the device.
    return slopes


def even_groups(library: Library, x: Array, y: Array, size: int, keys: Array | None) -> Forms:
    """Without `keys`, each group's rows are contiguous."""
    xp = library.xp

    def fit(solve: Callable[[Array, Array], Array], rows: int) -> Array:
        taken = slice(rows // size * size) if keys is None else xp.argsort(keys)
        xs, ys = (data[taken].reshape(-1, size, data.shape[1]) for data in (x, y))
        return solve(xs.mT @ xs, xs.mT @ ys)[..., 0]

    forms: Forms = {"batched": partial(fit, library.solve)}
    if isinstance(library, Torch):
        forms["batched+lu"] = partial(fit, lambda a, b: xp.linalg.solve_ex(a, b).result)
        forms["batched+gauss"] = partial(fit, lambda a, b: solve_gauss_jordan(xp.cat([a, b], 2)))
    return forms


def uneven_groups(library: Library, x: Array, y: Array, offsets: list[float]) -> Forms:
    """Ragged groups cannot be batched until they are cross-products. Small ones are left out."""
    parts = [slice(a, b) for a, b in pairwise(map(int, offsets)) if b - a >= MIN_ROWS]
    joined = library.xp.hstack([x, y])

    def fit(_rows: int) -> Array:
        sums = library.xp.stack([(block := joined[part]).T @ block for part in parts])
        return library.solve(sums[:, :-1, :-1], sums[:, :-1, -1:])[..., 0]

    # Each counts by its rows, as the last has half of them.
    sizes = np.array([part.stop - part.start for part in parts])
    weights = library.from_host(sizes[:, None] / sizes.mean())
    return {"loop": lambda rows: fit(rows) * weights}


def make_torch_window_forms(library: Torch, x: Array, y: Array, window: int) -> Forms:
    """Prefix sums within blocks of `window` rows: a window is a suffix of one plus a prefix."""
    joined = library.xp.nn.functional.pad(library.xp.hstack([x, y]), (0, 0, 0, -len(x) % window))

    def fit(_rows: int) -> Array:
        products = joined[:, :-1, None] * joined[:, None, :]
        sums = products.unflatten(0, (-1, window)).cumsum(1)
        sums[1:] += sums[:-1, -1:] - sums[:-1]
        return solve_gauss_jordan(sums.flatten(0, 1)[window - 1 : len(x)])[..., 0]

    return {"cumsum+gauss": fit}


def windows(library: Library, x: Array, y: Array, window: int) -> Forms:
    if isinstance(library, Torch):
        return make_torch_window_forms(library, x, y, window)
    if not isinstance(library, PolarsOls):
        model = importlib.import_module("statsmodels.regression.rolling").RollingOLS
        return {"params": lambda _: model(y, x, window).fit(params_only=True).params[window - 1 :]}
    pl = library.polars
    frame = pl.DataFrame(x).with_columns(y=y[:, 0])
    features = [pl.col(name) for name in frame.columns[:-1]]

    def fit(woodbury: bool, _rows: int) -> Array:
        slopes = pl.col("y").least_squares.rolling_ols(
            *features, window_size=window, use_woodbury=woodbury, mode="coefficients"
        )
        return frame.select(slopes).to_series().struct.unnest()[window - 1 :].to_numpy()

    return {"cholesky": partial(fit, False), "woodbury": partial(fit, True)}


class ManyFits:
    def __init__(self, library: Library, fields: Message) -> None:
        window, size, shuffled, offsets = (
            fields.pop(name) for name in ("window", "group_rows", "shuffled", "group_offsets")
        )
        x, y = library.draw(Case(**fields))
        self.library = library
        if window:
            self.fits = windows(library, x, y, window)
        elif offsets:
            self.fits = uneven_groups(library, x, y, offsets)
        else:
            keys = None
            if shuffled:
                codes = np.random.default_rng(0).permutation(len(x) // size * size) // size
                keys = library.from_host(codes.astype(np.int32))
            self.fits = even_groups(library, x, y, size, keys)

    def forms(self) -> list[Message]:
        return [{"name": name, "widen": True} for name in self.fits]

    def run(self, request: Message) -> tuple[list[float], list[float]]:
        fit = partial(fit_and_wait, self.library, self.fits[request["form"]], request["rows"])
        calls = [timed(fit) for _ in range(request["calls"])]
        return [seconds for seconds, _ in calls], list(self.library.to_host(calls[-1][1].mean(0)))


def prepare(library: Library, fields: Message) -> Work:
    return ManyFits(library, fields)
