"""Volcano's Queues: what they let in, and what their statuses say."""

from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.objects import GPU, rack, volcano_gang

VOLCANO = ("--take-over", "volcano")


def queue(name, **spec):
    return reference("scheduling.volcano.sh/v1beta1", "Queue", name) | {"spec": spec}


def gang_in(queue_name, name, size, **spec):
    group, *pods = volcano_gang(name, size)
    group["spec"] |= {"queue": queue_name, **spec}
    return [group, *pods]


class QueuesTest(ClusterTest):
    def test_a_wait_for_quota_asks_for_no_nodes(self):
        small = queue("small", capability={GPU: "8"})
        self.create(*rack("a", 1), small, *gang_in("small", "first", 1))
        replica = self.start(*VOLCANO)
        self.until_bound("first", 1)
        self.create(*gang_in("small", "second", 1), *gang_in("default", "third", 1))
        [condition] = self.until_waiting("second", 1, "small")
        self.assertEqual(condition["reason"], "QuotaExceeded")
        self.until_status(small, state="Open", running=1, pending=1)
        self.assertEqual(self.status(small)["allocated"][GPU], "8")
        self.assertEqual(
            replica.metric(f'muster_queue_ceiling{{queue="small",flavor="",resource="{GPU}"}}'), 8)

    def test_a_group_without_pods_is_let_in_when_its_queue_has_room(self):
        first, second, too_many = (
            gang_in(where, name, size, minResources={GPU: str(8 * size)})
            for where, name, size in [("small", "first", 2), ("small", "second", 2),
                                      ("default", "too-many", 9)])
        self.create(*rack("a", 4), queue("small", capability={GPU: "16"}), first[0])
        self.start(*VOLCANO)
        self.until_status(first[0], phase="Inqueue")
        self.create(second[0], too_many[0])
        self.until_status(second[0], phase="Pending")
        self.until_status(too_many[0], phase="Inqueue")
        self.create(*first[1:], *too_many[1:])
        self.until_status(first[0], phase="Running")
        self.until_waiting("too-many", 9, "Unschedulable")
        self.assertEqual(self.status(second[0])["phase"], "Pending")
        self.finish("first")
        self.until_status(second[0], phase="Inqueue")

    def test_a_broken_queue_says_why_and_stops_only_its_own_gangs(self):
        broken = {"cycle": queue("hen", parent="egg"), "nobody": queue("orphan", parent="nobody"),
                  "guarantee": queue("greedy", capability={GPU: "1"},
                                     guarantee={"resource": {GPU: "2"}})}
        self.create(*rack("a", 2), queue("egg", parent="hen"), *broken.values(),
                    *gang_in("hen", "stuck", 1), *gang_in("default", "free", 1))
        self.start(*VOLCANO)
        self.until_bound("free", 1)
        self.until_waiting("stuck", 1, "QueueUnavailable")
        for word, one in broken.items():
            self.until_status(one, state="Unknown")
            self.assertIn(word, self.status(one)["message"])
        self.until_event("orphan", "QueueUnavailable", "nobody")
        self.client.patch(queue("egg"), {"spec": {"parent": None}})
        self.until_bound("stuck", 1)
        self.until_status(queue("hen"), state="Open")

    def test_a_closing_queue_is_closed_once_its_groups_have_gone(self):
        group, pod = gang_in("old", "last", 1)
        self.create(*rack("a", 1), queue("old"), group, pod)
        self.start(*VOLCANO)
        self.until_status(queue("old"), running=1)
        self.client.patch(queue("old"), {"status": {"state": "Closing"}}, "status")
        self.assert_stays_bound("last", 1)
        self.assertEqual(self.status(queue("old"))["state"], "Closing")
        self.client.delete(pod, group)
        self.until_status(queue("old"), state="Closed", running=0, allocated={})
