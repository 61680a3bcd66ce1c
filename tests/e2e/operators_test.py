"""The jobs of operators. No real operator runs: the CRDs are small ones of our own, and each test
makes the children and pods that the operator would."""

from tests.e2e.case import ClusterTest, racks_of, shared_plane
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import GPU, job, pod, pod_spec, rack, volcano_gang
from tools.controlplane.workspace import wait_for

KINDS = {"JobSet": "jobset.x-k8s.io/v1alpha2", "TrainJob": "trainer.kubeflow.org/v1alpha1",
         "PyTorchJob": "kubeflow.org/v1", "RayJob": "ray.io/v1", "RayCluster": "ray.io/v1",
         "MPIJob": "kubeflow.org/v1",  # Not the version that Muster asks for first.
         "LeaderWorkerSet": "leaderworkerset.x-k8s.io/v1"}
TEMPLATE = {"spec": pod_spec()}
ROLE = "training.kubeflow.org/replica-type"
LWS = "leaderworkerset.sigs.k8s.io/"


def crd(kind):
    group, version = KINDS[kind].split("/")
    plural = kind.lower() + "s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}") | {
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                 "versions": [{"name": version, "served": True, "storage": True,
                               "schema": {"openAPIV3Schema": schema}}]}}


def of_kind(kind, name, **spec):
    return reference(KINDS[kind], kind, name) | {"spec": spec}


def roles(template=TEMPLATE, **counts):
    return {role: {"replicas": count, "template": template} for role, count in counts.items()}


def job_set(name, replicas, width):
    return of_kind("JobSet", name, replicatedJobs=[
        {"name": "node", "replicas": replicas, "template": {"spec": job(name, width)["spec"]}}])


