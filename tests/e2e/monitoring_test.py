"""Holds the reference, the alerts and the dashboard to what a leader really serves."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.objects import GPU, labelled_gang, rack
from tools.controlplane.programs import find_promtool

ROOT = Path(__file__).parents[2]
OF_THE_SCRAPE = {"cluster", "namespace"}
OPEN_LABELS = {"queue", "flavor", "resource"}
SELECTOR = r"\b((?:muster|gang)_\w+)(?:\{(.*?)\})?"
MATCHER = r'(\w+)(?:=~?|![=~])"(.*?)"'


def promtool(*arguments, given=""):
    """Returns its complaints, or None."""
    done = subprocess.run([find_promtool(), *arguments], input=given, capture_output=True,
                          text=True, timeout=120)
    return done.stdout + done.stderr if done.returncode else None


def series_in(text):
    """For each name, the values of each label."""
    found = {}
    for name, labels in re.findall(f"^{SELECTOR} ", text, re.MULTILINE):
        values = found.setdefault(name, defaultdict(set))
        for label, value in re.findall(MATCHER, labels):
            values[label].add(value)
    return found


def faults_of(query, served):
    """What a query names that is not served: metrics, labels and values."""
    selectors = re.findall(SELECTOR, query)
    faults = [] if selectors else ["no metric"]
    known = set(OF_THE_SCRAPE)
    for name, matchers in selectors:
        labels = served.get(name, {})
        known |= set(labels)
        faults += [name] if name not in served else []
        for label, values in re.findall(MATCHER, matchers):
            faults += [label] if label not in {*labels, *OF_THE_SCRAPE} else []
            faults += [value for value in values.split("|")
                       if not value.startswith("$") and value not in labels.get(label, ())]
    for grouping in re.findall(r"by \((.*?)\)", query):
        faults += sorted(set(grouping.split(", ")) - known)
    return faults


def dashboard_queries():
    dashboard = json.loads((ROOT / "monitoring/dashboard.json").read_text())
    return [target for panel in dashboard["panels"] for target in panel.get("targets", [])]


class MonitoringTest(ClusterTest):
    scraped = None

    def scrape(self):
        """One leader's metrics serve all the tests."""
        if not MonitoringTest.scraped:
            queue = reference("scheduling.volcano.sh/v1beta1", "Queue", "team") | {
                "spec": {"capability": {GPU: "16"}, "guarantee": {"resource": {GPU: "8"}}}}
            self.create(*rack("a", 3), queue, *labelled_gang("g", 2))
            replica = self.start("--take-over", "volcano")
            self.until_bound("g", 2)
            self.until(lambda: replica.metric("muster_queue_used") > 0, "the queues' use")
            MonitoringTest.scraped = replica.get("/metrics")[1]
        return MonitoringTest.scraped

    def test_promtool_accepts_the_metrics(self):
        self.assertIn("\nmuster_gpus 24\n", self.scrape())
        self.assertIn("\nmuster_gpus_used 16\n", self.scrape())
        self.assertIsNone(promtool("check", "metrics", given=self.scrape()))

    def test_the_reference_has_every_metric_with_its_type_and_labels(self):
        served, manual = series_in(self.scrape()), (ROOT / "docs/metrics.md").read_text()
        rows = re.findall(r"^\| `(\w+_\w+)` \| (\w+) \|(.*?)\|", manual, re.MULTILINE)
        self.assertCountEqual([row[:2] for row in rows],
                              re.findall(r"^# TYPE (\w+) (\w+)", self.scrape(), re.MULTILINE))
        for name, kind, cell in rows:
            labels = served[f"{name}_count" if kind == "histogram" else name]
            names, _, values = (re.findall("`(.*?)`", part) for part in cell.partition(":"))
            with self.subTest(name):
                self.assertCountEqual(names, labels)
                if values:
                    self.assertCountEqual(values, labels[names[0]])
                for label in set(names[1:] if values else names) - OPEN_LABELS:
                    [line] = re.findall(rf"^\| `{label}` \|(.*)", manual, re.MULTILINE)
                    self.assertCountEqual(re.findall("`(.*?)`", line), labels[label])

    def test_the_alerts_fire_when_they_should(self):
        self.assertIsNone(promtool("check", "rules", ROOT / "monitoring/alerts.yaml"))
        self.assertIsNone(promtool("test", "rules", Path(__file__).with_name("alerts.yaml")))

    def test_each_alert_is_tested_and_documented_and_asks_for_what_is_served(self):
        rules = re.findall(r"alert: (\w+)\n +expr: (.*?)\n +(?:for|labels):",
                           (ROOT / "monitoring/alerts.yaml").read_text(), re.DOTALL)
        self.assertCountEqual([name for name, _ in rules], re.findall(
            r"^\| `(Muster\w+)`", (ROOT / "docs/metrics.md").read_text(), re.MULTILINE))
        for name, query in rules:
            self.assertIn(name, Path(__file__).with_name("alerts.yaml").read_text())
            self.assertEqual(faults_of(query, series_in(self.scrape())), [], name)

    def test_the_dashboard_asks_for_what_is_served(self):
        served = series_in(self.scrape())
        self.assertEqual(faults_of('sum by (sise) (muster_gangs{state="Wating"} + gang_x)', served),
                         ["Wating", "gang_x", "sise"])
        for target in dashboard_queries():
            shown = re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))
            query = target["expr"] + "".join(f" by ({label})" for label in shown)
            self.assertEqual(faults_of(query, served), [], query)

    def test_the_dashboard_is_valid_promql(self):
        rules = [{"record": f"p:{index}", "expr": one["expr"].replace("$__rate_interval", "5m")}
                 for index, one in enumerate(dashboard_queries())]
        self.assertGreater(len(rules), 10)
        self.assertIsNone(promtool("check", "rules", self.plane.workspace.write(
            "panels.yaml", json.dumps({"groups": [{"name": "panels", "rules": rules}]}))))
