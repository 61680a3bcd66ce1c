"""Runs every command that the manual shows, and every example, on a control plane of their own.

A page's commands go through bash in order, and must succeed and print what the page shows. Each
page begins in a new folder, on the nodes of the sandbox, with no jobs. Every command is run, but
for those of the programs in NOT_RUN.
"""

import json
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from tests.docs.pages import OURS, PAGES, Step, blocks, flags_in, is_as_shown, spans, steps
from tools import sandbox
from tools.controlplane.client import reference
from tools.controlplane.muster import PROGRAM
from tools.controlplane.programs import find_programs
from tools.controlplane.workspace import wait_for

NOT_RUN = {
    "make": "it runs the tests; text_test.py checks that each target exists",
    "python3": "it runs the tests",
    "docker": "there is no container engine; package_test.py runs the image's steps",
    "helm": "chart_test.py installs the chart",
    "sacct": "there is no Slurm; SCENES gives its output",
}
# What can only fail here, and the words that show that it got as far as it can.
FAILING = {"port-forward": r'pods "[^"_]+" not found'}  # The leader is not in a pod.

FIRST, LAST = "getting-started.md", "migrating.md"  # On a bare cluster; and it uninstalls.
INSTALL = "muster install --take-over all --with-crds | kubectl apply --server-side -f -"
RUN_ALL = "muster run --take-over all --webhook 127.0.0.1:9443"
SUBMIT = ["kubectl apply -f examples/job.yaml", "muster queue --state Running | grep pretrain"]
# What a page takes for granted.
SCENES = {
    "submitting.md": ["muster run"],
    "troubleshooting.md": ["muster run", "kubectl apply -f examples/urgent.yaml",
                           "muster queue --state Running | grep urgent", SUBMIT[0]],
    "seeing.md": ["muster run", *SUBMIT],
    "operating.md": ["muster run", *SUBMIT],
    "volcano.md": [INSTALL, RUN_ALL],
    "kueue.md": [INSTALL, RUN_ALL],
    "simulate.md": [
        "printf '%s\\n' 'JobID|JobName|Partition|Submit|Start|End|Timelimit|AllocTRES' "
        "'1|a|gpu|2026-01-01T08:00:00|2026-01-01T08:00:00|2026-01-01T09:00:00|02:00:00|gres/gpu=8' "
        "> jobs.txt"],
}
JOBS = [reference(*kind) for kind in [
    ("batch/v1", "Job"), ("batch.volcano.sh/v1alpha1", "Job"), ("kubeflow.org/v2beta1", "MPIJob"),
    ("scheduling.volcano.sh/v1beta1", "PodGroup"), ("scheduling.x-k8s.io/v1alpha1", "PodGroup"),
    ("kueue.x-k8s.io/v1beta2", "Workload"),
]]
SETTINGS = [reference(*kind) for kind in [
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    ("scheduling.volcano.sh/v1beta1", "Queue"), ("kueue.x-k8s.io/v1beta2", "LocalQueue"),
    ("kueue.x-k8s.io/v1beta2", "ClusterQueue"), ("muster.dev/v1alpha1", "Reservation"),
]]
MPI_CRD = {
    **reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", "mpijobs.kubeflow.org"),
    "spec": {"group": "kubeflow.org", "scope": "Namespaced",
             "names": {"kind": "MPIJob", "plural": "mpijobs"},
             "versions": [{"name": "v2beta1", "served": True, "storage": True, "schema": {
                 "openAPIV3Schema": {"type": "object",
                                     "x-kubernetes-preserve-unknown-fields": True}}}]}}
PATIENCE_SECONDS = 30


class Terminal:
    """A user's shell in a new folder, with the cluster's kubeconfig and no other."""

    def __init__(self, plane):
        self.plane, self.scheduler = plane, None
        self.folder = Path(tempfile.mkdtemp(dir=plane.workspace.path))
        for name in ("examples", "docs"):
            (self.folder / name).symlink_to(Path(name).resolve())
        (self.folder / "build").mkdir()
        (self.folder / "build/muster").symlink_to(PROGRAM)
        self.variables = {"HOME": str(plane.workspace.path), "KUBECONFIG": str(plane.kubeconfig),
                          "PATH": f"{self.folder}/build:{plane.programs}:/usr/bin:/bin"}

    def run(self, command, given=""):
        return subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=self.folder,
                              env=self.variables, input=given, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=60)

    def follow(self, step):
        """The cluster takes a moment to act, so a command is tried until it does as is shown."""
        if step.command.startswith("muster run"):
            return self.start_scheduler(step.command)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.is_right(step, done := self.run(step.command)):
            if time.monotonic() > deadline:
                raise AssertionError(f"{step.command}\nended with {done.returncode}, and printed:\n"
                                     f"{done.stdout[-3000:]}\nThe page shows:\n{step.output}")
            time.sleep(0.1)

    @staticmethod
    def is_right(step, done):
        for word, error in FAILING.items():
            if word in step.command:
                return re.search(error, done.stdout)
        return done.returncode == 0 and (not step.output or is_as_shown(step.output, done.stdout))

    def start_scheduler(self, command):
        """Starts it in place of the one before, on ports that are free."""
        self.stop_scheduler()
        workspace = self.plane.workspace
        command = re.sub(r"(--webhook [\d.]+:)\d+", rf"\g<1>{workspace.reserve_port()}", command)
        ports = f"--listen 127.0.0.1:{workspace.reserve_port()} --page :{workspace.reserve_port()}"
        log = self.folder / "muster.log"
        log.write_text("")
        self.scheduler = workspace.spawn(
            "scheduler", "bash", "-c",
            f'cd "$0"; exec 2> muster.log; exec {command.removesuffix("&")} {ports}', self.folder,
            environment=self.variables)

        def has_begun():
            assert self.scheduler.poll() is None, f"{command}\n{log.read_text()}"
            return re.search("now the leader|dry run", log.read_text())

        wait_for(has_begun, command)

    def stop_scheduler(self):
        scheduler, self.scheduler = self.scheduler, None
        if scheduler:
            scheduler.terminate()
            assert scheduler.wait(30) == 0, (self.folder / "muster.log").read_text()[-4000:]


