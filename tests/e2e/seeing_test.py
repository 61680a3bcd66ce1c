"""queue, explain, snapshot and the controls, against a leader, as people with different rights."""

import json
import os
import subprocess

from tests.e2e import kueue_test as kueue
from tests.e2e import volcano_test as volcano
from tests.e2e.case import ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import job, labelled_gang, rack

RBAC = "rbac.authorization.k8s.io/v1"
LIMIT = "muster.dev/time-limit"


class SeeingTest(ClusterTest):
    def person(self, name, *roles):
        """Returns a kubeconfig. Each role is a kind of binding, a namespace, a kind and a name."""
        for binding_kind, namespace, kind, role in roles:
            binding = reference(RBAC, binding_kind, f"{name}-{role}", namespace)
            self.create(binding | {"subjects": [{"kind": "User", "name": name}],
                                   "roleRef": {"kind": kind, "name": role}})
            self.addCleanup(self.client.delete, binding)
        certificate, key = self.plane.authority.issue(name, f"/CN={name}")
        return self.plane.write_kubeconfig(
            name, {"client-certificate": str(certificate), "client-key": str(key)})

    def operator(self):
        return self.person("alice", ("ClusterRoleBinding", "", "ClusterRole", "muster-operator"),
                           ("RoleBinding", muster.NAMESPACE, "Role", "muster-operator"))

    def tenant(self):
        role = reference(RBAC, "Role", "tenant")
        self.create(role | {"rules": [{"apiGroups": ["", "batch", "kueue.x-k8s.io",
                                                     "batch.volcano.sh", "scheduling.volcano.sh"],
                                       "resources": ["pods", "jobs", "workloads", "podgroups"],
                                       "verbs": ["*"]}]})
        self.addCleanup(self.client.delete, role)
        return self.person("bob", ("RoleBinding", "default", "Role", "tenant"))

    def muster(self, kubeconfig, *arguments, status=0, given=""):
        done = subprocess.run([muster.PROGRAM, *arguments], input=given, text=True, timeout=60,
                              env={"KUBECONFIG": str(kubeconfig)}, capture_output=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def gangs(self, *arguments, **options):
        shown = json.loads(self.muster(*arguments, "-o", "json", **options).stdout)
        return {one["name"]: [one[key] for key in ("decision", "reason", "expectedStart")]
                + [one["message"]] * (one["decision"] == "Wait")
                for one in shown.get("gangs", [shown]) if one["namespace"] == "default"}

    def test_everyone_is_told_what_the_leader_decided(self):
        operator, tenant = self.operator(), self.tenant()
        first = job("first", 1, annotations={LIMIT: "2h"})
        first["spec"]["template"]["spec"]["containers"][0] |= {
            "env": [{"name": "TOKEN", "value": "hunter2"}], "args": ["--password=hunter2"]}
        self.create(*rack("a", 2), first)
        self.start(config={"gangs": {"defaults": {"time-limit": "3h"}}})
        self.until_bound("first", 1)
        self.create(job("large", 2))
        self.until_waiting("large", 2, "a promise")
        self.create(*labelled_gang("late", 1))
        self.until_waiting("late", 1, "Reserved", "an estimate")

        seen = self.gangs(operator, "queue")
        self.assertEqual([(name, *said[:2]) for name, said in seen.items()], [
            ("first", "Running", ""), ("large", "Wait", "InsufficientCapacity"),
            ("late", "Wait", "Reserved")])
        self.assertEqual(self.gangs(tenant, "queue"), seen)
        for person in (operator, tenant):
            self.assertEqual(self.gangs(person, "explain", "large"), {"large": seen["large"]})
        self.assertIn("time-limit to 1h30m", self.muster(operator, "explain", "late").stdout)
        self.assertIn("with -n", self.muster(tenant, "queue", "-A", status=1).stderr)
        self.assertIn("default/late?", self.muster(tenant, "explain", "laet", status=2).stderr)

        snapshot = self.muster(operator, "snapshot").stdout
        self.assertNotIn("hunter2", snapshot)
        for command in ("plan", "queue"):
            self.assertEqual(self.gangs("", command, "-f", "-", given=snapshot), seen)
        what_if = json.dumps(job("what-if", 1, annotations={LIMIT: "1h"}))
        planned = self.gangs(operator, "plan", "--live", "-f", "-", given=what_if)
        self.assertEqual([planned[name][0] for name in ("large", "what-if")], ["Wait", "Admit"])

    def test_a_tenant_is_told_why_a_job_without_pods_waits(self):
        operator, tenant = self.operator(), self.tenant()
        queued = job("queued", 2, spec={"suspend": True})
        queued["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "absent"}
        self.create(queued)
        self.start("--take-over", "kueue")
        self.until(lambda: self.gangs(tenant, "queue")["queued"][1], "the Workload to say why")
        self.assertEqual(self.gangs(tenant, "queue"), self.gangs(operator, "queue"))
        self.client.delete(queued)
        self.until(lambda: not self.client.items(reference("kueue.x-k8s.io/v1beta2", "Workload")),
                   "its Workload to go")

    def test_a_tenant_is_told_why_a_volcano_job_is_not_let_in(self):
        tenant = self.tenant()
        self.create(volcano.volcano_job("v", volcano.task("w", 2), queue="absent"))
        self.start("--take-over", "volcano")
        self.until(lambda: self.gangs(tenant, "queue")["v"][1] == "QueueUnavailable",
                   "the PodGroup's reason to be shown")

    def test_a_suggestion_starts_a_job_that_has_no_pods(self):
        queued = kueue.queued_job("queued", 3)
        queued["spec"]["suspend"] = True
        self.create(*rack("a", 4), *kueue.team(16, "a"), queued)
        self.start("--take-over", "kueue")
        self.until_event("queued", "FailedScheduling")
        found = json.loads(self.muster(self.operator(), "explain", "queued", "-o", "json").stdout)
        self.assertEqual([(one["changes"], one["decision"]) for one in found["suggestions"]],
                         [({"min-members": "2"}, "Admit")])
        self.client.patch(queued, {"metadata": {"annotations": {"muster.dev/min-members": "2"}}})
        self.until_bound("queued", 2)

    def test_an_operator_controls_gangs_and_a_tenant_cannot(self):
        operator, tenant = self.operator(), self.tenant()
        self.create(job("train", 2, annotations={LIMIT: "1h"}))
        self.start()
        self.until_waiting("train", 2, "NeverFits")
        self.assertIn("muster-operator", self.muster(tenant, "hold", "train", status=1).stderr)
        self.assertIn("default/train?", self.muster(operator, "hold", "trian", status=2).stderr)

        self.muster(operator, "hold", "train", "--reason", "bad data")
        self.until_event("train", "Held", "by alice: bad data")
        self.until_waiting("train", 2, "Held", "bad data")
        self.create(*rack("a", 2))
        self.assertEqual(self.gangs(operator, "queue")["train"][1], "Held")
        self.assertIn("does not run", self.muster(operator, "requeue", "train", status=1).stderr)

        self.muster(operator, "release", "train")
        self.until_event("train", "HoldReleased")
        before = self.until_bound("train", 2)
        self.assertIn("may run for 3h", self.muster(operator, "extend", "train", "2h").stdout)
        self.until_event("train", "Extended", "from 1h to 3h")
        self.assertRegex(self.muster(operator, "explain", "train").stdout, r"Time limit +3h")

        self.muster(operator, "requeue", "train")
        self.until_event("train", "Requeued")
        self.until(lambda: len(self.kubelet.placed("train").keys() - before) == 2, "new pods")

    def test_kubectl_runs_it_as_a_plugin(self):
        self.create(*labelled_gang("train", 1))
        plugin = self.plane.workspace.path / "kubectl-muster"
        plugin.symlink_to(muster.PROGRAM)
        self.addCleanup(os.unlink, plugin)
        done = subprocess.run([self.plane.programs / "kubectl", "muster", "queue"], text=True,
                              env={"PATH": plugin.parent, "KUBECONFIG": self.plane.kubeconfig},
                              capture_output=True, check=True)
        self.assertRegex(done.stdout, r"train .* NeverFits")
        self.assertIn("no Muster leads", done.stderr)
