"""What the end-to-end tests share: one control plane, which each test leaves empty.

Every test also fails if a node was overcommitted, if Muster asked for more than `muster install`
grants, or if it did not end cleanly on SIGTERM, which under the sanitizers includes leaks.
"""

import atexit
import functools
import time
import unittest

from tools.controlplane import muster
from tools.controlplane.client import ApiError, reference
from tools.controlplane.plane import ControlPlane
from tools.controlplane.workspace import wait_for

INSTALL_FLAGS = ("--take-over", "all", "--with-crds")
LEASES = reference("coordination.k8s.io/v1", "Lease", namespace=muster.NAMESPACE)
RECORDS = reference("v1", "ConfigMap", namespace=muster.NAMESPACE)
URGENT = {"priorityClassName": "urgent"}  # For a pod that goes first, and preempts nothing.
# What a test may leave behind, owners first.
CLEARED = [reference(*kind) for kind in [
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy"),
    ("batch/v1", "Job"), ("apps/v1", "ReplicaSet"),
    ("bus.volcano.sh/v1alpha1", "Command"),
    ("batch.volcano.sh/v1alpha1", "Job"), ("topology.volcano.sh/v1alpha1", "HyperNode"),
    ("scheduling.volcano.sh/v1beta1", "PodGroup"), ("scheduling.volcano.sh/v1beta1", "Queue"),
    ("scheduling.x-k8s.io/v1alpha1", "PodGroup"),
    *(("kueue.x-k8s.io/v1beta2", kind)
      for kind in ("Workload", "LocalQueue", "ClusterQueue", "ResourceFlavor",
                   "WorkloadPriorityClass")),
    ("muster.dev/v1alpha1", "Reservation"),
    ("v1", "Pod"), ("v1", "Node"), ("v1", "Event"), ("coordination.k8s.io/v1", "Lease"),
    ("v1", "PersistentVolumeClaim"), ("v1", "PersistentVolume"),
    ("resource.k8s.io/v1", "ResourceClaim"), ("resource.k8s.io/v1", "ResourceClaimTemplate"),
    ("resource.k8s.io/v1", "ResourceSlice"), ("resource.k8s.io/v1", "DeviceClass"),
    ("storage.k8s.io/v1", "StorageClass"), ("storage.k8s.io/v1", "CSINode"),
]]


@functools.cache
def shared_plane():
    plane = ControlPlane()
    atexit.register(plane.close)
    plane.client.create(reference("scheduling.k8s.io/v1", "PriorityClass", "urgent")
                        | {"value": 100, "preemptionPolicy": "Never"})
    plane.apply(muster.manifests(*INSTALL_FLAGS), "--server-side")
    return plane


