"""usage: shards_test.py WARPFIT FIT_SHARDS LAUNCHER...

The example's table for a directory of shards is the command line's for all their rows in one file.
"""

import gzip
import random
import subprocess
import sys
import tempfile
from pathlib import Path

warpfit, fit_shards, *launcher = sys.argv[1:]
HEADER = "y,x,city\n"
SLOPES = {"Accra": 1, "Lima": -2, "Oslo": 4, "Pune": 0}
random.seed(0)


def rows(count, *cities):
    drawn = ((random.random(), cities[row % len(cities)]) for row in range(count))
    return "".join(f"{3 * x + SLOPES[city] + random.random()},{x},{city}\n" for x, city in drawn)


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


with tempfile.TemporaryDirectory() as name:
    directory = Path(name)
    # No rank sees every level, one sees only one, and Quito is in no complete row.
    parts = [
        rows(40, "Oslo"),
        "",
        rows(2, "Pune", "Lima"),
        rows(30, "Accra", "Oslo") + "1,,Quito\n",
    ]
    for number, part in enumerate(parts[:-1]):
        (directory / f"{2 * number}.csv").write_text(HEADER + part)
    (directory / "1.csv").touch()
    (directory / "5.csv.gz").write_bytes(gzip.compress((HEADER + parts[-1]).encode()))
    (directory / "whole.txt").write_text(HEADER + "".join(parts))

    shared = run(*launcher, fit_shards, directory, "y", "x", "city")
    assert shared.returncode == 0, shared.stderr
    alone = run(warpfit, "fit", directory / "whole.txt", "--target", "y").stdout.splitlines()
    table = [line for line in alone if line.lstrip().startswith(("intercept", "x ", "city="))]
    assert len(table) == 5 and set(table) <= set(shared.stdout.splitlines()), (table, shared.stdout)
    assert "72 used, 1 dropped" in shared.stdout, shared.stdout

    (directory / "6.csv").write_text(HEADER + "1,2,3\n")
    refused = run(fit_shards, directory, "y", "x", "city")
    assert refused.returncode == 2 and not refused.stdout
    assert "6.csv against earlier shards" in refused.stderr, refused.stderr
    assert "'city' (numbers) against 'city' (text)" in refused.stderr
