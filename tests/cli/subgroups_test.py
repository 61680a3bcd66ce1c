"""Volcano's partitions and subgroups, in a plan."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import pod, pod_spec, rack

ONE_RACK = {"highestTierAllowed": 1}


def job(*tasks):
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "j"},
            "spec": {"tasks": tasks}}


def task(name, total, size=0, **policy):
    partitions = {"totalPartitions": total, "partitionSize": size, "networkTopology": ONE_RACK}
    return ({"name": name, "replicas": total * (size or 1), "template": {"spec": pod_spec()}}
            | ({"partitionPolicy": partitions | policy} if size else {}))


class SubgroupsTest(CommandTest):
    def plan(self, sizes, *objects):
        """Returns the gang, and the rack of each pod, in racks of these sizes."""
        nodes = [node for name, size in zip("abc", sizes) for node in rack(name, size)]
        text = "".join(f"--- {json.dumps(one)}\n" for one in [*nodes, *objects])
        gang, = json.loads(self.muster("plan", "-f", "-", "-o", "json", given=text).stdout)["gangs"]
        return gang, {one["name"]: one["node"][0] for one in gang["pods"]}

    def test_each_partition_is_in_one_rack_and_other_tasks_go_anywhere(self):
        both = job(task("master", 1), task("w", 2, 3))
        _, racks = self.plan([3, 1, 3], both)
        self.assertEqual(racks.pop("j-master-0"), "b")
        self.assertIn("".join(racks[name] for name in sorted(racks)), ["aaaccc", "cccaaa"])
        self.assertEqual(self.plan([5, 2, 2], both)[0]["reason"], "NeverFits")

    def test_partitions_may_differ_in_size(self):
        both = job(task("prefill", 1, 4), task("decode", 1, 2))
        _, racks = self.plan([2, 4], both)
        self.assertEqual("".join(racks[name] for name in sorted(racks)), "aabbbb")
        self.assertEqual(self.plan([2, 2, 2], both)[0]["reason"], "NeverFits")

    def test_a_job_grows_by_whole_partitions(self):
        self.assertEqual(len(self.plan([3, 2], job(task("w", 3, 2, minPartitions=1)))[1]), 4)

    def test_two_hard_tiers_are_refused(self):
        gang, _ = self.plan([4], job(task("a", 1, 2),
                                     task("b", 1, 2, networkTopology={"highestTierName": "node"})))
        self.assertEqual(gang["reason"], "Invalid")
        self.assertIn("the levels rack and node", gang["message"])

    def test_a_subgroup_is_the_pods_with_equal_labels(self):
        policy = {"name": "replica", "labelSelector": {}, "matchLabelKeys": ["replica"],
                  "subGroupSize": 2, "minSubGroups": 2, "networkTopology": ONE_RACK}
        group = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup",
                 "metadata": {"name": "g"}, "spec": {"subGroupPolicy": [policy]}}
        pods = [pod(f"p-{index}", labels={"replica": str(index % 2)},
                    annotations={"scheduling.k8s.io/group-name": "g"}) for index in range(4)]
        gang, racks = self.plan([2, 2], group, *pods)
        self.assertEqual(gang["minMember"], 4)
        self.assertIn("".join(racks[name] for name in sorted(racks)), ["abab", "baba"])