class ClusterTest(unittest.TestCase):
    def setUp(self):
        self.plane = shared_plane()
        self.client, self.kubelet = self.plane.client, self.plane.kubelet
        self.create = self.client.create
        self.replicas = []
        self.expects_forbidden = False
        self.kubelet.starts.clear()
        self.kubelet.overcommits.clear()
        self.kubelet.broken_nodes.clear()
        self.audited_before = len(self.plane.audit())
        self.addCleanup(self.clear_cluster)
        self.addCleanup(self.check_and_stop)

    def check_and_stop(self):
        running = [one for one in self.replicas if one.process.returncode is None]
        try:
            for replica in running:
                self.assertEqual(replica.stop(), 0, replica.log()[-6000:])
        finally:
            for replica in running:
                replica.kill()
        self.assertEqual(self.kubelet.overcommits, [])
        if not self.expects_forbidden:
            self.assertEqual([f"{event['verb']} {event['requestURI']}" for event in self.requests()
                              if event["responseStatus"]["code"] == 403], [])

    def clear_cluster(self):
        for kind in CLEARED:
            self.client.delete_all(kind)
        self.forget_leader()
        self.client.delete(*self.records())

        def is_empty():  # A controller may make one more pod before it sees that its Job is gone.
            self.client.delete_all(reference("v1", "Pod"))
            return not self.kubelet.pods()

        wait_for(is_empty, "the test's pods to go")

    def forget_leader(self):
        """Spares the wait for a killed leader's Lease to run out."""
        self.client.delete_all(LEASES)

    def launch(self, *flags, **options):
        self.replicas.append(muster.Replica(self.plane, *flags, **options))
        return self.replicas[-1]

    def start(self, *flags, **options):
        replica = self.launch(*flags, **options)
        self.until(lambda: replica.get("/readyz")[0] == 200, "Muster to be ready", 60)
        return replica

    def install_webhooks(self):
        """Adds the webhook configurations for the length of this test."""
        self.plane.apply(muster.manifests(*INSTALL_FLAGS, webhooks=True), "--server-side",
                         "--selector=app.kubernetes.io/name=muster", "--force-conflicts")

    def start_with_webhooks(self, *flags, **options):
        """Starts a replica that serves the webhooks, and waits until the API server calls it."""
        self.install_webhooks()
        replica = self.start(*flags, webhook=True, **options)
        self.until(self.is_guarded, "the API server to call the webhook")
        return replica

    def is_guarded(self):
        """Whether the webhook refuses a Namespace with a limit that cannot be read."""
        metadata = {"name": "probe", "annotations": {"muster.dev/max-gang-size": "many"}}
        try:
            self.client.call("POST", "/api/v1/namespaces?dryRun=All", {"metadata": metadata})
        except ApiError as error:
            return error.status == 403
        return False

    def until(self, probe, what, seconds=30):
        def probe_unless_crashed():
            for replica in self.replicas:
                replica.check_alive()
            return probe()

        try:
            return wait_for(probe_unless_crashed, what, seconds)
        except TimeoutError as error:
            logs = "".join(f"\nMuster's log:\n{one.log()[-4000:]}" for one in self.replicas)
            raise self.failureException(f"{error}; bound: {self.kubelet.placed()}{logs}") from None

    def until_logged(self, replica, *words):
        """Returns the first line of the log that holds all the words."""
        return self.until(lambda: [line for line in replica.log().splitlines()
                                   if all(word in line for word in words)], f"a log of {words}")[0]

    def until_bound(self, prefix, count, seconds=30):
        """Returns the node of each pod."""
        self.until(lambda: len(self.kubelet.placed(prefix)) == count,
                   f"{count} pods {prefix}* to be bound", seconds)
        return self.kubelet.placed(prefix)

    def until_waiting(self, prefix, count, *words):
        """Returns the PodScheduled conditions of `count` pods, once each holds all the words."""
        def explained():
            found = [condition for pod in self.kubelet.pods(prefix)
                     for condition in pod["status"].get("conditions", [])
                     if condition["type"] == "PodScheduled" and condition["status"] == "False"
                     and all(word in f"{condition['reason']} {condition['message']}"
                             for word in words)]
            return len(found) == count and found

        return self.until(explained, f"{count} pods {prefix}* to wait and say {words}")

    def until_status(self, obj, **want):
        self.until(lambda: want.items() <= self.status(obj).items(), f"the status {want}")

    def until_event(self, name, *words):
        return self.until(lambda: [
            event for event in self.client.items(reference("v1", "Event"))
            if event["involvedObject"]["name"] == name
            and all(word in f"{event['reason']} {event['message']}" for word in words)
        ], f"an event on {name} with {words}")[0]

    def assert_stays_bound(self, prefix, count, seconds=1.5):
        """For what must not happen. Prefer until_waiting(), which shows that Muster has looked."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.assertEqual(len(self.kubelet.placed(prefix)), count)
            time.sleep(0.05)

    def status(self, obj):
        return self.client.get(obj).get("status", {})

    def requests(self):
        """The audit events of what Muster has asked during this test."""
        return self.plane.audit(self.audited_before)

    def records(self):
        return [RECORDS | one for one in self.client.items(RECORDS)
                if one["metadata"]["name"].startswith("muster-records")]

    def finish(self, prefix):
        for pod in self.kubelet.pods(prefix):
            self.kubelet.finish(pod)

    def delete_pod(self, name):
        self.client.delete(reference("v1", "Pod", name))

    def is_allowed(self, verb, group, resource, namespace):
        """Whether Muster's ServiceAccount has that right now."""
        resource, _, subresource = resource.partition("/")
        review = {"user": f"system:serviceaccount:{muster.NAMESPACE}:muster",
                  "resourceAttributes": {"verb": verb, "group": group, "resource": resource,
                                         "subresource": subresource, "namespace": namespace}}
        return self.client.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                                {"spec": review})["status"]["allowed"]

    def refuse_binds(self, node, also_dry_runs=False):
        """Has an admission policy deny binds to `node`. Returns a function that lifts it."""
        name = f"refuse-{node}"
        allowed = f"object.target.name != '{node}'" + ("" if also_dry_runs else "|| request.dryRun")
        binds = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                 "resources": ["pods/binding"]}
        policy = reference("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", name)
        policy["spec"] = {"matchConstraints": {"resourceRules": [binds]},
                          "validations": [{"expression": allowed, "message": "node is off limits"}]}
        in_force = reference(policy["apiVersion"], "ValidatingAdmissionPolicyBinding", name)
        in_force["spec"] = {"policyName": name, "validationActions": ["Deny"]}

        def is_refused():
            try:
                self.bind("absent", node)
            except ApiError as error:
                return error.status != 404

        def lift():
            self.client.delete_all(in_force)
            self.until(lambda: not is_refused(), "the policy to lapse")

        self.create(policy, in_force)
        self.addCleanup(lift)
        self.until(is_refused, "the policy to take effect")
        return lift

    def bind(self, pod, node):
        self.client.call("POST", f"/api/v1/namespaces/default/pods/{pod}/binding",
                         {"metadata": {"name": pod}, "target": {"name": node}})


def racks_of(placed):
    """The racks of nodes that objects.rack() made."""
    return {node.partition("-")[0] for node in placed.values()}
