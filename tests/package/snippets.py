"""usage: snippets.py COMPILER [MPI_INCLUDE_DIRECTORY...]

Compiles the C++ blocks of the README and the docs, as one file. A block is a function's body, or a
program if it has a `main`. It may use the names of snippet_names.hpp without declaring them.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
INCLUDE = re.compile(r"^ *#include.*$", re.MULTILINE)

mpi_flags = [f"-I{directory}" for directory in sys.argv[2:]]
includes = ['#include "package/snippet_names.hpp"']
blocks = []
for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
    text = page.read_text()
    for block in BLOCK.finditer(text):
        if "MPI_" in block[1] and not mpi_flags:
            continue
        includes += INCLUDE.findall(block[1])
        code = INCLUDE.sub("", block[1])
        line = text.count("\n", 0, block.start(1)) + 1
        opening = f"block_{len(blocks)}"
        opening = f"namespace {opening}" if "int main(" in code else f"void {opening}()"
        # This page shows a test, and tests are written inside the library's namespace.
        scope = "warpfit" if page.name == "testing.md" else "docs"
        blocks.append(f'namespace {scope} {{ {opening} {{\n#line {line} "{page}"\n{code}}} }}')

assert blocks, "no C++ block was found"
print(f"{len(blocks)} blocks")
command = [sys.argv[1], "-std=c++20", "-fsyntax-only", "-Iinclude", "-Itests", "-xc++", "-"]
command += ["-Werror=missing-field-initializers"]  # -Wextra enables it.
source = "\n".join(includes + blocks)
sys.exit(subprocess.run(command + mpi_flags, input=source, text=True, cwd=ROOT).returncode)
