"""What `muster install` prints, on a real API server."""

import json

from tests.e2e.case import INSTALL_FLAGS, ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import ApiError, reference
from tools.controlplane.objects import coscheduling_gang, node, pod_spec, volcano_gang

GPUS = {"nvidia.com/gpu": 8, "memory": "1Ti"}
TOPOLOGY = {"mode": "soft", "highestTierAllowed": 2}
VOLCANO_JOB = reference("batch.volcano.sh/v1alpha1", "Job", "sample") | {"spec": {
    "schedulerName": "volcano", "minAvailable": 2, "minSuccess": 1, "runningEstimate": "2h",
    "plugins": {"svc": [], "pytorch": ["--port=1"]}, "networkTopology": TOPOLOGY,
    "policies": [{"events": ["PodEvicted"], "action": "RestartJob", "timeout": "1m"}],
    "volumes": [{"mountPath": "/data", "volumeClaim": {"accessModes": ["ReadWriteOnce"]}}],
    "tasks": [{"name": "worker", "replicas": 2, "dependsOn": {"name": ["a"], "iteration": "any"},
               "partitionPolicy": {"totalPartitions": 1, "partitionSize": 2, "minPartitions": 1},
               "template": {"metadata": {"labels": {"team": "a"}}, "spec": pod_spec()}}]}}
VOLCANO_GROUP = reference("scheduling.volcano.sh/v1beta1", "PodGroup", "sample") | {"spec": {
    "minMember": 2, "minTaskMember": {"worker": 2}, "minResources": GPUS,
    "priorityClassName": "high", "networkTopology": TOPOLOGY,
    "subGroupPolicy": [{"name": "a", "subGroupSize": 2, "minSubGroups": 1, "matchLabelKeys": ["k"],
                        "labelSelector": {"matchLabels": {"role": "worker"}}}]}}
QUEUE = reference("scheduling.volcano.sh/v1beta1", "Queue", "sample") | {"spec": {
    "parent": "root", "reclaimable": False, "capability": GPUS, "deserved": GPUS,
    "guarantee": {"resource": GPUS},
    "affinity": {"nodeGroupAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": ["a"]}}}}
HYPERNODE = reference("topology.volcano.sh/v1alpha1", "HyperNode", "sample") | {"spec": {
    "tier": 1, "tierName": "leaf", "members": [
        {"type": "Node", "selector": selector} for selector in (
            {"exactMatch": {"name": "a"}}, {"regexMatch": {"pattern": r"^b\d$"}},
            {"labelMatch": {"matchLabels": {"leaf": "1"}}})]}}
COSCHEDULING_GROUP = reference("scheduling.x-k8s.io/v1alpha1", "PodGroup", "sample") | {"spec": {
    "minMember": 2, "minResources": GPUS, "scheduleTimeoutSeconds": 10}}


