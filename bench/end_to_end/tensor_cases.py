"""Checks and times the Python package on PyTorch tensors, against PyTorch on the same device."""

import argparse
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import many
import numpy as np
import synthetic
import torch
import torch_estimators
import training
import warpfit
from contest import Call, Case, Contest, measure
from libraries import Torch

GROUP_ROWS = 64
WINDOW_ROWS = 250


class Workload(NamedTuple):
    """`set_up` takes the library, `name` and the table [1 x y]."""

    name: str
    set_up: Callable[[Torch, str, Any], Contest]
    row_count: int
    feature_count: int
    target: float = 1  # The fastest peer's time over ours.
    float32: bool = False


def split_table(table: Any) -> tuple[Any, Any]:
    return table[:, 1:-1].contiguous(), table[:, -1].contiguous()


def set_up_estimator(library: Torch, name: str, table: Any) -> Contest:
    X, y = split_table(table)
    arguments: dict[str, Any] = {}
    attribute, tolerance = "coef_", 1e-7
    model: Any = warpfit.LinearRegression()
    if name in ("errors", "hc1", "hc3", "cluster", "hac"):
        attribute = "std_errors_"
        lags = torch_estimators.LAG_COUNT if name == "hac" else None
        model.set_params(cov_type="classical" if name == "errors" else name, lags=lags)
    if name == "weighted":
        arguments["sample_weight"] = synthetic.generate_weights(table)
    elif name == "cluster":
        arguments["clusters"] = library.to_host(synthetic.generate_clusters(library, len(X)))
    elif name == "ridge":
        model = warpfit.Ridge()
    elif name == "two-stage":
        model = warpfit.TwoStageLeastSquares([0], [X.shape[1] - 2, X.shape[1] - 1])
    elif name in ("lasso-cv", "huber", "median"):
        tolerance = 0.2 * (X.shape[1] / len(X)) ** 0.5  # A fifth of a standard error.
        model = {
            "lasso-cv": warpfit.ElasticNetCV(l1_ratio=1.0, cv=torch_estimators.FOLD_COUNT),
            "huber": warpfit.HuberRegression(),
            "median": warpfit.QuantileRegressor(alpha=0),
        }[name]

    def check(ours: Any, theirs: Any) -> None:
        np.testing.assert_allclose(ours[: len(theirs) - 1], theirs[1:], rtol=0, atol=tolerance)

    forms = torch_estimators.make_forms(library, name, table)
    return Contest(lambda: getattr(model.fit(X, y, **arguments), attribute), forms, check)


def set_up_batched(library: Torch, name: str, table: Any) -> Contest:
    X, y = split_table(table)
    fit: Callable[..., Any]
    if name == "rolling":
        fit = partial(warpfit.fit_rolling, window=WINDOW_ROWS)
        forms = many.make_torch_window_forms(library, X, y[:, None], WINDOW_ROWS)
    elif name == "groups":
        fit = partial(warpfit.fit_groups, offsets=np.arange(0, len(X) + 1, GROUP_ROWS))
        forms = many.even_groups(library, X, y[:, None], GROUP_ROWS, None)
    else:
        keys = torch.randperm(len(X), device=X.device) // GROUP_ROWS
        fit = partial(warpfit.fit_groups, groups=keys)
        forms = many.even_groups(library, X, y[:, None], GROUP_ROWS, keys.int())

    def check(ours: Any, theirs: Any) -> None:
        torch.testing.assert_close(ours[-len(theirs) :], theirs, rtol=0, atol=1e-7)

    peers: dict[str, Call] = {
        key: partial(many.fit_and_wait, library, form, len(X)) for key, form in forms.items()
    }
    return Contest(lambda: fit(X, y, fit_intercept=False).coefficients, peers, check)


def set_up_training(
    hidden: list[int], batch_size: int, epochs: int, library: Torch, _name: str, table: Any
) -> Contest:
    X, y = split_table((table - table.mean(0)) / table.std(0))
    settings: dict[str, Any] = {"alpha": 0, "max_iter": epochs, "random_state": 0}
    model: Any
    if hidden:
        model = warpfit.MLPRegressor(
            hidden_layer_sizes=hidden, batch_size=batch_size, n_iter_no_change=epochs, **settings
        )
    else:  # Its loss is half of PyTorch's, so its rate is twice as large.
        model = warpfit.SGDRegressor(learning_rate="constant", eta0=2e-3, tol=None, **settings)
    x_host, y_host = library.to_host(X), library.to_host(y)[:, None]
    recipe = training.Recipe(
        "", len(X), X.shape[1], 1, True, list(hidden), "relu", batch_size, epochs, 1e-3
    )
    trainer = training.TorchTrainer(library, recipe, x_host, y_host, library.on_gpu)

    def check(_ours: Any, predict: training.Predict) -> None:
        ours, theirs = (model.predict(X) - y).square().mean(), (predict(x_host) - y_host) ** 2
        assert ours < 1.25 * theirs.mean(), f"our MSE is {ours}, the peer's {theirs.mean()}"

    form = "graph" if library.on_gpu else "eager"
    return Contest(partial(model.fit, X, y), {form: partial(trainer, 0)}, check)


