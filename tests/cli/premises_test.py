"""`muster simulate` with queues, priorities and assumptions, on traces small enough to work out."""

import csv
import json

from tests.cli.case import CommandTest

HEADER = "id,submit,duration,gpus,queue,priority,checkpoint,movable\n"
TWO_NODES = ("--nodes", "2", "--gpus-per-node", "8")
QUEUES = """
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: a}
spec: {capability: {nvidia.com/gpu: 8, cpu: 1}}
"""


class PremisesTest(CommandTest):
    def simulate(self, rows, *flags, **options):
        return self.muster("simulate", "--trace", self.write("t.csv", HEADER + rows), *flags,
                           **options)

    def replay(self, rows, *flags):
        """Returns the figures of each policy, and each run as "ID START-END OUTCOME"."""
        shown = json.loads(self.simulate(rows, "-o", "json", "--jobs-out", "r.csv", *flags).stdout)
        runs = csv.DictReader((self.folder / "r.csv").read_text().splitlines())
        return shown["policies"], [
            f"{run['id']} {run['start']}-{run['end']} {run.get('outcome', '')}".strip()
            for run in runs]

    def test_columns_are_read_only_if_asked_for(self):
        [figures], runs = self.replay("a,0,100,16,x,0,,\nb,10,50,16,y,9,soon,maybe\n", *TWO_NODES)
        self.assertEqual(runs, ["a 0-100", "b 100-150"])
        self.assertEqual(figures["byQueue"] + figures["byPriority"], [])

    def test_a_cell_that_cannot_be_read_is_named(self):
        for cells, words in [("high,,", 'priority is "high"'), ("1e99,,", 'priority is "1e99"'),
                             (",soon,", 'checkpoint is "soon"'), (",,2", 'movable is "2"')]:
            shown = self.simulate(f"a,0,1,1,,-1.0,0,NO\nb,0,1,1,,{cells}\n", *TWO_NODES,
                                  "--with", "priority,checkpoint,movable").stdout
            self.assertIn(f"Left out 1 row: a value that cannot be read (line 3: {words})", shown)

    def test_a_victim_goes_on_from_its_last_checkpoint(self):
        rows = "low,0,3600,16,,0,10m\nhigh,1500,100,16,,9\n"
        flags = (*TWO_NODES, "--with", "priority,checkpoint", "--restart-cost", "45s")
        [figures], runs = self.replay(rows, *flags)
        self.assertEqual(runs, ["low 0-1500 preempted", "low 1600-4045 finished",
                                "high 1500-1600 finished"])
        self.assertAlmostEqual(figures["gpuHours"]["lostToEvictions"], 300 * 16 / 3600, 5)
        self.assertAlmostEqual(figures["gpuHours"]["restarting"], 45 * 16 / 3600, 5)
        self.assertEqual([one["runs"]["preempted"] for one in figures["byPriority"]], [0, 1])

        _, runs = self.replay(rows, *flags, "--checkpoint-time", "30s")
        self.assertEqual(runs, ["low 0-1530 preempted", "low 1630-3775 finished",
                                "high 1530-1630 finished"])
        config = self.write("c.yaml", "preemption: {victims: none}")
        self.assertEqual(self.replay(rows, *flags, "--config", config)[1],
                         ["low 0-3600", "high 3600-3700"])

    def test_a_first_checkpoint_makes_a_victim_where_only_those_are(self):
        config = self.write("c.yaml", "preemption: {victims: checkpointing}")
        _, runs = self.replay("low,0,36000,16,,0,1h\nhigh,600,100,16,,9\n", *TWO_NODES,
                              "--with", "priority,checkpoint", "--config", config)
        self.assertEqual(runs, ["low 0-3600 preempted", "low 3700-36100 finished",
                                "high 3600-3700 finished"])

    def test_the_victim_is_the_one_that_loses_least(self):
        for saver, other in ["ab", "ba"]:
            rows = f"{saver},0,9000,8,,0,10m\n{other},0,9000,8,,0\nhigh,3660,100,8,,9\n"
            _, runs = self.replay(rows, *TWO_NODES, "--with", "priority,checkpoint")
            self.assertEqual([run for run in runs if "preempted" in run],
                             [f"{saver} 0-3660 preempted"])

    def test_queues_share_the_cluster(self):
        queues = self.write("q.yaml", QUEUES)
        rows = "a1,0,100,8,a\na2,0,100,8,a\nb,10,100,8,b\nbig,20,100,16,a\n"
        flags = (*TWO_NODES, "--with", "queue", "--queues", queues)
        [figures], runs = self.replay(rows, *flags)
        self.assertEqual(runs, ["a1 0-100", "a2 100-200", "b 10-110"])
        self.assertEqual([(one["queue"], one["neverStarted"]) for one in figures["byQueue"]],
                         [("a", 1), ("b", 0)])
        self.assertAlmostEqual(figures["byQueue"][0]["shareWhileJobsWait"], 2 / 3, 5)
        self.assertIn("its ceiling is too low", self.simulate(rows, *flags).stdout)

    def test_patience_for_a_rack_against_a_slowdown(self):
        # When `wide` comes, each rack has one free node.
        rows = "a,0,300,8\nb,1,10,8\nc,2,5000,8\nwide,100,3600,16\n"
        flags = ("--nodes", "4", "--gpus-per-node", "8", "--nodes-per-rack", "2", "--policy",
                 "muster,patient", "--slowdown", "node=5,rack=20%")
        (hasty, patient), runs = self.replay(rows, *flags)
        self.assertEqual([run for run in runs if "wide" in run], ["wide 100-4600", "wide 300-4080"])
        self.assertEqual([one["gpuHours"]["slowed"] for one in (hasty, patient)], [4, 0.8])
        self.assertIn("Assumption: a job in more than one rack runs 20% longer.",
                      self.simulate(rows, *flags).stdout)

    def test_a_failure_costs_the_work_since_the_last_checkpoint(self):
        flags = (*TWO_NODES, "--node-mtbf", "10h", "--node-repair", "10m", "--restart-cost", "1m")
        [figures], runs = self.replay("a,0,86400,16\n", *flags, "--checkpoint-interval", "30m")
        spans = [[float(time) for time in run.split()[1].split("-")] for run in runs]
        lost = sum(max(end - start - (60 if start else 0), 0) % 1800 for start, end in spans[:-1])
        self.assertGreater(figures["runs"]["nodeFailed"], 0)
        self.assertAlmostEqual(figures["gpuHours"]["lostToFailures"], lost * 16 / 3600, 3)
        self.assertGreaterEqual(spans[1][0], spans[0][1] + 599.999)
        self.assertNotEqual(self.replay("a,0,86400,16\n", *flags, "--seed", "2")[1][0], runs[0])

    def test_a_job_that_failures_never_let_finish_ends_once_they_cease(self):
        [figures], _ = self.replay("a,0,86400,16\n", *TWO_NODES, "--node-mtbf", "1h")
        self.assertEqual(figures["runs"]["finished"], 1)

    def test_a_queues_name_stays_text(self):
        shown = self.simulate("a,0,1,1,<b>\x1b[2J\n", *TWO_NODES, "--with", "queue",
                              "--report", "page.html").stdout
        self.assertIn("Queue <b>", shown)
        self.assertNotIn("\x1b", shown)
        self.assertIn("Queue &#60;b&#62;", (self.folder / "page.html").read_text())

    def test_bad_flags(self):
        for flags, words in [
                (("--with", "colour"), '--with: "colour"'),
                (("--slowdown", "rack=20"), 'no level "rack"'),
                (("--slowdown", "node"), "LEVEL=PERCENT"),
                (("--slowdown", "node=-1"), '"-1"'),
                (("--slowdown", "node=1,node=2"), "twice"),
                (("--policy", "patient"), "racks"),
                (("--patience", "5m"), "--patience needs --policy"),
                (("--seed", "2"), "--seed needs --node-mtbf"),
                (("--node-mtbf", "1s"), "at most 1000000"),
                (("--node-mtbf", "0"), "at least a second"),
                (("--restart-cost", "5"), '--restart-cost: "5"'),
                (("--checkpoint-time", "1m"), "--checkpoint-time needs"),
                (("--queues", "t.csv"), "--queues needs --with queue"),
                (("--with", "queue", "--queues", self.write("none.yaml", "")), "--queues: ")]:
            with self.subTest(flags):
                self.assertIn(words, self.simulate("a,0,864000,1\n", *TWO_NODES, *flags,
                                                   status=2).stderr)
