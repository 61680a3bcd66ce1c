"""`muster ab` on a real control plane. The stand-in kubelet's logs show a job whose steps take
longer the more racks it is on."""

import json
import signal
import subprocess
from collections import Counter

from tests.e2e.case import ClusterTest, racks_of
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.logs import LogServer
from tools.controlplane.objects import job, labelled_gang, rack

JOB = reference("batch/v1", "Job", "train")
SERVICE = reference("v1", "Service", "train") | {"spec": {"clusterIP": "None"}}
NOON = "2026-01-15T12:00:00.000000000Z"


class AbTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.script = lambda racks: [f"step {step} took {9 if step < 5 else racks / 2} s"
                                     for step in range(60)]
        self.logs = LogServer(self.plane.authority, self.log_of)
        self.addCleanup(self.logs.close)
        self.create(*map(self.logs.attach, rack("a", 2) + rack("b", 2)))

    def log_of(self, namespace, pod, container):
        """Only the second rank logs its steps, and only once two ranks have nodes."""
        placed = {one["metadata"]["name"]: one["spec"]["nodeName"]
                  for one in self.kubelet.pods("train-") if "nodeName" in one["spec"]}
        if len(placed) < 2 or not pod.startswith("train-1"):
            return [(NOON, "settings: max_step_time=100")]
        return [(NOON, line) for line in self.script(len(racks_of(placed)))]

    def launch_ab(self, objects, *flags):
        manifest = self.plane.workspace.write("job.json", json.dumps(objects))
        process = subprocess.Popen(
            [muster.PROGRAM, "ab", f"--kubeconfig={self.plane.kubeconfig}", "-f", manifest, *flags],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            env={"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"})
        self.addCleanup(process.kill)
        return process

    def end_of(self, process, status):
        out, err = process.communicate(timeout=90)
        self.assertEqual(process.returncode, status, out + err)
        return out + err if status else out

    def ab(self, objects, *flags, status=0):
        return self.end_of(self.launch_ab(objects, *flags), status)

    def assert_nothing_is_left(self):
        self.assertEqual(self.client.items(reference("v1", "Pod")), [])
        for thing in (JOB, SERVICE):
            self.assertFalse(self.client.answers(self.client.path(thing)))

    def test_alternates_the_runs_and_blames_placement(self):
        self.start()
        strict = job("train", 2, annotations={"muster.dev/topology-required": "rack"})
        report = json.loads(self.ab([SERVICE, strict], "--repeat=2", "-ojson"))
        self.assertEqual((report["verdict"], report["slowdown"]), ("Placement", 2))
        for side, within, median in [("near", "rack", 0.5), ("far", "cluster", 1)]:
            self.assertEqual((report[side]["span"]["within"], report[side]["runMedians"],
                              report[side]["steps"]), (within, [median] * 2, 100))
        racks = [node[0] for _, node in self.kubelet.starts]
        self.assertEqual([len({*racks[at:at + 2]}) for at in (0, 2, 4, 6)], [1, 2, 1, 2])
        self.assert_nothing_is_left()

    def test_pins_small_pods_under_the_default_scheduler(self):
        # It also binds the pods of Muster's own Deployment.
        self.addCleanup(self.client.delete_all, reference("v1", "Pod", namespace=muster.NAMESPACE))
        scheduler = self.plane.start_kube_scheduler()
        self.addCleanup(scheduler.wait)
        self.addCleanup(scheduler.kill)
        self.script = lambda racks: ["T 500"] * 20
        pods = labelled_gang("train", 4, 1, scheduler="default-scheduler")
        text = self.ab(pods, "--pattern=^T (.*)", "--unit=ms", "--steps=10")
        self.assertIn("median step 500 ms", text)
        self.assertIn("Placement is not the cause", text)
        nodes = [node for name, node in self.kubelet.starts if name.startswith("train-")]
        self.assertEqual(nodes[:4], ["a-0"] * 4)
        self.assertEqual(Counter(node[0] for node in nodes[4:]), {"a": 2, "b": 2})
        self.assert_nothing_is_left()

    def test_ctrl_c_removes_what_was_made_and_nothing_else(self):
        self.start()
        self.script = lambda racks: []
        theirs = reference("v1", "ConfigMap", "settings") | {"data": {"whose": "theirs"}}
        self.create(theirs)
        self.addCleanup(self.client.delete, theirs)
        process = self.launch_ab([SERVICE, theirs | {"data": {}}, job("train", 2)])
        self.until_bound("train-", 2)
        self.client.get(SERVICE)
        process.send_signal(signal.SIGINT)
        self.assertIn("the near run: interrupted", self.end_of(process, 1))
        self.assert_nothing_is_left()
        self.assertEqual(self.client.get(theirs)["data"], {"whose": "theirs"})

    def test_says_why_a_run_gave_no_times(self):
        self.start()
        self.script = lambda racks: ["epoch 1, step 7: \x1b[1m3 per sec\x07", "done"]
        for phase, status, words in [
            ("Succeeded", 2, ["no step times", '"epoch 1, step 7: 3 per sec', "lap=(.*)"]),
            ("Failed", 1, ["pod train-0 has failed"]),
        ]:
            process = self.launch_ab(labelled_gang("train", 2), "--pattern=lap=(.*)")
            self.until(lambda: [pod["status"]["phase"] for pod in self.kubelet.pods()]
                       == ["Running"] * 2, "the pods to run")
            for pod in self.kubelet.pods()[:2 if phase == "Succeeded" else 1]:
                self.kubelet.finish(pod, phase)
            text = self.end_of(process, status)
            for word in words:
                self.assertIn(word, text)
            self.assert_nothing_is_left()

    def test_refuses_times_that_are_a_running_total(self):
        self.start()
        self.script = lambda racks: [f"step {step} time {step * 2}" for step in range(1, 61)]
        text = self.ab(labelled_gang("train", 2), status=2)
        self.assertIn("only rise, from 2 s to 120 s", text)
        self.assert_nothing_is_left()

    def test_gives_up_on_a_job_that_nothing_schedules(self):
        text = self.ab(labelled_gang("train", 2), "--timeout=300ms", status=1)
        self.assertIn("--timeout has passed: pod train-0 has not started", text)
        self.assert_nothing_is_left()

    def test_a_dry_run_and_a_refusal_change_nothing(self):
        self.assertIn("Nothing was run", self.ab([SERVICE, job("train", 2)], "--dry-run"))
        self.assertIn("paralelism", self.ab([SERVICE, job("train", 2, spec={"paralelism": 2})],
                                            status=2))
        self.assert_nothing_is_left()
        self.create(job("train", 2, spec={"suspend": True}))
        self.assertIn("the Job default/train exists already", self.ab([job("train", 2)], status=1))
        self.assertNotIn("deletionTimestamp", self.client.get(JOB)["metadata"])

    def test_a_dump_of_a_job_runs_again(self):
        self.start()
        self.create(job("train", 2, spec={"suspend": True}))
        dump = self.client.get(JOB)
        self.client.delete(JOB)
        dump["spec"]["suspend"] = False
        self.assertIn("Placement is the cause", self.ab([dump]))
