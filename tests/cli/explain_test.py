import json

from tests.cli.case import CommandTest
from tests.cli.scenery import NOON, as_list, busy, gang, in_queues, racks
from tools.controlplane.objects import GPU, RACK, job, node, pod

DRA = "resource.k8s.io/v1"


def thing(api_version, kind, name, **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


class ExplainTest(CommandTest):
    def text(self, name, cluster, *flags, **options):
        return self.muster("explain", name, "-f", "-", "--now", NOON, *flags, given=cluster,
                           **options)

    def explain(self, name, cluster):
        return json.loads(self.text(name, cluster, "-o", "json").stdout)

    def suggested(self, name, cluster):
        return [(one["changes"], one["decision"])
                for one in self.explain(name, cluster)["suggestions"]]

    def test_says_what_is_missing_without_any_nodes(self):
        shown = self.text("train", as_list([job("train", 8, 2)])).stdout
        self.assertRegex(shown, rf"{GPU} +16 +0 +0 +16\n")
        self.assertIn("There are no nodes. It needs room for 8 such pods.", shown)

    def test_counts_each_node_under_one_constraint(self):
        nodes = [node(f"n{index}", 4 if index == 4 else 8, {"pool": "b" if index < 2 else "a"})
                 for index in range(8)]
        nodes[2]["spec"] = {"taints": [{"key": "maint", "value": "yes", "effect": "NoSchedule"}]}
        shy = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{
            "labelSelector": {"matchLabels": {"muster.dev/gang": "noisy"}},
            "topologyKey": "kubernetes.io/hostname"}]}}
        found = self.explain("a", as_list(
            nodes, gang("full", 1, 1, on=["n3"]), gang("noisy", 1, 0, on=["n5"]),
            gang("a", 3, spec={"nodeSelector": {"pool": "a"}, "affinity": shy})))
        [sieve] = found["constraints"]
        self.assertEqual({one["by"]: one["nodes"] for one in sieve["ruledOut"]}, {
            "its node selector pool=a": 2, "the taint maint=yes": 1,
            f"having less than 8 {GPU} free": 1, f"having less than 8 {GPU} in all": 1,
            "anti-affinity to pod default/noisy-0 over kubernetes.io/hostname": 1})
        self.assertEqual([sieve[key] for key in ("nodes", "left", "room", "needs")], [8, 2, 2, 3])
        self.assertEqual(found["supply"][0],
                         {"resource": GPU, "needs": 24, "free": 35, "total": 36})

    def test_names_the_best_domain_and_who_has_its_room(self):
        found = self.explain("large", busy())
        self.assertEqual(found["bestDomains"][0], {"level": "rack", "name": "r1", "required": True,
                                                   "room": 1, "lacks": 1, "mostIfEmpty": 2})
        self.assertEqual([(one["name"], one["amount"], one["until"]) for one in found["occupants"]],
                         [("short", 8, "2026-01-15T13:00:00Z")])
        self.assertEqual(found["heldRoom"]["nodes"], ["r1-0", "r1-1"])
        self.assertEqual(found["ahead"], [])

    def test_names_who_is_ahead(self):
        shown = self.text("late", busy()).stdout
        self.assertIn("ruled out by the room that is held for default/large", shown)
        self.assertRegex(shown, r"Who is ahead\n.*\n  default/large .*13:00:00Z \(in 1h\)")

    def test_suggests_the_mildest_changes_that_work(self):
        self.assertEqual(self.suggested("late", busy()), [
            ({"time-limit": "1h"}, "Admit"), ({"min-members": "1"}, "Admit")])
        # With a minimum of 1 it would fit, but would come after `late` in the order.
        self.assertEqual(self.suggested("large", busy()),
                         [({"topology-required": "spine"}, "Admit")])

    def test_each_suggestion_holds_when_it_is_followed(self):
        notes = {"topology-required": "rack", "exclusive": "true"}
        found = self.suggested("late", busy(gang("late", 2, at="11:55", **notes)))
        self.assertIn(({"topology-required": "spine", "time-limit": "1h"}, "Admit"), found)
        for changes, decision in found:
            with self.subTest(changes):
                followed = busy(gang("late", 2, at="11:55", **(notes | changes)))
                self.assertEqual(self.explain("late", followed)["decision"], decision)

    def test_a_rule_is_turned_off_wherever_it_comes_from(self):
        def cluster(own, **inherited):
            space = {"apiVersion": "v1", "kind": "Namespace", "metadata": {
                "name": "default",
                "annotations": {f"muster.dev/{key}": value for key, value in inherited.items()}}}
            return as_list([space], racks(r1=1, r2=1), gang("a", 2, **own))

        segments = {"segment-size": "2", "segment-level": "rack"}
        for own, inherited in ({}, {"pin": "rack=r1"}), (segments, {}), ({}, segments):
            with self.subTest(own=own, inherited=inherited):
                first = self.explain("a", cluster(own, **inherited))["suggestions"][-1]
                self.assertEqual(first["advice"], " and ".join(
                    f'set muster.dev/{key} to ""' for key in own | inherited))
                followed = cluster(own | dict.fromkeys(first["changes"], ""), **inherited)
                self.assertEqual(self.explain("a", followed)["decision"], "Admit")

    def test_moving_is_not_suggested_under_a_disruption_budget(self):
        late = gang("late", 2, at="11:55")
        for one in late:
            one["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet",
                                                   "name": "late", "uid": "1", "controller": True}]
        budget = thing("policy/v1", "PodDisruptionBudget", "calm", maxUnavailable=0,
                       selector={"matchLabels": {"muster.dev/gang": "late"}})
        for more, is_suggested in ([], True), ([budget], False):
            cluster = as_list(racks(r1=2, r2=1), gang("full", 1, at="11:00", on=["r1-0"]),
                              gang("large", 3, at="11:10"), late, more)
            self.assertEqual(({"movable": "true"}, "Admit") in self.suggested("late", cluster),
                             is_suggested)

    def test_counts_only_the_gpus_that_a_pod_can_get(self):
        def claimer(name):
            return [thing(DRA, "ResourceClaim", name, devices={"requests": [
                {"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]}),
                pod(name, 0, spec={"resourceClaims": [{"name": "c", "resourceClaimName": name}]})]

        cluster = as_list(
            [node("plugin"), node("dra", 0), thing(DRA, "DeviceClass", "gpu"),
             thing(DRA, "ResourceSlice", "dra", driver="gpu.nvidia.com", nodeName="dra",
                   pool={"name": "dra", "generation": 1, "resourceSliceCount": 1},
                   devices=[{"name": "gpu-0"}])],
            claimer("first"), claimer("second"), [pod("plain", 9)])
        second, plain = (self.explain(name, cluster) for name in ("second", "plain"))
        self.assertEqual(second["reason"], "InsufficientCapacity")
        self.assertIn(f"on 1 node, no ResourceClaim can get {GPU}", second["message"])
        self.assertEqual([found["supply"][0]["total"] for found in (second, plain)], [1, 8])
        self.assertIn({"nodes": 1, "by": f"offering {GPU} only by the device plugin"},
                      second["constraints"][0]["ruledOut"])

    def test_a_victim_has_its_room_until_its_grace_ends(self):
        found = self.explain("urgent", as_list(
            racks(r1=1), gang("urgent", 1, spec={"priority": 9}),
            gang("low", 1, at="11:00", on=["r1-0"], time_limit="9h", checkpoint_grace="20m")))
        self.assertEqual([(one["name"], one["until"], one["byLimit"])
                          for one in found["occupants"]], [("low", "2026-01-15T12:20:00Z", False)])

    def test_a_gang_is_expected_when_its_reservation_begins(self):
        booked = thing("muster.dev/v1alpha1", "Reservation", "night", namespaces=["default"],
                       start="2026-01-15T20:00:00Z", duration="8h")
        found = self.explain("a", as_list(racks(r1=1), [booked], gang("a", 1, reservation="night")))
        self.assertEqual(found["expectedStart"],
                         {"certainty": "Estimate", "time": "2026-01-15T20:00:00Z"})

    def patient(self, patience, **notes):
        """Two nodes are free, in different racks. One rack is free at 13:00."""
        return as_list(racks(r1=2, r2=1),
                       gang("short", 1, at="11:00", on=["r1-0"], time_limit="2h"),
                       gang("a", 2, topology_preferred="rack", topology_patience=patience, **notes))

    def test_a_gang_that_fits_is_expected_when_its_patience_ends(self):
        self.assertEqual(self.explain("a", self.patient("15m"))["expectedStart"],
                         {"certainty": "Estimate", "time": "2026-01-15T12:05:00Z"})
        for cluster in self.patient("3h"), self.patient("15m", topology_required="rack"):
            self.assertEqual(self.explain("a", cluster)["expectedStart"],
                             {"certainty": "Promise", "time": "2026-01-15T13:00:00Z"})

    def test_a_wider_level_is_suggested_with_the_patience_that_would_take_its_place(self):
        self.assertIn(({"topology-required": "spine", "topology-patience": "0s"}, "Admit"),
                      self.suggested("a", self.patient("15m", topology_required="rack")))

    def test_suggests_how_to_fit_at_all(self):
        cluster = as_list(racks(r1=3), gang("full", 3, at="11:00", on=["r1-0", "r1-1", "r1-2"]),
                          gang("a", 5))
        self.assertEqual(self.suggested("a", cluster), [({"min-members": "3"}, "Wait")])
        self.assertIn("No change to its", self.text("b", as_list(
            racks(r1=1), gang("full", 1, at="11:00", on=["r1-0"]), gang("b", 1))).stdout)

    def test_gives_the_quota_and_a_minimum_within_it(self):
        found = self.explain("more", in_queues())
        self.assertEqual(found["reason"], "QuotaExceeded")
        self.assertEqual(found["expectedStart"]["time"], "2026-01-15T16:00:00Z")
        self.assertEqual([one["name"] for one in found["occupants"]], ["first"])
        self.assertEqual([queue["name"] for queue in found["queues"]], ["full", "lab"])
        self.assertEqual([one["changes"] for one in found["suggestions"]], [{"min-members": "1"}])

    def test_sifts_with_the_flavor_that_comes_nearest(self):
        taint = {"key": "spot", "effect": "NoSchedule"}
        nodes = [node(f"n{index}", labels={"kind": kind}) for index, kind in enumerate("abbb")]
        for one in nodes[1:]:
            one["spec"] = {"taints": [taint]}
        flavors = [{"name": name, "resources": [{"name": GPU, "nominalQuota": 99}]}
                   for name in "ab"]
        train = job("train", 3)
        train["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "q"}
        kueue = [{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name},
                  "spec": spec} for kind, name, spec in [
            ("ResourceFlavor", "a", {"nodeLabels": {"kind": "a"}}),
            ("ResourceFlavor", "b", {"nodeLabels": {"kind": "b"}, "tolerations": [taint]}),
            ("ClusterQueue", "q", {"namespaceSelector": {}, "resourceGroups": [
                {"coveredResources": [GPU], "flavors": flavors}]}),
            ("LocalQueue", "q", {"clusterQueue": "q"})]]
        found = self.explain("train", as_list(nodes, kueue, [train], gang("full", 1, on=["n1"])))
        self.assertEqual([found["constraints"][0][key] for key in ("left", "needs")], [2, 3])
        self.assertIn("kind=b", json.dumps(found["constraints"][0]["ruledOut"]))

    def test_says_why_a_gang_crosses(self):
        flat = [node(f"{rack}-{index}", labels={RACK: rack}) for rack in "ab" for index in (0, 1)]
        first = gang("first", 2, 1, at="10:00", on=["a-1", "b-1"])
        later = gang("later", 2, 1, at="11:59", on=["a-1", "b-1"])
        for others, nodes, want in [
                ([], ["a-0", "a-1", "b-0"], "even empty, the largest has room for 2 of its 3"),
                (first, ["a-0", "b-0"], "there first, the best, a, holds 1 of its 2"),
                (later, ["a-0", "b-0"], "rack a has the resources for it")]:
            with self.subTest(want):
                found = self.explain("x", as_list(flat, others, gang("x", len(nodes), on=nodes)))
                self.assertEqual(found["crossing"], "crosses 2 racks (a, b)")
                self.assertIn(want, found["whyCrossed"])
                self.assertEqual([pod["node"] for pod in found["pods"]], nodes)

    def test_names(self):
        twins = as_list(gang("train", 1, namespace="a"), gang("train", 1, namespace="b"))
        self.assertIn("a/train, b/train", self.text("train", twins, status=2).stderr)
        self.assertIn("did you mean a/train?", self.text("trian", twins, status=2).stderr)
        for words in (["b/train"], ["train", "-n", "b"], ["b/train-0"]):
            with self.subTest(words):
                self.assertRegex(self.text(words[0], twins, *words[1:]).stdout, "^b/train: ")
