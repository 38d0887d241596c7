"""usage: tidy.py BUILD_DIRECTORY FILE...

Runs clang-tidy on every core. Most of its time goes to the system's headers, so files of one
directory that share their flags are read as one unit. Clang cannot read CUDA 13, so a .cu file is
analysed as the emulator compiles it: as C++. A unit that has passed is skipped until something that
it reads changes; the record is in ~/.cache/warpfit-tidy.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ROOT / ".clang-tidy"
PASSED = Path.home() / ".cache/warpfit-tidy"
# Warnings are errors through the settings; the compiler's own flags are GCC's.
EXTRA_FLAGS = ("-Wno-error", "-Wno-unknown-warning-option", "-ferror-limit=0")
# clang-tidy needs a check, even to only parse.
PARSE_ONLY = "--checks=-*,misc-unused-alias-decls"


@dataclass(frozen=True)
class Compilation:
    directory: str
    flags: tuple[str, ...]


def cxx_compilations(build: Path) -> dict[Path, Compilation]:
    compilations = {}
    for entry in reversed(json.loads((build / "compile_commands.json").read_text())):
        if " -x cu " not in entry["command"]:
            words = shlex.split(entry["command"])
            # That macro of nanobind's is for a message, but reads as a subtraction.
            flags = tuple(w for w in words[1 : words.index("-o")] if "NB_BACKEND_PYPI" not in w)
            compilations[Path(entry["file"]).resolve()] = Compilation(entry["directory"], flags)
    return compilations


def tidy(files: list[Path], compilation: Compilation, *options: str) -> str:
    """What clang-tidy finds in the files as one unit; empty if nothing."""
    # The analyzer looks into the sources that a file of this name includes.
    with tempfile.NamedTemporaryFile("w", prefix="UnifiedSource", suffix=".cpp") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        unit.flush()
        source = unit.name if len(files) > 1 else files[0]
        command = ["clang-tidy-19", "--quiet", f"--config-file={SETTINGS}", *options, source]
        run = subprocess.run(
            [*command, "--", *compilation.flags, *EXTRA_FLAGS],
            cwd=compilation.directory,
            capture_output=True,
            text=True,
        )
    return (run.stdout or run.stderr) if run.returncode != 0 else ""


def findings(files: list[Path], compilation: Compilation) -> str:
    """Files whose local names clash with earlier ones' go to a unit of their own."""
    if len(files) > 1 and (errors := tidy(files, compilation, PARSE_ONLY)):
        faulty = re.findall(r"^(\S+):\d+:\d+: (?:error|note: in instantiation)", errors, re.M)
        apart = [file for file in files[1:] if str(file) in faulty] or files[len(files) // 2 :]
        rest = [file for file in files if file not in apart]
        return findings(rest, compilation) + findings(apart, compilation)
    return tidy(files, compilation)


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(files: list[Path], compilation: Compilation) -> str:
    """Of the linter, its settings, the flags and every file that is read, in any checkout."""
    directory = Path(compilation.directory)
    rules = subprocess.check_output(
        ["c++", "-M", *compilation.flags, "-xc++", *files], cwd=directory
    )
    read = [directory / word for word in rules.decode().split() if word[-1] not in ":\\"]
    linter = Path(shutil.which("clang-tidy-19") or "clang-tidy-19")
    contents = b"".join(map(digest, [linter, Path(__file__), SETTINGS, *read]))
    flags = " ".join(compilation.flags).replace(str(ROOT), "")
    return hashlib.sha256(contents + flags.encode()).hexdigest()


def new_findings(files: list[Path], compilation: Compilation) -> str:
    record = PASSED / fingerprint(files, compilation)
    if record.exists():
        return ""
    found = findings(files, compilation)
    if not found:
        PASSED.mkdir(parents=True, exist_ok=True)
        record.touch()
    print(found, end="", flush=True)
    return found


def main(build: Path, files: list[Path]) -> int:
    compilations = cxx_compilations(build)
    units = defaultdict(list)
    for file in files:
        if file in compilations:
            # Highway includes such a file again for each instruction set.
            alone = "HWY_TARGET_INCLUDE" in file.read_text()
            units[file if alone else file.parent, compilations[file]].append(file)
    largest_first = sorted(units, key=lambda key: -len(units[key]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = "".join(pool.map(lambda key: new_findings(units[key], key[1]), largest_first))
    unbuilt = [os.path.relpath(file) for file in files if file not in compilations]
    print(f"clang-tidy: {len(files) - len(unbuilt)} files", "FAILED" if found else "passed")
    if unbuilt:
        print("clang-tidy: not in this build, so not analysed:", *unbuilt)
    # A build without CUDA leaves files out. A full one must not.
    return 1 if found or (unbuilt and (build / "host/cuda").exists()) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]]))
