"""Muster in Kueue's place, with its webhooks and the real Job controller. For the other kinds no
operator runs: the CRDs are small ones of our own, and the tests make the pods."""

import copy

from tests.e2e import operators_test as operators
from tests.e2e.case import ClusterTest, racks_of, shared_plane
from tools.controlplane.client import ApiError, reference
from tools.controlplane.objects import GPU, RACK, job, pod, pod_spec, rack
from tools.controlplane.workspace import wait_for

KEY = "kueue.x-k8s.io/"
QUEUED = {KEY + "queue-name": "q"}
PLAIN = "default-scheduler"
TEMPLATE = {"spec": pod_spec(scheduler=PLAIN)}
OPERATED = ["JobSet", "PyTorchJob", "RayCluster", "LeaderWorkerSet"]


def kueue(kind, name="", version="v1beta2", **spec):
    return reference(KEY + version, kind, name) | ({"spec": spec} if spec else {})


def team(gpus, *racks, version="v1beta2", **spec):
    """The queues "q", with that many GPUs in each of some racks, which are its flavors."""
    flavors = [{"name": name, "resources": [{"name": GPU, "nominalQuota": gpus}]} for name in racks]
    return [kueue("ClusterQueue", "q", version, namespaceSelector={}, **spec,
                  resourceGroups=[{"coveredResources": [GPU], "flavors": flavors}]),
            kueue("LocalQueue", "q", version, clusterQueue="q"),
            *(kueue("ResourceFlavor", name, version, nodeLabels={RACK: name}) for name in racks)]


def queued(obj, **labels):
    obj["metadata"]["labels"] = QUEUED | {KEY + key.replace("_", "-"): value
                                          for key, value in labels.items()}
    return obj


def queued_job(name, size, **labels):
    return queued(job(name, size, spec={"template": TEMPLATE, "backoffLimit": 0}), **labels)


class KueueTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        client = shared_plane().client
        for kind in OPERATED:
            client.create(operators.crd(kind))
            cls.addClassCleanup(client.delete, operators.crd(kind))
            wait_for(lambda: client.answers(f"/apis/{operators.KINDS[kind]}/{kind.lower()}s"), kind)

    def clear_cluster(self):
        for kind in OPERATED:
            self.client.delete_all(reference(operators.KINDS[kind], kind))
        super().clear_cluster()

    def take_over(self):
        return self.start_with_webhooks("--take-over=kueue")

    def until_workload(self, prefix, **want):
        """Returns a Workload once its conditions have these reasons."""
        def found():
            for one in self.client.items(kueue("Workload")):
                reasons = {condition["type"]: condition["reason"]
                           for condition in one.get("status", {}).get("conditions", [])}
                if one["metadata"]["name"].startswith(prefix) and want.items() <= reasons.items():
                    return one

        return self.until(found, f"the Workload {prefix}* to have {want}")

    def test_a_job_is_preempted_and_comes_back_in_another_flavor(self):
        low, urgent = queued_job("low", 2), queued_job("top", 2, priority_class="high")
        self.create(*rack("a", 2), kueue("WorkloadPriorityClass", "high") | {"value": 9},
                    *team(16, "a", "b", preemption={"withinClusterQueue": "LowerPriority"}))
        self.take_over()
        self.create(low)
        self.until_bound("low", 2)
        self.assertEqual(self.kubelet.pods("low")[0]["spec"]["nodeSelector"], {RACK: "a"})
        self.until_event("low", "Started", "Admitted by clusterQueue q")

        self.create(urgent)
        self.until_bound("top", 2)
        self.until_workload("job-low", Evicted="Preempted", Admitted="NoReservation")
        self.until_status(kueue("LocalQueue", "q"), pendingWorkloads=1, admittedWorkloads=1)

        self.create(*rack("b", 2))
        self.assertEqual(racks_of(self.until_bound("low", 2)), {"b"})
        self.finish("low")
        self.until_workload("job-low", Finished="Succeeded")
        self.assertNotIn("failed", self.status(low))

    def test_both_versions_and_what_the_webhook_refuses(self):
        self.take_over()
        self.create(*rack("a", 1), *team(8, "a", version="v1beta1", cohort="all"))
        self.assertEqual(self.client.get(kueue("ClusterQueue", "q"))["spec"]["cohortName"], "all")
        self.assertRegex(self.plane.kubectl("get", "cq"), r"COHORT +PENDING WORKLOADS\nq +all")
        with self.assertRaisesRegex(ApiError, "can only be the last level"):
            self.create(kueue("Topology", "t", levels=[{"nodeLabel": "kubernetes.io/hostname"},
                                                       {"nodeLabel": RACK}]))
        with self.assertRaisesRegex(ApiError, "not a whole number"):
            self.create(queued_job("bad", 1, max_exec_time_seconds="1h"))

        self.create(kueue("LocalQueue", "default", clusterQueue="q"))
        self.until_status(kueue("LocalQueue", "default"), pendingWorkloads=0)
        self.create(job("plain", 1, spec={"template": TEMPLATE}))
        self.until_bound("plain", 1)
        self.until(lambda: self.status(kueue("LocalQueue", "default", "v1beta1"))["flavorUsage"]
                   == [{"name": "a", "resources": [{"name": GPU, "total": "8"}]}], "the usage")

    def test_a_group_of_pods_waits_behind_its_gates(self):
        notes = {KEY + "pod-group-total-count": "2", KEY + "podset-required-topology": RACK}
        self.create(*rack("a", 1), *rack("b", 2), *team(8, "a", "b"))
        self.take_over()
        self.create(*(queued(pod(f"g-{index}", scheduler=PLAIN, annotations=notes),
                             pod_group_name="g") for index in range(2)))
        self.until_workload("g", QuotaReserved="Pending")
        self.assertEqual(self.kubelet.pods("g")[0]["spec"]["schedulingGates"],
                         [{"name": KEY + "admission"}])
        self.client.patch(kueue("ClusterQueue", "q"), {"spec": team(16, "a", "b")[0]["spec"]})
        self.assertEqual(racks_of(self.until_bound("g", 2)), {"b"})
        self.finish("g")
        self.until_workload("g", Finished="Succeeded")

    def operate(self, owner, suspend, templates):
        """Once `owner` is resumed, makes one pod from each of its templates, by label."""
        def resumed():
            current = self.client.get(owner)
            return suspend(current["spec"]) is False and current

        current = self.until(resumed, f"the {owner['kind']} to be resumed")
        metadata = current["metadata"]
        for index, (template, labels) in enumerate(templates(current["spec"])):
            made = copy.deepcopy(template) | {"apiVersion": "v1", "kind": "Pod"}
            made["metadata"]["labels"] |= labels
            made["metadata"] |= {"name": f"{metadata['name']}-{index}", "ownerReferences": [
                {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                 "name": metadata["name"], "uid": metadata["uid"]}]}
            self.create(made)
        self.until_bound(metadata["name"], 2)

    def test_the_jobs_of_operators_are_admitted_in_turn(self):
        jobs = queued(operators.of_kind("JobSet", "set", replicatedJobs=[
            {"name": name, "template": {"spec": {"template": TEMPLATE}}} for name in "xy"]))
        torch = queued(operators.of_kind("PyTorchJob", "torch", pytorchReplicaSpecs=operators.roles(
            TEMPLATE, Master=1, Worker=1)))
        ray = queued(operators.of_kind(
            "RayCluster", "ray", headGroupSpec={"template": TEMPLATE},
            workerGroupSpecs=[{"groupName": "g", "replicas": 1, "template": TEMPLATE}]))
        self.create(*rack("a", 6), *team(32, "a"))
        self.take_over()
        self.create(jobs, torch)
        self.operate(jobs, lambda spec: spec["suspend"], lambda spec: [
            (one["template"]["spec"]["template"],
             {"jobset.sigs.k8s.io/replicatedjob-name": one["name"]})
            for one in spec["replicatedJobs"]])
        self.operate(torch, lambda spec: spec["runPolicy"]["suspend"], lambda spec: [
            (one["template"], {operators.ROLE: role.lower()})
            for role, one in spec["pytorchReplicaSpecs"].items()])
        self.assertEqual([one["metadata"]["labels"][KEY + "podset"]
                          for one in self.kubelet.pods("torch")], ["master", "worker"])

        self.create(ray)
        self.until_workload("raycluster-ray", QuotaReserved="Pending")
        self.finish("torch")
        self.client.patch(torch, {"status": {"conditions": [
            {"type": "Succeeded", "status": "True"}]}})
        self.until_workload("pytorchjob-torch", Finished="Succeeded")
        self.operate(ray, lambda spec: spec["suspend"], lambda spec: [
            (spec["headGroupSpec"]["template"], {"ray.io/group": "headgroup"}),
            (spec["workerGroupSpecs"][0]["template"], {"ray.io/group": "g"})])

    def test_each_group_of_a_leader_worker_set_is_a_workload(self):
        lws = queued(operators.of_kind("LeaderWorkerSet", "lws", replicas=2, leaderWorkerTemplate={
            "size": 2, "workerTemplate": TEMPLATE}))
        self.create(*rack("a", 4), *team(16, "a"))
        self.take_over()
        self.create(lws)
        template = self.client.get(lws)["spec"]["leaderWorkerTemplate"]["workerTemplate"]
        for group, index in ["00", "01", "10", "11"]:
            self.create(pod(f"lws-{group}-{index}", spec=template["spec"], labels={
                operators.LWS + "name": "lws", operators.LWS + "group-index": group,
                operators.LWS + "worker-index": index, **template["metadata"]["labels"]}))
        self.until_bound("lws-0", 2)
        self.until_status(kueue("LocalQueue", "q"), pendingWorkloads=1, admittedWorkloads=1)
        self.assertEqual(self.kubelet.placed("lws-1"), {})
