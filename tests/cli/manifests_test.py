"""Manifests as people write them: with slips, mixed with other kinds, and after guides."""

import json

from tests.cli.case import CommandTest
from tools.controlplane.objects import GPU, job, pod, pod_spec, rack

NODES = json.dumps(rack("a", 2))
POLICY = """apiVersion: nvidia.com/v1
kind: ClusterPolicy
metadata: {name: policy}
spec:
  scheduling:
    gangScheduling: %s
"""


def plain_job(name, size, gpus=8):
    """A Job that names no scheduler."""
    made = job(name, size, gpus)
    del made["spec"]["template"]["spec"]["schedulerName"]
    return made


class ManifestsTest(CommandTest):
    def arguments(self, *files):
        names = [self.write(f"{index}.yaml", one if isinstance(one, str) else json.dumps(one))
                 for index, one in enumerate([NODES, *files])]
        return ["plan", "-o", "json", *(f"--filename={name}" for name in names)]

    def plan(self, *files, flags=()):
        return json.loads(self.muster(*self.arguments(*files), *flags).stdout)

    def decisions(self, *files, flags=()):
        return {gang["name"]: gang["decision"] for gang in self.plan(*files, flags=flags)["gangs"]}

    def test_a_slip_that_would_change_the_plan_is_refused(self):
        limits = {"limits": {GPU: 1}}
        for container, spec, words in [
            ({"resources": {"limits": {GPU: 0.5}}}, {}, '"0.5" is not a whole number'),
            ({"resources": {"requests": {GPU: "1500m"}}}, {}, '"1500m" is not a whole number'),
            ({"resources": {"limit": {GPU: 1}}}, {}, "resources.limit: expected only"),
            ({"resource": limits}, {}, "did you mean resources?"),
            ({"Resources": limits}, {}, "did you mean resources?"),
            (limits, {}, "put limits under resources"),
            ({"limit": {GPU: 1}}, {}, "put limits under resources"),
            ({"nodeSelector": {"a": "b"}}, {}, "put nodeSelector under the pod's spec"),
            ({}, {"nodeselector": {"a": "b"}}, "did you mean nodeSelector?"),
            ({}, {"toleration": []}, "did you mean tolerations?"),
            ({}, {"nodeAffinity": {}}, "put nodeAffinity under affinity"),
            ({}, {"resources": limits}, "only a container can ask for this"),
        ]:
            with self.subTest(container=container, spec=spec):
                typed = pod("p", spec={"containers": [{"name": "c", **container}], **spec})
                self.assert_refused(self.arguments(typed), "1.yaml: line 1: Pod default/p", words)

    def test_a_misspelt_kind_is_not_skipped(self):
        text = "apiVersion: kubeflow.org/v1\nkind: '%s'\nmetadata: {name: x}"
        for kind, words in [("PyTorchJobs", "must be spelled PyTorchJob"),
                            ("MPIJbo", "must be spelled MPIJob"),
                            (" TFJob ", "is not the name of a kind")]:
            self.assert_refused(self.arguments(text % kind), "line 2: kind", words)
        self.assertEqual(self.plan(text % "MXJob")["skipped"][0]["kind"], "MXJob")

    def test_any_other_unknown_key_is_a_warning(self):
        typed = job("j", 1, spec={"paralellism": 2})
        typed["spec"]["template"]["spec"]["containers"][0]["comand"] = ["true"]
        self.assertEqual(self.plan(typed)["gangs"][0]["warnings"], [
            '"comand" in a container is not a field that Muster knows',
            "spec.paralellism is not a field of a Job that Muster knows"])

    def test_what_a_server_has_accepted_may_have_newer_fields(self):
        served = pod("p", spec={"priorityTier": 1, "volume": []})
        served["metadata"]["resourceVersion"] = "7"
        self.assertEqual(self.plan(served)["gangs"][0]["warnings"], [])

    def test_whole_devices_may_be_spelled_any_way(self):
        asking = [pod(f"p{index}", spec={"containers": [{"name": "c", "resources": {
            "limits": {GPU: amount, "cpu": 0.5}}}]}) for index, amount in enumerate([8.0, "8000m"])]
        self.assertEqual(self.decisions(asking), {"p0": "Admit", "p1": "Admit"})

    def test_other_kinds_are_listed_and_the_jobs_among_them_are_planned(self):
        def other(api_version, kind, **fields):
            return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, **fields}

        mixed = [other("v1", "ConfigMap", data={"train.sh": "{{ not a template }}"}),
                 other("v1", "Service"), job("j", 2), other("v1", "Secret"), other("v1", "Service"),
                 other("example.com/v1", "Trainer", spec={"template": {"spec": pod_spec()}})]
        plan = self.plan("".join(f"--- {json.dumps(one)}\n" for one in mixed))
        self.assertEqual([gang["decision"] for gang in plan["gangs"]], ["Admit"])
        self.assertEqual([(one["kind"], one["count"], one["holdsPods"]) for one in plan["skipped"]],
                         [("ConfigMap", 1, False), ("Service", 2, False), ("Secret", 1, False),
                          ("Trainer", 1, True)])

    def test_all_gpu_jobs_makes_gangs_of_those_that_name_no_scheduler(self):
        flags = ["--config", self.write("config.yaml", "gangs: {allGpuJobs: true}")]
        named = job("named", 2, 1)
        named["spec"]["template"]["spec"]["schedulerName"] = "other"
        self.assertEqual(self.decisions(plain_job("j", 3)),
                         {"j-0": "Admit", "j-1": "Admit", "j-2": "Wait"})
        self.assertEqual(self.decisions(plain_job("j", 3), flags=flags), {"j": "Wait"})
        self.assertEqual(set(self.decisions(plain_job("cpu", 2, 0), named, flags=flags)),
                         {"cpu-0", "cpu-1", "named-0", "named-1"})

    def test_all_gpu_jobs_leaves_a_namespace_alone_that_may_have_no_gangs(self):
        closed = {"apiVersion": "v1", "kind": "Namespace",
                  "metadata": {"name": "default", "annotations": {"muster.dev/gangs": "denied"}}}
        self.assertEqual(self.decisions(POLICY % "enabled", closed, plain_job("j", 2)),
                         {"j-0": "Admit", "j-1": "Admit"})

    def test_the_pods_of_a_basic_group_have_its_priority_and_its_warnings(self):
        group = {"apiVersion": "scheduling.k8s.io/v1beta1", "kind": "PodGroup",
                 "metadata": {"name": "g"},
                 "spec": {"schedulingPolicy": {"basic": {}}, "priority": 9, "odd": 1}}
        pods = [pod("first"), pod("second"),
                pod("member", spec={"schedulingGroup": {"podGroupName": "g"}})]
        gangs = {gang["name"]: gang for gang in self.plan(group, *pods)["gangs"]}
        self.assertEqual({name: gang["decision"] for name, gang in gangs.items()},
                         {"member": "Admit", "first": "Admit", "second": "Wait"})
        self.assertIn("spec.odd", *gangs["member"]["warnings"])

    def test_an_unknown_field_of_a_workload_is_warned_of(self):
        workload = {"apiVersion": "scheduling.k8s.io/v1alpha1", "kind": "Workload",
                    "metadata": {"name": "w"}, "spec": {"odd": 1, "podGroups": [
                        {"name": "a", "policy": {"gang": {"minCount": 1}}}]}}
        member = pod("p", spec={"workloadRef": {"name": "w", "podGroup": "a"}})
        self.assertEqual(self.plan(workload, member)["gangs"][0]["warnings"],
                         ["spec.odd is not a field of a Workload that Muster knows"])

    def test_all_gpu_jobs_leaves_kube_system_alone(self):
        exempt = plain_job("j", 2)
        exempt["metadata"]["namespace"] = "kube-system"
        self.assertEqual(self.decisions(POLICY % "enabled", exempt),
                         {"j-0": "Admit", "j-1": "Admit"})

    def test_a_gpu_that_only_volcano_can_share_is_refused_in_any_gang(self):
        containers = [{"name": "c", "resources": {"limits": {"volcano.sh/vgpu-number": 1}}}]
        sharing = job("j", 2, 0)
        sharing["spec"]["template"]["spec"]["containers"] = containers
        gangs = self.plan(pod("p", spec={"containers": containers}), sharing)["gangs"]
        self.assertEqual({gang["name"]: gang["reason"] for gang in gangs},
                         {"p": "Invalid", "j": "Invalid"})

    def test_the_labels_of_the_first_coscheduling_are_warned_of(self):
        key = "pod-group.scheduling.sigs.k8s.io/"
        member = pod("p", labels={key + "name": "g", key + "min-available": "2"})
        self.assertEqual(self.plan(member)["gangs"][0]["warnings"],
                         [key + "min-available is not honoured, and has no effect"])

    def test_the_older_label_names_the_api_group_that_it_needs(self):
        group = {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup",
                 "metadata": {"name": "g"}, "spec": {"minMember": 1}}
        member = pod("p", labels={"pod-group.scheduling.sigs.k8s.io": "g"})
        self.assertIn("its pods name the scheduling.sigs.k8s.io PodGroup g, which was not given",
                      [gang["message"] for gang in self.plan(group, member)["gangs"]])

    def test_a_plan_says_that_it_makes_no_pods_of_a_replica_set(self):
        for kind in ("ReplicaSet", "StatefulSet"):
            owner = {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "r"},
                     "spec": {"replicas": 2, "template": {"spec": pod_spec()}}}
            self.assertEqual(self.plan(owner)["warnings"],
                             [f"the pods of the {kind} r are not in this plan"])
            owner["metadata"]["resourceVersion"] = "1"
            self.assertEqual(self.plan(owner)["warnings"], [])

    def test_a_cluster_policy_is_taken_for_that_switch(self):
        plan = self.plan(plain_job("j", 3), POLICY % "enabled")
        self.assertEqual([gang["minMember"] for gang in plan["gangs"]], [3])
        self.assertEqual(plan["skipped"], [])
        self.assertIn("gangs.allGpuJobs: true", *plan["warnings"])
        self.assertEqual(len(self.decisions(plain_job("j", 3), POLICY % "disabled")), 3)
        self.assert_refused(self.arguments(POLICY % "maybe"), "line 6", "enabled or disabled")

    def test_a_compute_domain_stands_for_the_template_that_its_controller_makes(self):
        def named(api_version, kind, name, spec):
            return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name},
                    "spec": spec}

        driver = "compute-domain.nvidia.com"
        cluster = [named("resource.k8s.io/v1", "DeviceClass",
                         "compute-domain-default-channel.nvidia.com", {}),
                   named("resource.k8s.io/v1", "ResourceSlice", "s", {
                       "driver": driver, "nodeName": "a-1", "devices": [{"name": "channel-0"}],
                       "pool": {"name": "a-1", "generation": 1, "resourceSliceCount": 1}})]
        domain = named("resource.nvidia.com/v1beta1", "ComputeDomain", "d",
                       {"channel": {"resourceClaimTemplate": {"name": "link"}}})
        member = pod("p", spec={"resourceClaims": [
            {"name": "c", "resourceClaimTemplateName": "link"}]})
        self.assertEqual(self.plan(cluster, domain, member)["gangs"][0]["pods"],
                         [{"name": "p", "node": "a-1", "devices": ["channel-0"]}])
        domain["spec"]["channel"]["resourceClaimTemplate"]["name"] = "a/b"
        self.assert_refused(self.arguments(domain), "ComputeDomain", '"a/b" is not a name')

    def test_a_real_cluster_policy_is_skipped(self):
        real = POLICY.replace("scheduling", "driver").replace("gangScheduling", "enabled") % "true"
        self.assertEqual([one["kind"] for one in self.plan(real)["skipped"]], ["ClusterPolicy"])
