"""Fails if a source file includes a header from a directory that is not below its own."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BACKEND = {"base", "math", "backend"}
RUNTIME = BACKEND | {"linalg", "runtime"}
LEAST_SQUARES = RUNTIME | {"least_squares"}
# Each directory may also include its own headers, and the public ones.
ALLOWED = {
    "base": set[str](),
    "math": {"base"},
    "backend": {"base", "math"},
    "cpu": BACKEND,
    "kernels": BACKEND,
    "cuda": BACKEND | {"kernels"},
    "linalg": BACKEND | {"cpu"},
    "runtime": BACKEND | {"cpu"},
    "least_squares": RUNTIME | {"cpu"},
    "inference": LEAST_SQUARES,
    "estimators": LEAST_SQUARES | {"cpu", "inference"},
    "training": LEAST_SQUARES,
    "io": LEAST_SQUARES | {"inference", "training"},
    "batched": LEAST_SQUARES | {"io"},
    "summary": RUNTIME,
    "report": set[str](),
    "table": {"base", "report", "design"},
    "design": {"base", "table"},
    "describe": {"base", "report", "table", "design"},
    "fit": {"base", "report", "table", "design", "describe"},
    "cli": {"base", "report", "table", "design", "describe", "fit"},
    "python": set[str](),
    "mpi": set[str](),
}


def find_violations(directory: Path) -> list[str]:
    forbidden = ALLOWED.keys() - ALLOWED[directory.name] - {directory.name}
    return [
        f"{path.relative_to(ROOT)}: {directory.name}/ may not include {included}/"
        for path in sorted(directory.rglob("*.[ch]*"))
        if path.suffix in {".cpp", ".hpp", ".cu", ".cuh"}
        for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
        if included in forbidden
    ]


if __name__ == "__main__":
    directories = [ROOT / "kernels", *(path for path in (ROOT / "host").iterdir() if path.is_dir())]
    violations = [line for directory in directories for line in find_violations(directory)]
    sys.exit("\n".join(violations) or None)
