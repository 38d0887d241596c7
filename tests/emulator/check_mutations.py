#!/usr/bin/env python3
"""Shows that the emulated suite can fail: plants faults in the real sources, one at a time.

Each fault goes into a scratch copy of one file, which is compiled and linked with the commands of
an existing Ninja build. The emulator must then stop the suite with the expected message.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUITE = "warpfit-emulated-tests"
FAULT_STATUS = 70  # kFaultStatus in control.hpp.


@dataclass(frozen=True)
class Mutation:
    source: str
    removed: str  # A regular expression; its first match is removed.
    tests: str  # A GoogleTest filter, which saves running the whole suite.
    fault: str  # A regular expression for the emulator's message.
    unit: str = ""  # The source file that includes a header, if not its namesake.


FUSED = "kernels/gram/fused.cuh"
FUSED_TERMS = "kernels/gram/fused_terms.cu"
NETWORK = "kernels/training/fused_network.cu"
LINEAR = "kernels/training/linear_descent.cu"
TABLE = "host/cuda/training/table.cpp"
RUNS = "Fused/Runs.TheBestEpoch*"

MUTATIONS = [
    # Barriers.
    Mutation("kernels/gram/fma.cu", r"__syncthreads\(\);", "Plain/*", "shared memory"),
    Mutation("kernels/gram/fma.cu", r"__syncthreads\(\);(?=\s*})", "Plain/*", "race in shared"),
    Mutation(
        "kernels/gram/block_mma.cuh",
        r"__syncthreads\(\);(?=\s*}\s*const int col)",
        "Block/*",
        "shared memory",
    ),
    Mutation(FUSED, r"__syncwarp\(\);", "TransformedGram*", "shared memory", FUSED_TERMS),
    Mutation(NETWORK, r"(?<=tile_rows\);)\s*__syncthreads\(\);", RUNS, "shared memory"),
    Mutation(NETWORK, r"if \(l > 0\) __syncthreads\(\);", RUNS, "shared memory"),
    Mutation(LINEAR, r"__syncthreads\(\);", RUNS, "shared memory"),
    Mutation("kernels/training/stage.cuh", r"finish_copies\(\);", RUNS, "shared|waiting", LINEAR),
    Mutation("kernels/training/resident.cuh", r"(?<=    )__syncthreads\(\);", RUNS, "race", LINEAR),
    # Bounds guards.
    Mutation("kernels/gram/fma.cu", r"row < data\.rows && ", "Plain/*", "out of bounds"),
    Mutation("kernels/rows/column_passes.cu", r"if \(j >= .*\) return;", "Thin/*", "out of bounds"),
    # The three waits of the double-buffered upload.
    Mutation(
        "host/cuda/chunk_uploader.cpp", r"wait_on_device\(gpu.*;", "Chunks.*", "race|uninitialised"
    ),
    Mutation(
        "host/cuda/chunk_uploader.cpp", r"wait_on_device\(copy.*;", "Chunks.*", "another stream"
    ),
    Mutation(
        "host/cuda/chunk_uploader.cpp", r"wait_on_host\(slot\..*;", "Chunks.*", "host changed"
    ),
    # The wait that lets a pageable source be reused.
    Mutation(TABLE, r"gpu_\.synchronize\(\);(?=  //)", "*/network_validated", "host changed"),
]


class NotCaughtError(Exception):
    pass


def run(command: list[str], directory: Path) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise NotCaughtError(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def with_value(command: list[str], option: str, value: Path) -> list[str]:
    at = command.index(option) + 1
    return [*command[:at], str(value), *command[at + 1 :]]


def build_mutant(mutation: Mutation, build: Path, commands: list[str], scratch: Path) -> Path:
    original = ROOT / mutation.source
    text, matches = re.subn(mutation.removed, "", original.read_text(), count=1)
    if matches == 0:
        raise NotCaughtError("the pattern no longer matches; update MUTATIONS")
    # A header is compiled through its source file, which finds the mutant first.
    unit = mutation.unit or mutation.source.replace(".cuh", ".cu")
    source, compiled, program = scratch / unit, scratch / "mutant.o", scratch / SUITE
    source.parent.mkdir(parents=True)
    source.write_text((ROOT / unit).read_text())
    (scratch / mutation.source).write_text(text)

    compiler = next(shlex.split(line) for line in commands if line.endswith(f"/{unit}"))
    for option, value in ("-c", source), ("-o", compiled), ("-MF", scratch / "mutant.d"):
        compiler = with_value(compiler, option, value)
    run([*compiler, "-w", "-iquote", str(scratch)], build)

    # The mutant comes first, so the linker has no use for the original in the archive.
    linker = with_value(shlex.split(commands[-1].split("&&")[1]), "-o", program)
    run([linker[0], str(compiled), *linker[1:]], build)
    return program


def caught_fault(mutation: Mutation, build: Path, commands: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        program = build_mutant(mutation, build, commands, Path(scratch))
        done = subprocess.run(
            [program, f"--gtest_filter={mutation.tests}", "--gtest_brief=1"],
            env={**os.environ, "GCOV_PREFIX": scratch},  # Keeps the build's coverage counts clean.
            capture_output=True,
            text=True,
            check=False,
        )
    fault = re.search(rf"^emulator: .*(?:{mutation.fault}).*", done.stderr, re.MULTILINE)
    if done.returncode != FAULT_STATUS or fault is None:
        raise NotCaughtError(f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return fault.group()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build directory that uses Ninja")
    build = parser.parse_args().build.resolve()
    subprocess.run(["ninja", "-C", build, SUITE], check=True)
    commands = run(["ninja", "-t", "commands", SUITE], build).splitlines()

    missed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = [pool.submit(caught_fault, mutation, build, commands) for mutation in MUTATIONS]
        for mutation, outcome in zip(MUTATIONS, outcomes, strict=True):
            print(f"{mutation.source} without {mutation.removed}")
            try:
                print(f"  caught: {outcome.result()}", flush=True)
            except NotCaughtError as error:
                print(f"  NOT CAUGHT: {error}", flush=True)
                missed += 1
    print(f"{len(MUTATIONS) - missed} of {len(MUTATIONS)} faults were caught")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
