import os
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from tools.controlplane.workspace import wait_for

OWNER = """
import signal, sys
from tools.controlplane.plane import ControlPlane
signal.signal(signal.SIGINT, signal.default_int_handler)
with ControlPlane() as plane:
    print(plane.workspace.path, flush=True)
    sys.stdin.read()
"""


def is_alive(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def children_of(parent):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{parent}\n" in status.read_text(errors="replace"):
                found.append(int(status.parent.name))
        except (FileNotFoundError, ProcessLookupError):
            continue
    return found


class CleanupTest(unittest.TestCase):
    def check_nothing_is_left_after(self, ending):
        with subprocess.Popen([sys.executable, "-c", OWNER], text=True, start_new_session=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as owner:
            folder = Path(owner.stdout.readline().strip())
            children = children_of(owner.pid)
            self.assertTrue((folder / "etcd").is_dir())
            self.assertEqual(len(children), 4)  # With the janitor.
            os.killpg(owner.pid, ending)
            owner.wait(30)
        wait_for(lambda: not any(map(is_alive, children)), "every process to end")
        self.assertFalse(folder.exists())

    def test_ctrl_c(self):
        self.check_nothing_is_left_after(signal.SIGINT)

    def test_sigkill(self):
        self.check_nothing_is_left_after(signal.SIGKILL)
