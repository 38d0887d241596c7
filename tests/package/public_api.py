"""usage: public_api.py LIBRARY

The library exports what the public headers mark, and nothing else. Those headers are standard C++,
warpfit.hpp includes them all, and each of their declarations has a doc comment. mpi.hpp, an
optional component's, stands apart. Each function that takes a Context is in the tests' table of
public calls.
"""

import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parents[2] / "include/warpfit"
HEADERS = {path.name: path.read_text() for path in sorted(DIRECTORY.glob("*.hpp"))}
DECLARATION = re.compile(r"(WARPFIT_API|class|struct|enum|template|using|inline|constexpr)\b")


def export_faults(library):
    code = re.sub(r"//.*|#.*", "", "\n".join(HEADERS.values()))
    types = set(re.findall(r"(?:class|struct) WARPFIT_API (\w+)", code))
    functions = set(re.findall(r"(?<!class )(?<!struct )WARPFIT_API [^;(]*?(\w+)\(", code))
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "-j", library]
    exported = set()
    for symbol in subprocess.check_output(command, text=True).splitlines():
        match = re.match(r"(?:[a-z ]+ for )?warpfit::(\w+)", symbol)
        if match and match[1] in types | functions:
            exported.add(match[1])
        else:
            yield f"{symbol} is exported, but is not public"
    for name in sorted(functions - exported):
        yield f"{name} is public, but is not exported"


def header_faults(name, text):
    if name not in ("warpfit.hpp", "mpi.hpp") and not any(
        f"/{name}" in other for other in HEADERS.values()
    ):
        yield f"warpfit.hpp does not include {name}"
    for included in re.findall(r"#include (\S+)", text):
        is_engine = (name, included) == ("mpi.hpp", "<mpi.h>")
        if not (is_engine or re.fullmatch(r'<\w+>|"warpfit/\w+\.hpp"', included)):
            yield f"{name} includes {included}, which is not standard C++"
    for number, (before, line) in enumerate(pairwise(text.splitlines()), start=2):
        ahead_of_definition = re.fullmatch(r"(class|struct) \w+;.*", line)
        if DECLARATION.match(line) and not before and not ahead_of_definition:
            yield f"{name}:{number} has no doc comment: {line}"


def table_faults():
    """Overloads are told apart by their count alone."""
    table = (DIRECTORY.parents[1] / "tests/support/public_calls.cpp").read_text()
    code = "\n".join(text for name, text in HEADERS.items() if name != "mpi.hpp")
    called = Counter(re.findall(r"(\w+)\(\s*context\b", table))
    for name in Counter(re.findall(r"(\w+)\(\s*Context& ", code)) - called:
        yield f"{name} takes a Context, but is not in tests/support/public_calls.cpp"


faults = [*export_faults(sys.argv[1]), *table_faults()]
for header in HEADERS.items():
    faults += header_faults(*header)
sys.exit("\n".join(faults) or None)
