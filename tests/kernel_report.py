#!/usr/bin/env python3
"""Tabulates what nvcc makes of each kernel on four GPUs. It needs no GPU, and measures nothing.

Each file of kernels/ is compiled with the command of an existing build. Registers, spills and
stack come from ptxas, and the widths of global loads from the PTX. All shared memory is dynamic,
so the table gives the room for it: what a block may take before fewer blocks fit.

It fails if a kernel spills, or if a block of it cannot be launched.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

KIB = 1024
WARP = 32
MAX_THREADS = 1024
SCHEDULERS = 4
SCHEDULER_REGISTERS = 16 * KIB
REGISTER_UNIT = 256  # A warp's registers come in multiples of this.


@dataclass(frozen=True)
class Multiprocessor:
    warps: int
    blocks: int
    shared_bytes: int
    reserved_bytes: int  # Of shared memory, for each block.


GPUS = {
    75: Multiprocessor(32, 16, 64 * KIB, 0),
    80: Multiprocessor(64, 32, 164 * KIB, KIB),
    89: Multiprocessor(48, 24, 100 * KIB, KIB),
    90: Multiprocessor(64, 32, 228 * KIB, KIB),
}


@dataclass(frozen=True)
class Kernel:
    name: str
    capability: int
    threads: int  # Its launch bound, or the most that any block may have.
    registers: int
    spilled_bytes: int
    stack_bytes: int
    load_bytes: frozenset[int]

    @property
    def blocks(self) -> int:
        gpu = GPUS[self.capability]
        warp_registers = -(-self.registers * WARP // REGISTER_UNIT) * REGISTER_UNIT
        warps = min(gpu.warps, SCHEDULER_REGISTERS // warp_registers * SCHEDULERS)
        return min(gpu.blocks, warps * WARP // self.threads)

    @property
    def occupancy(self) -> int:
        return round(100 * self.blocks * self.threads / WARP / GPUS[self.capability].warps)

    @property
    def shared_room(self) -> int:
        gpu = GPUS[self.capability]
        return gpu.shared_bytes // max(self.blocks, 1) - gpu.reserved_bytes


def compile_kernels(entry: dict[str, str], capability: int, directory: Path) -> tuple[str, str]:
    """The PTX, and what ptxas says of it."""
    ptx = directory / f"{Path(entry['file']).stem}.{capability}.ptx"
    command = re.sub(r" (--generate-code|-Xptxas)=\S+| -[co] \S+", "", entry["command"])
    nvcc, *options = shlex.split(command)
    target = f"-arch=sm_{capability}"
    subprocess.run([nvcc, *options, target, "--ptx", entry["file"], "-o", ptx], check=True)
    ptxas = [str(Path(nvcc).with_name("ptxas")), "-v", target, str(ptx), "-o", f"{ptx}.cubin"]
    done = subprocess.run(ptxas, check=True, stderr=subprocess.PIPE, text=True)
    return ptx.read_text(), done.stderr


def short_name(symbol: str) -> str:
    name = subprocess.check_output(["c++filt", "--no-params", symbol], text=True).strip()
    return re.sub(r"(\(anonymous namespace\)|\w+)::", "", name)


def read_kernels(ptx: str, log: str, capability: int) -> Iterator[Kernel]:
    """Leaves out Thrust's."""
    for symbol, body in re.findall(r"(?ms)\.entry (_ZN7warpfit\w+)(.*?)^}", ptx):
        usage = re.search(
            rf"properties for {symbol}\s+(\d+) bytes stack frame, (\d+) bytes spill stores.*\n"
            r".*Used (\d+) registers",
            log,
        )
        if usage is None:
            sys.exit(f"ptxas said nothing of {symbol}")
        stack, spilled, registers = map(int, usage.groups())
        bound = re.search(r"\.(?:maxntid|reqntid) (\d+)", body)
        loads = re.findall(r"\bld\.global[\w.:]*?(?:\.v(\d))?\.[a-z](\d+)\s", body)
        widths = {int(lanes or 1) * int(bits) // 8 for lanes, bits in loads}
        widths |= set(map(int, re.findall(r"cp\.async\.c[ag]\.\S+ [^,]+,[^,]+, (\d+)", body)))
        threads = int(bound[1]) if bound else MAX_THREADS
        name = short_name(symbol)
        yield Kernel(name, capability, threads, registers, spilled, stack, frozenset(widths))


def span(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return str(ordered[0]) if ordered[0] == ordered[-1] else f"{ordered[0]}-{ordered[-1]}"


def print_table(kernels: list[Kernel], each_instance: bool) -> None:
    rows: dict[tuple[str, int], list[Kernel]] = defaultdict(list)
    for kernel in kernels:
        name = kernel.name if each_instance else kernel.name.partition("<")[0]
        rows[name, kernel.capability].append(kernel)
    print("| Kernel | GPU | Registers | Spilled B | Stack B | Occupancy % | Shared KiB | Loads B |")
    print("|---" * 8 + "|")
    for (name, capability), row in sorted(rows.items()):
        cells = (
            name,
            f"sm_{capability}",
            span(kernel.registers for kernel in row),
            span(kernel.spilled_bytes for kernel in row),
            span(kernel.stack_bytes for kernel in row),
            span(kernel.occupancy for kernel in row),
            span(kernel.shared_room // KIB for kernel in row),
            ", ".join(map(str, sorted({size for kernel in row for size in kernel.load_bytes}))),
        )
        print("|", " | ".join(cells), "|")


def main() -> str | None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="a build directory, configured with CUDA")
    parser.add_argument("files", nargs="?", default="", help="a pattern for the files' paths")
    parser.add_argument("--each", action="store_true", help="a row for each template instance")
    arguments = parser.parse_args()
    directory = arguments.build.resolve() / "kernel-report"
    directory.mkdir(exist_ok=True)

    kernels: list[Kernel] = []
    for entry in json.loads((arguments.build / "compile_commands.json").read_text()):
        file = entry["file"]
        in_backend = file.endswith(".cu") and "/warpfit_cuda.dir/" in entry["command"]
        for capability in GPUS if in_backend and re.search(arguments.files, file) else ():
            print(f"{Path(file).name} for sm_{capability}", file=sys.stderr)
            kernels += read_kernels(*compile_kernels(entry, capability, directory), capability)
    if not kernels:
        return "no kernel was found"
    print_table(kernels, arguments.each)
    faults = [
        f"{kernel.name} on sm_{kernel.capability} "
        + (f"spills {kernel.spilled_bytes} bytes" if kernel.blocks else "cannot be launched")
        for kernel in kernels
        if kernel.spilled_bytes or not kernel.blocks
    ]
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
