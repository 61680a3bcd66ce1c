import subprocess
import sys
import tempfile
import unittest
from pathlib import Path, PurePath

from tools.check_layers import faults


class LayersTest(unittest.TestCase):
    def test_allows_what_the_architecture_allows(self):
        for path, text in [
            ("src/engine/a.c", '#include "model/node.h"\n#include "engine/a.h"'),
            ("src/model/a.c", "#include <stdint.h>"),
            ("src/kube/a.c", "#include <curl/curl.h>\n#include <time.h>"),
            ("src/cli/a.c", '#include "live/loop.h"'),
            ("src/api/dialects/a.c", '#include "api/dialects/a.h"'),
            ("tests/unit/a.c", '#include "support/unit.h"\nsnprintf(a, 1, b); fgets(a, 1, f);'),
        ]:
            with self.subTest(path=path):
                self.assertEqual(list(faults(PurePath(path), text)), [])

    def test_names_each_fault_with_its_line(self):
        for path, text, want in [
            ("src/base/a.c", '\n#include "model/node.h"', ":2: base/ may not include model/"),
            ("src/engine/a.h", '# include "api/store.h"', ":1: engine/ may not include api/"),
            ("src/kube/a.c", "#include <model/node.h>", "kube/ may not include model/"),
            ("src/model/a.c", '#include "base/../api/store.h"', "by its path under src/"),
            ("src/model/a.c", '#include "stdio.h"', "by its path under src/"),
            ("src/engine/a.c", "#include <time.h>", "reads no clock"),
            ("src/model/a.c", "#include <stdio.h>", "does no I/O"),
            ("src/engine/a.c", '#include "base/documents.h"', "does no I/O"),
            ("src/extra/a.c", "", "src/extra has no row"),
            ("src/cli/a.c", "sprintf(a, b);", "sprintf() is unbounded"),
            ("tests/unit/a.c", "strcpy (a, b);", "strcpy() is unbounded"),
            ("bench/a.c", "x = strcat(a, b);", "strcat() is unbounded"),
        ]:
            with self.subTest(path=path, text=text):
                (fault,) = faults(PurePath(path), text)
                self.assertIn(want, fault)

    def test_a_fault_fails_the_command(self):
        with tempfile.TemporaryDirectory() as root:
            Path(root, "src/base").mkdir(parents=True)
            Path(root, "src/base/a.c").write_text('#include "cli/command.h"\n')
            script = Path("tools/check_layers.py").resolve()
            done = subprocess.run([sys.executable, script, "src/base/a.c"], cwd=root,
                                  capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stderr, "src/base/a.c:1: base/ may not include cli/command.h\n")
