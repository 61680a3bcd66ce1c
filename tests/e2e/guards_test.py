"""The limits of a Namespace, and its ResourceQuota, in a cluster."""

from tests.e2e.case import URGENT, ClusterTest
from tests.e2e.kueue_test import queued_job, team
from tools.controlplane.client import ApiError, reference
from tools.controlplane.objects import GPU, job, labelled_gang, pod_spec, rack, volcano_gang

NAMESPACE = reference("v1", "Namespace", "default")
QUOTA = reference("v1", "ResourceQuota", "team")
GPUS = f"requests.{GPU}"


class GuardsTest(ClusterTest):
    def limit(self, limits):
        def annotate(annotations):
            self.client.patch(NAMESPACE, {"metadata": {"annotations": annotations}})

        annotate({f"muster.dev/{key}": value for key, value in limits.items()})
        self.addCleanup(annotate, None)

    def refusal(self, obj):
        """What the API server says against creating the object; empty if nothing."""
        try:
            self.client.call("POST", self.client.path(obj, named=False) + "?dryRun=All", obj)
        except ApiError as error:
            return str(error).replace('\\"', '"')
        return ""

    def test_the_webhook_refuses_creations_and_updates(self):
        self.limit({"max-gang-size": "2", "max-priority": "10"})
        self.start_with_webhooks()
        too_large = 'its size is 3 pods, but muster.dev/max-gang-size on the Namespace is "2"'
        for obj in job("big", 3), labelled_gang("big", 3)[0], volcano_gang("big", 3)[0]:
            self.assertIn(too_large, self.refusal(obj))
        self.assertIn("its priority is 100", self.refusal(labelled_gang("g", 2, spec=URGENT)[0]))
        group, *pods = volcano_gang("train", 2)
        self.create(*rack("r", 2), group, *pods)
        self.until_bound("train", 2)
        for change in {"minMember": 3}, URGENT:
            with self.assertRaisesRegex(ApiError, "403 .*is not allowed in the namespace default"):
                self.client.patch(group, {"spec": change})

    def test_without_the_webhook_a_gang_waits_until_it_is_allowed(self):
        self.limit({"gangs": "denied"})
        self.start()
        self.create(*rack("r", 2), *labelled_gang("train", 2))
        self.until_waiting("train", 2, "NotAllowed", "muster.dev/gangs")
        self.limit({"gangs": "allowed"})
        self.until_bound("train", 2)

    def set_quota(self, gpus):
        """The quota's controller does not run here, and the API server goes by its status."""
        if not self.client.items(QUOTA):
            self.create(QUOTA)
            self.addCleanup(self.client.delete, QUOTA)
            self.client.patch(QUOTA, {"status": {"used": {GPUS: "0"}}}, "status")
        self.client.patch(QUOTA, {"status": {"hard": {GPUS: str(gpus)}}}, "status")
        self.client.patch(QUOTA, {"spec": {"hard": {GPUS: str(gpus)}}})

    def test_a_gang_that_its_quota_cuts_short_holds_nothing(self):
        self.set_quota(16)
        self.start()
        self.create(*rack("r", 3), job("train", 3))
        self.until_waiting("train", 2, "it has 2 of the 3 pods", f"would take 8 {GPUS}",
                           "the ResourceQuota team has 0 of 16 left")
        self.assertEqual(self.kubelet.placed(), {})
        self.set_quota(24)
        self.until_bound("train", 3)

    def test_a_job_is_let_in_only_when_its_pods_can_be_made(self):
        """Their GPUs come from a LimitRange alone, and fill the quota exactly."""
        defaults = reference("v1", "LimitRange", "defaults") | {
            "spec": {"limits": [{"type": "Container", "default": {GPU: "8"}}]}}
        big, small = queued_job("big", 3), queued_job("small", 2)
        for one in big, small:
            one["spec"]["template"] = {"spec": pod_spec() | {
                "containers": [{"name": "main", "image": "trainer"}]}}
        self.set_quota(16)
        self.create(defaults, *rack("r", 3), *team(24, "r"))
        self.addCleanup(self.client.delete, defaults)
        self.start_with_webhooks("--take-over=kueue")
        self.create(big)  # Alone, since its message keeps the figures that it is first given.
        self.until(lambda: f"would take 24 {GPUS}, but the ResourceQuota team has 16 of 16 left"
                   in self.plane.kubectl("get", "workloads.kueue.x-k8s.io", "-o", "json"),
                   "the Workload to name the quota")
        self.create(small)
        self.until_bound("small", 2)
        self.assertTrue(self.client.get(big)["spec"]["suspend"])
        self.assertEqual((len(self.kubelet.pods()), len(self.kubelet.starts)), (2, 2))
