"""Verifies and benchmarks warpfit on this machine, each suite in a process with a time limit."""

import argparse
import importlib.util
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from table import LEGEND, markdown

PACK = Path(__file__).resolve().parent.parent
SUMMARY_CHARACTERS = 9_500
TROUBLE = re.compile(r"FAIL|SKIPPED|left out|Failure|[Ee]rror|ERROR|RACECHECK")


@dataclass(frozen=True)
class Suite:
    name: str
    command: str
    seconds: int
    results: str = ""  # Its JSON file, which also marks it as timed: such suites run alone.
    default: bool = False
    needs_gpu: bool = False


@dataclass
class Outcome:
    suite: Suite
    status: str = "passed"
    seconds: float = 0
    lines: list[str] = field(default_factory=list)


def all_suites(device: str) -> list[Suite]:
    """With the CPU in the GPU's place, the benchmarks are tiny and untimed."""
    gpu = device == "cuda"
    tiny = "" if gpu else " --tiny"
    bench = f"warpfit-bench --device {device}{tiny}"
    alone = f"{bench} --peers none"
    tests = "warpfit-gpu-tests --gtest_brief=1"
    small_tests = f"{tests} --gtest_filter=-*Large*"
    sanitizer = "compute-sanitizer --error-exitcode 1 --report-api-errors no --print-limit 20"
    demo = (
        "warpfit fit examples/auto-mpg.csv --target mpg --test-split 0.2"
        " --features cylinders,displacement,horsepower,weight,acceleration,model_year"
        f" --device {device}{' --verify' if gpu else ''}"
    )
    # The untimed run of the peers also brings their files, and CuPy's kernels, into the caches.
    smoke = f"warpfit-bench --device {device} --tiny --peer-seconds 40 --shape 8 --filter fit.*row"
    few = "--shape 1000x8,8,32,128,512 --filter fit.*(f64/row|f32/row.*x128$)"
    many = "--shape 1000x8,1,8,21,32,64,128,256,1024 --filter fit.*(row|f64/col.*x(8|128)$)"
    kernels = "--kernel plain,tensor_core,cublas --shape 8,16,21,32,50,64,100,128,200,256"
    careful = "--form careful --gigabytes 1 --repeats 3 --shape 1,8,32,128 --filter fit.*row"
    python = "tools/python-tests dlpack_test.py training_test.py"
    if gpu:
        python += " --libraries torch,torch-cuda,cupy,jax"
    training = "--filter ^(gd|mlp) --repeats 3 --peer-seconds 40"
    small_fits = "--filter ^(groups|rolling) --repeats 3 --peer-seconds 30"
    works = (
        "aliased|errors|weighted|dropped|powers|ridge|hc1|hc3|cluster|hac"
        "|median|huber|lasso-cv|two-stage"
    )
    pattern = f"^(({works})/.*/f64/row|ridge|coefficients.*row)"
    estimators = f"--filter {pattern} --gigabytes 4 --repeats 3 --peers torch"
    tensors = f"tools/python-with-warpfit tools/tensor_cases.py --device {device}{tiny}"
    has_torch = importlib.util.find_spec("torch") is not None
    no_peers = f"{alone} --filter ^(cold|fit|predict|aliased)"
    groups = "least-squares accuracy training files many-models estimators"
    acceptance = f"python3 acceptance/check bin/warpfit {groups} -- --device {device}"
    return [
        Suite("devices", "warpfit devices", 30, default=True),
        Suite("demo", demo, 30, default=True),
        Suite("unit", "warpfit-unit-tests --gtest_brief=1", 60, default=True),
        Suite("gpu-tests", tests if gpu else small_tests, 150, default=True),
        Suite("python", python, 150, default=True),
        Suite("peers-smoke", smoke, 90, default=True),
        Suite("memcheck", f"{sanitizer} --tool memcheck {small_tests}", 180, needs_gpu=True),
        Suite("racecheck", f"{sanitizer} --tool racecheck {small_tests}", 180, needs_gpu=True),
        Suite("acceptance", acceptance, 300),
        Suite("bench", no_peers, 70, "bench.jsonl", default=True),
        Suite("estimators", f"{bench} {estimators}", 120, "bench.jsonl", default=True),
        Suite("python-bench", tensors, 120, "bench.jsonl", default=gpu or has_torch),
        Suite("training", f"{bench} {training}", 100, "bench.jsonl", default=True),
        Suite("many", f"{bench} {small_fits}", 60, "bench.jsonl", default=True),
        Suite("peers", f"{bench} {few} --repeats 5 --peer-seconds 25", 100, "peers.jsonl", True),
        Suite("peers-all", f"{bench} {many} --repeats 5 --peer-seconds 90", 420, "peers.jsonl"),
        Suite("kernels", f"{alone} {kernels} --filter fit --repeats 3", 120, "kernels.jsonl"),
        Suite("careful", f"{alone} {careful}", 60, "careful.jsonl"),
        Suite("cpu-bench", f"warpfit-bench --device cpu{tiny}", 420, "cpu.jsonl"),
    ]