def list_workloads() -> Iterator[Workload]:
    """Those that capture a CUDA graph are last: a failed capture can break later CUDA calls."""
    one_pass = ("plain", "errors", "weighted", "aliased", "hc1", "hc3", "cluster", "hac", "ridge")
    others = ("lasso-cv", "two-stage", "huber", "median")
    for name in one_pass:
        yield Workload(name, set_up_estimator, 8_000_000, 32, 2)
    yield Workload("errors", set_up_estimator, 2_000_000, 128, 2)
    for float32 in (False, True):
        yield Workload("ridge", set_up_estimator, 250_000, 1024, 3, float32)
    for name in others:
        yield Workload(name, set_up_estimator, 4_000_000, 16, 2)
    yield Workload("groups", set_up_batched, 250_000 * GROUP_ROWS, 8, 3)
    yield Workload("groups-shuffled", set_up_batched, 250_000 * GROUP_ROWS, 8, 2)
    yield Workload("rolling", set_up_batched, 4_000_000, 4, 2)
    for name in ("groups", "rolling"):
        yield Workload(name, set_up_batched, 16 * GROUP_ROWS, 4)
    for name, hidden, batch_size, epochs, row_count, target in (
        ("mlp-64-32-b32", [64, 32], 32, 8, 8192, 10),
        ("mlp-64-32-b16384", [64, 32], 16_384, 8, 1 << 20, 2),
        ("mlp-512-512-512-b8192", [512] * 3, 8192, 8, 1 << 17, 1.1),
        ("gd-b1", [], 1, 4, 1000, 10),
    ):
        set_up = partial(set_up_training, hidden, batch_size, epochs)
        yield Workload(name, set_up, row_count, 16, target, float32=True)
    for name in (*one_pass, *others):
        yield Workload(name, set_up_estimator, 1000, 8)


def run_workload(library: Torch, workload: Workload, tiny: bool) -> dict[str, Any]:
    """A record as warpfit-bench writes, without its `case`. If `tiny`, it has no times."""
    shape = (workload.row_count, workload.feature_count)
    table = synthetic.generate_table(library, *shape, workload.name)
    table = table.float() if workload.float32 else table
    contest = workload.set_up(library, workload.name, table)
    for peer in contest.peers.values():
        contest.check(contest.ours(), peer())  # This also loads kernels and captures graphs.
    if tiny:
        return {}
    result = measure(Case(workload.name, lambda: contest, workload.target))
    return {
        "seconds": result.seconds,
        "bytes": table[:, 1:].numel() * table.element_size(),
        "targets": [{"target": f"{t} peer", "met": met} for t, met in result.targets.items()],
        "peers": [{"peer": "torch", "form": result.peer, "ratio": result.ratio, "error": ""}],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--filter", default="", help="a regular expression for case names")
    parser.add_argument("--tiny", action="store_true", help="check small inputs, untimed")
    parser.add_argument("--json", type=argparse.FileType("a"), default=sys.stdout)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    library = Torch("cuda:0" if arguments.device == "cuda" else "cpu")
    hardware = torch.cuda.get_device_name() if library.on_gpu else "CPU"
    setup = {"hardware": f"Python, {hardware}", "threads": torch.get_num_threads(), "ceilings": {}}
    print(json.dumps(setup), file=arguments.json, flush=True)
    errors = []
    for workload in list_workloads():
        if arguments.tiny:
            workload = workload._replace(
                row_count=min(workload.row_count, 1024),
                feature_count=min(workload.feature_count, 40),
            )
        name = (
            f"{workload.name}/tensor/f{32 if workload.float32 else 64}/row/"
            f"{workload.row_count}x{workload.feature_count}"
        )
        if not re.search(arguments.filter, name):
            continue
        record: dict[str, Any] = {"case": name, "kernel": "automatic", "form": "", "error": ""}
        record |= {"seconds": None, "bytes": 0, "roofline_share": None, "targets": [], "peers": []}
        try:
            record |= run_workload(library, workload, arguments.tiny)
        except Exception as error:
            record["error"] = " ".join(repr(error).split())[:400]
            print(f"{name} FAILED: {record['error']}", file=sys.stderr, flush=True)
        errors.append(bool(record["error"]))
        print(json.dumps(record), file=arguments.json, flush=True)
    print(f"{len(errors)} results, {sum(errors)} failed", file=sys.stderr)
    return int(any(errors))


if __name__ == "__main__":
    sys.exit(main())
