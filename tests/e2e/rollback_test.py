"""A gang ends up whole or holding nothing, and the real Job controller never fails it for that."""

from tests.e2e.case import URGENT, ClusterTest
from tools.controlplane.kubelet import STOP_SECONDS
from tools.controlplane.objects import job, labelled_gang, node, rack, replicated_gang

HASTY = {"permitTimeout": "2s"}
NO_RETRIES = {"backoffLimit": 0}


class RollbackTest(ClusterTest):
    def is_suspended(self, owner):
        return self.client.get(owner)["spec"]["suspend"]

    def assert_never_failed(self, owner):
        status = self.status(owner)
        self.assertNotIn("failed", status)
        self.assertEqual([one for one in status.get("conditions", []) if "Fail" in one["type"]], [])

    def test_a_refused_bind_is_placed_elsewhere(self):
        self.create(*rack("a", 3), *rack("b", 1))
        self.refuse_binds("a-1")
        self.create(*labelled_gang("train", 3))
        self.start()
        self.assertEqual(set(self.until_bound("train", 3).values()), {"a-0", "a-2", "b-0"})

    def test_a_refused_dry_run_binds_nothing(self):
        self.create(node("only"))
        lift = self.refuse_binds("only", also_dry_runs=True)
        self.create(*labelled_gang("train", 2, 4))
        replica = self.start(config=HASTY)
        self.until_logged(replica, "node is off limits")
        self.assertEqual([event["requestURI"] for event in self.requests()
                          if event["requestURI"].endswith("/binding")], [])
        lift()
        self.until_bound("train", 2, 90)

    def test_a_job_with_no_retries_survives_a_rollback(self):
        train = job("train", 3, spec=NO_RETRIES)
        self.create(*rack("a", 3))
        lift = self.refuse_binds("a-2")
        self.create(train)
        self.start(config=HASTY)
        first_attempt = self.until_bound("train", 2)
        self.until(lambda: not first_attempt.keys() & self.kubelet.placed().keys(), "the rollback")
        lift()
        self.until_bound("train", 3, 90)
        self.assertFalse(self.is_suspended(train))
        self.finish("train")
        self.until_status(train, succeeded=3)
        self.assert_never_failed(train)

    def test_a_successor_resumes_a_job_that_was_suspended_for_a_rollback(self):
        train = job("train", 3, spec=NO_RETRIES, pod_annotations={STOP_SECONDS: "3"})
        self.create(*rack("a", 3))
        lift = self.refuse_binds("a-2")
        self.create(train)
        first = self.start(config=HASTY)
        self.until(lambda: self.is_suspended(train), "the Job to be suspended")
        first.kill()
        lift()
        self.until(lambda: not self.kubelet.pods("train"), "its pods to go")
        self.assertTrue(self.is_suspended(train))

        self.forget_leader()
        self.start(config=HASTY)
        self.until_bound("train", 3, 90)
        self.assert_never_failed(train)

    def test_a_job_that_its_user_suspended_stays_suspended(self):
        train = job("train", 2)
        self.create(*rack("a", 2), train)
        self.start(config=HASTY)
        self.until_bound("train", 2)
        self.client.patch(train, {"spec": {"suspend": True}})
        self.until_bound("train", 0)
        self.create(*labelled_gang("next", 2))
        self.until_bound("next", 2)
        self.assertTrue(self.is_suspended(train))

    def test_pods_with_no_controller_are_never_deleted(self):
        self.create(*rack("a", 3))
        lift = self.refuse_binds("a-2")
        self.create(*labelled_gang("train", 3))
        self.start(config=HASTY)
        self.until_bound("train", 2)
        self.assert_stays_bound("train", 2, seconds=4)
        lift()
        self.until_bound("train", 3, 90)

    def test_of_two_jobs_found_deadlocked_one_is_completed_and_one_released(self):
        owners = [job("first", 3, spec=NO_RETRIES), job("second", 3, spec=NO_RETRIES)]
        self.create(*rack("a", 4), *owners)
        self.until(lambda: len(self.kubelet.pods()) == 6, "the Jobs' pods")
        for index, member in enumerate(self.kubelet.pods()[1:5]):
            self.bind(member["metadata"]["name"], f"a-{index}")
        kept = self.until_bound("first", 2)
        self.start()
        self.assertLess(kept.items(), self.until_bound("first", 3).items())
        self.until_bound("second", 0)
        self.finish("first")
        self.until_bound("second", 3, 90)
        for owner in owners:
            self.assert_never_failed(owner)

    def test_other_controllers_pods_are_marked_as_disrupted_and_deleted(self):
        self.create(*rack("a", 3))
        lift = self.refuse_binds("a-2")
        self.create(replicated_gang("train", 3, annotations={STOP_SECONDS: "2"}))
        self.start(config=HASTY)
        self.until_bound("train", 2)

        def released():
            found = [one for one in self.kubelet.pods() if "deletionTimestamp" in one["metadata"]]
            return len(found) == 2 and found

        for member in self.until(released, "the rollback"):
            self.assertIn(("DisruptionTarget", "True"),
                          [(one["type"], one["status"]) for one in member["status"]["conditions"]])
        lift()
        self.until_bound("train", 3, 90)

    def test_a_successor_completes_a_gang_whose_leader_was_killed_while_binding(self):
        self.create(*rack("a", 20), *labelled_gang("train", 160, 1))
        first = self.launch()
        self.until(lambda: self.kubelet.starts, "the first bind")
        first.kill()
        self.create(*labelled_gang("rival", 1, 1, spec=URGENT))
        self.forget_leader()
        self.start()
        self.until_bound("train", 160, 60)
        self.until_waiting("rival", 1)