class OperatorsTest(ClusterTest):
    @classmethod
    def setUpClass(cls):
        client = shared_plane().client
        for kind, api_version in KINDS.items():
            client.create(crd(kind))
            cls.addClassCleanup(client.delete, crd(kind))
            wait_for(lambda: client.answers(f"/apis/{api_version}/{kind.lower()}s"), kind)

    def clear_cluster(self):
        for kind, api_version in KINDS.items():
            self.client.delete_all(reference(api_version, kind))
        super().clear_cluster()

    def make_for(self, owner, *children):
        """Creates objects as `owner`'s operator would."""
        metadata = self.client.get(owner)["metadata"]
        for child in children:
            child["metadata"]["ownerReferences"] = [
                {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True,
                 "name": metadata["name"], "uid": metadata["uid"]}]
        self.create(*children)

    def make_role(self, owner, role, *indexes, gpus=8):
        name = owner["metadata"]["name"]
        self.make_for(owner, *(pod(f"{name}-{role}-{index}", gpus, labels={ROLE: role})
                               for index in indexes))

    def test_the_jobs_under_a_train_job_start_together(self):
        train, jobs = of_kind("TrainJob", "t", runtimeRef={"name": "r"}), job_set("t", 2, 2)
        self.create(*rack("a", 3), *rack("b", 4), train)
        self.make_for(train, jobs)
        self.make_for(jobs, job("t-node-0", 2))
        self.start()
        self.until_waiting("t-", 2, "WaitingForPods")
        self.make_for(jobs, job("t-node-1", 2))
        self.assertEqual(racks_of(self.until_bound("t-", 4)), {"b"})
        self.until(lambda: muster.placement(self.plane, train).get("within") == "rack",
                   "the placement on the TrainJob")

    def test_a_stage_that_follows_a_completed_one_starts_whole(self):
        def stage(name, width, **spec):
            made = job(f"s-{name}-0", width, spec=spec)
            made["spec"]["template"]["metadata"]["labels"] = {
                "jobset.sigs.k8s.io/replicatedjob-name": name}
            return made

        fetch, train = stage("fetch", 1, completions=2), stage("train", 3)
        jobs = of_kind("JobSet", "s", replicatedJobs=[
            {"name": "fetch", "template": {"spec": fetch["spec"]}},
            {"name": "train", "template": {"spec": train["spec"]},
             "dependsOn": [{"name": "fetch", "status": "Complete"}]}])
        self.create(*rack("a", 2), jobs)
        self.make_for(jobs, fetch)
        self.start()
        for index in range(2):
            self.until_bound(f"s-fetch-0-{index}", 1)
            self.finish(f"s-fetch-0-{index}")
        self.make_for(jobs, train)
        self.until_waiting("s-train", 3, "Unschedulable")
        self.create(*rack("b", 1))
        self.until_bound("s-train", 3)

    def test_a_rollback_suspends_the_job_and_deletes_no_pod(self):
        torch = of_kind("PyTorchJob", "t", pytorchReplicaSpecs=roles(Worker=2))
        self.create(*rack("a", 2), torch)
        lift = self.refuse_binds("a-1")
        self.make_role(torch, "worker", 0, 1)
        self.start(config={"permitTimeout": "1s"})

        def run_policy():
            return self.client.get(torch)["spec"].get("runPolicy")

        self.until(lambda: run_policy() == {"suspend": True}, "the job to be suspended")
        lift()
        self.client.delete_all(reference("v1", "Pod"))
        self.client.patch(torch, {"status": {"conditions": [
            {"type": "Suspended", "status": "True"}]}})
        self.until(lambda: run_policy() == {"suspend": False}, "the job to be resumed")
        self.client.patch(torch, {"status": None})
        self.make_role(torch, "worker", 0, 1)
        self.until_bound("t-", 2, 90)
        self.assertEqual([one for one in self.requests() if one["verb"] == "delete"], [])

    def test_jobs_whose_pods_come_in_stages_or_in_groups(self):
        mpi = of_kind("MPIJob", "mpi", launcherCreationPolicy="WaitForWorkersReady",
                      mpiReplicaSpecs=roles(Launcher=1, Worker=2))
        ray = {"headGroupSpec": {"template": TEMPLATE},
               "workerGroupSpecs": [{"groupName": "g", "replicas": 1, "template": TEMPLATE}]}
        ray_job, cluster = of_kind("RayJob", "ray", rayClusterSpec=ray), of_kind(
            "RayCluster", "ray-x", **ray)
        self.create(*rack("a", 7), mpi, ray_job)
        self.start()

        self.make_role(mpi, "worker", 0, 1)
        self.until_bound("mpi", 2)
        self.make_role(mpi, "launcher", 0, gpus=0)
        self.until_bound("mpi", 3)

        self.make_for(ray_job, cluster)
        self.make_for(cluster, pod("ray-head", labels={"ray.io/node-type": "head",
                                                       "ray.io/group": "headgroup"}))
        self.until_waiting("ray", 1, "WaitingForPods")
        self.make_for(cluster, pod("ray-g", labels={"ray.io/node-type": "worker",
                                                    "ray.io/group": "g"}))
        self.until_bound("ray", 2)

        self.create(of_kind("LeaderWorkerSet", "lws", replicas=2,
                            leaderWorkerTemplate={"size": 2, "workerTemplate": TEMPLATE}),
                    *(pod(f"lws-{group}-{index}", labels={
                        LWS + "name": "lws", LWS + "group-index": group,
                        LWS + "worker-index": index}) for group in "01" for index in "01"))
        self.until_waiting("lws-1", 2, "Unschedulable")
        self.assertEqual(set(self.until_bound("lws", 2)), {"lws-0-0", "lws-0-1"})

    def test_groups_as_operators_make_them(self):
        early, *early_pods = volcano_gang("early", 2, scheduler="volcano")
        early["spec"]["minResources"] = {GPU: 16}
        late, *late_pods = volcano_gang("late", 2, scheduler="volcano")
        spark, driver, *executors = volcano_gang("spark", 4, scheduler="volcano")
        spark["spec"] = {"minMember": 1, "minResources": {GPU: 24}}
        driver["spec"] = pod_spec(0, "volcano")
        self.create(*rack("a", 7), early, *late_pods)
        self.start("--take-over=volcano")

        self.until_status(early, phase="Inqueue")
        self.create(*early_pods)
        self.until_bound("early", 2)

        self.until_waiting("late", 2, "WaitingForGroup")
        self.create(late)
        self.until_bound("late", 2)

        self.create(spark)
        self.until_status(spark, phase="Inqueue")
        self.create(driver)
        self.until_bound("spark", 1)
        self.create(*executors)
        self.until_bound("spark", 4)

    def test_all_gpu_jobs_routes_whole_jobs_that_name_no_scheduler(self):
        def unnamed(gpus):
            return {"spec": {key: value for key, value in pod_spec(gpus).items()
                             if key != "schedulerName"}}

        def scheduler_of(made):
            path = self.client.path(made, named=False) + "?dryRun=All"
            return self.client.call("POST", path, made)["spec"]["template"]["spec"]["schedulerName"]

        plain = job("plain", 3, spec={"template": unnamed(8)})
        mpi = of_kind("MPIJob", "mpi", mpiReplicaSpecs=roles(unnamed(0), Launcher=1)
                      | roles(unnamed(8), Worker=2))
        child = job("child", 1, spec={"template": unnamed(8)})
        self.create(*rack("a", 2), job_set("older", 1, 1))
        replica = self.start_with_webhooks(config={"gangs": {"allGpuJobs": True}})
        self.until(lambda: scheduler_of(plain) == "muster", "the Job to be routed")
        self.create(plain, mpi)
        self.make_for(job_set("older", 1, 1), child)

        self.until_waiting("plain", 3, "Unschedulable")
        self.assertEqual([role["template"]["spec"]["schedulerName"] for role in
                          self.client.get(mpi)["spec"]["mpiReplicaSpecs"].values()], ["muster"] * 2)
        self.assertEqual(self.client.get(child)["spec"]["template"]["spec"]["schedulerName"],
                         "default-scheduler")
        self.assertEqual(scheduler_of(job("cpu", 2, spec={"template": unnamed(0)})),
                         "default-scheduler")
        self.assertEqual(scheduler_of(job("other", 2, spec={"template": {
            "spec": pod_spec(8, "other")}})), "other")

        replica.configure({"gangs": {"allGpuJobs": False}})
        plain["metadata"]["name"] = "later"
        self.until(lambda: scheduler_of(plain) == "default-scheduler", "the switch to go off")
