"""The command line's cases, each a whole process, beside Polars and then a fit in Python.

The peer is warm: Python has started, and has made its imports. Needs GNU time.
"""

import gzip
import importlib
import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import numpy_fits
import polars as pl
from contest import Case, Contest, near_values, serve

AUTO_MPG = Path(__file__).resolve().parents[2] / "examples" / "auto-mpg.csv"
SCRATCH = tempfile.TemporaryDirectory()

Change = Callable[[pl.DataFrame], pl.DataFrame]
Fit = Callable[[pl.DataFrame], Any]


def with_text(frame: pl.DataFrame) -> pl.DataFrame:
    regions = pl.Series(["north", "south", "east", "west"])
    return frame.with_columns(region=regions.sample(len(frame), with_replacement=True, seed=0))


def with_dates(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(day=date(2020, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 999))


def with_gaps(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(x3=pl.when(pl.col("x3") < 0.5).then("x3"))


def with_keys(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(key=pl.int_range(pl.len()) // 64)


def with_instrument(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col("x0") + pl.col("x15"))


class Table(NamedTuple):
    rows: int = 500_000
    features: int = 16
    change: Change = pl.DataFrame.clone
    copies: int = 1  # Of its rows.
    decimals: int | None = 6  # None gives every digit.
    separator: str = ","
    quoted: bool = False
    packed: bool = False

    def dialect(self) -> dict[str, Any]:
        return {"separator": self.separator, "decimal_comma": self.separator == ";"}

    def read(self) -> pl.DataFrame:
        dates = self.change is with_dates
        return pl.read_csv(path_of(self), try_parse_dates=dates, **self.dialect())


@cache
def path_of(table: Table) -> Path:
    random = np.random.default_rng(0)
    x = random.standard_normal((table.rows, table.features))
    y = x @ np.linspace(-0.5, 0.5, table.features) + random.standard_normal(len(x))
    frame = table.change(pl.DataFrame(x, [f"x{j}" for j in range(table.features)]))
    text = io.BytesIO()
    frame.with_columns(y=y).write_csv(
        text,
        float_precision=table.decimals,
        quote_style="always" if table.quoted else "necessary",
        **table.dialect(),
    )
    header, _, body = text.getvalue().partition(b"\n")
    path = Path(tempfile.mkdtemp(dir=SCRATCH.name), "table.csv" + ".gz" * table.packed)
    with gzip.open(path, "wb", 1) if table.packed else path.open("wb") as file:
        file.writelines([header + b"\n", *[body] * table.copies])
    return path


class Command:
    """Runs warpfit, and keeps its peak memory."""

    def __init__(self, *arguments: object, piped: Path | None = None) -> None:
        program = ["env", "time", "-f", "%M", os.environ["WARPFIT_PROGRAM"]]
        self.line = shlex.join([*program, *map(str, arguments)])
        if piped:
            self.line = f"cat {shlex.quote(str(piped))} | {self.line}"
        self.megabytes = 0.0

    def __call__(self) -> Path:
        """The file that has its output."""
        path = Path(SCRATCH.name, "output")
        with path.open("wb") as out:
            run = subprocess.run(self.line, shell=True, stdout=out, stderr=subprocess.PIPE)
        if run.returncode != 0:
            raise RuntimeError(run.stderr.decode())
        self.megabytes = max(self.megabytes, int(run.stderr.split()[-1]) * 1024 / 1e6)
        return path

    def within(self, megabytes: int, _seconds: float = 0) -> dict[str, bool]:
        return {f"{megabytes} MB (took {self.megabytes:.0f})": self.megabytes < megabytes}


def fit_command(path: Path | str, *flags: object, piped: Path | None = None) -> Command:
    return Command("fit", path, "--target", "y", "--device", "cpu", *flags, piped=piped)


def reported(output: Path, field: str = "coefficients") -> Any:
    return json.loads(output.read_text())["targets"][0][field]


def design(frame: pl.DataFrame) -> tuple[Any, Any]:
    values = frame.select(pl.lit(1.0), pl.all().to_physical()).to_numpy()
    return values[:, :-1], values[:, -1]


def least_squares(frame: pl.DataFrame) -> Any:
    frame = frame.drop_nulls()
    if "region" in frame.columns:
        frame = frame.to_dummies("region").drop("region_east")
    return numpy_fits.least_squares(*design(frame))


def streamed_fit(table: Table, piped: bool = False) -> Contest:
    """Of a piped table, the peer still reads the file."""
    path = path_of(table)
    ours = fit_command("-", "--json", piped=path) if piped else fit_command(path, "--json")
    return Contest(
        ours,
        {"Polars, NumPy": lambda: least_squares(table.read())},
        lambda output, theirs: np.testing.assert_allclose(reported(output), theirs, 1e-6, 1e-6),
        partial(ours.within, 200),
    )


def model_fit(
    table: Table, flags: str, peer: str, fit: Fit, field: str = "coefficients"
) -> Contest:
    return Contest(
        fit_command(path_of(table), "--json", *flags.split()),
        {f"Polars, {peer}": lambda: fit(table.read())},
        lambda output, theirs: near_values(reported(output, field), theirs),
    )


def many_fits(table: Table, flags: str, peer: str, fit: Fit) -> Contest:
    """Both write their coefficients as CSV."""

    def theirs() -> Any:
        found = pl.DataFrame(fit(table.read()))
        found.write_csv(Path(SCRATCH.name, "theirs"))
        return found[-100:, 1]

    return Contest(
        fit_command(path_of(table), "--outputs", "coefficients", *flags.split()),
        {f"Polars, {peer}": theirs},
        lambda output, last: near_values(pl.read_csv(output)["coef_x0"][-100:].cast(float), last),
    )


def describe(table: Table) -> Contest:
    def check(output: Path, theirs: pl.DataFrame) -> None:
        medians = [column["median"] for column in json.loads(output.read_text())["columns"]]
        np.testing.assert_allclose(medians, theirs.filter(statistic="50%").row(0)[1:], atol=1e-12)

    return Contest(
        Command("describe", path_of(table), "--json"),
        {"Polars": lambda: table.read().describe(interpolation="linear")},
        check,
    )


def predict(table: Table) -> Contest:
    model = Path(SCRATCH.name, "model")
    intercept, *slopes = reported(fit_command(path_of(table), "--json", "--save", model)())

    def theirs() -> Any:
        predictions = table.read().drop("y").to_numpy() @ slopes + intercept
        pl.DataFrame({"y": predictions}).write_csv(Path(SCRATCH.name, "theirs"))
        return predictions

    return Contest(
        Command("predict", model, path_of(table), "--device", "cpu"),
        {"Polars, NumPy": theirs},
        lambda output, want: np.testing.assert_allclose(pl.read_csv(output)["y"], want, atol=1e-9),
    )


def whole_process() -> Contest:
    """Here the peer starts Python too."""
    ours = Command("fit", AUTO_MPG, "--target", "mpg", "--features", "weight", "--json")
    script = "import sys, numpy as n; t = n.loadtxt(sys.argv[1], delimiter=',', skiprows=1,"
    script += " usecols=(4, 0)); print(n.polyfit(*t.T, 1)[0])"
    return Contest(
        ours,
        {
            "Python, NumPy": partial(
                subprocess.check_output, [sys.executable, "-c", script, AUTO_MPG]
            )
        },
        lambda output, slope: near_values(reported(output)[1], float(slope)),
        lambda seconds: {"30 ms": seconds < 0.03} | ours.within(30),
    )


def from_statsmodels(module: str, name: str, *arguments: Any, **settings: Any) -> Fit:
    kind = getattr(importlib.import_module(f"statsmodels.{module}"), name)
    return lambda frame: kind(*design(frame)[::-1], *arguments).fit(**settings).params


def from_sklearn(module: str, name: str, **settings: Any) -> Fit:
    """Gives R²."""
    model = getattr(importlib.import_module(f"sklearn.{module}"), name)(**settings)
    return lambda frame: model.fit(*(rows := design(frame))).score(*rows)


def two_stage(frame: pl.DataFrame) -> Any:
    X, y = design(frame)
    return numpy_fits.two_stage(X[:, :-1], np.delete(X, 1, axis=1), y)


def on(
    what: str, table: Table, set_up: Callable[..., Contest], *more: Any, target: float = 1
) -> Case:
    name = f"CLI {what} {table.rows * table.copies}x{table.features}"
    return Case(name, partial(set_up, table, *more), target)


def reading_cases() -> Iterator[Case]:
    yield Case("CLI fit, whole process Auto MPG", whole_process)
    yield on("fit, 323 MB", Table(copies=4), streamed_fit, target=2)
    yield on("fit, piped", Table(copies=4), streamed_fit, True)
    yield on("describe", Table(copies=4), describe)
    yield on("describe", Table(), describe)
    yield on("predict", Table(), predict)
    for what, table in {
        "1.3 GB": Table(copies=16),
        "one feature": Table(4_000_000, 1),
        "wide": Table(20_000, 500),
        "17 digits": Table(decimals=None),
        "quoted": Table(quoted=True),
        "semicolons": Table(separator=";"),
        "gaps": Table(change=with_gaps),
        "text": Table(change=with_text),
        "dates": Table(change=with_dates),
        "gzip": Table(packed=True),
    }.items():
        yield on(f"fit, {what}", table, streamed_fit)


def model_cases() -> Iterator[Case]:
    def ridge(frame: pl.DataFrame) -> Any:
        return numpy_fits.ridge_by_folds(*design(frame), 5)

    def errors(frame: pl.DataFrame) -> Any:
        return numpy_fits.standard_errors(*design(frame), "hc3")

    def groups(frame: pl.DataFrame) -> Any:
        return numpy_fits.equal_groups(*design(frame.drop("key")), 64)

    for table in (Table(), Table(20_000, 500)):
        yield on("ridge, 5 folds", table, model_fit, "--model ridge --cv 5", "NumPy", ridge)
    yield on("hc3 errors", Table(), model_fit, "--cov hc3", "NumPy", errors, "std_errors")
    flags = "--model iv --endogenous x0 --instruments x15"
    yield on("two-stage", Table(change=with_instrument), model_fit, flags, "NumPy", two_stage)
    yield on(
        "groups of 64", Table(640_000, 8, with_keys), many_fits, "--group key", "NumPy", groups
    )

    small = Table(100_000)
    windows = from_statsmodels("regression.rolling", "RollingOLS", 250, params_only=True)
    yield on(
        "rolling 250",
        Table(100_000, 4),
        many_fits,
        "--window 250",
        "statsmodels",
        lambda frame: windows(frame)[249:],
    )
    for model, name in (("quantile", "QuantReg"), ("huber", "RLM")):
        peer = from_statsmodels("api", name)
        yield on(model, small, model_fit, f"--model {model}", "statsmodels", peer)
    for what, flags, peer in (
        (
            "lasso path, 5 folds",
            "--model elasticnet --l1-ratio 1 --cv 5",
            from_sklearn("linear_model", "LassoCV"),
        ),
        (
            "MLP 64-32, 3 epochs",
            "--model mlp --epochs 3 --batch-size 200",
            from_sklearn("neural_network", "MLPRegressor", hidden_layer_sizes=(64, 32), max_iter=3),
        ),
    ):
        yield on(what, small, model_fit, flags, "scikit-learn", peer, "r_squared")


if __name__ == "__main__":
    with SCRATCH:
        serve((*reading_cases(), *model_cases()))
