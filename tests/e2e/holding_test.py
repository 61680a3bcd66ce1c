"""Time limits, room that is held for a gang or a Reservation, and the recorded trace."""

import csv
import subprocess
import time

from tests.e2e.case import ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import job, labelled_gang, node, pod, rack

LIMIT = "muster.dev/time-limit"
KEEP = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
KEEP_TOO = "karpenter.sh/do-not-disrupt"


def reservation(name, start_in, **spec):
    start = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + start_in))
    return {"apiVersion": "muster.dev/v1alpha1", "kind": "Reservation", "metadata": {"name": name},
            "spec": {"start": start, "duration": "1h", **spec}}


class HoldingTest(ClusterTest):
    def marks(self, name):
        """The keys of a node's annotations and taints that concern holding it."""
        found = self.client.get(reference("v1", "Node", name))
        keys = [*found["metadata"].get("annotations", {}),
                *(taint["key"] for taint in found["spec"].get("taints", []))]
        return {key for key in keys if key in (KEEP, KEEP_TOO) or key.startswith("muster.dev/")}

    def test_a_time_limit_warns_and_then_ends_jobs_and_bare_pods(self):
        train = job("train", 2, 4, annotations={LIMIT: "3s"}, spec={"backoffLimit": 0})
        self.create(*rack("a", 2), train, pod("bare", annotations={LIMIT: "3s"}))
        self.start()
        self.until_bound("train", 2)
        self.until_event("train", "TimeLimitNear")
        self.until_event("train", "Stopped", "time limit of 3s", "stays suspended")
        self.until_event("bare", "Evict", "time limit of 3s")
        self.until(lambda: not self.kubelet.pods(), "every pod to go")
        stopped = self.client.get(train)
        self.assertTrue(stopped["spec"]["suspend"])
        self.assertIn("time limit", stopped["metadata"]["annotations"]["muster.dev/ended"])
        self.assertNotIn("muster.dev/suspended", stopped["metadata"]["annotations"])
        self.assertNotIn("failed", self.status(train))

        self.client.patch(train, {"spec": {"suspend": False}})
        self.until_waiting("train", 2, "Ended")

    def test_a_short_gang_fills_the_gap_and_a_movable_one_gives_it_back(self):
        self.create(*rack("a", 3), pod("old", annotations={LIMIT: "1h"}))
        self.start()
        self.until_bound("old", 1)
        self.create(*labelled_gang("big", 3))
        self.until_waiting("big", 3, "expected start", "a promise")
        self.create(pod("long", annotations={LIMIT: "2h"}))
        self.until_waiting("long", 1, "Reserved", "big")
        self.create(pod("short", annotations={LIMIT: "10m"}),
                    job("filler", 1, annotations={"muster.dev/movable": "true"}))
        self.until_bound("short", 1)
        self.until_bound("filler", 1)
        self.finish("old")
        self.finish("short")
        self.until_event("filler", "Stopped", "default/big")
        self.until_bound("big", 3)
        self.assertEqual(self.kubelet.placed("long"), {})

    def test_marks_are_set_and_a_successor_removes_them(self):
        self.create(*rack("a", 2), pod("old", spec={"nodeName": "a-0"}, scheduler="other"))
        self.client.patch(node("a-1"), {"metadata": {"annotations": {KEEP_TOO: "true"}}})
        self.create(*labelled_gang("big", 2))
        first = self.start(config={"taintHeldNodes": True})
        self.until(lambda: all({KEEP, KEEP_TOO, "muster.dev/held"} <= self.marks(name)
                               for name in ("a-0", "a-1")), "the marks")
        self.create(pod("rude", 1, spec={"nodeName": "a-1"}, scheduler="other"))
        self.until_event("a-1", "HeldGPUsTaken", "default/rude", "default/big")
        first.kill()

        self.finish("old")
        self.finish("rude")
        self.forget_leader()
        self.start()
        self.until_bound("big", 2)
        self.until(lambda: (self.marks("a-0"), self.marks("a-1")) == (set(), {KEEP_TOO}),
                   "only the operator's mark to be left")

    def test_a_reservation_says_what_it_holds_and_requeues_what_is_in_its_way(self):
        self.create(*rack("a", 2), *rack("b", 1), job("squatter", 3))
        self.start()
        self.until_bound("squatter", 3)
        demo = reservation("demo", 3, nodes=2, topologyRequired="rack", namespaces=["default"])
        greedy = reservation("greedy", 7200, nodes=9)
        typo = reservation("typo", 60, duration="long")
        self.create(demo, greedy, typo,
                    *labelled_gang("mine", 2, annotations={"muster.dev/reservation": "demo"}))
        self.until_status(demo, phase="Active", nodes=["a-0", "a-1"], nodeCount=2)
        self.until_status(greedy, phase="Unmet", nodeCount=0)
        self.until_status(typo, phase="Invalid")
        self.assertIn('"long"', self.status(typo)["message"])
        self.until_event("squatter", "Stopped", "demo")
        self.assertEqual(set(self.until_bound("mine", 2).values()), {"a-0", "a-1"})
        self.assertRegex(self.plane.kubectl("get", "reservations"), r"demo +Active .* 1h +2 ")

    def test_a_dry_run_records_another_schedulers_jobs_for_the_simulator(self):
        trace = self.plane.workspace.write("trace.csv", "")
        self.create(*rack("a", 2), *labelled_gang("pair", 2, scheduler="other",
                                                  spec={"activeDeadlineSeconds": 600}))
        replica = self.start("--dry-run", f"--record={trace}")
        self.bind("pair-0", "a-0")
        self.bind("pair-1", "a-1")
        self.until_bound("pair", 2)
        self.assert_stays_bound("pair", 2, 1)
        self.finish("pair")
        self.until(lambda: "pair" in trace.read_text(), "the run to be recorded")
        self.assertEqual(replica.stop(), 0)

        row, = csv.DictReader(trace.read_text().splitlines())
        self.assertEqual((row["id"], row["gpus"], row["limit"]), ("default/pair", "16", "600"))
        self.assertAlmostEqual(int(row["submit"]), time.time(), delta=120)
        self.assertIn(int(row["duration"]), range(1, 120))
        subprocess.run([muster.PROGRAM, "simulate", f"--trace={trace}", "--nodes=2",
                        "--gpus-per-node=8"], check=True, capture_output=True)
