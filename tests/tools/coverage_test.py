"""The coverage report, on a program small enough to count by hand."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from tools import coverage

SOURCES = {
    "src/a/main.c": "int main(int count, char **words)\n{\n    if (count > 1)\n        return 1;\n"
                    "    return 0;\n}\n",
    "src/b/unused.c": "int unused(void)\n{\n    return 1;\n}\n",
}


class CoverageTest(unittest.TestCase):
    def test_counts_lines_that_ran_and_files_that_never_did(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for path, text in SOURCES.items():
                (folder / path).parent.mkdir(parents=True)
                (folder / path).write_text(text)
                subprocess.run(["gcc", "--coverage", "-c", path, "-o", path[:-1] + "o"],
                               cwd=folder, check=True)
            subprocess.run(["gcc", "--coverage", "src/a/main.o"], cwd=folder, check=True)
            subprocess.run([folder / "a.out"], check=True)
            counts = coverage.read_counts("gcov", folder)
        self.assertEqual([" ".join(row.split()) for row in coverage.table(counts, None)],
                         ["75.0% 3 of 4 src/a", "0.0% 0 of 2 src/b", "50.0% 3 of 6 src"])
        self.assertEqual([coverage.missed(counts[path]) for path in SOURCES], ["4", "1-3"])
