"""What Muster finds in a cluster: long lists, CRDs that come and go, and the systems that it is
asked to take over."""

import time

from tests.e2e.case import INSTALL_FLAGS, ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import (coscheduling_gang, labelled_gang, node, pod, rack,
                                        volcano_gang)


class DiscoveryTest(ClusterTest):
    def test_reads_every_page_of_a_list(self):
        self.create(*(node(f"cpu-{index}", 0) for index in range(520)), node("gpu"),
                    *labelled_gang("train", 1))
        self.start()
        self.assertEqual(self.until_bound("train", 1), {"train-0": "gpu"})
        self.assertTrue([event for event in self.requests()
                         if event["requestURI"].startswith("/api/v1/nodes")
                         and "continue=" in event["requestURI"]])

    def test_a_crd_that_appears_later_is_picked_up(self):
        crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition",
                        "podgroups.scheduling.x-k8s.io")
        self.client.delete(crd)
        self.until(lambda: not self.client.answers(self.client.path(crd)), "the CRD to go")
        try:
            self.create(*rack("a", 3), *labelled_gang("plain", 1))
            self.start()
            self.until_bound("plain", 1)
        finally:
            self.plane.apply(muster.manifests(*INSTALL_FLAGS), "--server-side",
                             "--force-conflicts")
        self.create(*coscheduling_gang("mpi", 2))
        self.until_bound("mpi", 2, 90)

    def test_take_over_stays_off_while_the_real_scheduler_has_a_pod(self):
        real = pod("volcano-scheduler", 0, scheduler="default-scheduler", spec={"nodeName": "a-0"})
        real["spec"]["containers"][0]["image"] = "volcanosh/vc-scheduler:v1.13.0"
        self.create(*rack("a", 3), real, *volcano_gang("train", 2, scheduler="volcano"), pod("own"))
        replica = self.start("--take-over=volcano")
        self.until_bound("own", 1)
        self.until_logged(replica, "volcano", "off")
        self.assert_stays_bound("train", 0)
        self.assertEqual(self.status(volcano_gang("train", 2)[0]), {})

        self.client.delete(real)
        self.until_bound("train", 2)

    def test_take_over_stays_off_while_the_real_scheduler_holds_its_lease(self):
        name = "scheduler-plugins-scheduler"
        now = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
        lease = reference("coordination.k8s.io/v1", "Lease", name) | {
            "spec": {"holderIdentity": "real", "leaseDurationSeconds": 600, "renewTime": now}}
        self.create(*rack("a", 3), lease, *coscheduling_gang("mpi", 2, scheduler=name), pod("own"))
        replica = self.start("--take-over=coscheduling")
        self.until_bound("own", 1)
        self.until_logged(replica, "coscheduling", "off")
        self.assert_stays_bound("mpi", 0)

        self.client.patch(lease, {"spec": {"holderIdentity": ""}})
        self.until_bound("mpi", 2)
