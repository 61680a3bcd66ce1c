"""From Volcano, Kueue and Coscheduling to Muster, and back. No real system runs: the tests make
the objects that it would have left."""

import hashlib
import json
import re
import shlex
import subprocess
import time

from tests.e2e.case import INSTALL_FLAGS, ClusterTest
from tests.e2e.volcano_test import task, volcano_job
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.kubelet import timestamp
from tools.controlplane.objects import (GPU, coscheduling_gang, job, labelled_gang, node, pod,
                                        pod_spec, rack, replicated_gang, volcano_gang)

COSCHEDULER = "scheduler-plugins-scheduler"
CRDS = "apiextensions.k8s.io/v1"
KUEUE = "kueue.x-k8s.io/v1beta2"
QUEUES = "scheduling.volcano.sh/v1beta1"


def real_scheduler():
    labels = {"app": "volcano-scheduler"}
    spec = pod_spec(0, "default-scheduler") | {"restartPolicy": "Always"}
    return reference("apps/v1", "Deployment", "volcano-scheduler") | {"spec": {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": spec}}}


def real_webhook():
    return reference("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "kueue") | {
        "webhooks": [{"name": "mjob.kb.io", "sideEffects": "None",
                      "admissionReviewVersions": ["v1"],
                      "clientConfig": {"service": {"namespace": "k", "name": "kueue-webhook"}}}]}


def running(objects, *nodes):
    """Gives the pods among the objects these nodes, as the real scheduler did."""
    for member, name in zip((one for one in objects if one["kind"] == "Pod"), nodes):
        member["spec"]["nodeName"] = name
    return objects


class MigrationTest(ClusterTest):
    def muster(self, *arguments, status=0, kubeconfig=None):
        done = subprocess.run([muster.PROGRAM, *arguments, "--kubeconfig",
                               kubeconfig or self.plane.kubeconfig],
                              capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def obstacles(self, *flags, **options):
        """The fix of each, by its problem."""
        printed = self.muster("install", "--check", *flags, status=1, **options).stdout
        return dict(re.findall(r"^Obstacle: (.*)\n  Fix: (.*)$", printed, re.MULTILINE))

    def fix_for(self, obstacles, words):
        [fix] = [fix for problem, fix in obstacles.items() if words in problem]
        return fix

    def test_the_check_passes_once_each_fix_is_made(self):
        lease = reference("coordination.k8s.io/v1", "Lease", COSCHEDULER) | {"spec": {
            "holderIdentity": "host-7", "leaseDurationSeconds": 600,
            "renewTime": time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())}}
        invalid = volcano_gang("odd", 1, scheduler="volcano",
                               annotations={"muster.dev/time-limit": "soon"})
        self.create(*rack("a", 2), real_scheduler(), real_webhook(), lease, *invalid,
                    *volcano_gang("renamed", 1, scheduler="batch"))
        self.addCleanup(self.client.delete, real_scheduler())
        self.until(lambda: self.kubelet.pods("volcano-scheduler"), "the real scheduler's pod")
        self.assertIn("Note: The cluster runs volcano", self.muster("install", "--check").stdout)

        found = self.obstacles("--take-over=all")
        self.assertEqual(len(found), 5, found)
        self.assertEqual(self.fix_for(found, "the scheduler batch"), "Add --scheduler-name batch.")
        self.assertIn("host-7", self.fix_for(found, "Lease"))
        self.assertIn("Change its manifest", self.fix_for(found, 'default/odd: muster.dev/time'))
        for words in ("its pod default/volcano-scheduler-", "belongs to kueue"):
            self.plane.kubectl(*shlex.split(self.fix_for(found, words))[1:])
        self.client.delete(lease, *invalid)
        self.until(lambda: not self.kubelet.pods("volcano-scheduler"), "the real scheduler to go")
        self.assertEqual(self.muster("install", "--check", *INSTALL_FLAGS,
                                     "--scheduler-name=batch").stdout,
                         "Nothing stands in the way.\n")

    def test_the_check_keeps_a_systems_own_crds_from_being_replaced(self):
        crd = reference(CRDS, "CustomResourceDefinition", "queues.scheduling.volcano.sh")
        self.client.patch(crd, {"metadata": {"labels": None}})
        self.addCleanup(self.plane.apply, muster.manifests(*INSTALL_FLAGS), "--server-side",
                        "--force-conflicts")
        self.assertEqual(self.obstacles(*INSTALL_FLAGS), {
            "--with-crds would replace these CRDs: queues.scheduling.volcano.sh":
            "Leave out --with-crds."})

    def test_the_fix_for_a_converted_crd_works_as_it_is_printed(self):
        crd = reference(CRDS, "CustomResourceDefinition", "localqueues.kueue.x-k8s.io")
        server = {"url": f"https://127.0.0.1:{self.plane.workspace.reserve_port()}"}
        self.client.patch(crd, {"spec": {"conversion": {"strategy": "Webhook", "webhook": {
            "clientConfig": server, "conversionReviewVersions": ["v1"]}}}})
        fix = self.fix_for(self.obstacles("--take-over=kueue"), "convert")
        printing, applying, patching = (shlex.split(one)[1:] for one in re.split(r"\||&&", fix))
        self.plane.kubectl(*applying, given=self.muster(*printing).stdout)
        self.plane.kubectl(*patching)
        self.muster("install", "--check", "--take-over=kueue")

    def test_the_check_names_objects_that_only_the_real_system_acts_on(self):
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        crd = reference(CRDS, "CustomResourceDefinition", "jobflows.flow.volcano.sh") | {"spec": {
            "group": "flow.volcano.sh", "scope": "Namespaced",
            "names": {"kind": "JobFlow", "plural": "jobflows"},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True,
                          "schema": {"openAPIV3Schema": schema}}]}}
        self.create(crd)
        self.addCleanup(self.client.delete, crd)
        self.until(lambda: self.client.answers("/apis/flow.volcano.sh/v1alpha1/jobflows"), "CRD")
        self.create(reference("flow.volcano.sh/v1alpha1", "JobFlow", "nightly"))
        self.assertEqual(self.obstacles("--take-over=volcano"), {
            "Muster does nothing for jobflows.flow.volcano.sh, and the cluster has 1, such as "
            "default/nightly.": "Let them finish and delete them, or keep Volcano."})
        self.muster("install", "--check", "--take-over=kueue")

    def test_the_check_finds_an_api_service_of_the_real_system(self):
        group = "visibility.kueue.x-k8s.io"
        service = reference("apiregistration.k8s.io/v1", "APIService", f"v1beta1.{group}")
        self.create(service | {"spec": {
            "group": group, "version": "v1beta1", "groupPriorityMinimum": 1, "versionPriority": 1,
            "service": {"namespace": "default", "name": "absent"}}})
        self.addCleanup(self.client.delete, service)
        self.assertEqual(self.fix_for(self.obstacles("--take-over=kueue"), "no namespace"),
                         f"kubectl delete apiservices v1beta1.{group}")

    def test_the_check_names_crds_that_helm_would_delete_or_muster_cannot_read(self):
        name = "hypernodes.topology.volcano.sh"
        crd = reference(CRDS, "CustomResourceDefinition", name)
        versions = self.client.get(crd)["spec"]["versions"]

        def change(release, served):
            self.client.patch(crd, {
                "metadata": {"annotations": {"meta.helm.sh/release-name": release}},
                "spec": {"versions": [one | {"served": served} for one in versions]}})

        change("volcano", False)
        try:
            printed = self.muster("install", "--check", "--take-over=volcano", status=1).stdout
        finally:
            change(None, True)
            self.until(lambda: self.client.answers("/apis/topology.volcano.sh/v1alpha1/hypernodes"),
                       "the CRD to be served again")
        self.assertIn(f"Obstacle: These CRDs have no version that Muster reads: {name}\n", printed)
        self.assertRegex(printed, f"Note: helm uninstall would delete .*: {name}\n")

    def test_a_check_that_may_not_look_does_not_pass(self):
        self.expects_forbidden = True
        limited = self.plane.write_kubeconfig("limited", {"token": muster.mint_token(self.plane)})
        found = self.obstacles("--take-over=volcano", kubeconfig=limited)
        self.assertIn("administrator", self.fix_for(found, "You may not create namespaces"))
        self.assertIn("administrator", self.fix_for(found, "You may not read apiservices"))

    def make_busy_cluster(self):
        """Full nodes, whose jobs break rules that Muster would have held them to."""
        queue = reference(QUEUES, "Queue", "small") | {"spec": {"capability": {GPU: 8}}}
        over = running(volcano_gang("over", 2, scheduler="volcano"), "a-0", "a-1")
        over[0]["spec"]["queue"] = "small"
        astride = running(volcano_gang("astride", 2, scheduler="volcano"), "a-2", "b-0")
        astride[0]["spec"]["networkTopology"] = {"mode": "hard", "highestTierAllowed": 1}
        lost = running(volcano_gang("lost", 1, scheduler="volcano"), "b-1")
        lost[0]["spec"]["queue"] = "deleted"
        objects = [*over, *astride, *lost,
                   *running(coscheduling_gang("mpi", 2, scheduler=COSCHEDULER), "b-2", "b-3")]
        self.create(*rack("a", 3), *rack("b", 6), queue)
        for member in (one for one in objects if one["kind"] == "Pod"):  # Only these are evicted.
            member["metadata"]["ownerReferences"] = [self.owner(queue)]
        self.create(*objects)
        self.make_admitted_job("b-4")
        self.make_volcano_job("b-5")

    def make_admitted_job(self, node_name):
        """A Job that Kueue admitted and kube-scheduler bound, before its quota was lowered."""
        queued = job("queued", 1, spec={"template": {"spec": pod_spec(8, "default-scheduler")}})
        queued["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "team"}
        quota = {"name": "any", "resources": [{"name": GPU, "nominalQuota": 4}]}
        self.create(reference(KUEUE, "ResourceFlavor", "any"),
                    reference(KUEUE, "ClusterQueue", "all") | {"spec": {
                        "namespaceSelector": {},
                        "resourceGroups": [{"coveredResources": [GPU], "flavors": [quota]}]}},
                    reference(KUEUE, "LocalQueue", "team") | {"spec": {"clusterQueue": "all"}},
                    queued)
        owner = self.owner(queued)
        digest = hashlib.sha1(f"Job\nbatch\nqueued\n{owner['uid']}".encode()).hexdigest()
        workload = reference(KUEUE, "Workload", f"job-queued-{digest[:5]}") | {"spec": {
            "queueName": "team",
            "podSets": [{"name": "main", "count": 1, "template": queued["spec"]["template"]}]}}
        workload["metadata"]["ownerReferences"] = [owner]
        self.create(workload)
        self.client.patch(workload, {"status": {
            "admission": {"clusterQueue": "all", "podSetAssignments": [
                {"name": "main", "count": 1, "flavors": {GPU: "any"}, "resourceUsage": {GPU: 8}}]},
            "conditions": [{"type": name, "status": "True", "reason": name, "message": "",
                            "lastTransitionTime": timestamp()}
                           for name in ("QuotaReserved", "Admitted")]}}, "status")
        [made] = self.until(lambda: self.kubelet.pods("queued"), "the Job's pod")
        self.bind(made["metadata"]["name"], node_name)

    def make_volcano_job(self, node_name):
        """A Job of Volcano's, with the PodGroup and pod that its controller made."""
        spec = pod_spec(8, "volcano")
        made = reference("batch.volcano.sh/v1alpha1", "Job", "vc") | {"spec": {
            "schedulerName": "volcano", "minAvailable": 1,
            "policies": [{"event": "PodEvicted", "action": "RestartJob"}],
            "tasks": [{"name": "main", "replicas": 1, "template": {"spec": spec}}]}}
        self.create(made)
        self.client.patch(made, {"status": {"state": {"phase": "Running"}, "running": 1}}, "status")
        owner = self.owner(made)
        group, member = running(volcano_gang(f"vc-{owner['uid']}", 1, scheduler="volcano"),
                                node_name)
        keys = {f"volcano.sh/{key}": value for key, value in [
            ("job-name", "vc"), ("task-spec", "main"), ("task-index", "0"),
            ("queue-name", "default")]}
        member["metadata"] |= {"name": "vc-main-0", "labels": keys}
        member["metadata"]["annotations"] |= keys | {"volcano.sh/job-version": "0"}
        for one in (group, member):
            one["metadata"]["ownerReferences"] = [owner]
        self.create(group | {"status": {"phase": "Running"}}, member)

    def owner(self, obj):
        return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "controller": True,
                "name": obj["metadata"]["name"], "uid": self.client.get(obj)["metadata"]["uid"]}

    def test_taking_over_a_busy_cluster_disturbs_no_running_job(self):
        def pods():
            return {one["metadata"]["uid"]: one["metadata"]["resourceVersion"]
                    for one in self.kubelet.pods() if one["status"]["phase"] == "Running"}

        self.make_busy_cluster()
        real = pod("real", 0, scheduler="default-scheduler", labels={"app": "volcano-scheduler"})
        self.create(real, *volcano_gang("next", 3, scheduler="volcano"))
        self.until(lambda: len(pods()) == len(self.kubelet.placed()), "the jobs to run")
        before = pods()

        plan = json.loads(self.muster("plan", "--live", "-o", "json").stdout)
        decisions = {gang["name"]: gang["decision"] for gang in plan["gangs"]}
        self.assertEqual((decisions["over"], decisions["astride"], decisions["next"]),
                         ("Running", "Running", "Wait"))
        self.assertEqual(plan["evictions"], [])

        config = self.client.get(reference("v1", "ConfigMap", "muster-config", muster.NAMESPACE))
        replica = self.start("--take-over=all", config=config["data"]["config.yaml"])
        self.until_logged(replica, "volcano", "off")
        self.client.delete(real)
        self.until_waiting("next", 3, "Unschedulable")
        self.until_status(volcano_gang("over", 2)[0], phase="Running", running=2)
        self.until_status(reference(KUEUE, "ClusterQueue", "all"), admittedWorkloads=1)
        self.assertEqual(pods(), before)
        self.assertFalse(self.client.get(job("queued", 1))["spec"]["suspend"])
        self.assertEqual(len(self.client.items(reference(KUEUE, "Workload"))), 1)
        self.assertEqual([one["requestURI"] for one in self.requests()
                          if one["verb"] == "delete" or "eviction" in one["requestURI"]], [])

        self.create(*rack("c", 3))
        self.until_bound("next", 3)

    def test_uninstall_names_a_volcano_job_that_has_no_pods_yet(self):
        self.create(volcano_job("ours", task("w", 1), schedulerName="muster"),
                    volcano_job("theirs", task("w", 1)))
        self.assertEqual(self.muster("uninstall").stderr.count("Volcano Job"), 1)
        self.assertIn("Volcano Job default/ours names the scheduler muster, and would never start",
                      self.muster("uninstall").stderr)

    def test_uninstall_deletes_only_musters_objects_and_names_what_it_strands(self):
        self.create(node("a"), job("busy", 1), job("queued", 1), replicated_gang("served", 2, 0),
                    *labelled_gang("bare", 1), *volcano_gang("theirs", 1, scheduler="volcano"))
        self.until(lambda: self.kubelet.pods("busy"), "the first Job's pod")
        self.bind(self.kubelet.pods("busy")[0]["metadata"]["name"], "a")
        replica = self.start_with_webhooks("--take-over=volcano", config={"taintHeldNodes": True})
        self.until(lambda: "taints" in self.client.get(node("a"))["spec"], "the node to be held")
        self.assertEqual(replica.stop(), 0)

        done = self.muster("uninstall")
        for words in ("Job default/busy runs on", "Job default/queued names the scheduler muster",
                      "ReplicaSet default/served names", "Pod default/bare-0 names"):
            self.assertEqual(done.stderr.count(words), 1, done.stderr)
        self.assertNotIn("theirs", done.stderr)
        for command in done.stderr.partition("then run: ")[2].splitlines()[0].split(" && "):
            self.plane.kubectl(*shlex.split(command)[1:])
        freed = self.client.get(node("a"))
        self.assertEqual((freed["metadata"].get("annotations"), freed["spec"]), (None, {}))

        # The last is the Namespace, which no controller here would finish deleting.
        self.addCleanup(self.plane.apply, muster.manifests(*INSTALL_FLAGS), "--server-side")
        self.plane.kubectl("delete", "-f", "-", "--wait=false", "--ignore-not-found",
                           given=done.stdout.rpartition("---")[0])
        self.assertFalse(self.is_allowed("create", "", "pods/binding", "default"))
        self.assertEqual(self.client.get(volcano_gang("theirs", 1)[0])["spec"]["minMember"], 1)
        self.create(job("afterwards", 1))
