"""DRA devices, with the real claim controller. No driver runs: the tests write its slices."""

from tests.e2e import kueue_test as kueue
from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.objects import RACK, job, labelled_gang, node, pod

API = "resource.k8s.io/v1"
DRIVER = "gpu.nvidia.com"
ROOT = "resource.kubernetes.io/pcieRoot"
CLAIMS = reference(API, "ResourceClaim")
FINALIZER = "resource.kubernetes.io/delete-protection"
FROM_TEMPLATE = {"resourceClaims": [{"name": "gpus", "resourceClaimTemplateName": "gpus"}]}


def opaque(**parameters):
    return {"driver": DRIVER, "parameters": parameters}


def device_class():
    return reference(API, "DeviceClass", "gpu") | {"spec": {
        "selectors": [{"cel": {"expression": f"device.driver == '{DRIVER}'"}}],
        "config": [{"opaque": opaque(level="class")}]}}


def machine(name, roots):
    """A node with a GPU for each character of `roots`."""
    devices = [{"name": f"gpu-{index}", "attributes": {ROOT: {"string": f"pci{root}"}}}
               for index, root in enumerate(roots)]
    pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
    return [node(name, 0), reference(API, "ResourceSlice", name) | {"spec": {
        "driver": DRIVER, "nodeName": name, "pool": pool, "devices": devices}}]


def claim_spec(count, **more):
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu", "count": count}}
    return {"devices": {"requests": [request], **more}}


def template(count):
    return reference(API, "ResourceClaimTemplate", "gpus") | {"spec": {"spec": claim_spec(count)}}


def claim(name, count, **more):
    return reference(API, "ResourceClaim", name) | {"spec": claim_spec(count, **more)}


def using(name):
    return {"resourceClaims": [{"name": "gpus", "resourceClaimName": name}]}


def claiming_job(name, size):
    made = job(name, size, 0)
    made["spec"]["template"]["spec"] |= FROM_TEMPLATE
    return made


