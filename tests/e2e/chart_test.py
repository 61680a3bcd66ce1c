"""The chart, with the real Helm, on a control plane of its own that has nothing of Muster yet."""

import json
import re
import subprocess
import unittest

from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import job, rack, volcano_gang
from tools.controlplane.plane import ControlPlane
from tools.controlplane.programs import find_helm
from tools.controlplane.workspace import wait_for

IMAGE = "example.com/muster:1"
HOME = "scheduling"  # Not the namespace that the manifests name.
CONFIG = reference("v1", "ConfigMap", "muster-config", HOME)
DECREES = reference("v1", "ConfigMap", "muster-decrees", HOME)
DEPLOYMENT = reference("apps/v1", "Deployment", "muster", HOME)
WEBHOOKS = reference("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "muster")


class ChartTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.program = find_helm()
        cls.plane = cls.enterClassContext(ControlPlane())
        cls.client = cls.plane.client
        cls.chart = cls.plane.workspace.path / "muster"
        subprocess.run(["tools/chart.sh", muster.PROGRAM, cls.chart], check=True)

    def helm(self, *arguments, values=None, namespace=HOME, status=0):
        if values is not None:
            file = self.plane.workspace.write("values.json", json.dumps({"image": IMAGE} | values))
            arguments = (*arguments, self.chart, f"--values={file}")
        done = subprocess.run([self.program, *arguments, f"--namespace={namespace}"], timeout=120,
                              env={"HOME": str(self.plane.workspace.path),
                                   "KUBECONFIG": str(self.plane.kubeconfig)},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def objects_in(self, manifests):
        """By kind and name, without the mark that keeps Helm from deleting a CRD."""
        printed = self.plane.kubectl("annotate", "--local", "-f", "-", "-o", "json",
                                     "helm.sh/resource-policy-", given=manifests)
        objects = json.loads("[" + re.sub(r"^}\n{", "},{", printed, flags=re.MULTILINE) + "]")
        for one in objects:
            one["metadata"]["annotations"] = one["metadata"].get("annotations") or {}
        return {(one["kind"], one["metadata"]["name"]): one for one in objects}

    def rendered(self, values):
        return self.objects_in(self.helm("template", values=values, namespace=muster.NAMESPACE))

    def test_it_renders_what_install_prints(self):
        for values, flags in [
            ({}, ""),
            ({"takeOver": ["all"], "withCrds": True}, "--take-over=all --with-crds"),
            ({"takeOver": ["volcano", "coscheduling"], "schedulerNames": ["gang"],
              "agent": {"runtimeClassName": "nvidia"}},
             "--take-over=volcano --take-over=coscheduling --scheduler-name=gang "
             "--agent-runtime-class=nvidia"),
        ]:
            with self.subTest(flags):
                want = self.objects_in(
                    muster.manifests(f"--image={IMAGE}", *flags.split(), webhooks=True))
                got = self.rendered(values)
                del want["Namespace", muster.NAMESPACE]
                for objects in got, want:
                    data = objects["ConfigMap", "muster-config"]["data"]
                    data["config.yaml"] = sorted(line for line in data["config.yaml"].splitlines()
                                                 if line and not line.strip().startswith("#"))
                self.assertEqual(got, want)

    def test_each_value_reaches_the_pods(self):
        placing = {"nodeSelector": {"pool": "system"}, "tolerations": [{"operator": "Exists"}],
                   "imagePullSecrets": [{"name": "registry"}]}
        resources = {"requests": {"memory": "2Gi"}}
        objects = self.rendered(placing | {"resources": resources, "podAnnotations": {"a": "1"},
                                           "agent": {"enabled": False}})
        template = objects["Deployment", "muster"]["spec"]["template"]
        self.assertEqual(template["spec"], template["spec"] | placing)
        self.assertEqual(template["spec"]["containers"][0]["resources"], resources)
        self.assertEqual(template["metadata"]["annotations"], {"a": "1"})
        self.assertEqual([key for key in objects if "agent" in key[1]], [])

    def test_bad_values_are_refused(self):
        self.helm("lint", "--strict", values={})
        for values, words in [
            ({"image": ""}, "no image is published"),
            ({"takeover": ["all"]}, "takeover"),
            ({"takeOver": ["slurm"]}, "/takeOver/0"),
            ({"replicas": "two"}, "/replicas"),
            ({"withCrds": True}, "set takeOver too"),
        ]:
            with self.subTest(values):
                self.assertIn(words, self.helm("template", values=values, status=1))
        self.assertIn("tenants", self.helm("template", values={}, namespace="default", status=1))

    def start_as_deployed(self):
        """Runs what the Deployment would, with its account's rights."""
        token = self.client.call("POST", f"/api/v1/namespaces/{HOME}/serviceaccounts/muster/token",
                                 {"spec": {}})["status"]["token"]
        _, *flags = self.client.get(DEPLOYMENT)["spec"]["template"]["spec"]["containers"][0]["args"]
        of_the_pod = ("--listen", "--webhook", "--config")
        replica = muster.Replica(self.plane, f"--namespace={HOME}",
                                 *(flag for flag in flags if not flag.startswith(of_the_pod)),
                                 user={"token": token},
                                 config=self.client.get(CONFIG)["data"]["config.yaml"])
        return replica.wait_until_ready()

    def test_install_upgrade_and_uninstall(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.client.create({"apiVersion": "v1", "kind": "Namespace",
                            "metadata": {"name": HOME, "labels": labels}})
        self.helm("install", "muster", values={"takeOver": ["volcano"], "withCrds": True})
        wait_for(lambda: len(self.plane.kubelet.pods(namespace=HOME)) == 2, "two pods")
        budget = self.client.get(reference("policy/v1", "PodDisruptionBudget", "muster", HOME))
        self.assertEqual(budget["spec"]["maxUnavailable"], 1)
        replica = self.start_as_deployed()
        self.client.create(*rack("r", 2), job("train", 2))
        wait_for(lambda: len(self.plane.kubelet.placed("train")) == 2, "the gang to be bound")
        self.assertEqual(replica.stop(), 0, replica.log())

        self.client.patch(DECREES, {"data": {"kept": "yes"}})
        trusting = {"name": "guard-gangs.muster.dev", "clientConfig": {"caBundle": "AA=="}}
        self.plane.kubectl("patch", WEBHOOKS["kind"], "muster", "--patch",
                           json.dumps({"webhooks": [trusting]}))
        self.helm("upgrade", "muster", values={"replicas": 3, "config": {
            "paused": True, "preemption": {"maxGpusPerHour": None}}})
        deployment = self.client.get(DEPLOYMENT)["spec"]
        self.assertEqual(deployment["replicas"], 3)
        self.assertNotIn("--take-over=volcano", json.dumps(deployment))
        config = self.client.get(CONFIG)["data"]["config.yaml"]
        self.assertIn("paused: true", config)
        self.assertIn("victims: checkpointing", config)
        self.assertNotIn("maxGpusPerHour", config)
        self.assertEqual(self.client.get(DECREES)["data"], {"kept": "yes"})
        self.assertIn('"caBundle": "AA=="', json.dumps(self.client.get(WEBHOOKS)))

        group = volcano_gang("kept", 1)[0]
        self.client.create(group)
        manifests = self.helm("get", "manifest", "muster")
        self.helm("uninstall", "muster")
        left = self.plane.kubectl("get", "--ignore-not-found", "-o", "name", "-f", "-",
                                  given=manifests)
        self.assertEqual({name.partition(".")[0] for name in left.split()},
                         {"customresourcedefinition"})
        self.assertEqual(self.client.get(group)["spec"]["minMember"], 1)
        self.assertEqual(len(self.plane.kubelet.placed("train")), 2)
