"""Each dialect starts whole or not at all, and its objects say where it stands."""

import json

from tests.e2e.case import URGENT, ClusterTest
from tools.controlplane.objects import (GPU, coscheduling_gang, job, labelled_gang, node, pod,
                                        rack, volcano_gang)


class GangsTest(ClusterTest):
    def test_volcano_podgroup_waits_says_why_and_runs(self):
        group, *pods = volcano_gang("train", 3, scheduler="volcano")
        self.create(*rack("a", 2), group, *pods)
        self.start("--take-over=volcano")
        self.until_waiting("train", 3, "Unschedulable", GPU)
        self.until(lambda: GPU in json.dumps(self.status(group)), "the PodGroup to say why")
        self.until_event("train-0", "FailedScheduling", GPU)
        self.assertNotEqual(self.status(group).get("phase"), "Running")
        self.assertEqual(self.kubelet.starts, [])

        self.create(node("late"))
        placed = self.until_bound("train", 3)
        self.until_status(group, phase="Running", running=3)
        self.until_event("train-0", "Scheduled", placed["train-0"])
        self.finish("train")
        self.until_status(group, phase="Completed", succeeded=3)

    def test_coscheduling_podgroup_waits_for_its_group_and_its_pods(self):
        group, *pods = coscheduling_gang("mpi", 3, scheduler="scheduler-plugins-scheduler")
        self.create(*rack("a", 3), *pods[:2])
        self.start("--take-over=coscheduling")
        self.until_waiting("mpi", 2, "WaitingForGroup")
        self.create(group)
        conditions = self.until_waiting("mpi", 2, "WaitingForPods")
        self.assertNotIn("Unschedulable", [one["reason"] for one in conditions])
        self.assertEqual(self.kubelet.starts, [])

        self.create(pods[2])
        self.until_bound("mpi", 3)
        self.until_status(group, phase="Running", running=3)
        self.finish("mpi")
        self.until_status(group, phase="Finished", succeeded=3)

    def test_labelled_gangs_whose_pods_arrive_in_turn_do_not_deadlock(self):
        self.create(*rack("a", 4))
        self.start()
        for pair in zip(labelled_gang("first", 3), labelled_gang("second", 3)):
            self.create(*pair)
        self.until_bound("first", 3)
        self.until_waiting("second", 3, "Unschedulable")
        self.assertEqual(self.kubelet.placed("second"), {})
        self.finish("first")
        self.until_bound("second", 3)

    def test_a_job_is_a_gang_until_its_last_completion(self):
        train = job("train", 3, spec={"completions": 4})
        self.create(*rack("a", 2), train)
        self.start()
        self.until_waiting("train", 3, GPU)
        self.create(node("late"))
        self.until_bound("train", 3)
        self.finish("train")
        self.until_bound("train-3", 1)
        self.finish("train-3")
        self.until_status(train, succeeded=4)

    def test_an_elastic_gang_starts_at_its_minimum_and_grows(self):
        self.create(*rack("a", 2),
                    *labelled_gang("train", 3, annotations={"muster.dev/min-members": "2"}))
        self.start()
        self.until_bound("train", 2)
        self.create(node("late"))
        self.until_bound("train", 3)

    def test_a_scheduling_gate_holds_the_whole_gang(self):
        *free, gated = labelled_gang("train", 3)
        gated["spec"]["schedulingGates"] = [{"name": "example.com/hold"}]
        self.create(*rack("a", 3), *free, gated)
        self.start()
        self.until_waiting("train", 3, "SchedulingGated")
        self.client.patch(gated, {"spec": {"schedulingGates": None}})
        self.until_bound("train", 3)

    def test_priority_goes_before_age(self):
        self.create(*rack("a", 2), *labelled_gang("early", 2),
                    *labelled_gang("late", 2, spec=URGENT))
        self.start()
        self.until_bound("late", 2)
        self.until_waiting("early", 2, GPU)

    def test_a_bad_object_stops_only_its_own_gang_until_it_is_mended(self):
        group, *pods = volcano_gang("bad", 2, annotations={"muster.dev/topology-required": "rakc"})
        self.create(*rack("a", 4), group, *pods, *labelled_gang("good", 2),
                    *labelled_gang("worse", 1, annotations={"muster.dev/min-members": "two"}))
        self.start()
        self.until_bound("good", 2)
        self.until_waiting("bad", 2, "Invalid", "rakc")
        self.until_waiting("worse", 1, "Invalid", "min-members", "two")
        self.client.patch(
            group, {"metadata": {"annotations": {"muster.dev/topology-required": "rack"}}})
        self.until_bound("bad", 2)

    def test_counts_other_schedulers_pods_and_serves_only_its_own_names(self):
        self.create(*rack("a", 3), pod("squatter", scheduler="other", spec={"nodeName": "a-0"}),
                    pod("theirs-0", 0, scheduler="other"), pod("theirs-1", 0, scheduler="volcano"),
                    *(pod(f"ours-{index}", scheduler="gangs") for index in range(3)))
        self.start("--scheduler-name=gangs")
        self.until_waiting("ours", 1, GPU)
        self.assertEqual(set(self.until_bound("ours", 2).values()), {"a-1", "a-2"})
        for theirs in self.kubelet.pods("theirs"):
            self.assertNotIn("conditions", theirs["status"])
