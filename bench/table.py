#!/usr/bin/env python3
"""Prints the results that `warpfit-bench --json FILE` wrote as Markdown: `table.py FILE...`"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Row = dict[str, Record]

COLUMNS = ("f64 row", "f64 col", "f32 row", "f32 col")
LEGEND = (
    "Cells by type and layout: ms, share of the roofline; `!` marks a missed target. "
    "A ratio is the peer's time over ours."
)


def describe(setup: Record) -> str:
    rates = [
        f"float64 {rate / 1e9:,.0f} GFLOP/s"
        if name == "flops"
        else f"{name.replace('_', ' ')} {rate / 1e9:,.1f} GB/s"
        for name, rate in setup["ceilings"].items()
        if rate
    ]
    machine = f"{setup['hardware']}, {setup['threads']} CPU threads."
    return f"{machine} Ceilings: {', '.join(rates)}." if rates else machine


def format_milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"


def format_share(result: Record) -> str:
    return "" if result["roofline_share"] is None else f"{result['roofline_share']:.0%}"


def cell(result: Record | None) -> str:
    if result is None:
        return ""
    if result["seconds"] is None:
        return "FAILED" if result["error"] else "ok"
    parts = filter(None, (format_milliseconds(result["seconds"]), format_share(result)))
    missed = any(target["met"] is False for target in result["targets"])
    return ", ".join(parts) + (" FAILED" if result["error"] else " !" if missed else "")


def format_comparison(result: Record) -> str:
    """A table row with every peer's ratio and every target."""
    ratios = [
        f"{peer['form'] if peer['peer'] == 'warpfit' else peer['peer']} "
        + ("left out" if peer["error"] else f"{peer['ratio']:.2f}x")
        for peer in result["peers"]
    ]
    verdicts = [
        target["target"] if target["met"] else f"**{target['target']} missed**"
        for target in result["targets"]
        if target["met"] is not None
    ]
    cells = (
        result["case"],
        format_milliseconds(result["seconds"]),
        format_share(result),
        ", ".join(ratios),
        "**FAILED**" if result["error"] else "; ".join(verdicts),
    )
    return f"| {' | '.join(cells)} |"


def group(results: list[Record]) -> list[Row]:
    """One row for the types and layouts of each shape and kernel."""
    rows: list[Row] = []
    latest: dict[tuple[str, ...], Row] = {}
    for result in results:
        work, place, precision, layout, shape = result["case"].split("/")
        key = (work, place, shape.partition("x")[2], result["kernel"])
        column = f"{precision} {layout}"
        if key not in latest or column in latest[key]:
            latest[key] = {}
            rows.append(latest[key])
        latest[key][column] = result
    return rows


def title(row: Row) -> str:
    first = next(iter(row.values()))
    work, place, _, _, shape = first["case"].split("/")
    count, _, width = shape.partition("x")
    size = f"{first['bytes'] / 1e9:.2g} GB" if first["bytes"] > 5e8 else f"{int(count):,}"
    kernel = "" if first["kernel"] == "automatic" else f", {first['kernel']}"
    form = f", {first['form']}" if first["form"] else ""
    return f"{work}, {place}, {size} x {width}{kernel}{form}"


def runs(lines: Iterable[str]) -> list[tuple[Record, list[Record]]]:
    """Each run's setup and results."""
    found: list[tuple[Record, list[Record]]] = []
    for record in map(json.loads, lines):
        if "hardware" in record:
            found.append((record, []))
        else:
            found[-1][1].append(record)
    return found


def markdown(path: Path) -> Iterator[str]:
    for setup, results in runs(path.read_text().splitlines()):
        yield from (describe(setup), "")
        compared = [r for r in results if any(peer["ratio"] for peer in r["peers"])]
        if compared:
            yield from ("| Case | ms | Roofline | Ratios | Targets |", "|---|--:|--:|---|---|")
            yield from (*map(format_comparison, compared), "")
        if rows := group([result for result in results if result not in compared]):
            yield f"| Case | {' | '.join(COLUMNS)} |"
            yield "|---" * (len(COLUMNS) + 1) + "|"
            for row in rows:
                yield f"| {title(row)} | {' | '.join(cell(row.get(name)) for name in COLUMNS)} |"
            yield ""


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for argument in sys.argv[1:]:
        print(*markdown(Path(argument)), sep="\n")
    print(LEGEND)
