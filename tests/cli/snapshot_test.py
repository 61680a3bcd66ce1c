"""Replaying a snapshot. The one here is of version 1, which must always open."""

import json

from tests.cli.case import CommandTest
from tests.cli.scenery import NOON, busy

HEADER = {"apiVersion": "muster.dev/v1alpha1", "kind": "Snapshot", "version": 1, "time": NOON}


def snapshot(**changes):
    items = [HEADER | changes, *json.loads(busy())["items"]]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=1)


class SnapshotTest(CommandTest):
    def plan(self, text, *flags):
        name = self.write("taken.json", text)
        return json.loads(self.muster("plan", "-f", name, "-o", "json", *flags).stdout)["gangs"]

    def test_is_replayed_at_its_own_time_however_it_was_saved(self):
        want = self.plan(busy(), "--now", NOON)
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            with self.subTest(encoding):
                self.assertEqual(self.plan(snapshot().replace("\n", "\r\n").encode(encoding)), want)

    def test_one_that_cannot_be_trusted_is_refused(self):
        for text, words in [(snapshot(version=2), "from a newer Muster"),
                            (snapshot(version=None), "has no version"),
                            (snapshot(time="noon"), "the snapshot's time"),
                            (snapshot().replace('"short-0"', "null"), "Pod has no metadata.name"),
                            (snapshot()[:3000], "line")]:
            with self.subTest(words):
                self.assert_refused(["plan", "-f", self.write("bad.json", text)], "bad.json", words)
        name = self.write("good.json", snapshot())
        self.assert_refused(["plan", "-f", name, "-f", name], "on top of another")
