"""Running Muster: replicas, outages, the config, logs and metrics."""

import json
import re
import signal

from tests.e2e.case import LEASES, ClusterTest
from tools.controlplane.objects import job, labelled_gang, node, rack, volcano_gang

SAMPLE = re.compile(r'[a-z_]+(\{([a-z_]+="[^"]*",?)+\})? (-?[0-9.e+-]+|\+Inf)')


class OperationTest(ClusterTest):
    def lease(self):
        found = self.client.items(LEASES)
        return found[0]["spec"] if found else {}

    def test_sigterm_hands_the_lease_to_the_standby(self):
        self.create(*rack("a", 4), *labelled_gang("before", 2))
        leader = self.start()
        self.until_bound("before", 2)
        holder = self.lease()["holderIdentity"]
        standby = self.start()
        self.assertEqual(self.lease()["holderIdentity"], holder)
        self.assertEqual((leader.metric("muster_leader"), standby.metric("muster_leader")), (1, 0))

        self.assertEqual(leader.stop(), 0, leader.log())
        self.assertNotEqual(self.lease().get("holderIdentity"), holder)
        self.create(*labelled_gang("after", 2))
        self.until_bound("after", 2)
        self.assertEqual(len(self.kubelet.placed("before")), 2)

    def test_a_frozen_leader_is_replaced_and_wakes_as_a_standby(self):
        self.create(*rack("a", 3), *labelled_gang("before", 1))
        leader = self.start()
        self.until_bound("before", 1)
        standby = self.start()
        leader.process.send_signal(signal.SIGSTOP)
        try:
            self.create(*labelled_gang("during", 2))
            self.until_bound("during", 2, 60)
        finally:
            leader.process.send_signal(signal.SIGCONT)
        self.until(lambda: leader.metric("muster_leader") == 0, "the old leader to stand by")
        self.assertEqual(standby.metric("muster_leader"), 1)
        self.assertNotIn("during", leader.log())

    def test_outlasts_an_api_server_that_is_down(self):
        self.create(*rack("a", 2), *labelled_gang("before", 2), *labelled_gang("waiting", 2))
        replica = self.start()
        self.until_bound("before", 2)
        self.plane.stop_apiserver()
        try:
            self.until(lambda: replica.get("/readyz")[0] == 503, "/readyz to report the outage")
            self.assertEqual(replica.get("/healthz")[0], 200)
        finally:
            self.plane.resume_apiserver()
        self.expects_forbidden = True  # A server that is starting has not read its RBAC yet.
        self.finish("before")
        self.until_bound("waiting", 2, 90)
        self.until(lambda: replica.get("/readyz")[0] == 200, "/readyz to recover", 60)

    def test_dry_run_decides_and_writes_nothing(self):
        self.create(*rack("a", 2), *volcano_gang("train", 2), job("waiting", 3))
        replica = self.start("--dry-run")
        self.until_logged(replica, "train", "a-1")
        self.assertEqual(replica.stop(), 0, replica.log())
        self.assertLessEqual({event["verb"] for event in self.requests()}, {"get", "list", "watch"})
        self.assertEqual(self.kubelet.starts, [])

    def test_paused_until_a_good_config_says_otherwise(self):
        self.create(*rack("a", 2), *labelled_gang("train", 2))
        replica = self.start(config={"paused": True})
        self.assertEqual(replica.metric("muster_paused"), 1)
        replica.configure("paused: false\npermitTimeot: 5s\n")
        self.until_logged(replica, ".yaml: line 2:", "permitTimeot")
        self.assert_stays_bound("train", 0)

        replica.configure({"paused": False})
        self.until_bound("train", 2)
        self.assertEqual(replica.metric("muster_paused"), 0)

    def test_json_logs_account_for_every_bind(self):
        self.create(*rack("a", 3), *labelled_gang("train", 3),
                    *labelled_gang("odd", 1, annotations={"muster.dev/pin": '"\n{\\'}))
        replica = self.start("--log-format=json")
        placed = self.until_bound("train", 3)
        self.until_waiting("odd", 1, "Invalid")
        self.assertEqual(replica.stop(), 0, replica.log())
        lines = [json.loads(line) for line in replica.log().splitlines()]
        self.assertEqual(sorted((line["pod"], line["node"]) for line in lines if "node" in line),
                         list(placed.items()))

    def test_metrics_follow_a_gang_from_waiting_to_running(self):
        self.create(node("a"), *labelled_gang("train", 2))
        replica = self.start()
        self.until_waiting("train", 2)
        self.assertEqual(replica.metric("gang_wait_duration_seconds_count"), 0)
        failed_attempts = replica.metric("gang_scheduling_attempts_total")
        self.assertGreater(failed_attempts, 0)

        self.create(node("b"))
        self.until(lambda: replica.metric("gang_wait_duration_seconds_count") == 1, "the metric")
        self.assertGreater(replica.metric("gang_scheduling_attempts_total"), failed_attempts)
        self.until(lambda: replica.metric("gang_assigned_vs_requested") > 0, "the assigned pods")
        for line in replica.get("/metrics")[1].splitlines():
            self.assertTrue(line.startswith("# ") or SAMPLE.fullmatch(line), line)
        self.assertEqual(replica.get("/nothing")[0], 404)
