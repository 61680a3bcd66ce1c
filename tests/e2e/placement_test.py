"""Where gangs land on a real cluster, and how they say so."""

import json
import subprocess

from tests.e2e.case import ClusterTest, racks_of
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import job, labelled_gang, node, pod, rack, volcano_gang

ZONE = "topology.kubernetes.io/zone"


class PlacementTest(ClusterTest):
    def test_takes_the_tightest_rack_and_writes_the_placement(self):
        train = job("train", 3)
        self.create(*rack("large", 4), *rack("snug", 3), *rack("small", 2), train)
        self.start()
        self.assertEqual(racks_of(self.until_bound("train", 3)), {"snug"})
        span = self.until(lambda: muster.placement(self.plane, train), "the placement")
        self.assertEqual((span["within"], span["domains"]["node"]), ("rack", 3))

    def test_an_event_names_the_racks_that_a_gang_had_to_cross(self):
        group, *pods = volcano_gang("wide", 4)
        self.create(*rack("east", 2), *rack("west", 2), group, *pods)
        self.start()
        self.until_bound("wide", 4)
        self.until_event("wide", "rack", "east", "west")
        span = self.until(lambda: muster.placement(self.plane, group), "the placement")
        self.assertEqual(span["domains"]["rack"], 2)

    def test_patience_ends_with_nothing_else_happening(self):
        patient = {"muster.dev/topology-preferred": "rack", "muster.dev/topology-patience": "4s"}
        self.create(*rack("a", 2), *rack("b", 1), pod("busy", spec={"nodeName": "a-0"}))
        self.start()
        self.create(*labelled_gang("train", 2, annotations=patient))
        self.until_waiting("train", 2, "WaitingForTopology")
        self.assertEqual(racks_of(self.until_bound("train", 2)), {"a", "b"})

    def test_the_config_gives_levels_and_defaults(self):
        self.create(node("a-0", labels={"example.com/row": "a"}),
                    node("b-0", labels={"example.com/row": "b"}), *labelled_gang("train", 2))
        self.start(config={"topology": {"levels": [{"name": "row", "label": "example.com/row"}]},
                           "gangs": {"defaults": {"topology-required": "row"}}})
        self.until_waiting("train", 2, "row")
        self.create(node("b-1", labels={"example.com/row": "b"}))
        self.assertEqual(racks_of(self.until_bound("train", 2)), {"b"})

    def test_hypernodes_give_the_topology(self):
        group, *pods = volcano_gang("train", 2)
        group["spec"]["networkTopology"] = {"highestTierAllowed": 1}
        for name, pattern in [("odd", r"^n\d*[13]$"), ("even", "^n2$")]:
            members = [{"type": "Node", "selector": {"regexMatch": {"pattern": pattern}}}]
            self.create(reference("topology.volcano.sh/v1alpha1", "HyperNode", name)
                        | {"spec": {"tier": 1, "members": members}})
        self.create(node("n1"), node("n2"), node("n3"), group, *pods)
        self.start()
        self.assertEqual(set(self.until_bound("train", 2).values()), {"n1", "n3"})

    def test_a_gang_waits_for_its_claim_and_then_goes_where_the_volume_is(self):
        terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["b"]}]}]
        both = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
        volume = reference("v1", "PersistentVolume", "corpus") | {"spec": both | {
            "capacity": {"storage": "1Ti"}, "local": {"path": "/corpus"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}}
        claim = reference("v1", "PersistentVolumeClaim", "corpus") | {"spec": both | {
            "resources": {"requests": {"storage": "1Ti"}}}}
        mounts = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "corpus"}}]}
        self.create(*(node(name, labels={ZONE: name[0]})
                      for name in ("a-0", "a-1", "b-0", "b-1", "b-2")),
                    *labelled_gang("train", 2, spec=mounts))
        self.start()
        self.until_waiting("train", 2, "VolumeUnavailable", "corpus")
        self.create(volume, claim)
        self.assertEqual(racks_of(self.until_bound("train", 2)), {"b"})

    def test_plan_predicts_what_run_does(self):
        # No gang is larger than one before it, so their order does not change as they wait.
        self.create(*rack("a", 3), *rack("b", 2), *rack("c", 4),
                    pod("busy", 3, spec={"nodeName": "c-1"}), *volcano_gang("first", 4),
                    *labelled_gang("second", 6, 4), *labelled_gang("third", 3),
                    job("tiny", 2, 2, annotations={"muster.dev/movable": "true"}))
        self.until(lambda: len(self.kubelet.pods("tiny")) == 2, "the Job's pods")
        dump = self.plane.kubectl("get", "nodes,pods,jobs.batch,podgroups.scheduling.volcano.sh",
                                  "-o", "yaml")
        planned = self.plan("-f", "-", given=dump)
        self.assertEqual(len(planned), 12)
        self.start()
        self.assertEqual(self.until_bound("", 13), planned | {"busy": "c-1"})
        self.until_waiting("third", 3)

    def plan(self, *flags, given=""):
        done = subprocess.run([muster.PROGRAM, "plan", "-o", "json", *flags], input=given, env={},
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {member["name"]: member["node"]
                for gang in json.loads(done.stdout)["gangs"] for member in gang["pods"]}
