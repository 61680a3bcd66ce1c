"""Says how many lines of src/ a build with gcov's counters has run."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

Counts = dict[str, dict[int, int]]  # By file and line.


def read_counts(gcov: str, build: Path) -> Counts:
    """A file that no test has run counts too, since gcov goes by the compiler's notes."""
    notes = sorted(build.glob("src/**/*.gcno"))
    counts: Counts = defaultdict(lambda: defaultdict(int))
    if not notes:
        sys.exit(f"{build} has no counters: run make coverage")
    shown = subprocess.run([gcov, "--json-format", "--stdout", *notes], check=True, text=True,
                           capture_output=True)
    for report in shown.stdout.splitlines():
        for file in json.loads(report)["files"]:
            for line in file["lines"] if file["file"].startswith("src/") else []:
                counts[file["file"]][line["line_number"]] += line["count"]
    return counts


def missed(lines: dict[int, int]) -> str:
    """The stretches in which no line has run, as "4-7 12"."""
    stretches = [list(numbers) for has_run, numbers
                 in groupby(sorted(lines), lambda number: lines[number] > 0) if not has_run]
    return " ".join(f"{one[0]}-{one[-1]}" if len(one) > 1 else f"{one[0]}" for one in stretches)


def row(counts: Counts, under: str) -> str:
    lines = [count for name, file in counts.items() if Path(name).is_relative_to(under)
             for count in file.values()]
    run = sum(count > 0 for count in lines)
    return f"{100 * run / max(len(lines), 1):5.1f}% {run:6} of {len(lines):6}  {under}"


def table(counts: Counts, under: str | None) -> list[str]:
    if under:
        return [f"{row(counts, name)}  {missed(counts[name])}".rstrip() for name in sorted(counts)
                if Path(name).is_relative_to(under)] + [row(counts, under)]
    folders = sorted({"/".join(Path(name).parts[:2]) for name in counts})
    return [row(counts, folder) for folder in [*folders, "src"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gcov", default="gcov")
    parser.add_argument("build", type=Path)
    parser.add_argument("under", nargs="?", help="a folder or file to show line by line")
    arguments = parser.parse_args()
    print("\n".join(table(read_counts(arguments.gcov, arguments.build), arguments.under)))


if __name__ == "__main__":
    main()
