"""Volcano Jobs on a real API server, which is the judge of the objects that Muster makes."""

import base64

from tests.e2e.case import ClusterTest
from tools.controlplane.client import ApiError, reference
from tools.controlplane.objects import pod, pod_spec, rack


def task(name, replicas, **fields):
    spec = {key: value for key, value in pod_spec().items() if key != "schedulerName"}
    return {"name": name, "replicas": replicas, "template": {"spec": spec}, **fields}


def volcano_job(name, *tasks, **spec):
    return reference("batch.volcano.sh/v1alpha1", "Job", name) | {"spec": {"tasks": tasks, **spec}}


class VolcanoTest(ClusterTest):
    def until_phase(self, job, phase, **counts):
        def has_reached():
            status = self.status(job)
            return (status.get("state", {}).get("phase") == phase
                    and counts.items() <= status.items() and status)

        return self.until(has_reached, f"the Job to be {phase} with {counts}")

    def test_an_mpi_job_is_restarted_aborted_resumed_and_completed(self):
        done = [{"event": "TaskCompleted", "action": "CompleteJob"}]
        job = volcano_job(
            "mpi", task("master", 1, dependsOn={"name": ["worker"]}, policies=done),
            task("worker", 2, partitionPolicy={"totalPartitions": 1, "partitionSize": 2}),
            plugins={"mpi": [], "env": [], "pytorch": ["--wait-master-enabled"], "tensorflow": []},
            policies=[{"event": "PodEvicted", "action": "RestartJob"}], maxRetry=5)
        self.start("--take-over=volcano")
        self.create(*rack("a", 3), job)
        self.until_phase(job, "Running", running=3)
        files = self.client.get(reference("v1", "Secret", "mpi-ssh"))["data"]
        self.assertIn(b"BEGIN RSA PRIVATE KEY", base64.b64decode(files["id_rsa"]))
        self.assertIn(b"  HostName mpi-worker-1.mpi\n", base64.b64decode(files["config"]))
        self.assertEqual(self.client.get(reference("v1", "Service", "mpi"))["spec"]["clusterIP"],
                         "None")

        self.delete_pod("mpi-worker-0")
        self.until_phase(job, "Running", running=3, retryCount=1)
        target = {"apiVersion": job["apiVersion"], "kind": "Job", "name": "mpi",
                  "uid": self.client.get(job)["metadata"]["uid"]}
        for action, phase in [("AbortJob", "Aborted"), ("ResumeJob", "Running")]:
            self.create(reference("bus.volcano.sh/v1alpha1", "Command", action.lower())
                        | {"action": action, "target": target})
            self.until_phase(job, phase)
        self.finish("mpi-master")
        self.until_phase(job, "Completed", succeeded=1, running=0, retryCount=2)

    def test_without_the_webhook_a_bad_job_fails_alone(self):
        bad = volcano_job("bad", task("w", 1))
        bad["spec"]["tasks"][0]["template"]["spec"]["dnsPolicy"] = "Sometimes"
        unquoted = volcano_job("unquoted", task("w", 1))
        main, = unquoted["spec"]["tasks"][0]["template"]["spec"]["containers"]
        main["env"] = [{"name": "EPOCHS", "value": 3}]
        self.start("--take-over=volcano")
        self.create(*rack("a", 1), bad, unquoted, pod("plain", scheduler="volcano"))
        self.assertIn("env.value", self.until_phase(unquoted, "Failed")["state"]["message"])
        self.assertIn("spec.dnsPolicy", self.until_phase(bad, "Failed")["state"]["message"])
        self.until_bound("plain", 1)

    def test_the_webhook_fills_in_and_refuses(self):
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        job = volcano_job("train", task("w", 2),
                          volumes=[{"mountPath": "/d", "volumeClaim": claim}])
        self.start_with_webhooks("--take-over=volcano")
        with self.assertRaisesRegex(ApiError, "minAvailable is 3"):
            self.create(volcano_job("bad", task("w", 2), minAvailable=3))
        self.create(job)
        self.until_waiting("train", 2, "VolumeUnavailable", "train-pvc-")
        self.assertEqual(self.client.get(job)["spec"]["minAvailable"], 2)
        with self.assertRaisesRegex(ApiError, "spec.maxRetry cannot be changed"):
            self.client.patch(job, {"spec": {"maxRetry": 9}})
