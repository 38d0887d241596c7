#!/usr/bin/env python3
"""Prints, as Markdown, the correct digits of warpfit and its peers: see docs/accuracy.md."""

import argparse
import json
import subprocess
import warnings
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Record = dict[str, Any]

sklearn_linear = import_module("sklearn.linear_model")
statsmodels = import_module("statsmodels.api")

MAX_DIGITS = 15
ROWS = 2000
FEATURES = 10


def with_ones(x: Array, intercept: bool) -> Array:
    return np.column_stack([np.ones(len(x), x.dtype), x]) if intercept else x


def by_numpy(x: Array, y: Array, intercept: bool) -> Array:
    return np.linalg.lstsq(with_ones(x, intercept), y, rcond=None)[0]


def by_scikit_learn(x: Array, y: Array, intercept: bool) -> Array:
    model = sklearn_linear.LinearRegression(fit_intercept=intercept).fit(x, y)
    return np.r_[model.intercept_, model.coef_] if intercept else model.coef_


def by_statsmodels(x: Array, y: Array, intercept: bool) -> Array:
    return statsmodels.OLS(y, with_ones(x, intercept)).fit().params


PEERS: dict[str, Callable[[Array, Array, bool], Array]] = {
    "NumPy": by_numpy,
    "scikit-learn": by_scikit_learn,
    "statsmodels": by_statsmodels,
}


def by_warpfit(command: Sequence[str], x: Array, y: Array, *flags: str) -> Record:
    lines = [",".join(["y", *(f"x{j}" for j in range(x.shape[1]))])]
    lines += [",".join(map(repr, row)) for row in np.column_stack([y, x]).tolist()]
    done = subprocess.run(
        [*command, "--target", "y", "--json", "--precision", x.dtype.name, *flags],
        input="\n".join(lines),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        check=True,
    )
    result: Record = json.loads(done.stdout)
    return result


def exactly(x: Array, y: Array) -> Array:
    """Least squares with an intercept on the values as they are stored, in rational arithmetic."""
    ratios = [
        [Fraction(v) for v in row] for row in np.column_stack([with_ones(x, True), y]).tolist()
    ]
    unit = max(value.denominator for row in ratios for value in row)
    whole = np.array([[int(value * unit) for value in row] for row in ratios], dtype=object)
    system = (whole.T @ whole)[:-1] * Fraction(1)
    for k in range(len(system)):
        pivot_row = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot_row)
        system[k] = pivot_row
    return system[:, -1].astype(float)


def digits(error: float) -> str:
    return f"{max(0.0, -np.log10(max(error, 10.0**-MAX_DIGITS))):.1f}"


def digits_of_worst(got: Array, want: Array) -> str:
    """As NIST counts them: the error is relative, or absolute where zero is certified."""
    return digits(np.max(np.abs(np.subtract(got, want)) / np.where(want, np.abs(want), 1)))


def digits_together(got: Array, want: Array) -> str:
    return digits(float(np.linalg.norm(got - want) / np.linalg.norm(want)))


def nist_row(command: Sequence[str], file: Path, certified: Record) -> list[str]:
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    y, x = table[:, 0], table[:, 1:]
    degree, intercept = certified["degree"], certified["intercept"]
    terms = np.column_stack([column**k for column in x.T for k in range(1, degree + 1)])
    flags = [] if intercept else ["--no-intercept"]
    ours = by_warpfit(command, x, y, "--degree", str(degree), *flags)
    target = ours["targets"][0]
    fits = [target["coefficients"], *(peer(terms, y, intercept) for peer in PEERS.values())]
    errors = [target["std_errors"], statsmodels.OLS(y, with_ones(terms, intercept)).fit().bse]
    return [
        file.stem,
        ours["form"],
        *(digits_of_worst(fit, certified["coefficients"]) for fit in fits),
        *(digits_of_worst(error, certified["std_errors"]) for error in errors),
    ]


def conditioned(condition: float, dtype: str) -> tuple[Array, Array]:
    """Centred features whose singular values fall evenly, on a log scale, by `condition`."""
    random = np.random.default_rng(0)
    left = np.linalg.qr(with_ones(random.normal(size=(ROWS, FEATURES)), True))[0][:, 1:]
    right = np.linalg.qr(random.normal(size=(FEATURES, FEATURES)))[0]
    x = np.sqrt(ROWS) * left * np.geomspace(1, 1 / condition, FEATURES) @ right
    y = 1 + x @ random.normal(size=FEATURES) + 0.1 * random.normal(size=ROWS)
    return x.astype(dtype), y.astype(dtype)


def condition_row(command: Sequence[str], exponent: int, dtype: str) -> list[str]:
    x, y = conditioned(10.0**exponent, dtype)
    want = exactly(x, y)
    ours = by_warpfit(command, x, y)
    got = np.array(ours["targets"][0]["coefficients"], dtype=float)
    kept = ~np.isnan(got)
    aliased = f" ({len(ours['aliased'])} aliased)" if ours["aliased"] else ""
    return [
        f"1e{exponent}",
        ours["form"],
        f"{ours['condition']:.0e}",
        digits_together(got[kept], exactly(x[:, kept[1:]], y) if aliased else want) + aliased,
        *(digits_together(peer(x, y, True), want) for peer in PEERS.values()),
    ]


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the warpfit program")
    parser.add_argument(
        "--nist", type=Path, help="a directory of NAME.csv files and certified.json"
    )
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    command = [arguments.program, "fit", "-", "--device", arguments.device]
    warnings.simplefilter("ignore")
    if arguments.nist:
        sets = json.loads((arguments.nist / "certified.json").read_text())
        print_table(
            "NIST",
            ["Data set", "Form", "warpfit", *PEERS, "Errors: warpfit", "Errors: statsmodels"],
            (nist_row(command, arguments.nist / f"{name}.csv", sets[name]) for name in sets),
        )
    for dtype in "float64", "float32":
        print_table(
            dtype.capitalize(),
            ["Condition", "Form", "Estimate", "warpfit", *PEERS],
            (condition_row(command, exponent, dtype) for exponent in range(15)),
        )


if __name__ == "__main__":
    main()
