"""The levels that Kueue's pod sets require, in a plan."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import RACK, node, pod_spec, rack

KEY = "kueue.x-k8s.io/"
ONE_RACK = {KEY + "podset-required-topology": RACK}


def kueue(kind, name, **spec):
    return {"apiVersion": KEY + "v1beta2", "kind": kind, "metadata": {"name": name}, "spec": spec}


QUEUES = [
    kueue("Topology", "t", levels=[{"nodeLabel": RACK}]),
    kueue("ResourceFlavor", "any"),
    kueue("ClusterQueue", "c", namespaceSelector={}, resourceGroups=[{
        "coveredResources": ["nvidia.com/gpu"],
        "flavors": [{"name": "any",
                     "resources": [{"name": "nvidia.com/gpu", "nominalQuota": 9999}]}]}]),
    kueue("LocalQueue", "q", clusterQueue="c")]


def pod_set(name, size, notes, spec=None):
    template = {"metadata": {"annotations": notes}, "spec": spec or pod_spec()}
    return {"name": name, "template": {"spec": {"parallelism": size, "template": template}}}


def job(*sets):
    return {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet",
            "metadata": {"name": "j", "labels": {KEY + "queue-name": "q"}},
            "spec": {"replicatedJobs": sets}}


class PodSetsTest(CommandTest):
    def plan(self, sizes, *objects):
        """Returns the gang, and the racks of each set, in racks of these sizes."""
        nodes = [one for name, size in zip("abcd", sizes) for one in rack(name, size)]
        text = "".join(f"--- {json.dumps(one)}\n" for one in [*QUEUES, *nodes, *objects])
        gang, = json.loads(self.muster("plan", "-f", "-", "-o", "json", given=text).stdout)["gangs"]
        racks = {}
        for one in gang["pods"]:
            racks.setdefault(one["name"].split("-")[1], set()).add(one["node"][0])
        return gang, racks

    def test_each_set_has_a_rack_of_its_own(self):
        both = job(pod_set("actor", 24, ONE_RACK), pod_set("learner", 40, ONE_RACK))
        self.assertEqual(self.plan([20, 44, 20, 30], both)[1], {"actor": {"d"}, "learner": {"b"}})
        gang, _ = self.plan([20, 44, 20, 20], both)
        self.assertEqual(gang["reason"], "NeverFits")
        self.assertIn("its sets of pods in one rack each", gang["message"])

    def test_a_launcher_may_be_in_no_rack(self):
        launcher = pod_spec(0) | {"nodeSelector": {"pool": "cpu"}}
        _, racks = self.plan([1, 2], node("spare", 0, {"pool": "cpu"}),
                             job(pod_set("launcher", 1, {}, launcher), pod_set("w", 2, ONE_RACK)))
        self.assertEqual(racks, {"launcher": {"s"}, "w": {"b"}})

    def test_the_sets_of_a_group_share_a_rack(self):
        grouped = ONE_RACK | {KEY + "podset-group-name": "g"}
        three = job(pod_set("lead", 1, grouped), pod_set("w", 2, grouped), pod_set("x", 2, {}))
        _, racks = self.plan([2, 3], three)
        self.assertEqual(racks, {"lead": {"b"}, "w": {"b"}, "x": {"a"}})
        self.assertEqual(self.plan([2, 2, 2], three)[0]["reason"], "NeverFits")
