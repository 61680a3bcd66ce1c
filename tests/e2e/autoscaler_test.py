"""What autoscalers are told, with the test playing their side."""

import json

from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.objects import GPU, labelled_gang, rack

CLASS = "best-effort-atomic-scale-up.autoscaling.x-k8s.io"
ASKING = {"autoscaling": {"provisioningClass": CLASS}}
CONSUMES = "autoscaling.x-k8s.io/consume-provisioning-request"
REQUESTS = reference("autoscaling.x-k8s.io/v1", "ProvisioningRequest")
TEMPLATES = reference("v1", "PodTemplate")
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "provisioningrequests.autoscaling.x-k8s.io"},
    "spec": {"group": "autoscaling.x-k8s.io", "scope": "Namespaced",
             "names": {"kind": "ProvisioningRequest", "plural": "provisioningrequests"},
             "versions": [{"name": "v1", "served": True, "storage": True,
                           "subresources": {"status": {}},
                           "schema": {"openAPIV3Schema": ANYTHING}}]},
}


class ProvisioningTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.plane.apply(json.dumps(CRD))
        self.addCleanup(self.client.delete_all, REQUESTS)
        self.addCleanup(self.client.delete_all, TEMPLATES)

    def until_requested(self, prefix):
        """Returns the one request, once all the pods name it."""
        def named():
            found = self.client.items(REQUESTS)
            names = {pod["metadata"]["annotations"].get(CONSUMES)
                     for pod in self.kubelet.pods(prefix)}
            return len(found) == 1 and names == {found[0]["metadata"]["name"]} and found[0]

        return self.until(named, f"the pods {prefix}* to name a request")

    def answer(self, request, condition):
        said = {"type": condition, "status": "True", "message": "as the cloud said",
                "lastTransitionTime": "2020-01-01T00:00:00Z"}
        self.client.patch(request, {"status": {"conditions": [said]}}, "status")

    def test_a_whole_gangs_nodes_are_asked_for_until_they_come(self):
        self.create(*rack("a", 1), *labelled_gang("train", 3))
        self.start(config=ASKING)
        self.until_waiting("train", 3, "Unschedulable")
        first = self.until_requested("train")
        self.assertEqual(first["spec"]["provisioningClassName"], CLASS)
        [pod_set] = first["spec"]["podSets"]
        template = self.client.get(TEMPLATES | {"metadata": pod_set["podTemplateRef"]})
        self.assertEqual(pod_set["count"], 3)
        self.assertEqual(template["template"]["spec"]["containers"][0]["resources"]["limits"],
                         {GPU: "8"})

        self.answer(first, "Failed")
        self.until_event("train-0", "NodesRequested", "as the cloud said")
        second = self.until_requested("train")
        self.assertNotEqual(second["metadata"]["name"], first["metadata"]["name"])

        self.create(*rack("b", 2))
        self.until_bound("train", 3)
        self.until(lambda: not self.client.items(REQUESTS) + self.client.items(TEMPLATES),
                   "the request and its template to go")