class CommandsTest(unittest.TestCase):
    def test_the_manual(self):
        with sandbox.start() as self.plane:
            self.plane.client.create(MPI_CRD)
            for page in sorted(PAGES, key=lambda page: (page.name == LAST) - (page.name == FIRST)):
                if page.name == LAST:
                    self.in_terminal("examples", self.run_examples)
                if steps(page.read_text()):
                    self.in_terminal(page, lambda terminal: self.follow(terminal, page))

    def test_what_running_text_says_of_kubectl_exists(self):
        mentions = {span for page in PAGES for span in spans(page.read_text())
                    if re.match("kubectl (?!muster)", span)}
        for mention in sorted(mentions):
            with self.subTest(mention):
                shown = subprocess.run([find_programs() / "kubectl", mention.split()[1], "--help"],
                                       env={}, check=True, capture_output=True, text=True).stdout
                self.assertLessEqual(flags_in(mention), flags_in(shown))

    def in_terminal(self, title, work):
        terminal = Terminal(self.plane)
        with self.subTest(title):
            try:
                work(terminal)
            finally:
                terminal.stop_scheduler()
                self.clear(SETTINGS + JOBS)
            self.assertEqual(self.plane.kubelet.overcommits, [])

    def clear(self, kinds):
        client = self.plane.client
        for kind in kinds:
            if client.answers(f"/apis/{kind['apiVersion']}"):
                client.delete_all(kind)
        wait_for(lambda: client.delete_all(reference("v1", "Pod")) or not self.plane.kubelet.pods(),
                 "the pods to go")

    def follow(self, terminal, page):
        for command in SCENES.get(page.name, []):
            terminal.follow(Step(command, None))
        for step in steps(page.read_text()):
            if step.command.split()[0] not in NOT_RUN or OURS.search(step.command):
                terminal.follow(step)

    def run_examples(self, terminal):
        for command in (INSTALL, RUN_ALL):
            terminal.follow(Step(command, None))
        for example in sorted(set(Path("examples").glob("*.yaml")) - {Path(sandbox.NODES)}):
            terminal.follow(Step(f"kubectl apply -f {example}", None))
            self.play_the_mpi_operator()
            wait_for(lambda: self.is_one_gang_running(terminal), f"{example} to run")
            self.clear(JOBS)
        for page in PAGES:
            for block in blocks(page.read_text(), "yaml"):
                if "apiVersion:" in block:
                    done = terminal.run("kubectl apply --dry-run=server -f -", block)
                    self.assertEqual(done.returncode, 0, f"{page}: {done.stdout}")

    def is_one_gang_running(self, terminal):
        pods = self.plane.kubelet.pods()
        if not pods or any(pod["status"]["phase"] != "Running" for pod in pods):
            return False
        gangs = json.loads(terminal.run("muster queue -o json").stdout)["gangs"]
        return [(gang["state"], gang["minMember"]) for gang in gangs] == [("Running", len(pods))]

    def play_the_mpi_operator(self):
        for job in self.plane.client.items(reference("kubeflow.org/v2beta1", "MPIJob")):
            name = job["metadata"]["name"]
            owner = {"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name,
                     "uid": job["metadata"]["uid"], "controller": True}
            for role, spec in job["spec"]["mpiReplicaSpecs"].items():
                for index in range(spec["replicas"]):
                    self.plane.client.create({
                        "apiVersion": "v1", "kind": "Pod", "spec": spec["template"]["spec"],
                        "metadata": {"name": f"{name}-{role.lower()}-{index}",
                                     "labels": {"training.kubeflow.org/job-role": role.lower()},
                                     "ownerReferences": [owner]}})
