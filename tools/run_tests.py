"""Runs checks, cmocka programs and Python tests, and ends with one line that counts them all."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failed: list[str] = field(default_factory=list)


def capture(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace")


def run_check(command: str) -> subprocess.CompletedProcess[str]:
    """Runs a command on the time that is left over while the tests wait for their servers."""
    return capture("nice", "-n", "19", *shlex.split(command))


def count_check(command: str, done: subprocess.CompletedProcess[str], tally: Tally) -> None:
    """Counts a command as one test."""
    print(done.stdout, end="", flush=True)
    if done.returncode == 0:
        tally.passed += 1
    else:
        tally.failed.append(command)


def count_cmocka(program: str, status: int, output: str, tally: Tally) -> None:
    """Counts a cmocka program's cases. A crash, a leak or running no case is a failure too."""
    passed = len(re.findall(r"^\[ +OK \]", output, re.MULTILINE))
    failed = sorted(set(re.findall(r"^\[ +FAILED +\] (\w+)$", output, re.MULTILINE)))
    if not failed and (status != 0 or passed == 0):
        failed = [f"exit status {status} after {passed} cases"]
    tally.passed += passed
    tally.failed += [f"{program}: {case}" for case in failed]
    print(f"{output}{program}: FAILED" if failed else f"{program}: {passed} ok", flush=True)


def run_cmocka(programs: list[str], tally: Tally) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for program, done in zip(programs, pool.map(capture, programs)):
            count_cmocka(program, done.returncode, done.stdout, tally)


def run_python(files: list[str], tally: Tally) -> None:
    modules = [file.removesuffix(".py").replace("/", ".") for file in files]
    suite = unittest.defaultTestLoader.loadTestsFromNames(modules)
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    # A failed subtest stands for its test. A failed fixture is no test that ran.
    broken = {getattr(test, "test_case", test) for test, _ in result.failures + result.errors}
    ran_and_failed = sum(isinstance(test, unittest.TestCase) for test in broken)
    tally.passed += result.testsRun - ran_and_failed - len(result.skipped)
    tally.skipped += len(result.skipped)
    tally.failed += sorted(test.id() for test in broken)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="append", default=[], metavar="COMMAND")
    parser.add_argument("tests", nargs="+", help="cmocka programs, and files of Python tests")
    arguments = parser.parse_args()
    python_files = [test for test in arguments.tests if test.endswith(".py")]
    tally = Tally()

    with ThreadPoolExecutor(1) as background:
        checks = background.map(run_check, arguments.check)
        run_cmocka([test for test in arguments.tests if test not in python_files], tally)
        if python_files:
            run_python(python_files, tally)
        for command, done in zip(arguments.check, checks):
            count_check(command, done, tally)

    for name in tally.failed:
        print(f"FAILED: {name}")
    skipped = f", {tally.skipped} skipped" if tally.skipped else ""
    print(f"{tally.passed} passed, {len(tally.failed)} failed{skipped}")
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
