"""`muster plan` on the examples, and on files as people really save them."""

import json
from pathlib import Path

from tests.cli.case import CommandTest

EXAMPLES = Path("examples").resolve()
CLUSTER = EXAMPLES / "cluster.yaml"
JOB = (EXAMPLES / "job.yaml").read_text()
POD = """apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  containers:
    - name: main
      resources:
        limits: {nvidia.com/gpu: 1}
"""


class PlanTest(CommandTest):
    def gangs(self, *arguments, **options):
        done = self.muster("plan", "-o=json", "--now=2030-01-01T00:00:00Z", *arguments, **options)
        return {gang["name"]: gang for gang in json.loads(done.stdout)["gangs"]}

    def test_every_example_starts_alone_and_together_some_wait(self):
        for example in sorted(set(EXAMPLES.glob("*.yaml")) - {CLUSTER}):
            with self.subTest(example.name):
                (gang,) = self.gangs("--check", "-f", CLUSTER, "-f", example).values()
                self.assertEqual(len(gang["pods"]), gang["minMember"])
        together = self.gangs("-f", EXAMPLES)
        self.assertEqual({name: gang["reason"] or gang["span"]["within"]
                          for name, gang in together.items()}, {
            "urgent": "rack", "allreduce": "rack", "finetune": "node", "evaluate": "node",
            "embed": "node", "probe": "node",
            **dict.fromkeys(("pretrain", "ddp", "distill"), "InsufficientCapacity")})

    def test_queues_are_shown(self):
        queues = "".join(
            json.dumps({"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue",
                        "metadata": {"name": name}, "spec": spec}) for name, spec in [
                ("default", {"capability": {"nvidia.com/gpu": 40, "cpu": "500100m"}}),
                ("orphan", {"parent": "nobody"})])
        flags = ("plan", "-f", CLUSTER, "-f", EXAMPLES / "job.yaml", "-f", "-")
        self.assertIn("nvidia.com/gpu: used 32, ceiling 40",
                      self.muster(*flags, given=queues).stdout)
        shown = json.loads(self.muster(*flags, "-o", "json", given=queues).stdout)
        default, orphan = shown["queues"]
        self.assertEqual({one["resource"]: one["ceiling"] for one in default["resources"]}["cpu"],
                         500.1)
        self.assertIn("nobody", orphan["problem"])

    def test_a_reservation_that_cannot_be_met_is_reported(self):
        booking = {"apiVersion": "muster.dev/v1alpha1", "kind": "Reservation",
                   "metadata": {"name": "launch"},
                   "spec": {"start": "2999-01-01T00:00:00Z", "duration": "1h", "nodes": 500}}
        done = self.muster("plan", "-f", CLUSTER, "-f", "-", given=json.dumps(booking))
        self.assertIn("the reservation launch holds no nodes: it needs 500 nodes", done.stdout)

    def test_json_has_the_documented_fields(self):
        done = self.muster("plan", "-o", "json", "-f", CLUSTER, "-f", "-", given=JOB)
        plan = json.loads(done.stdout)
        (gang,) = plan["gangs"]
        self.assertIn("r1", gang["message"])
        want = {"namespace": "default", "name": "pretrain", "queue": "default", "minMember": 4,
                "decision": "Admit", "reason": "", "reservation": None,
                "pods": [{"name": f"pretrain-{rank}", "node": f"r1-{rank}"} for rank in range(4)],
                "span": {"within": "rack", "domains": {"node": 4, "rack": 1, "spine": 1}}}
        self.assertEqual({key: gang[key] for key in want}, want)
        self.assertEqual(plan["evictions"], [])
        self.assertEqual(set(plan["timing"]), {"loadSeconds", "scheduleSeconds"})

    def test_text_names_the_gang_and_its_nodes(self):
        text = self.muster("plan", "-f", CLUSTER, "-f", "-", given=JOB).stdout
        for word in ("pretrain", "rack r1", "r1-3"):
            self.assertIn(word, text)

    def test_a_gang_that_waits_says_why_and_fails_only_check(self):
        arguments = ("-f", CLUSTER, "-f", self.write("five.yaml", JOB.replace(": 4", ": 5")))
        gang = self.gangs(*arguments)["pretrain"]
        self.assertEqual((gang["decision"], gang["reason"]), ("Wait", "NeverFits"))
        self.assertEqual(gang["pods"], [])
        self.assertIn("rack", gang["message"])
        self.assertIn(gang["message"], self.muster("plan", "--check", *arguments, status=1).stdout)

    def test_a_skipped_object_that_holds_pods_is_listed_and_fails_check(self):
        unknown = JOB.replace("batch/v1", "example.com/v1").replace("kind: Job", "kind: Training")
        done = self.muster("plan", "--check", "-f", CLUSTER, "-f", "-", given=unknown, status=1)
        self.assertIn("Training", done.stdout + done.stderr)

    def test_a_pod_that_is_being_deleted_is_no_gang_that_waits(self):
        leaving = POD.replace("train", "train\n  deletionTimestamp: 2030-01-01T00:00:30Z")
        given = leaving + "  nodeName: r1-0\n  schedulerName: muster\n"
        self.assertEqual(self.gangs("--check", "-f", CLUSTER, "-f", "-", given=given), {})

    def test_a_gated_pod_is_named_once(self):
        given = POD + "  schedulingGates: [{name: quota}]\n"
        gang = self.gangs("-f", CLUSTER, "-f", "-", given=given)["train"]
        self.assertEqual(gang["message"], "pod train has the scheduling gate quota")

    def test_the_config_applies(self):
        config = self.write("config.yaml", "gangs:\n  defaults: {pin: rack=r3}\n")
        gang = self.gangs("--config", config, "-f", CLUSTER, "-f", "-", given=POD)["train"]
        self.assertRegex(gang["pods"][0]["node"], "^r3-")

    def test_files_as_people_save_them_give_the_same_plan(self):
        want = self.gangs("-f", CLUSTER, "-f", self.write("clean.yaml", JOB))
        for name, content in [
            ("a BOM and CRLF", "\ufeff" + JOB.replace("\n", "\r\n")),
            ("UTF-16, from PowerShell", JOB.encode("utf-16")),
            ("empty documents", f"---\n---\n# nothing\n---\n{JOB}...\n---\n"),
            ("no last newline", JOB.rstrip()),
            ("a merge key", JOB.replace("  parallelism: 4", "  <<: {parallelism: 4}")),
            ("an alias", JOB.replace("tions: 4", "tions: &n 4").replace("ism: 4", "ism: *n")),
        ]:
            with self.subTest(name):
                saved = self.write("saved.yaml", content)
                self.assertEqual(self.gangs("-f", CLUSTER, "-f", saved), want)

    def test_bad_input_is_named(self):
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n"
                                            for n in range(60))
        for name, content, *words in [
            ("broken YAML", POD.replace("  name: train", "\tname: train"), "line 4:"),
            ("broken JSON", '{"kind": "Pod",\n"metadata": {"name": "a"\n"b": 1}}', "line 3:"),
            ("a template", POD.replace("train", "{{ .Values.name }}"), "line 4:", "template"),
            ("a quantity", POD.replace(": 1}", ": lots}"), "line 9:", "train", "limits", "lots"),
            ("no kind", POD.replace("kind: Pod\n", ""), "line 1:", "kind"),
            ("no name", POD.replace("name: train", "labels: {}"), "name"),
            ("a repeated key", POD + "spec: {}\n", "line 10:", "spec"),
            ("an alias bomb", bomb, "alias"),
            ("deep nesting", "[" * 100_000, "line 1:", "deep"),
            ("not text", bytes(range(256))),
        ]:
            with self.subTest(name):
                bad = self.write("bad.yaml", content)
                self.assert_refused(["plan", "-f", bad], bad, *words)

    def test_a_missing_file_or_bad_config_is_named(self):
        self.assert_refused(["plan", "-f", "absent.yaml"], "absent.yaml", "No such file")
        config = self.write("config.yaml", "paused: false\npermitTimeout: soon\n")
        self.assert_refused(["plan", "-f", CLUSTER, "--config", config],
                            "config.yaml: line 2:", "permitTimeout", "soon")
