"""Holds docs/compatibility.md to the code, both ways.

Each `###` section names a kind on its first line, and has a sample here under its heading. Each
field of its table is set in that sample, to the value shown or else to null, and the plan must then
be what the row says. Each kind, field and key that the code reads must have a row.
"""

import copy
import json
import re
from pathlib import Path
from typing import NamedTuple

from tests.cli.case import CommandTest
from tools.controlplane.objects import GPU, RACK, pod, pod_spec, rack

PAGE = Path("docs/compatibility.md").read_text()
SOURCES = "\n".join(path.read_text() for path in sorted(Path("src/api").rglob("*.c"))
                    if path.name != "reservations.c")  # Muster's own kind.
# The groups of the systems that Muster stands in for, and of the operators whose jobs it reads.
FOREIGN = re.compile(r"volcano\.sh|x-k8s\.io|sigs\.k8s\.io|kubeflow\.org|ray\.io")
NOT_FOREIGN = {"autoscaling.x-k8s.io"}

TEMPLATE = {"spec": pod_spec()}
JOB_SET = {"replicatedJobs": [
    {"name": "node", "template": {"spec": {"parallelism": 2, "template": TEMPLATE}}}]}
WORKERS = {"Worker": {"replicas": 2, "template": TEMPLATE}}
RAY = {"headGroupSpec": {"template": TEMPLATE},
       "workerGroupSpecs": [{"groupName": "g", "replicas": 1, "template": TEMPLATE}]}


