import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PYTHON_TESTS = """
import unittest
class Sample(unittest.TestCase):
    def test_passes(self):
        pass
    def test_fails_twice(self):
        for row in range(2):
            with self.subTest(row):
                self.fail()
"""


class RunTestsTest(unittest.TestCase):
    def run_tests(self, name, content, *flags):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text(content)
            Path(folder, name).chmod(0o755)
            done = subprocess.run([sys.executable, "-m", "tools.run_tests", *flags, name],
                                  cwd=folder, env={"PYTHONPATH": str(Path.cwd()),
                                                   "PATH": f"{folder}:/usr/bin:/bin"},
                                  capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()[-1]

    def test_counts_cmocka_cases(self):
        passing = "echo '[       OK ] test_a'"
        failing = "echo '[  FAILED  ] test_b'"
        for name, script, want in [
            ("passes", passing, (0, "1 passed, 0 failed")),
            ("fails", f"{passing}; {failing}; {failing}; exit 1", (1, "1 passed, 1 failed")),
            ("leaks", f"{passing}; exit 1", (1, "1 passed, 1 failed")),
            ("runs nothing", "true", (1, "0 passed, 1 failed")),
        ]:
            with self.subTest(name):
                self.assertEqual(self.run_tests("a_test", f"#!/bin/sh\n{script}\n"), want)

    def test_counts_python_tests_and_checks(self):
        got = self.run_tests("sample_test.py", PYTHON_TESTS, "--check=true", "--check=false")
        self.assertEqual(got, (1, "2 passed, 2 failed"))
