"""Holds each folder of src/ to the includes that the architecture allows, and keeps unbounded
string functions out of all C.

    python3 -m tools.check_layers FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

# What each folder may include besides itself.
LAYERS: dict[str, set[str]] = {
    "base": set(),
    "model": {"base"},
    "engine": {"base", "model"},
    "api": {"base", "model"},
    "kube": {"base"},
    "links": {"base"},
    "agent": {"base", "links"},
    "ab": {"base", "model", "api"},
    "controllers": {"base", "model", "api"},
    "admission": {"base", "model", "api"},
    "report": {"base", "model", "engine"},
    "sim": {"base", "model", "engine"},
    "live": {"base", "model", "engine", "api", "kube", "controllers", "admission", "report"},
}
LAYERS["cli"] = set(LAYERS)

# These folders do no I/O and read no clock, so they include no system header but those below.
PURE_FOLDERS = {"model", "engine", "controllers", "admission", "links"}
PURE_SYSTEM_HEADERS = {
    "assert.h", "ctype.h", "errno.h", "float.h", "inttypes.h", "limits.h", "math.h", "pcre2.h",
    "stdalign.h", "stdarg.h", "stdbool.h", "stddef.h", "stdint.h", "stdlib.h", "string.h",
    "strings.h", "uthash.h",
}
IMPURE_BASE_HEADERS = {"base/documents.h", "base/file.h"}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
UNBOUNDED = re.compile(r"\b(v?sprintf|strcpy|stpcpy|strcat|gets)\s*\(")


def include_fault(folder: str, header: str, quoted: bool) -> str | None:
    """Says why a file of `folder` may not include `header`, if it may not."""
    target = header.partition("/")[0]
    ours = quoted or target in LAYERS
    if ours and (target not in LAYERS or ".." in PurePath(header).parts):
        return f"name {header} by its path under src/"
    if ours and target != folder and target not in LAYERS[folder]:
        return f"{folder}/ may not include {header}"
    impure = header in IMPURE_BASE_HEADERS if ours else header not in PURE_SYSTEM_HEADERS
    if impure and folder in PURE_FOLDERS:
        return f"{folder}/ does no I/O and reads no clock, so it may not include {header}"
    return None


def faults(path: PurePath, text: str) -> Iterator[str]:
    """Yields a message for each fault of the file at `path`, from the repository's root."""
    folder = path.parts[1] if path.parts[0] == "src" else None
    if folder and folder not in LAYERS:
        yield f"{path}: src/{folder} has no row in the table of tools/check_layers.py"
        return
    for number, line in enumerate(text.splitlines(), start=1):
        if call := UNBOUNDED.search(line):
            yield f"{path}:{number}: {call[1]}() is unbounded; use base/buffer.h"
        if folder and (include := INCLUDE.match(line)):
            if fault := include_fault(folder, include[2], quoted=include[1] == '"'):
                yield f"{path}:{number}: {fault}"


def main() -> int:
    paths = map(Path, sys.argv[1:])
    found = [fault for path in paths for fault in faults(path, path.read_text(encoding="utf-8"))]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
