"""The placements that `muster ab` chooses, and how it pins a job to them."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import RACK, job, node, pod, pod_spec, rack

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
HOST = "kubernetes.io/hostname"
TWO_RACKS = rack("a", 2) + rack("b", 2)


def nodes_of(side):
    return sorted(one["node"] for one in side["pods"])


def labelled(nodes, key, value):
    for one in nodes:
        one["metadata"]["labels"][key] = value
    return nodes


class AbTest(CommandTest):
    def arguments(self, objects, nodes, *flags):
        return ["ab", "--dry-run", "-f", self.write("job.json", json.dumps(objects)),
                "--nodes", self.write("nodes.json", json.dumps(nodes)), *flags]

    def sides(self, objects, nodes, *flags):
        report = json.loads(self.muster(*self.arguments(objects, nodes, "-ojson", *flags)).stdout)
        return report["near"], report["far"]

    def test_shows_both_placements(self):
        self.assertEqual(self.muster(*self.arguments(job("j", 2), TWO_RACKS)).stdout, """\
Job default/j, with 2 pinned pods

near  1 rack: a
      2 nodes: a-0, a-1

far   2 racks: a, b
      2 nodes: a-0, b-0

Nothing was run.
""")

    def test_far_crosses_the_widest_level_that_it_can(self):
        spines = (labelled(rack("a", 2) + rack("b", 2), "muster.dev/spine", "s1")
                  + labelled(rack("c", 2), "muster.dev/spine", "s2"))
        for name, nodes, gpus, flags, want in [
            ("spines", spines, 8, [], ("rack", "cluster")),
            ("asked for racks", spines, 8, ["--spread=rack"], ("rack", "spine")),
            ("one rack", rack("a", 2), 4, [], ("node", "rack")),
            ("no labels", [node("x"), node("y")], 4, [], ("node", "cluster")),
        ]:
            with self.subTest(name):
                sides = self.sides(job("j", 2, gpus), nodes, *flags)
                self.assertEqual(tuple(side["span"]["within"] for side in sides), want)

    def test_far_keeps_the_model_of_gpu_and_the_zone(self):
        for key in ("nvidia.com/gpu.product", "topology.kubernetes.io/zone"):
            nodes = (labelled(rack("a", 2) + rack("c", 1), key, "ours")
                     + labelled(rack("b", 1), key, "other"))
            self.assertEqual(nodes_of(self.sides(job("j", 2), nodes)[1]), ["a-0", "c-0"])

    def test_lifts_every_rule_of_topology(self):
        config = self.write("config.yaml", "gangs: {defaults: {topology-required: rack}}")
        strict = job("j", 2, annotations={"muster.dev/pin": "rack=b"},
                     pod_annotations={"kueue.x-k8s.io/podset-required-topology": RACK})
        self.assertEqual(nodes_of(self.sides(strict, TWO_RACKS, "--config", config)[1]),
                         ["a-0", "b-0"])

    def test_pins_the_workers_within_their_own_affinity(self):
        terms = [{"matchExpressions": [{"key": RACK, "operator": "In", "values": [name]}]}
                 for name in "ab"]
        worker = pod_spec(4, "volcano") | {
            "affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}
        launcher = {"containers": [{"name": "main", "resources": {"requests": {"cpu": 0.1}}}]}
        arguments = self.arguments({
            "apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "mpi"},
            "spec": {"networkTopology": {"mode": "hard", "highestTierAllowed": 1},
                     "tasks": [{"name": "launcher", "replicas": 1, "template": {"spec": launcher}},
                               {"name": "worker", "replicas": 2, "template": {"spec": worker}}]},
        }, TWO_RACKS, "-ojson", "-n", "team")
        text = self.muster(*arguments).stdout
        [made] = json.loads(text)["far"]["objects"]
        got_launcher, got_worker = (task["template"]["spec"] for task in made["spec"]["tasks"])
        self.assertEqual((made["metadata"]["namespace"], got_launcher), ("team", launcher))
        self.assertIn('"cpu":0.1}', text)
        pin = {"key": HOST, "operator": "In", "values": ["a-0", "b-0"]}
        self.assertEqual(got_worker["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"],
                         [{"matchExpressions": [*term["matchExpressions"], pin]} for term in terms])
        self.assertEqual(got_worker["topologySpreadConstraints"][0]["maxSkew"], 1)

    def test_says_when_there_is_nothing_to_compare(self):
        busy = pod("busy", spec={"nodeName": "a-0"})
        elastic = job("j", 5, annotations={"muster.dev/min-members": "2"})
        for objects, nodes, words in [
            (job("j", 1), TWO_RACKS, "one pod"),
            (job("j", 4), TWO_RACKS, "nothing to compare"),
            (job("j", 4), [*TWO_RACKS, busy], "would not start now: InsufficientCapacity"),
            (elastic, TWO_RACKS, "not for all its 5 pods"),
        ]:
            with self.subTest(words):
                self.assertIn(words, self.muster(*self.arguments(objects, nodes), status=1).stderr)

    def test_refuses_bad_input(self):
        elsewhere = job("j", 2)
        elsewhere["metadata"]["namespace"] = "theirs"
        for objects, flags, *words in [
            (job("j", 2), ["--pattern=(a"], "--pattern", "missing closing parenthesis"),
            (job("j", 2), ["--steps=4"], "--steps", "from 5"),
            (job("j", 2), ["--threshold=nan"], "--threshold"),
            (job("j", 2), ["--timeout=0"], "--timeout"),
            (job("j", 2), ["--spread=row"], "--spread", "row"),
            (job("j", "two"), [], "job.json: line 1", "two"),
            (job("j", 2, annotations={"muster.dev/time-limit": "soon"}), [], "Invalid", "soon"),
            ([job("j", 2), job("k", 2)], [], "2 gangs"),
            ([job("j", 2), node("n")], [], "--nodes"),
            ([], [], "no pod template"),
            (elsewhere, ["-n", "ours"], "theirs", "ours"),
        ]:
            with self.subTest(words):
                self.assert_refused(self.arguments(objects, TWO_RACKS, *flags), *words)
        self.assert_refused(["ab"], "-f")
        self.assert_refused(["ab", "-f", "job.json", "--nodes", "nodes.json"], "--dry-run")
