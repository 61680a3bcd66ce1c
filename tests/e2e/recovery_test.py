"""A gang that was started, and then loses members, nodes or its record."""

from tests.e2e.case import URGENT, ClusterTest, racks_of
from tools.controlplane.kubelet import NEVER_STARTS, STOP_SECONDS
from tools.controlplane.objects import (job, labelled_gang, node, rack, replicated_gang,
                                        volcano_gang)

HASTY = {"permitTimeout": "2s", "recoveryTimeout": "2s"}


class RecoveryTest(ClusterTest):
    def replace_member(self, member):
        """Cordons the member's node, and makes the member again as its operator would."""
        name = member["metadata"]["name"]
        self.client.patch(node(self.kubelet.placed()[name]), {"spec": {"unschedulable": True}})
        self.assert_stays_bound(name, 1, seconds=0.5)
        self.delete_pod(name)
        self.until(lambda: not self.kubelet.pods(name), "the member to go")
        self.create(member)

    def test_a_replacement_goes_before_a_more_urgent_gang(self):
        members = labelled_gang("train", 2)
        self.create(*rack("a", 2), *members)
        self.start()
        self.until_bound("train", 2)
        self.create(*labelled_gang("rival", 1, spec=URGENT))
        self.until_waiting("rival", 1)
        self.replace_member(members[1])
        self.until_waiting("train", 1)
        self.create(node("late"))
        self.assertEqual(self.until_bound("train", 2)["train-1"], "late")

    def test_a_replacement_stays_in_its_gangs_rack(self):
        members = labelled_gang("train", 2)
        self.create(*rack("b", 4), *rack("a", 1), *members)
        self.start()
        self.until_bound("train", 2)
        self.replace_member(members[1])
        self.assertEqual(racks_of(self.until_bound("train", 2)), {"b"})

    def test_a_job_that_cannot_replace_a_member_lets_go_and_comes_back(self):
        train = job("train", 2, spec={"backoffLimit": 1})
        self.create(*rack("a", 2), train)
        self.start(config=HASTY)
        name, lost = self.until_bound("train", 2).popitem()
        self.client.delete(node(lost))
        self.delete_pod(name)
        self.until_bound("train", 0)
        self.create(node("late"))
        self.until_bound("train", 2, 90)
        self.assertEqual(self.status(train)["failed"], 1)  # The lost member, and no other.

    def test_a_gang_that_is_restarted_whole_keeps_its_nodes(self):
        group, *members = volcano_gang("train", 2)
        self.create(*rack("a", 2), group, *members)
        self.start()
        self.until_status(group, phase="Running", running=2)
        self.create(*labelled_gang("rival", 2, spec=URGENT))
        self.until_waiting("rival", 2)
        self.client.delete(*members)
        self.until(lambda: not self.kubelet.pods("train"), "its pods to go")
        self.assert_stays_bound("rival", 0)
        self.create(*members)
        self.until_bound("train", 2)

    def test_a_node_whose_kubelet_keeps_refusing_is_avoided(self):
        self.kubelet.broken_nodes.add("a-0")
        self.create(*rack("a", 2), *rack("b", 1), replicated_gang("train", 2))
        self.start()
        self.until_event("a-0", "refus")
        self.until(lambda: set(self.kubelet.placed().values()) == {"a-1", "b-0"}, "a way around")
        self.assertEqual([host for _, host in self.kubelet.starts].count("a-0"), 3)

    def test_a_job_whose_pods_never_start_lets_go_and_does_not_fail(self):
        stuck = job("stuck", 2, pod_annotations={NEVER_STARTS: ""}, spec={"backoffLimit": 0})
        self.create(*rack("a", 2), stuck)
        self.start(config={"readyTimeout": "2s"})
        self.until_bound("stuck", 2)
        self.create(*labelled_gang("next", 2))
        self.until_bound("next", 2)
        self.until_waiting("stuck", 2)
        self.assertNotIn("failed", self.status(stuck))

    def test_a_pod_stuck_on_an_unreachable_node_is_removed_if_the_config_says_so(self):
        self.create(*rack("a", 3), replicated_gang("train", 2, annotations={STOP_SECONDS: "600"}))
        self.start(config={"forceDeleteAfter": "1s"})
        name, lost = self.until_bound("train", 2).popitem()
        self.client.patch(node(lost), {"spec": {"taints": [
            {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]}})
        self.client.patch(node(lost), {"status": {"conditions": [
            {"type": "Ready", "status": "Unknown"}]}}, "status")
        self.delete_pod(name)
        self.until(lambda: not self.kubelet.pods(name), "the pod to be removed")
        self.assertNotIn(lost, self.until_bound("train", 2).values())

    def test_a_successor_knows_of_members_that_succeeded_and_were_deleted(self):
        group = volcano_gang("train", 3)[0]
        train = job("train", 3, pod_annotations={"scheduling.k8s.io/group-name": "train"})
        self.create(*rack("a", 3), group, train)
        first = self.start(config=HASTY)
        done = min(self.until_bound("train", 3))
        self.until_status(group, running=3)
        self.finish(done)
        self.until_status(group, succeeded=1)
        self.delete_pod(done)
        self.until(lambda: "succeeded" in str(self.records()), "the record")
        self.assertEqual(first.stop(), 0)
        self.start(config=HASTY)
        self.assert_stays_bound("train", 2, seconds=4)
        self.assertEqual(self.status(group)["phase"], "Running")

    def test_a_damaged_record_is_reported_and_disturbs_nothing(self):
        self.create(*rack("a", 3), job("train", 2))
        first = self.start(config=HASTY)
        placed = self.until_bound("train", 2)
        (shard,) = self.until(lambda: [one for one in self.records() if "data" in one], "a record")
        self.assertEqual(first.stop(), 0)
        self.client.patch(shard, {"data": dict.fromkeys(shard["data"], '{"version":')})

        self.until_logged(self.start(config=HASTY), "record", shard["metadata"]["name"])
        self.create(*labelled_gang("next", 1))
        self.until_bound("next", 1)
        self.assert_stays_bound("train", 2, seconds=3)
        self.assertEqual(self.kubelet.placed("train"), placed)
