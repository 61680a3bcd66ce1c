"""`muster topology` over manifests, and `topology import` as a command."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import node, pod

GROUPS = "muster.dev/nvlink-groups"
ZONE = "topology.kubernetes.io/zone"
LEAF = "network.topology.nvidia.com/leaf"
CLIQUE = "nvidia.com/gpu.clique"
HALF_A_POOL = {
    "apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "x-0"},
    "spec": {"driver": "gpu.nvidia.com", "nodeName": "x", "devices": [{"name": "gpu-0"}],
             "pool": {"name": "x", "generation": 1, "resourceSliceCount": 2}}}


def placed(name, rack=None, spine=None, *, gpus=8, groups=None, more=None):
    labels = {f"muster.dev/{key}": value for key, value in [("rack", rack), ("spine", spine)]
              if value}
    made = node(name, gpus, labels | (more or {}))
    made["metadata"]["annotations"] = {GROUPS: groups} if groups else {}
    return made


class TopologyTest(CommandTest):
    def topology(self, objects, *flags, status=0):
        return self.muster("topology", "-f", "-", *flags, given=json.dumps(objects),
                           status=status).stdout

    def fleet(self):
        pairs = '[["a","b"],["c","d"]]'
        return [placed("n1", "r1", "s1", gpus=4, groups=pairs),
                placed("n2", "r1", "s1", gpus=4, groups=pairs) | {"spec": {"unschedulable": True}},
                placed("n3", "r2", "s1", gpus=2, groups='[["a"],["b"]]', more={CLIQUE: "c1"}),
                placed("cpu", gpus=0),
                pod("busy", 1, spec={"nodeName": "n1"}), pod("waiting", 1)]

    def test_draws_the_tree_with_what_is_free(self):
        self.assertEqual(self.topology(self.fleet(), "--check"), """\
DOMAIN           FREE   GPUS
cluster             5     10  ████░░░░  1 of 3 nodes idle, 4 GPUs offline
└─ spine s1         5     10  ████░░░░  1 of 3 nodes idle, 4 GPUs offline
   ├─ rack r1       3      8  ███░░░░░  0 of 2 nodes idle, 4 GPUs offline
   │  ├─ n1         3      4  ██████░░  nvlink 2+2
   │  └─ n2         0      4  ░░░░░░░░  cordoned  nvlink 2+2
   └─ rack r2       2      2  ████████  1 of 1 node idle
      └─ n3         2      2  ████████  no nvlink  clique c1
clique c1           2      2  ████████  1 of 1 node idle

Left out: 1 node with no GPUs, which --all-nodes shows.
""")
        self.assertIn("└─ cpu ", self.topology(self.fleet(), "--all-nodes"))
        self.assertNotIn("n1", self.topology(self.fleet(), "--level=rack"))
        self.assertEqual(self.topology([pod("alone")]), "There are no nodes.\n")

    def test_json_has_the_same_tree(self):
        report = json.loads(self.topology(self.fleet(), "-ojson"))
        self.assertEqual(report["levels"], ["cluster", "spine", "rack", "clique", "node"])
        self.assertEqual([clique["name"] for clique in report["cliques"]], ["c1"])
        rack = report["tree"]["children"][0]["children"][0]
        self.assertEqual((rack["name"], rack["gpus"], rack["freeGpus"]), ("r1", 8, 3))
        self.assertEqual(rack["children"][1], {
            "level": "node", "name": "n2", "nodes": 1, "idleNodes": 0, "gpus": 4, "freeGpus": 0,
            "offlineGpus": 4, "outage": "cordoned", "clique": None,
            "nvlinkGroups": [["a", "b"], ["c", "d"]]})

    def test_points_at_the_node_whose_labels_are_wrong(self):
        sound = [placed(name, "r1", "s1") for name in ("a", "b")]
        for kind, words, nodes in [
            ("Missing", "no rack is known", [*sound, placed("x", None, "s1")]),
            ("Missing", "no node has a rack", [placed("x"), placed("cpu", gpus=0)]),
            ("Missing", "no clique", [placed("a", "r1", more={CLIQUE: "c"}), placed("x", "r1")]),
            ("Missing", "no NVLink groups",
             [placed("a", "r1", groups='[["0"]]'), placed("x", "r1")]),
            ("Contradictory", "rack r1 is under spine s1, but here under spine s0",
             [*sound, placed("x", "r1", "s0")]),
            ("Contradictory", f"same rack as on a, but {LEAF} does not",
             [placed("a", "r1", more={LEAF: "1"}), placed("x", "r1", more={LEAF: "2"})]),
            ("Contradictory", "clique c is in zone z1, but here in zone z2",
             [placed("a", more={CLIQUE: "c", ZONE: "z1"}),
              placed("x", more={CLIQUE: "c", ZONE: "z2"})]),
            ("Contradictory", "links 3 GPUs, but the node offers 2",
             [placed("x", gpus=2, groups='[["0","1","2"]]')]),
            ("Unreadable", "pool", [*sound, placed("x", "r1", "s1", gpus=0), HALF_A_POOL]),
            ("Unreadable", "is not a JSON list", [placed("x", groups="0-3")]),
            ("Unreadable", "did you mean muster.dev/spine?",
             [placed("x", "r1", more={"muster.dev/spien": "s1"})]),
        ]:
            with self.subTest(words):
                report = self.topology(nodes, "-ojson", "--check", status=1)
                [problem] = json.loads(report)["problems"]
                self.assertEqual((problem["kind"], problem["nodes"]), (kind, ["x"]))
                self.assertIn(words, problem["message"])

    def test_says_when_the_config_overrules_the_labels(self):
        config = self.write("config.yaml", "topology: {levels: [{name: rack, label: a.io/row}]}")
        text = self.topology([placed("x", "r1")], "--config", config)
        self.assertIn("no node has the label a.io/row, which gives the rack\n         on x\n", text)
        self.assertIn("the label muster.dev/rack is overruled", text)

    def test_names_that_every_spine_repeats_are_no_problem(self):
        self.topology([placed(f"n{spine}{rack}", f"r{rack}", f"s{spine}")
                       for spine in range(2) for rack in range(4)], "--check")

    def test_labels_stay_text(self):
        text = self.topology([placed("a", "\x1b[2J\n", groups="\x1b[2J")])
        self.assertNotIn("\x1b", text)

    def test_refuses_a_level_that_is_not_there(self):
        self.assert_refused(["topology", "-f", "-", "--level=row"], "row", "cluster, rack, node",
                            given=json.dumps(placed("a", "r1")))

    def test_what_is_imported_is_read_back(self):
        conf = self.write("topology.conf", "SwitchName=a Nodes=n[1-2]\nSwitchName=s Switches=a\n")
        tree = self.muster("topology", "-f", "-",
                           given=self.muster("topology", "import", conf).stdout).stdout
        self.assertRegex(tree, r"spine s .*\n.*rack a .*\n.* n1 .*\n.* n2 ")

    def test_import_names_the_file_and_the_line(self):
        dump = self.write("dump.txt", "GPU0 GPU1\nGPU0 X NV2\nGPU1 SYS X\n")
        self.assert_refused(["topology", "import", dump], "dump.txt: line 3", "not symmetric")
        self.assert_refused(["topology", "import", "absent.txt"], "absent.txt")