def named(api_version, kind, name="it", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def members(**how):
    return [pod(f"it-{index}", **how) for index in range(2)]


def kueue(kind, name="it", **spec):
    return named("kueue.x-k8s.io/v1beta2", kind, name, spec=spec)


QUOTA = {"namespaceSelector": {}, "resourceGroups": [{"coveredResources": [GPU], "flavors": [
    {"name": "it", "resources": [{"name": GPU, "nominalQuota": 16}]}]}]}
QUEUED = {"ClusterQueue": kueue("ClusterQueue", **QUOTA), "ResourceFlavor": kueue("ResourceFlavor"),
          "LocalQueue": kueue("LocalQueue", clusterQueue="it"),
          "pods": pod("p", labels={"kueue.x-k8s.io/queue-name": "it"},
                      spec={"nodeSelector": {RACK: "d"}})}


def queued_but(kind):
    return [obj for name, obj in QUEUED.items() if name != kind]


# By heading: the spec of an object called "it", and the objects that it needs beside it.
SAMPLES = {
    "Volcano PodGroup": ({"minMember": 2},
                         members(annotations={"scheduling.k8s.io/group-name": "it"})),
    "Volcano Job": ({"tasks": [{"name": "a", "replicas": 2, "template": TEMPLATE}],
                     "policies": [{"event": "PodFailed", "action": "RestartJob"}]}, []),
    "Volcano Command": ({}, []),
    "Volcano Queue": ({}, [pod("p", annotations={"scheduling.volcano.sh/queue-name": "it"})]),
    "HyperNode": ({"tier": 1, "members": []}, []),
    "Keys on a job": ({"parallelism": 2, "template": TEMPLATE},
                      [*queued_but("pods"), kueue("LocalQueue", "default", clusterQueue="it"),
                       named("kueue.x-k8s.io/v1beta2", "WorkloadPriorityClass", "high", value=9)]),
    "ClusterQueue": (QUOTA, queued_but("ClusterQueue")),
    "Cohort": ({}, []),
    "LocalQueue": ({"clusterQueue": "it"}, queued_but("LocalQueue")),
    "ResourceFlavor": ({}, queued_but("ResourceFlavor")),
    "Topology": ({"levels": [{"nodeLabel": RACK}]}, []),
    "AdmissionCheck": ({}, []),
    "Kueue Workload": ({"podSets": [{"template": TEMPLATE}]}, []),
    "Coscheduling PodGroup": ({"minMember": 2},
                              members(labels={"scheduling.x-k8s.io/pod-group": "it"})),
    "Kubernetes PodGroup": ({"schedulingPolicy": {"gang": {"minCount": 2}}},
                            members(spec={"schedulingGroup": {"podGroupName": "it"}})),
    "Kubernetes Workload": ({"podGroups": [{"name": "main", "policy": {"gang": {"minCount": 2}}}]},
                            members(spec={"workloadRef": {"name": "it", "podGroup": "main"}})),
    "Job": ({"parallelism": 2, "template": TEMPLATE}, []),
    "JobSet": (JOB_SET, []),
    "TrainJob": ({"runtimeRef": {"name": "r"}},
                 [named("trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime", "r",
                        spec={"template": {"spec": JOB_SET}})]),
    "TrainingRuntime": ({"template": {"spec": JOB_SET}},
                        [named("trainer.kubeflow.org/v1alpha1", "TrainJob", "t",
                               spec={"runtimeRef": {"name": "it"}})]),
    "MPIJob": ({"mpiReplicaSpecs": WORKERS}, []),
    "PyTorchJob": ({"pytorchReplicaSpecs": WORKERS}, []),
    "TFJob": ({"tfReplicaSpecs": WORKERS}, []),
    "XGBoostJob": ({"xgbReplicaSpecs": WORKERS}, []),
    "PaddleJob": ({"paddleReplicaSpecs": WORKERS}, []),
    "JAXJob": ({"jaxReplicaSpecs": WORKERS}, []),
    "RayCluster": (RAY, []),
    "RayJob": ({"rayClusterSpec": RAY}, []),
    "LeaderWorkerSet": ({"leaderWorkerTemplate": {"size": 2, "workerTemplate": TEMPLATE}}, []),
}

# No rack holds two pods, and a later gang shows by its fate whether "it" went first.
CLUSTER = [*rack("a", 1), *rack("b", 1), *rack("c", 1), *rack("d", 1),
           named("scheduling.k8s.io/v1", "PriorityClass", "high", value=9),
           named("scheduling.k8s.io/v1", "PriorityClass", "usual", value=1),
           pod("rival", spec={"priorityClassName": "usual"})]


class Field(NamedTuple):
    path: str
    value: str  # YAML; empty if the page shows none.
    support: str


class Section(NamedTuple):
    heading: str
    subject: str  # Its first line.
    fields: list[Field]


def read_section(text):
    heading, subject, *rest = [line for line in text.splitlines() if line]
    rows = [line.split(" | ") for line in rest if line.startswith("| `")]
    return Section(heading, subject, [
        Field(*span.partition(": ")[::2], row[1])
        for row in rows for span in re.findall(r"`([^`]+)`", row[0])])


SECTIONS = [read_section(text.split("\n## ")[0]) for text in PAGE.split("\n### ")[1:]]
PATHS = {field.path for section in SECTIONS for field in section.fields}
WORDS = {word for path in PATHS for word in re.split(r"\[\]\.|\.", path)}


def put(obj, field):
    """Sets a field to a mark, which stands for its value. One without a value keeps its own."""
    if "/" in field.path:
        if field.value:
            obj["metadata"].setdefault("annotations", {})[field.path] = "VALUE"
        return
    *steps, last = field.path.split(".")
    holder = obj["spec"]
    for step in steps:
        holder = holder[step[:-2]][0] if step.endswith("[]") else holder.setdefault(step, {})
    holder[last] = "VALUE" if field.value else holder.get(last)


class CompatibilityTest(CommandTest):
    def plan(self, section, *fields):
        spec, others = copy.deepcopy(SAMPLES[section.heading])
        obj = named(*re.findall(r"`([^`]+)`", section.subject)[:2], spec=spec)
        for field in fields:
            put(obj, field)
        text = "".join(f"--- {json.dumps(one)}\n" for one in [*CLUSTER, obj, *others])
        done = self.muster("plan", "-f", "-", "-o", "json", "--now", "2026-01-01T00:00:00Z",
                           given=text.replace('"VALUE"', fields[0].value if fields else ""))
        return json.loads(done.stdout) | {"timing": None}

    def support_in(self, plan):
        self.assertEqual(plan["skipped"], [])
        if any(gang["reason"] == "Invalid" for gang in plan["gangs"]):
            return "Refused"
        warned = plan["warnings"] or any(gang["warnings"] for gang in plan["gangs"])
        return "Warned" if warned else "Accepted"

    def check_example(self, section, field, plain):
        plan = self.plan(section, field)
        if field.support in ("Warned", "Refused"):
            self.assertEqual(self.support_in(plan), field.support, plan)
            return
        self.assertIn(field.support, ("Honoured", "Differs"))
        self.assertEqual(self.support_in(plan), "Accepted", plan)
        self.assertNotEqual(plan, plain, "the value shown changes nothing")

    def test_each_row_is_what_a_plan_does(self):
        for section in SECTIONS:
            with self.subTest(section.heading):
                bare = [field for field in section.fields if not field.value]
                plain = self.plan(section, *bare)
                self.assertEqual(self.support_in(plain), "Accepted", plain)
                self.assertLessEqual({field.support for field in bare},
                                     {"Honoured", "Differs", "Operator"}, "these need a value")
                for field in section.fields:
                    if field.value:
                        with self.subTest(field.path):
                            self.check_example(section, field, plain)

    def test_each_kind_that_muster_follows_has_a_section(self):
        rules = re.findall(r'apiGroups: \["?([\w.-]+)"?\]\n\s+resources: \["?(\w+)"?\]',
                           self.muster("install", "--take-over=all").stdout)
        foreign = {rule for rule in rules if FOREIGN.search(rule[0]) and rule[0] not in NOT_FOREIGN}
        self.assertGreater(len(foreign), 15)
        for group, resource in sorted(foreign):
            kinds = [kind.lower() for section in SECTIONS if group in section.subject
                     for kind in re.findall(r"`([A-Z]\w+)`", section.subject)]
            self.assertTrue(any(resource.startswith(kind[:-1]) for kind in kinds),
                            f"{resource}.{group} has no section")

    def test_each_field_that_muster_knows_has_a_row(self):
        lists = re.findall(r"(?:\*const known\[\] = \{|\.known = WORDS\()([^)}]*)", SOURCES)
        known = set(re.findall(r'"(\w+)"', "".join(lists)))
        self.assertGreater(len(known), 80)
        self.assertEqual(known - WORDS, set())

    def test_each_key_of_another_system_has_a_row(self):
        notes = Path("src/api/gangs/notes.c").read_text()
        for macro, prefix in re.findall(r'#define (\w+) "(.*/)"', notes):
            notes = notes.replace(f'" {macro} "', prefix).replace(f'{macro} "', f'"{prefix}')
        keys = set(re.findall(r'\{"([^"]+/[^"]+)", NOTE_', notes))
        self.assertGreater(len(keys), 15)
        self.assertEqual(keys - PATHS, set())
