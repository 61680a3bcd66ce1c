import json
import os
import pty
import subprocess

from tests.cli.case import CommandTest
from tests.cli.scenery import NOON, as_list, busy, gang, in_queues, racks
from tools.controlplane.muster import PROGRAM


class QueueTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.command = ["queue", "-f", self.write("cluster.json", busy()), "--now", NOON]

    def names(self, *flags):
        listed = json.loads(self.muster(*self.command, "-o", "json", *flags).stdout)
        return [one["name"] for one in listed["gangs"]]

    def on_terminal(self, **variables):
        ours, theirs = pty.openpty()
        subprocess.run([PROGRAM, *self.command], cwd=self.folder, stdout=theirs, check=True,
                       env={"TERM": "xterm", **variables})
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            return terminal.read(65536).decode()

    def test_lists_who_runs_and_then_the_line(self):
        self.assertEqual(self.muster(*self.command).stdout, """\
NAMESPACE  NAME   QUEUE    STATE    PODS  GPUS  AGE  REASON      START   PLACEMENT
lab        long   default  Running  3/3   24    2h   -           2h ago  2 spines
default    short  default  Running  1/1   8     1h   -           1h ago  node r1-0
default    large  default  Waiting  0/2   16    50m  Fragmented  in 1h   -
default    late   default  Waiting  0/2   16    5m   Reserved    in ~4h  -
""")

    def test_a_gang_for_which_room_is_being_made_is_next(self):
        low = gang("low", 1, at="11:00", on=["r1-0"])
        low[0]["metadata"]["ownerReferences"] = [
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "low", "controller": True}]
        self.write("cluster.json", as_list(racks(r1=1), low, gang("older", 1, at="11:30"),
                                           gang("urgent", 1, spec={"priority": 9})))
        self.assertRegex(self.muster(*self.command).stdout,
                         r"low .* Stopping .*\n.* urgent .* Preempting .* next .*\n.* older ")

    def test_wide_adds_limits_and_messages(self):
        lines = self.muster(*self.command, "-o", "wide").stdout.splitlines()
        self.assertRegex(lines[2], r"short .* 2h +in 1h +1 pod on node r1-0$")
        self.assertIn("the room is held for default/large", lines[4])

    def test_agrees_with_plan(self):
        def decisions(command):
            shown = json.loads(self.muster(command, *self.command[1:], "-o", "json").stdout)
            return {one["name"]: [one[field] for field in
                                  ("decision", "reason", "message", "expectedStart", "span")]
                    for one in shown["gangs"]}

        self.assertEqual(decisions("queue"), decisions("plan"))

    def test_filters(self):
        for flags, want in [(["-n", "lab"], ["long"]),
                            (["-n", "lab", "-A"], ["long", "short", "large", "late"]),
                            (["--state", "waiting"], ["large", "late"]),
                            (["--reason", "Reserved", "--reason", "Held"], ["late"]),
                            (["--node", "r3-1"], ["long"]),
                            (["-q", "default", "--state", "Running", "-n", "default"], ["short"])]:
            with self.subTest(flags):
                self.assertEqual(self.names(*flags), want)

    def test_shows_each_queues_use_against_its_share(self):
        self.write("cluster.json", in_queues())
        shown = self.muster(*self.command).stdout
        self.assertRegex(shown, r"\nfull +nvidia.com/gpu +16 +8 +- +24 +borrows 8\n")
        self.assertRegex(shown, r"\nspare +nvidia.com/gpu +8 +16 ")
        self.assertEqual(self.names("-q", "full"), ["first", "more"])
        self.assertEqual(self.names("-q", "lab"), ["first", "other", "more"])
        self.assertNotIn("full", self.muster(*self.command, "-q", "spare").stdout)

    def test_a_slip_suggests_the_nearest(self):
        for flags, want in [(["-q", "defualt"], "default"), (["--state", "runing"], "Running"),
                            (["--reason", "fragmentd"], "Fragmented"), (["--wacth"], "--watch")]:
            with self.subTest(flags):
                self.assert_refused([*self.command, *flags], f"did you mean {want}?")
        self.assert_refused(["qeue"], "did you mean queue?")
        self.assertIn("did you mean lab?", self.muster(*self.command, "-n", "lba").stderr)

    def test_colour_is_only_for_a_terminal_that_wants_it(self):
        self.assertIn("\033[32mRunning\033[0m", self.on_terminal())
        self.assertNotIn("\033", self.on_terminal(NO_COLOR="1"))

    def test_what_tenants_write_stays_text(self):
        self.write("cluster.json", as_list(racks(r1=1), gang("a", 1, time_limit="\033[2J\nx")))
        for command in (self.command + ["-o", "wide"], ["explain", "a", *self.command[1:]]):
            shown = self.muster(*command).stdout
            self.assertNotIn("\033", shown)
            self.assertRegex(shown, r"\[2J.+x")

    def test_watch_prints_again_after_a_change(self):
        with subprocess.Popen([PROGRAM, *self.command, "-w", "-o", "json"], cwd=self.folder,
                              env={}, stdout=subprocess.PIPE, text=True) as watcher:
            try:
                self.assertEqual(len(json.loads(watcher.stdout.readline())["gangs"]), 4)
                self.write("cluster.json", as_list(racks(r1=1), gang("a", 1)))
                self.assertEqual(json.loads(watcher.stdout.readline())["gangs"][0]["name"], "a")
            finally:
                watcher.kill()
        self.assert_refused(["queue", "-w", "-f", "-"], "standard input")

    def test_watch_ends_when_its_reader_does(self):
        with subprocess.Popen([PROGRAM, *self.command, "-w"], cwd=self.folder, env={},
                              stdout=subprocess.PIPE) as watcher:
            try:
                watcher.stdout.readline()
                watcher.stdout.close()
                self.assertEqual(watcher.wait(30), 0)
            finally:
                watcher.kill()

    def test_is_a_plugin_of_kubectl(self):
        (self.folder / "kubectl-muster").symlink_to(PROGRAM)
        done = subprocess.run([self.folder / "kubectl-muster", "queue", "--help"], text=True,
                              capture_output=True, check=True)
        self.assertIn("Usage: kubectl muster queue", done.stdout)
