"""What Kueue's pod sets ask for, in a plan."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import RACK, node, pod_spec, rack

KEY = "kueue.x-k8s.io/"
RACK_EACH = {KEY + "podset-slice-required-topology": RACK}
IN_FOURS = RACK_EACH | {KEY + "podset-slice-size": "4"}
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


def template(notes, spec=None):
    return {"metadata": {"annotations": notes}, "spec": spec or pod_spec()}


def pod_set(name, size, notes, spec=None, jobs=1):
    return {"name": name, "replicas": jobs,
            "template": {"spec": {"parallelism": size, "template": template(notes, spec)}}}


def queued(api_version, kind, **spec):
    return {"apiVersion": api_version, "kind": kind,
            "metadata": {"name": "j", "labels": {KEY + "queue-name": "q"}}, "spec": spec}


def job(*sets):
    return queued("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=sets)


def ray(head, **group):
    return {"headGroupSpec": {"template": template({}, head)},
            "workerGroupSpecs": [{"groupName": "g", **group}]}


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

    def test_a_leader_with_no_template_shares_its_workers_rack(self):
        group = queued("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                       leaderWorkerTemplate={"size": 3, "workerTemplate": template(ONE_RACK)})
        self.assertEqual(self.plan([2, 2], group)[0]["reason"], "NeverFits")
        gang, racks = self.plan([2, 3], group)
        self.assertEqual(racks, {"0": {"b"}})
        self.assertEqual([one["name"] for one in gang["pods"]], ["j-0", "j-0-1", "j-0-2"])

    def test_slices_are_cut_from_their_own_set(self):
        for sliced in pod_set("w", 8, IN_FOURS), pod_set("w", 4, RACK_EACH, jobs=2):
            gang, _ = self.plan([4, 4, 4], job(pod_set("v", 2, {}), sliced, pod_set("x", 2, {})))
            racks = "".join(one["node"][0] for one in gang["pods"] if "-w-" in one["name"])
            self.assertEqual(racks, "aaaabbbb")
            gang, _ = self.plan([4, 3, 3], job(pod_set("v", 1, {}), sliced))
            self.assertEqual(gang["reason"], "NeverFits")

    def test_slices_of_pods_that_have_no_index(self):
        def plan(head, replicas):
            spec = ray(head, replicas=replicas, template=template(IN_FOURS))
            return self.plan([3, 5], queued("ray.io/v1", "RayCluster", **spec))

        self.assertEqual(plan(pod_spec(0), 4)[1]["g"], {"b"})
        self.assertEqual(plan(pod_spec(0), 0)[0]["decision"], "Admit")
        self.assertIn("its slices cannot be told", plan(pod_spec(), 4)[0]["message"])

    def test_only_a_batch_job_is_admitted_in_part(self):
        elastic = queued("kubeflow.org/v1", "PyTorchJob",
                         runPolicy={"schedulingPolicy": {"minAvailable": 2}},
                         pytorchReplicaSpecs={"Worker": {"replicas": 4, "template": template({})}})
        cluster = ray(pod_spec(0), replicas=4, minReplicas=1, template=template({}))
        scaling = queued("ray.io/v1", "RayJob", shutdownAfterJobFinishes=True,
                         submitterPodTemplate=template({}, pod_spec(0)),
                         rayClusterSpec=cluster | {"enableInTreeAutoscaling": True})
        for one, pods in (elastic, 4), (scaling, 6):
            gang, _ = self.plan([3], one)
            self.assertEqual((gang["minMember"], gang["reason"]), (pods, "NeverFits"))