def run(suite: Suite, output: Path, device: str, time_factor: float) -> Outcome:
    command = suite.command.split()
    if suite.results:
        command += ["--json", str(output / suite.results)]
    variables = {"WARPFIT_REQUIRE_GPU": "1"} if device == "cuda" else {"WARPFIT_TEST_DEVICE": "cpu"}
    start = time.monotonic()
    try:
        process = subprocess.Popen(
            command,
            cwd=PACK,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,  # So that the limit also ends the peers that it started.
        )
    except OSError as error:
        return Outcome(suite, f"FAILED to start: {error}")
    outcome = Outcome(suite)
    limit = suite.seconds * time_factor
    timer = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
    timer.start()
    with (output / ("bench.log" if suite.results else "tests.log")).open("a") as log:
        for line in process.stdout or ():
            outcome.lines.append(line.rstrip())
            print(f"{suite.name}: {line.rstrip()}", file=log, flush=True)
    status = process.wait()
    timer.cancel()

    outcome.seconds = time.monotonic() - start
    skipped = any("[  SKIPPED ]" in line for line in outcome.lines)
    if status != 0:
        outcome.status = "FAILED: " + (
            "out of time" if outcome.seconds >= limit else f"exit {status}"
        )
    elif skipped and suite.name == "gpu-tests" and device == "cuda":
        outcome.status = "FAILED: a test was skipped"
    print(f"{suite.name}: {outcome.status} in {outcome.seconds:.0f} s", file=sys.stderr, flush=True)
    return outcome


def summarise(outcomes: list[Outcome], output: Path) -> str:
    lines = [f"warpfit {' '.join((PACK / 'COMMIT').read_text().split())}", ""]
    for outcome in outcomes:
        lines.append(f"- {outcome.suite.name}: {outcome.status} in {outcome.seconds:.0f} s")
        trouble = [line for line in outcome.lines if TROUBLE.search(line)]
        if outcome.status == "passed":
            notes = [line for line in trouble if "left out" in line][:4] + outcome.lines[-1:]
        else:
            notes = trouble[:8] + outcome.lines[-3:]
        lines += [f"  - {' '.join(note.split())[:170]}" for note in dict.fromkeys(notes)]
    lines.append("")
    for name in dict.fromkeys(outcome.suite.results for outcome in outcomes):
        if name and (output / name).exists():
            lines += markdown(output / name)
    return "\n".join([*lines, LEGEND])


def parse_arguments() -> argparse.Namespace:
    suites = all_suites("cuda")
    parser = argparse.ArgumentParser(
        prog="run",
        description=__doc__,
        epilog=f"Default suites: {' '.join(s.name for s in suites if s.default)}. "
        f"Others: {' '.join(s.name for s in suites if not s.default)}.",
    )
    parser.add_argument("output", type=Path, help="the directory for the results")
    parser.add_argument("suites", nargs="*", help="names of suites, or `default`")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--time-factor", type=float, default=1, help="scales the time limits")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.suites) - {"default", *(suite.name for suite in suites)}:
        parser.error(f"no suite is named {', '.join(sorted(unknown))}; see --help")

    names = arguments.suites or ["default"]
    arguments.suites = [
        suite
        for suite in all_suites(arguments.device)
        if suite.name in names or (suite.default and "default" in names)
    ]
    if arguments.device == "cpu" and any(suite.needs_gpu for suite in arguments.suites):
        parser.error("compute-sanitizer needs --device cuda")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    output: Path = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)

    def run_one(suite: Suite) -> Outcome:
        return run(suite, output, arguments.device, arguments.time_factor)

    with ThreadPoolExecutor(len(arguments.suites)) as pool:
        outcomes = list(pool.map(run_one, [s for s in arguments.suites if not s.results]))
    outcomes += [run_one(suite) for suite in arguments.suites if suite.results]

    summary = summarise(outcomes, output)
    with (output / "summary.md").open("a") as file:
        print(summary, end="\n\n", file=file)
    cut = len(summary) > SUMMARY_CHARACTERS
    print(summary[:SUMMARY_CHARACTERS] + ("\n(the rest is in summary.md)" if cut else ""))
    return 0 if all(outcome.status == "passed" for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