def with_unprovided_volume(pods):
    """Keeps the gang at Permit, after its devices are allocated. Returns all that is to be made."""
    storage = reference("storage.k8s.io/v1", "StorageClass", "slow") | {
        "provisioner": "disks.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    volume = reference("v1", "PersistentVolumeClaim", "data") | {"spec": {
        "storageClassName": "slow", "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}}}}
    pods[0]["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    return [storage, volume, *pods]


class DevicesTest(ClusterTest):
    def allocations(self):
        """The devices of each pod that a claim is reserved for, as POOL/DEVICE."""
        statuses = [one.get("status", {}) for one in self.client.items(CLAIMS)]
        return {user["name"]: [f"{result['pool']}/{result['device']}"
                               for result in status["allocation"]["devices"]["results"]]
                for status in statuses for user in status.get("reservedFor", [])}

    def until_freed(self):
        self.until(lambda: not any(one.get("status") for one in self.client.items(CLAIMS)),
                   "every claim to be freed")

    def test_a_gang_gets_devices_from_templates_and_the_next_takes_them_over(self):
        self.create(device_class(), template(2), *machine("a", "1212"))
        self.start()
        self.create(claiming_job("first", 2))
        self.until_bound("first", 2)
        self.assertCountEqual(self.allocations().values(),
                              [["a/gpu-0", "a/gpu-2"], ["a/gpu-1", "a/gpu-3"]])

        written = self.client.items(CLAIMS)[0]
        allocation = written["status"]["allocation"]
        self.assertIn(FINALIZER, written["metadata"]["finalizers"])
        self.assertEqual(allocation["nodeSelector"]["nodeSelectorTerms"], [
            {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}])

        self.create(claiming_job("second", 2))
        self.until_waiting("second", 2, "InsufficientCapacity", "4 nvidia.com/gpu")
        self.finish("first")
        self.assertEqual(self.until_bound("second", 2).keys(), self.allocations().keys())

    def test_pods_that_share_a_claim_share_its_node(self):
        self.create(device_class(), claim("shared", 1), *machine("a", "1"), *machine("b", "1"))
        self.start()
        self.create(*labelled_gang("pair", 2, 0, spec=using("shared")))
        self.until_bound("pair", 2)
        self.create(pod("pair-late", 0, spec=using("shared")))
        placed = self.until_bound("pair", 3)
        self.assertEqual(set(placed.values()), {"a"})
        self.assertEqual(self.allocations(), dict.fromkeys(placed, ["a/gpu-0"]))

    def test_parameters_reach_the_driver_even_if_they_keep_the_finalizer_off(self):
        """Python writes JSON with spaces, after which only a claim's status can be patched."""
        tuned = claim("tuned", 1, config=[{"requests": ["gpu"], "opaque": opaque(level="claim")}])
        self.create(device_class(), tuned, *machine("a", "1"))
        replica = self.start()
        self.create(pod("user", 0, spec=using("tuned")))
        self.until_bound("user", 1)
        self.assertEqual(self.status(tuned)["allocation"]["devices"]["config"], [
            {"source": "FromClass", "requests": ["gpu"], "opaque": opaque(level="class")},
            {"source": "FromClaim", "requests": ["gpu"], "opaque": opaque(level="claim")}])
        self.until_logged(replica, "takes no finalizer", "default/tuned")
        self.finish("user")
        self.until_freed()

    def test_a_preemptor_gets_the_devices_of_one_victim(self):
        high = reference("scheduling.k8s.io/v1", "PriorityClass", "high") | {"value": 10}
        self.create(high)
        self.addCleanup(self.client.delete, high)
        self.create(device_class(), template(2), *machine("a", "11"), *machine("b", "11"),
                    claiming_job("low", 1), claiming_job("lower", 1))
        replica = self.start()
        self.until_bound("low", 2)
        self.create(pod("urgent", 0, spec=FROM_TEMPLATE | {"priorityClassName": "high"}))
        host = self.until_bound("urgent", 1)["urgent"]
        self.assertEqual(self.allocations()["urgent"], [f"{host}/gpu-0", f"{host}/gpu-1"])
        self.assertEqual(len(self.allocations()), 2)
        self.assertEqual(replica.metric('muster_evictions_total{cause="Preemption"}'), 1)

    def test_kueues_quota_counts_the_gpus_of_a_template(self):
        jobs = [kueue.queued(claiming_job(name, 2)) for name in ("first", "second")]
        host, gpus = machine("a", "11112222")
        host["metadata"]["labels"][RACK] = "r"
        self.create(device_class(), template(2), host, gpus, *kueue.team(6, "r"))
        self.start_with_webhooks("--take-over=kueue")
        self.create(jobs[0])
        self.until_bound("first", 2)
        self.create(jobs[1])
        self.assert_stays_bound("second", 0)
        self.assertTrue(self.client.get(jobs[1])["spec"]["suspend"])
        self.finish("first")
        self.until_bound("second", 2)

    def test_a_refused_bind_moves_the_claim_to_another_node(self):
        self.create(device_class(), template(1), *machine("a", "1"), *machine("b", "11"))
        self.refuse_binds("a")
        self.start()
        self.create(pod("solo", 0, spec=FROM_TEMPLATE))
        self.assertEqual(self.until_bound("solo", 1), {"solo": "b"})
        self.assertEqual(self.allocations(), {"solo": ["b/gpu-0"]})

    def test_a_successor_frees_the_devices_of_a_gang_that_cannot_start(self):
        self.create(device_class(), template(1), *machine("a", "1"), *machine("b", "1"))
        leader = self.start()
        self.create(*with_unprovided_volume(labelled_gang("job", 2, 0, spec=FROM_TEMPLATE)))
        self.until(lambda: len(self.allocations()) == 2, "both claims to be allocated")
        leader.kill()
        self.forget_leader()
        self.client.patch(node("b"), {"spec": {"unschedulable": True}})

        self.start()
        self.until_freed()
        self.create(pod("other", 0, spec=FROM_TEMPLATE))
        self.assertEqual(self.until_bound("other", 1), {"other": "a"})
        self.assertEqual(self.kubelet.placed("job"), {})
