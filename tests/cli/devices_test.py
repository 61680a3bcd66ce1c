"""How `muster plan` shows the devices that it chose."""

import json
from pathlib import Path

from tests.cli.case import CommandTest

EXAMPLE = str(Path("docs/devices/pairs.yaml").resolve())

CLASS = {"deviceClassName": "gpu.nvidia.com"}


def claiming(request, quota):
    """A pod with one request for the example's GPUs, in a queue with that ceiling."""
    return "".join(f"\n--- {json.dumps(one)}" for one in [
        {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "q"},
         "spec": {"capability": {"nvidia.com/gpu": quota}}},
        {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "c"},
         "spec": {"devices": {"requests": [{"name": "gpus", **request}]}}},
        {"apiVersion": "v1", "kind": "Pod",
         "metadata": {"name": "p", "annotations": {"scheduling.volcano.sh/queue-name": "q"}},
         "spec": {"resourceClaims": [{"name": "c", "resourceClaimName": "c"}],
                  "containers": [{"name": "main"}]}}])


# By profile: its compute slices, its memory slices, and where those may begin.
MIG = {"1g": (1, 1, range(7)), "2g": (2, 2, (0, 2, 4)), "3g": (3, 4, (0, 4)), "4g": (4, 4, (0,))}


def dra(kind, name, spec):
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name},
            "spec": spec}


def counters(compute, memory):
    return {"compute": {"value": compute}} | {f"memory-{i}": {"value": 1} for i in memory}


def mig_machine():
    """Eight GPUs that are partitioned on demand, with a class and a template for each profile."""
    yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
           "status": {"allocatable": {"cpu": 1}}}
    yield dra("ResourceSlice", "n", {
        "driver": "gpu.nvidia.com", "nodeName": "n",
        "sharedCounters": [{"name": f"g{gpu}", "counters": counters(7, range(8))}
                           for gpu in range(8)],
        "devices": [{"name": f"gpu-{gpu}-{profile}-{start}",
                     "attributes": {"type": {"string": "mig"}, "profile": {"string": profile}},
                     "consumesCounters": [{
                         "counterSet": f"g{gpu}",
                         "counters": counters(compute, range(start, start + memory))}]}
                    for gpu in range(8) for profile, (compute, memory, starts) in MIG.items()
                    for start in starts]})
    for profile in MIG:
        selector = f"device.attributes['gpu.nvidia.com'].profile == '{profile}'"
        yield dra("DeviceClass", profile, {"selectors": [{"cel": {"expression": selector}}]})
        yield dra("ResourceClaimTemplate", profile, {"spec": {"devices": {"requests": [
            {"name": "mig", "exactly": {"deviceClassName": profile}}]}}})


class DevicesTest(CommandTest):
    def plan_on_the_machine(self, objects):
        machine = Path(EXAMPLE).read_text().rpartition("---")[0]
        return self.muster("plan", "-f", "-", "-o", "json", given=machine + objects)

    def test_quota_covers_the_largest_option(self):
        request = {"firstAvailable": [{"name": "many", "count": 4, **CLASS},
                                      {"name": "one", **CLASS}]}
        gang, = json.loads(self.plan_on_the_machine(claiming(request, 3)).stdout)["gangs"]
        self.assertEqual(gang["reason"], "QuotaExceeded")
        self.assertIn("it needs 4 nvidia.com/gpu", gang["message"])
        gang, = json.loads(self.plan_on_the_machine(claiming(request, 4)).stdout)["gangs"]
        self.assertEqual(len(gang["pods"][0]["devices"]), 4)

    def test_quota_covers_all_devices_of_the_largest_node(self):
        small = """---
{apiVersion: v1, kind: Node, metadata: {name: small}, status: {allocatable: {cpu: 1}}}
--- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: small},
     spec: {driver: gpu.nvidia.com, nodeName: small, devices: [{name: gpu-0}],
            pool: {name: small, generation: 1, resourceSliceCount: 1}}}"""
        done = self.plan_on_the_machine(
            small + claiming({"exactly": {"allocationMode": "All", **CLASS}}, 1))
        self.assertIn("it needs 4 nvidia.com/gpu", json.loads(done.stdout)["gangs"][0]["message"])

    def plan_mig_gang(self, profiles):
        pods = [{"apiVersion": "v1", "kind": "Pod",
                 "metadata": {"name": f"p-{i}", "labels": {"muster.dev/gang": "g"},
                              "annotations": {"muster.dev/min-members": str(len(profiles))}},
                 "spec": {"resourceClaims": [{"name": "c", "resourceClaimTemplateName": profile}],
                          "containers": [{"name": "main"}]}}
                for i, profile in enumerate(profiles)]
        done = self.muster("plan", "-f", "-", "-o", "json",
                           given=json.dumps([*mig_machine(), *pods]))
        return json.loads(done.stdout)["gangs"][0]

    def test_a_gang_of_mixed_mig_profiles_fills_a_machine(self):
        profiles = ["2g"] * 7 + ["3g"] * 4 + ["4g"] * 3 + ["1g"] * 18
        pods = self.plan_mig_gang(profiles)["pods"]
        self.assertEqual([pod["devices"][0].split("-")[2] for pod in pods], profiles)

    def test_only_a_search_that_ends_says_that_a_gang_never_fits(self):
        fits = ["3g"] * 8 + ["2g"] * 6 + ["1g"] * 20
        self.assertEqual(self.plan_mig_gang(fits)["reason"], "SearchBudgetSpent")
        self.assertEqual(self.plan_mig_gang(["4g"] * 9)["reason"], "NeverFits")

    def test_an_extended_resource_is_reported(self):
        done = self.plan_on_the_machine(
            "--- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: plain},"
            " spec: {extendedResourceName: nvidia.com/gpu}}")
        self.assertIn("spec.extendedResourceName of DeviceClass plain is not honoured",
                      json.loads(done.stdout)["warnings"][0])

    def test_the_manual_shows_the_examples_plan(self):
        lines = self.muster("plan", "-f", EXAMPLE).stdout.partition("\n\n")[0]
        self.assertIn("with gpu-0 gpu-2 nic-1", lines)
        self.assertIn(lines, Path("docs/devices.md").read_text())

    def test_json_has_the_devices_and_the_levels_inside_the_node(self):
        gang = json.loads(self.muster("plan", "-f", EXAMPLE, "-o", "json").stdout)["gangs"][0]
        self.assertEqual(gang["pods"][0]["devices"], ["gpu-0", "gpu-2", "nic-1"])
        self.assertEqual(gang["span"],
                         {"within": "nvlink", "domains": {"nvlink": 1, "pcie": 1, "node": 1}})