class InstallTest(ClusterTest):
    def test_applies_client_side_too(self):
        self.plane.apply(muster.manifests(*INSTALL_FLAGS, webhooks=True))
        schema = reference("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "muster")
        self.until(lambda: self.status(schema).get("conditions"), "the FlowSchema to be read")
        self.assertEqual(self.status(schema)["conditions"][0]["reason"], "Found")

    def test_applies_server_side_after_client_side(self):
        agent = reference("apps/v1", "DaemonSet", "muster-agent", muster.NAMESPACE)
        self.client.delete(agent, reference("apps/v1", "Deployment", "muster", muster.NAMESPACE))
        manifests = muster.manifests(*INSTALL_FLAGS, webhooks=True)
        self.plane.apply(manifests)
        self.plane.apply(manifests, "--server-side")
        self.assertIn(("kubectl", "Apply"), [(one["manager"], one["operation"]) for one in
                                             self.client.get(agent)["metadata"]["managedFields"]])

    def test_applies_again_after_a_replica_outside_the_cluster(self):
        manifests = muster.manifests(*INSTALL_FLAGS, webhooks=True)
        self.plane.apply(manifests)
        self.assertEqual(self.start(webhook=True).stop(), 0)
        hooks = reference("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
                          "muster")
        self.assertIn("url", self.client.get(hooks)["webhooks"][0]["clientConfig"])
        self.plane.apply(manifests)
        self.assertIn("service", self.client.get(hooks)["webhooks"][0]["clientConfig"])

    def test_two_pods_pass_the_restricted_profile(self):
        namespace = self.client.get(reference("v1", "Namespace", muster.NAMESPACE))
        self.assertEqual(namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"],
                         "restricted")
        self.until(lambda: len(self.kubelet.pods(namespace=muster.NAMESPACE)) == 2, "two pods")

    def test_the_deployments_arguments_and_config_start_a_gang(self):
        deployment = self.client.get(reference("apps/v1", "Deployment", "muster", muster.NAMESPACE))
        config = self.client.get(reference("v1", "ConfigMap", "muster-config", muster.NAMESPACE))
        command, *flags = deployment["spec"]["template"]["spec"]["containers"][0]["args"]
        self.assertEqual(command, "run")
        self.create(node("no-rack-0"), node("no-rack-1"),
                    *volcano_gang("train", 2, scheduler="volcano"))
        of_the_pod = ("--listen", "--webhook", "--config")
        self.start_with_webhooks(*(flag for flag in flags if not flag.startswith(of_the_pod)),
                                 config=config["data"]["config.yaml"])
        self.until_bound("train", 2)

    def test_the_lease_has_a_priority_level_of_its_own(self):
        self.start()
        for schema, level in [("muster", "workload-high"),
                              ("muster-leader-election", "leader-election")]:
            sample = ("apiserver_flowcontrol_dispatched_requests_total"
                      f'{{flow_schema="{schema}",priority_level="{level}"}}')
            self.until(lambda: sample in self.plane.kubectl("get", "--raw", "/metrics"), sample)

    def test_grants_nothing_that_a_scheduler_does_not_need(self):
        for verb, group, resource, namespace, want in [
            ("create", "", "pods/binding", "default", True),
            ("update", "coordination.k8s.io", "leases", muster.NAMESPACE, True),
            ("create", "", "pods", "default", True),  # For Volcano's Jobs.
            ("list", "", "secrets", "default", False),
            ("create", "", "pods/exec", "default", False),
            ("get", "", "secrets", muster.NAMESPACE, False),
            ("list", "", "secrets", muster.NAMESPACE, False),
            ("patch", "admissionregistration.k8s.io", "mutatingwebhookconfigurations", "", False),
            ("list", "", "configmaps", "default", False),
            ("update", "coordination.k8s.io", "leases", "kube-system", False),
            ("delete", "", "nodes", "", False),
            ("delete", "batch", "jobs", "default", False),
        ]:
            with self.subTest(verb=verb, resource=resource, namespace=namespace):
                self.assertEqual(self.is_allowed(verb, group, resource, namespace), want)

    def test_crds_keep_every_field_and_have_the_usual_defaults_and_columns(self):
        for obj, short_name, defaults, columns in [
            (VOLCANO_JOB, "vcjob", {"queue": "default", "maxRetry": 3},
             "STATUS MINAVAILABLE RUNNINGS AGE QUEUE"),
            (VOLCANO_GROUP, "pg.scheduling.volcano.sh", {"queue": "default"},
             "STATUS MINMEMBER RUNNINGS AGE QUEUE"),
            (QUEUE, "q", {"weight": 1, "dequeueStrategy": "traverse"}, "PARENT STATE"),
            (HYPERNODE, "hn", {}, "TIER TIERNAME NODECOUNT AGE"),
            (COSCHEDULING_GROUP, "pgs", {}, "PHASE MINMEMBER RUNNING SUCCEEDED FAILED AGE"),
        ]:
            with self.subTest(short_name):
                self.plane.kubectl("apply", "-f", "-", given=json.dumps(obj))
                self.assertEqual(self.client.get(obj)["spec"], obj["spec"] | defaults)
                header = self.plane.kubectl("get", short_name, "-o", "wide").splitlines()[0]
                self.assertEqual(header.split(), ["NAME", *columns.split()])

    def test_status_is_written_where_each_systems_operators_write_it(self):
        volcano, coscheduling = volcano_gang("a", 1)[0], coscheduling_gang("b", 1)[0]
        running = {"status": {"phase": "Running"}}
        self.create(volcano, coscheduling)
        self.assertEqual(self.client.patch(volcano, running)["status"], running["status"])
        self.assertRaises(ApiError, self.client.patch, volcano, running, "status")
        self.assertNotIn("status", self.client.patch(coscheduling, running))
        self.assertEqual(self.client.patch(coscheduling, running, "status")["status"],
                         running["status"])
