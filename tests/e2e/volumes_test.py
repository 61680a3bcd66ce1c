"""Volumes, with the real persistent-volume binder and ephemeral-volume controller. No CSI driver
runs: the tests play the provisioner, and write the CSINode that a kubelet would."""

from tests.e2e.case import ClusterTest
from tools.controlplane.client import reference
from tools.controlplane.objects import job, labelled_gang, node, pod

DRIVER = "disks.example.com"
HOST = "kubernetes.io/hostname"
SELECTED = "volume.kubernetes.io/selected-node"
CLAIMS = reference("v1", "PersistentVolumeClaim")
VOLUMES = reference("v1", "PersistentVolume")


def nodes(*names):
    return [node(name, labels={HOST: name}) for name in names]


def storage_class(provisioner="kubernetes.io/no-provisioner"):
    return reference("storage.k8s.io/v1", "StorageClass", "scratch") | {
        "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}


def claim_spec(mode="ReadWriteOnce"):
    return {"storageClassName": "scratch", "accessModes": [mode],
            "resources": {"requests": {"storage": "1Gi"}}}


def claim(name, mode="ReadWriteOnce"):
    return reference("v1", "PersistentVolumeClaim", name) | {"spec": claim_spec(mode)}


def volume(name, host=None, mode="ReadWriteOnce"):
    spec = {"storageClassName": "scratch", "accessModes": [mode], "capacity": {"storage": "1Gi"},
            "csi": {"driver": DRIVER, "volumeHandle": name}}
    if host:
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [
            {"matchExpressions": [{"key": HOST, "operator": "In", "values": [host]}]}]}}
    return reference("v1", "PersistentVolume", name) | {"spec": spec}


def mounting(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def gang_with_claims(name, size, gpus=8):
    """Pods that each mount a claim of their own name, and those claims."""
    pods = labelled_gang(name, size, gpus)
    for one in pods:
        one["spec"] = one["spec"] | mounting(one["metadata"]["name"])
    return [*(claim(one["metadata"]["name"]) for one in pods), *pods]


class VolumesTest(ClusterTest):
    def volumes_of_claims(self):
        return {one["metadata"]["name"]: one["spec"].get("volumeName")
                for one in self.client.items(CLAIMS)}

    def selected(self, name):
        return self.client.get(claim(name))["metadata"].get("annotations", {}).get(SELECTED)

    def until_selected(self, name):
        return self.until(lambda: self.selected(name), f"a node for the claim {name}")

    def provision(self, name, host, mode="ReadWriteOnce"):
        made = volume(f"for-{name}", host, mode)
        uid = self.client.get(claim(name))["metadata"]["uid"]
        made["spec"]["claimRef"] = {"namespace": "default", "name": name, "uid": uid}
        self.create(made)
        self.until_status(claim(name), phase="Bound")

    def test_a_gang_takes_local_volumes_only_when_there_is_one_for_every_pod(self):
        self.create(*nodes("n1", "n2", "n3", "n4"), storage_class(), volume("on-n2", "n2"),
                    volume("on-n3", "n3"), *gang_with_claims("train", 3))
        self.start()
        self.until_waiting("train", 3, "VolumeUnavailable", "scratch", "train-0")
        self.assertEqual([one for one in self.client.items(VOLUMES) if "claimRef" in one["spec"]],
                         [])
        self.create(volume("on-n4", "n4"))
        placed = self.until_bound("train", 3)
        self.assertEqual(self.volumes_of_claims(),
                         {name: f"on-{host}" for name, host in placed.items()})

    def test_no_pod_is_bound_until_every_claim_is_even_under_a_new_leader(self):
        self.create(*nodes("n1", "n2", "n3"), storage_class(DRIVER), *gang_with_claims("train", 2))
        first = self.start()
        chosen = {name: self.until_selected(name) for name in ("train-0", "train-1")}
        self.assertEqual(first.stop(), 0)
        self.start()
        self.provision("train-0", chosen["train-0"])
        self.assert_stays_bound("train", 0, 1)
        self.provision("train-1", chosen["train-1"])
        self.assertEqual(self.until_bound("train", 2), chosen)

    def test_a_provisioner_that_gives_up_sends_the_pod_to_another_node(self):
        self.create(*nodes("n1", "n2", "n3"), storage_class(DRIVER), *gang_with_claims("train", 2))
        self.start()
        kept, failed = self.until_selected("train-0"), self.until_selected("train-1")
        self.provision("train-0", kept)
        self.client.patch(claim("train-1"), {"metadata": {"annotations": {SELECTED: None}}})
        other = self.until_selected("train-1")
        self.assertEqual({kept, failed, other}, {"n1", "n2", "n3"})
        self.assertEqual(self.kubelet.placed("train"), {})
        self.provision("train-1", other)
        self.assertEqual(self.until_bound("train", 2), {"train-0": kept, "train-1": other})

    def test_a_gang_follows_a_shared_volume_that_was_made_out_of_its_reach(self):
        self.create(*nodes("n1", "n2"), storage_class(DRIVER), claim("corpus", "ReadWriteMany"),
                    *labelled_gang("train", 2, 4, spec=mounting("corpus")))
        self.start()
        other, = {"n1", "n2"} - {self.until_selected("corpus")}
        self.provision("corpus", other, "ReadWriteMany")
        self.assertEqual(set(self.until_bound("train", 2).values()), {other})

    def test_a_job_with_ephemeral_volumes_goes_where_they_are(self):
        template = {"volumeClaimTemplate": {"spec": claim_spec()}}
        train = job("train", 2)
        train["spec"]["template"]["spec"]["volumes"] = [{"name": "tmp", "ephemeral": template}]
        self.create(*nodes("n1", "n2", "n3", "n4"), storage_class(), volume("on-n2", "n2"),
                    volume("on-n4", "n4"), train)
        self.start()
        placed = self.until_bound("train", 2)
        self.assertEqual(self.volumes_of_claims(),
                         {f"{name}-tmp": f"on-{host}" for name, host in placed.items()})

    def test_a_claim_for_one_pod_is_taken_in_turn(self):
        self.create(*nodes("n1", "n2"), storage_class(), volume("disk", mode="ReadWriteOncePod"),
                    claim("state", "ReadWriteOncePod"), pod("first", spec=mounting("state")))
        self.start()
        self.until_bound("first", 1)
        self.create(pod("second", spec=mounting("state")))
        self.until_waiting("second", 1, "VolumeUnavailable", "ReadWriteOncePod", "pod first")
        self.finish("first")
        self.until_bound("second", 1)

    def test_a_gang_waits_for_its_nodes_to_be_able_to_attach_its_volumes(self):
        def limit(count):
            made = reference("storage.k8s.io/v1", "CSINode", "n1") | {"spec": {"drivers": [
                {"name": DRIVER, "nodeID": "n1", "allocatable": {"count": count}}]}}
            self.client.delete_all(made)
            self.create(made)

        limit(1)
        self.create(*nodes("n1"), storage_class(DRIVER), volume("a"), volume("b"),
                    *gang_with_claims("train", 2, 1))
        replica = self.start()
        self.until_waiting("train", 2, "VolumeUnavailable", f"attach limit of {DRIVER}")
        self.assertEqual(replica.stop(), 0)  # A CSINode cannot change, and none means no limit.
        limit(2)
        self.start()
        self.until_bound("train", 2)
