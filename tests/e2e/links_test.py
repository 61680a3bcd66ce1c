"""How NVLink groups and racks reach the nodes: the agent, on a stand-in for NVIDIA's library and
with the rights that `muster install` gives it, and the patches of `muster topology import`."""

import json
import subprocess

from tests.e2e.case import INSTALL_FLAGS, ClusterTest
from tests.stand_in.machines import BRIDGED_PAIRS, NVSWITCH, build_library, numbers
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import node

KEY = "muster.dev/nvlink-groups"
ACCOUNT = f"/api/v1/namespaces/{muster.NAMESPACE}/serviceaccounts/muster-agent"


class LinksTest(ClusterTest):
    def metadata(self, name):
        return self.client.get(reference("v1", "Node", name))["metadata"]

    def groups(self, name):
        return numbers(self.metadata(name).get("annotations", {}).get(KEY, "[]"))

    def login(self, name, bound_to=None):
        token = self.client.call("POST", f"{ACCOUNT}/token", {"spec": {"boundObjectRef": bound_to}})
        return self.plane.write_kubeconfig(name, {"token": token["status"]["token"]})

    def login_on(self, name):
        """Runs the DaemonSet's pod on a node, and returns a kubeconfig with that pod's token."""
        daemons = reference("apps/v1", "DaemonSet", "muster-agent", muster.NAMESPACE)
        pod = reference("v1", "Pod", f"agent-{name}", muster.NAMESPACE)
        pod["spec"] = self.client.get(daemons)["spec"]["template"]["spec"] | {"nodeName": name}
        self.create(pod)
        self.addCleanup(self.client.call, "DELETE", self.client.path(pod),
                        {"gracePeriodSeconds": 0})
        return self.login(f"agent-{name}", {"apiVersion": "v1", "kind": "Pod",
                                            "name": f"agent-{name}"})

    def refusal(self, login, name, change, *flags):
        try:
            self.plane.kubectl(f"--kubeconfig={login}", "patch", "node", name, "--type=merge",
                               "--dry-run=server", "-p", json.dumps(change), *flags)
        except RuntimeError as error:
            return str(error)
        return ""

    def test_the_agent_may_write_one_annotation_of_its_own_node(self):
        self.expects_forbidden = True
        self.plane.apply(muster.manifests(*INSTALL_FLAGS), "--server-side", "--force-conflicts",
                         "--selector=app.kubernetes.io/name=muster-agent")
        own = node("own")
        own["metadata"]["annotations"] = {"kept": "1"}
        self.create(own, node("other"))
        login, groups = self.login_on("own"), {"metadata": {"annotations": {KEY: "[]"}}}
        self.until(lambda: "only the node that" in self.refusal(login, "other", groups), "a policy")
        self.assertEqual(self.refusal(login, "own", groups), "")
        self.assertIn("only the node that", self.refusal(self.login("podless"), "own", groups))
        owner = {"apiVersion": "v1", "kind": "Node", "name": "gone", "uid": "1"}
        for change in [{"spec": {"unschedulable": True}},
                       {"metadata": {"labels": {"muster.dev/rack": "r9"}}},
                       {"metadata": {"annotations": {"added": "1"}}},
                       {"metadata": {"annotations": {"kept": "2"}}},
                       {"metadata": {"annotations": {"kept": None}}},
                       {"metadata": {"finalizers": ["example.com/stay"]}},
                       {"metadata": {"ownerReferences": [owner]}}]:
            with self.subTest(change):
                self.assertIn("only the annotation", self.refusal(login, "own", change))
        self.assertIn("cannot get resource",
                      self.refusal(login, "own", {"status": {}}, "--subresource=status"))

    def test_the_agent_waits_for_a_driver_and_writes_only_changes(self):
        workspace = self.plane.workspace
        self.create(node("n1"))
        agent = workspace.spawn(
            "agent", muster.PROGRAM, "agent", f"--kubeconfig={self.login_on('n1')}",
            "--interval=50ms", f"--library={build_library(workspace.path)}",
            environment={"NODE_NAME": "n1", "STAND_IN_MACHINE": "machine"})
        self.addCleanup(agent.kill)

        def count(verb):
            return sum(event["verb"] == verb for event in self.requests())

        self.until(lambda: "Driver Not Loaded" in workspace.log("agent"), "a complaint")
        self.assert_stays_bound("none", 0, seconds=0.3)
        self.assertEqual((count("get"), count("patch")), (0, 0))
        workspace.write("machine", "\n".join(BRIDGED_PAIRS))
        self.until(lambda: self.groups("n1") == [[0, 1], [2, 3], [4, 5], [6, 7]], "the pairs")
        self.until(lambda: count("get") >= 5, "more looks")
        self.assertEqual(count("patch"), 1)

        workspace.write("machine", "\n".join(["lost", *NVSWITCH[1:]]))
        self.until(lambda: self.groups("n1") == [list(range(1, 8))], "seven GPUs")
        self.client.patch(node("n1"), {"metadata": {"annotations": {KEY: None}}})
        self.until(lambda: self.groups("n1"), "the annotation to return")
        agent.terminate()
        self.assertEqual(agent.wait(30), 0, workspace.log("agent"))
        self.assertEqual(count("patch"), 3)
        for once in ("Driver Not Loaded", "GPU 0: GPU is lost"):
            self.assertEqual(workspace.log("agent").count(once), 1, workspace.log("agent"))

    def test_kubectl_takes_each_import_as_it_is_printed(self):
        def imported(text, *flags):
            return subprocess.run([muster.PROGRAM, "topology", "import", *flags, "-"], input=text,
                                  check=True, capture_output=True, text=True).stdout

        dump = "GPU0 GPU1\nGPU0 X NV4\nGPU1 NV4 X\n"
        self.create(node("n1"), node("n2"), node("n3"))
        racks = imported("SwitchName=1 Nodes=n[1-2]\nSwitchName=no Switches=1")
        self.plane.kubectl("get", "-f", "-", given=racks)
        links = imported(dump, "--node=n[1-2]", "-ojson")
        for manager, patch in [("racks", racks), ("links", links)]:
            self.plane.kubectl("apply", "--server-side", f"--field-manager={manager}", "-f", "-",
                               given=patch)
        self.plane.kubectl("patch", "node", "n3", "--patch-file=/dev/stdin", given=imported(dump))
        self.assertEqual(self.metadata("n2")["labels"], {
            "kubernetes.io/hostname": "n2", "muster.dev/rack": "1", "muster.dev/spine": "no"})
        drawn = subprocess.run(
            [muster.PROGRAM, "topology", f"--kubeconfig={self.plane.kubeconfig}"],
            check=True, capture_output=True, text=True).stdout
        self.assertRegex(drawn, r"rack 1 +16 +16 .*\n.* n1 .* nvlink 2\n")
        self.assertRegex(drawn, r"no rack is known.*\n +on n3\n")
        for name in ("n2", "n3"):
            self.assertEqual(self.metadata(name)["annotations"], {KEY: '[["gpu-0","gpu-1"]]'})
