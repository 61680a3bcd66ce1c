import re
import subprocess

from tests.cli.case import CommandTest
from tools.controlplane.muster import PROGRAM


class UsageTest(CommandTest):
    def test_help_lists_the_commands_and_each_has_its_own(self):
        commands = re.findall(r"(?m)^  ([a-z]+(?: [a-z]+)?) ", self.muster("--help").stdout)
        self.assertLessEqual({"run", "plan", "install", "version"}, set(commands))
        for command in set(commands) - {"version"}:
            shown = self.muster(*command.split(), "--help").stdout
            self.assertIn(f"Usage: muster {command}", shown)
            self.assertEqual(self.muster("help", *command.split()).stdout, shown)

    def test_a_long_flag_does_not_run_into_its_help(self):
        self.assertRegex(self.muster("install", "--help").stdout,
                         r"--agent-runtime-class NAME\n +The RuntimeClass")

    def test_every_system_that_can_be_taken_over_is_in_the_help(self):
        for command in ("run", "install"):
            self.assertIn("volcano, kueue, coscheduling or all",
                          self.muster(command, "--help").stdout)

    def test_version(self):
        self.assertRegex(self.muster("version").stdout, r"^muster \d+\.\d+\.\d+\n$")

    def test_bad_usage(self):
        for arguments, *words in [
            ([], "--help"),
            (["pln"], "pln"),
            (["plan"], "-f"),
            (["plan", "-f"], "-f needs a value"),
            (["plan", "cluster.yaml"], "cluster.yaml", "needs -f before it"),
            (["simulate", "jobs.csv"], "jobs.csv", "needs --trace before it"),
            (["topology", "imprt", "topology.conf"], "did you mean topology import?"),
            (["help", "pln"], "did you mean plan?"),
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
