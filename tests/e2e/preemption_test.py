"""Preemption and the checkpoint handshake, with the real Job controller and a real job."""

import json
import sys
from pathlib import Path

from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.kubelet import STOP_SECONDS
from tools.controlplane.objects import job, labelled_gang, rack, replicated_gang

EXAMPLE = Path(__file__).parents[2] / "docs/checkpoint"
HIGH = {"priorityClassName": "high"}
REQUESTED = "muster.dev/checkpoint-requested"


class PreemptionTest(ClusterTest):
    def setUp(self):
        super().setUp()
        high = reference("scheduling.k8s.io/v1", "PriorityClass", "high") | {"value": 10}
        self.create(high)
        self.addCleanup(self.client.delete, high)

    def test_freed_room_is_kept_for_the_preemptor_across_a_crash(self):
        self.create(*rack("a", 4), replicated_gang("quick", 2),
                    replicated_gang("slow", 2, annotations={STOP_SECONDS: "4"}))
        first = self.start()
        self.until_bound("", 4)
        self.kubelet.starts.clear()
        self.create(*labelled_gang("big", 3, spec=HIGH))
        self.until_bound("quick", 0)
        self.until_event("big-0", "Preempting", "quick", "slow")
        first.kill()
        self.forget_leader()
        self.start()
        self.until_bound("big", 3)
        self.assertEqual(sorted(name for name, _ in self.kubelet.starts),
                         ["big-0", "big-1", "big-2"])

    def test_a_job_with_no_retries_survives_ten_preemptions(self):
        low = job("low", 2, spec={"backoffLimit": 0})
        self.create(*rack("a", 2), low)
        replica = self.start()
        for turn in range(10):
            self.until_bound("low", 2)
            self.create(*labelled_gang(f"urgent{turn}", 2, spec=HIGH))
            self.until_bound(f"urgent{turn}", 2)
            self.finish(f"urgent{turn}")
        self.until_bound("low", 2)
        self.finish("low")
        self.until_status(low, succeeded=2)
        self.assertNotIn("failed", self.status(low))
        self.until_event("low", "GangReleased", "urgent")
        self.assertEqual(replica.metric('muster_evictions_total{cause="Preemption"}'), 20)

    def start_trainer(self, pod):
        """Runs the example as the pod's container. Returns the folder of its files."""
        name, workspace = pod["metadata"]["name"], self.plane.workspace
        folder = workspace.path / name
        folder.mkdir()
        owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": pod["metadata"]["uid"]}
        token = self.client.call("POST", "/api/v1/namespaces/default/serviceaccounts/trainer/token",
                                 {"spec": {"boundObjectRef": owner}})["status"]["token"]
        for file, text in {"token": token, "namespace": "default", "request": "",
                           "ca.crt": self.plane.authority.certificate.read_text()}.items():
            (folder / file).write_text(text)
        process = workspace.spawn(name, sys.executable, "-B", EXAMPLE / "train.py", environment={
            "POD_NAME": name, "CHECKPOINT_DIRECTORY": str(folder),
            "SERVICE_ACCOUNT_DIRECTORY": str(folder),
            "CHECKPOINT_REQUEST_FILE": str(folder / "request"),
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.plane.port)})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return folder

    def note(self, pod, key):
        return self.until(lambda: self.client.get(pod)["metadata"].get("annotations", {}).get(key),
                          f"{key} on {pod['metadata']['name']}")

    def test_the_example_saves_its_work_before_it_is_evicted(self):
        self.plane.kubectl("apply", "-f", str(EXAMPLE / "rbac.yaml"))
        self.addCleanup(self.plane.kubectl, "delete", "--ignore-not-found", "-f",
                        str(EXAMPLE / "rbac.yaml"))
        trainer = json.loads(self.plane.kubectl("create", "--dry-run=server", "-o", "json", "-f",
                                                str(EXAMPLE / "job.yaml")))
        spec = trainer["spec"]["template"]["spec"]
        # No provisioner here could make the claim.
        spec["volumes"] = [one if one["name"] != "checkpoints" else {"name": "checkpoints"}
                           for one in spec["volumes"]]
        self.create(*rack("a", 2), job("trainer", 2, annotations=trainer["metadata"]["annotations"],
                                       spec={"template": {"spec": spec}, "backoffLimit": 0}))
        replica = self.start()
        first, last = (reference("v1", "Pod", name) for name in self.until_bound("trainer", 2))
        folders = [self.start_trainer(self.client.get(pod)) for pod in (first, last)]

        self.create(*labelled_gang("urgent", 2, spec=HIGH))
        (folders[0] / "request").write_text(self.note(first, REQUESTED))
        self.note(first, "muster.dev/last-checkpoint")
        self.assert_stays_bound("trainer", 2)
        (folders[1] / "request").write_text(self.note(last, REQUESTED))
        self.until_bound("urgent", 2)
        for folder in folders:
            self.assertGreater(json.loads((folder / "rank-0.json").read_text())["step"], 0)
        self.assertEqual(replica.metric('muster_checkpoints_total{result="answered"}'), 2)
