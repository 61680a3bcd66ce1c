import subprocess
import sys
import unittest


class DemoTest(unittest.TestCase):
    def test_tells_its_story(self):
        done = subprocess.run([sys.executable, "-m", "tools.demo"], capture_output=True, text=True,
                              timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        for line in ["Deadlock: 70 GPUs are held", "ran whole and finished, and then",
                     "rack r2 [tttttttt] [tttttttt] [tttttttt]", "It is within one rack",
                     "It holds 0 nodes", "held idle for reservations"]:
            self.assertIn(line, done.stdout)
        self.assertIn("rack", done.stdout.partition("why it waits:")[2])
        second_job_runs = r"finished +\w+ +\[#+\] 64 GPUs|\[#+\] 64 GPUs +\w+ +finished"
        self.assertRegex(done.stdout, second_job_runs)
