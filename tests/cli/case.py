"""What the tests of the command line share. They need no cluster, and can reach none: Muster runs
in an empty folder that is also its home, with no other variable set."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.controlplane.muster import PROGRAM


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def muster(self, *arguments, status=0, given="", **variables):
        done = subprocess.run([PROGRAM, *arguments], cwd=self.folder, input=given, timeout=60,
                              env={"HOME": str(self.folder), "ASAN_OPTIONS": "exitcode=99",
                                   "UBSAN_OPTIONS": "exitcode=99", **variables},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def assert_refused(self, arguments, *words, **options):
        """Bad input gives status 2, no output, and a message that holds all the words."""
        done = self.muster(*arguments, status=2, **options)
        self.assertEqual(done.stdout, "")
        for word in words:
            self.assertIn(word, done.stderr)
        return done.stderr
