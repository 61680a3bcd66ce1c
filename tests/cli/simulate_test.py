"""`muster simulate`: its figures on a trace small enough to work out, its files and its flags."""

import csv
import gzip
import json
import os
import pty
import subprocess
from html.parser import HTMLParser
from pathlib import Path

from tests.cli.case import CommandTest
from tools.controlplane.muster import PROGRAM

EXAMPLES = Path("examples").resolve()
TWO_NODES = ("--nodes", "2", "--gpus-per-node", "8")
# The second job needs both nodes. The third would delay it, and the fourth would not.
TRACE = """id,submit,duration,gpus,limit
a,1000,100,8,100
b,1001,50,16,50
c,1002,200,8,200
d,1003,20.5,8,21
"""


def node(name, gpus, rack):
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"muster.dev/rack": rack}},
            "status": {"allocatable": {"cpu": "8", "pods": "110", "amd.com/gpu": str(gpus)}}}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


class SimulateTest(CommandTest):
    def simulate(self, *flags, trace=TRACE, **options):
        return self.muster("simulate", "--trace", self.write("t.csv", trace), *flags, **options)

    def figures(self, *flags, **options):
        return json.loads(self.simulate("-o", "json", *flags, **options).stdout)

    def runs(self, *flags, **options):
        self.simulate("--jobs-out", "runs.csv", *flags, **options)
        return list(csv.DictReader((self.folder / "runs.csv").read_text().splitlines()))

    def test_figures(self):
        [easy] = self.figures(*TWO_NODES, "--nodes-per-rack", "2", "--policy", "easy")["policies"]
        self.assertEqual(easy["waitSeconds"],
                         {"mean": 61.75, "median": 49.5, "p95": 148, "longest": 148})
        self.assertEqual([(size["gpus"], size["started"], size["waitSeconds"]["longest"])
                          for size in easy["bySize"]], [("2-8", 3, 148), ("9-32", 1, 99)])
        self.assertAlmostEqual(easy["gpuWeightedWaitSeconds"], (99 * 16 + 148 * 8) / 40)
        self.assertAlmostEqual(easy["boundedSlowdown"], (1 + 149 / 50 + 348 / 200 + 1) / 4)
        self.assertAlmostEqual(easy["utilisation"], 420.5 * 8 / (350 * 16))
        self.assertAlmostEqual(easy["utilisationWhileJobsWait"], 219.5 * 8 / (149 * 16))
        self.assertAlmostEqual(easy["gpuHours"]["heldIdle"], 78.5 * 8 / 3600)
        self.assertEqual(easy["gangsInOneRack"], 1)

    def test_runs_are_in_the_traces_own_seconds(self):
        rows = self.runs(*TWO_NODES, "--policy", "easy")
        self.assertEqual(list(rows[0]), ["id", "submit", "start", "end", "gpus", "nodes"])
        self.assertEqual([list(row.values()) for row in rows[1::2]],
                         [["b", "1001", "1100", "1150", "16", "n0 n1"],
                          ["d", "1003", "1003", "1023.500", "8", "n1"]])

    def test_limits_decide_what_may_pass(self):
        trace = TRACE.replace("20.5,8,21", "20,8,500")
        for limits, start in (("trace", "1150"), ("exact", "1003"), ("none", "1150")):
            rows = self.runs(*TWO_NODES, "--policy", "easy", "--limits", limits, trace=trace)
            self.assertEqual(rows[3]["start"], start, limits)

    def test_policies_stand_side_by_side(self):
        flags = (*TWO_NODES, "--policy", "greedy,easy", "--policy", "fifo")
        self.assertRegex(self.simulate(*flags).stdout,
                         r"greedy +easy +fifo\n(.*\n)*Wait, 9-32 GPUs.*\n +mean +3 min +99 s +99 s")
        self.assertEqual([row["policy"] for row in self.runs(*flags)][::4],
                         ["greedy", "easy", "fifo"])

    def test_the_example_shows_the_cure_and_the_deadlock(self):
        flags = ("--nodes", "16", "--gpus-per-node", "8", "--policy", "all")
        shown = self.figures(*flags, trace=(EXAMPLES / "trace.csv").read_text())
        by_name = {one["policy"]: one for one in shown["policies"]}
        large = {name: one["bySize"][-1]["waitSeconds"]["mean"] for name, one in by_name.items()}
        self.assertLess(large["muster"], large["greedy"] / 2)
        self.assertEqual([name for name, one in by_name.items() if one["neverStarted"]],
                         ["per-pod"])

    def test_nodes_from_manifests(self):
        nodes = [node("a1", 4, "a"), node("b1", 4, "b"), node("b2", 4, "b"), node("big", 8, "c"),
                 node("cpu", 0, "c")]
        flags = ("-f", self.write("nodes.json", json.dumps(nodes)))
        trace = "submit,duration,gpus\n0,10,20\n0,10,21\n"
        shown = self.figures(*flags, trace=trace)
        self.assertEqual(shown["cluster"], {"nodes": 4, "gpus": 20, "gpusPerNode": 4})
        self.assertEqual(shown["trace"]["skipped"],
                         [{"cause": "tooLarge", "rows": 1, "first": "line 3: 21 GPUs"}])
        self.assertEqual(shown["policies"][0]["gangsInOneRack"], 0)
        self.assertEqual(sorted(self.runs(*flags, trace=trace)[0]["nodes"].split()),
                         ["a1", "b1", "b2", "big", "big"])

    def test_gzip_pipes_and_row_order_change_nothing(self):
        header, *rows = TRACE.splitlines(keepends=True)
        want = self.figures(*TWO_NODES)
        self.assertEqual(self.figures(*TWO_NODES, trace=gzip.compress(TRACE.encode())), want)
        self.assertEqual(self.figures(*TWO_NODES, trace=header + "".join(rows[::-1])), want)
        piped = self.muster("simulate", "--trace", "-", *TWO_NODES, "-o", "json", given=TRACE)
        self.assertEqual(json.loads(piped.stdout)["policies"], want["policies"])

    def test_where_selects_rows(self):
        self.assertIn("Left out 3 rows: not selected",
                      self.simulate(*TWO_NODES, "--where", "GPUs=16").stdout)

    def test_names_stay_text(self):
        name = "=1+1,\"<script src=x>&amp;"
        trace = "id,submit,duration,gpus\n\"" + name.replace('"', '""') + "\",0,10,1\n"
        [row] = self.runs(*TWO_NODES, "--report", "page.html", "--policy", "muster", trace=trace)
        self.assertEqual(row["id"], "'" + name)
        page = Page((self.folder / "page.html").read_text())
        self.assertIn(name, page.texts)
        self.assertGreaterEqual(page.tags.count("svg"), 3)
        self.assertFalse({"script", "link", "img"} & set(page.tags))
        self.assertFalse({"src", "href"} & page.attributes)

    def test_a_bar_shows_only_on_a_terminal(self):
        self.assertEqual(self.simulate(*TWO_NODES).stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([PROGRAM, "simulate", "--trace", "t.csv", *TWO_NODES], cwd=self.folder,
                       stdout=subprocess.DEVNULL, stderr=terminal, check=True)
        self.assertIn(b"25% muster", os.read(screen, 1000))

    def test_a_file_that_cannot_be_written_fails_after_the_figures(self):
        done = self.simulate(*TWO_NODES, "--report", "absent/page.html", status=1)
        self.assertIn("utilisation", done.stdout)
        self.assertIn("absent/page.html: No such file", done.stderr)

    def test_bad_usage_and_bad_files(self):
        self.write("t.csv", TRACE)
        self.write("cut.gz", gzip.compress(TRACE.encode())[:-12])
        self.write("wide.csv", TRACE.encode("utf-16"))
        good = ("--trace", "t.csv", *TWO_NODES)
        for flags, words in (
                (TWO_NODES, "--trace"),
                (("--trace", "t.csv"), "--nodes and --gpus-per-node"),
                (("--trace", "absent.csv", *TWO_NODES), "absent.csv: No such file"),
                (("--trace", "cut.gz", *TWO_NODES), "cut.gz: the gzip data is damaged"),
                (("--trace", "wide.csv", *TWO_NODES), "not UTF-8"),
                ((*good, "--nodes", "0"), '--nodes: "0"'),
                ((*good, "--racks-per-spine", "2"), "needs --nodes-per-rack"),
                ((*good, "-f", "nodes.yaml"), "leave out --nodes"),
                ((*good, "--policy", "easy,best"), '"best"'),
                ((*good, "--limits", "some"), "trace|exact|none"),
                ((*good, "--sizes", "8,4"), '--sizes: "4"'),
                ((*good, "--where", "team=a"), '"team", which is not there'),
                ((*good, "--jobs-out", "./t.csv"), "--jobs-out and --trace both name")):
            with self.subTest(flags):
                self.assert_refused(["simulate", *flags], words)
        self.assertEqual((self.folder / "t.csv").read_text(), TRACE)
