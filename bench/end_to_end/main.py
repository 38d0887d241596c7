"""Times the CPU path from C++, Python and the command line, and ranks the ratios to its peers."""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from contest import Result

Environment = dict[str, str]

HERE = Path(__file__).resolve().parent
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# OpenBLAS's idle threads then spin for 2^24 cycles, not 2^28, so the turns need less time apart.
SHORT_SPIN = {"OPENBLAS_THREAD_TIMEOUT": "24"}
ONLY_AVX2 = {
    "WARPFIT_CPU_INSTRUCTIONS": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}
QUICK_WORK = "fit|predict|aliased|gd-step|groups"
# warpfit-bench's arguments, and the cases to run with them. The other work's peers take seconds.
LIBRARY_RUNS = (
    ("--repeats 3", f"^({QUICK_WORK})"),
    ("--repeats 3 --shape 104x3,16000000x16", "f64/row"),
    ("--repeats 1", f"^(?!{QUICK_WORK}|cold)"),
)


def library_result(record: dict[str, Any]) -> Result:
    targets = {t["target"]: t["met"] for t in record["targets"] if t["met"] is not None}
    result = Result(
        f"C++ {record['case']}", record["seconds"] or 0, targets=targets, error=record["error"]
    )
    peers = [peer for peer in record["peers"] if peer["ratio"] and not peer["error"]]
    if peers:
        best = min(peers, key=lambda peer: peer["ratio"])
        result.peer, result.ratio = best["peer"], best["ratio"]
        if result.peer == "warpfit":
            result.peer = f"our {best['form']}"
        elif result.ratio < 1 or not any("x " in target for target in targets):
            result.targets = {"1x": result.ratio >= 1} | targets
        if widened := [peer["ratio"] for peer in peers if peer["peer"].endswith("(f64)")]:
            result.note = f"{min(widened):.2f}x if it sums in float64"
    return result


def time_library(build: Path, patterns: list[str], environment: Environment) -> Iterator[Result]:
    for arguments, chosen in LIBRARY_RUNS:
        command = [str(build / "bin/warpfit-bench"), "--python", sys.executable, *arguments.split()]
        listed = subprocess.check_output([*command, "--list"], text=True).split()
        names = [
            re.escape(name)
            for name in listed
            if re.search(chosen, name) and all(re.search(p, f"C++ {name}") for p in patterns)
        ]
        if not names:
            continue
        with tempfile.NamedTemporaryFile("r") as records:
            command += ["--filter", f"^({'|'.join(names)})$", "--json", records.name]
            status = subprocess.call(command, env=environment, stdout=sys.stderr)
            yield from (library_result(json.loads(line)) for line in records.readlines()[1:])
        if status not in (0, 1):  # A wrong result has its own row.
            yield Result("C++", error=f"warpfit-bench ended with status {status}")


def time_script(name: str, patterns: list[str], environment: Environment) -> Iterator[Result]:
    command = [sys.executable, str(HERE / name), *patterns]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as script:
        for line in script.stdout or ():
            result = Result(**json.loads(line))
            print(row(result), file=sys.stderr)
            yield result
    if script.returncode != 0:
        yield Result(name, error=f"it ended with status {script.returncode}")


def time_all(build: Path, patterns: list[str], avx2: bool) -> Iterator[Result]:
    given = {**os.environ, **SHORT_SPIN, **(ONLY_AVX2 if avx2 else {})}
    given["PYTHONPATH"] = os.pathsep.join(map(str, (build / "python", HERE.parent / "peers")))
    given["WARPFIT_PROGRAM"] = str(build / "bin/warpfit")
    plain = given if avx2 else {k: v for k, v in given.items() if k not in BLAS_OVERRIDES}
    yield from time_library(build, patterns, given)
    yield from time_script("python_cases.py", patterns, plain)
    if plain != given:  # Either setting may be NumPy's faster one.
        yield from time_script("python_cases.py", [*patterns, "^Python fit"], given)
    yield from time_script("command_cases.py", patterns, plain)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:,.0f}"


def row(result: Result) -> str:
    if result.error:
        return f"| {result.case} | | | | | **FAILED**: {result.error.replace('|', '/')} |"
    verdicts = [text if met else f"**{text} missed**" for text, met in result.targets.items()]
    peer = ("", "", "")
    if result.ratio:
        peer = (result.peer, milliseconds(result.seconds * result.ratio), f"{result.ratio:.2f}")
    targets = "; ".join(filter(None, (*verdicts, result.note)))
    return f"| {' | '.join((result.case, milliseconds(result.seconds), *peer, targets))} |"


def markdown(results: Iterable[Result]) -> Iterator[str]:
    """Failures first, then the lowest ratios. A case that was timed twice keeps its worse one."""
    ranked: dict[str, Result] = {}
    for result in sorted(results, key=lambda r: 0 if r.error else r.ratio or math.inf):
        ranked.setdefault(result.case, result)
    yield "| Case | ms | Fastest peer | Its ms | Ratio | Targets |"
    yield "|---|--:|---|--:|--:|---|"
    yield from map(row, ranked.values())
    failed = sum(bool(result.error) for result in ranked.values())
    missed = sum(not all(result.targets.values()) for result in ranked.values())
    yield f"\n{len(ranked)} cases: {failed} failed, and {missed} missed a target."


def main() -> int:
    parser = argparse.ArgumentParser("./run bench-all", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="regular expressions; a case must match all")
    parser.add_argument("--avx2", action="store_true", help="hold us and the peers to AVX2")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    arguments = parser.parse_args()
    for pattern in arguments.patterns:
        try:
            re.compile(pattern)
        except re.error:
            parser.error(f"'{pattern}' is not a regular expression")
    results = list(time_all(arguments.build.resolve(), arguments.patterns, arguments.avx2))
    if not results:
        parser.error("no case matches")
    print(*markdown(results), sep="\n")
    return int(any(result.error for result in results))


if __name__ == "__main__":
    sys.exit(main())
