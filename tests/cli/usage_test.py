import re
import subprocess

from tests.cli.case import CommandTest
from tools.controlplane.muster import PROGRAM


class UsageTest(CommandTest):
    def test_help_lists_the_commands_and_each_has_its_own(self):
        commands = re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?) ", self.muster("--help").stdout)
        self.assertLessEqual({"run", "plan", "install", "version"}, set(commands))
        for command in set(commands) - {"version"}:
            self.assertIn(f"Usage: muster {command}",
                          self.muster(*command.split(), "--help").stdout)

    def test_version(self):
        self.assertRegex(self.muster("version").stdout, r"^muster \d+\.\d+\.\d+\n$")

    def test_bad_usage(self):
        for arguments, *words in [
            ([], "--help"),
            (["pln"], "pln"),
            (["plan"], "-f"),
            (["plan", "-f"], "-f needs a value"),
            (["plan", "cluster.yaml"], "cluster.yaml"),
            (["plan", "--chek"], "--chek"),
            (["plan", "-f", "-", "-o", "xml"], "xml", "json"),
            (["plan", "-f", "-", "--now", "noon"], "--now", "noon"),
            (["run", "--take-over", "slurm"], "--take-over", "slurm"),
            (["run", "--log-format", "xml"], "xml"),
            (["install", "--take-over", "slurm"], "--take-over", "slurm", "volcano"),
            (["install", "--with-crds"], "--take-over"),
            (["install", "--image", ""], "--image"),
            (["install", "--image", "a\nkind: Secret"], "--image"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(arguments, *words)

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([PROGRAM, "install"], stdout=full, stderr=subprocess.PIPE,
                                  text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write the output", done.stderr)
