"""Each way to log in, and what Muster says when it cannot."""

import base64
import json
import subprocess
import unittest

from tests.e2e.case import INSTALL_FLAGS, ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import labelled_gang, node, rack

# Runs its arguments in a mount namespace of their own, where the folder "$0" is what the kubelet
# would mount in a pod.
AS_IN_A_POD = ("unshare", "--mount", "--map-root-user", "sh", "-ec", """
    mount -t tmpfs tmpfs /var/run
    mkdir -p /var/run/secrets/kubernetes.io
    ln -s "$0" /var/run/secrets/kubernetes.io/serviceaccount
    exec "$@"
""")
DEBUG = "--log-level=debug"


class LoginTest(ClusterTest):
    def check_schedules(self, secret, **options):
        self.create(*rack("a", 2), *labelled_gang("train", 2))
        replica = self.start(DEBUG, **options)
        self.until_bound("train", 2)
        self.assertNotIn(secret, replica.log())

    def test_token(self):
        token = muster.mint_token(self.plane)
        self.check_schedules(token.rpartition(".")[2], user={"token": token})

    def test_client_certificate(self):
        subject = f"/O=system:serviceaccounts/CN=system:serviceaccount:{muster.NAMESPACE}:muster"
        certificate, key = self.plane.authority.issue("muster", subject)
        key_data = base64.b64encode(key.read_bytes()).decode()
        self.check_schedules(key_data[40:80], user={"client-certificate": str(certificate),
                                                    "client-key-data": key_data})

    def test_exec_plugin_is_run_again_when_its_token_is_refused(self):
        token = muster.mint_token(self.plane)
        version = "client.authentication.k8s.io/v1"
        for name, value in [("stale", "expired-secret"), ("fresh", token)]:
            self.plane.workspace.write(f"{name}.json", json.dumps(
                {"apiVersion": version, "kind": "ExecCredential", "status": {"token": value}}))
        script = ('cd "$FOLDER"; echo "$KUBERNETES_EXEC_INFO" > told.json; '
                  "cat stale.json; cp fresh.json stale.json")
        self.check_schedules(token.rpartition(".")[2], user={"exec": {
            "apiVersion": version, "command": "sh", "args": ["-c", script],
            "env": [{"name": "FOLDER", "value": str(self.plane.workspace.path)}],
            "interactiveMode": "Never"}})
        told = json.loads((self.plane.workspace.path / "told.json").read_text())
        self.assertEqual((told["kind"], told["apiVersion"]), ("ExecCredential", version))
        self.assertNotIn("expired-secret", self.replicas[0].log())

    def test_in_cluster_with_a_token_that_is_rotated(self):
        workspace = self.plane.workspace
        launcher = (*AS_IN_A_POD, str(workspace.path))  # It holds ca.crt already.
        if subprocess.run([*launcher, "true"], capture_output=True).returncode != 0:
            raise unittest.SkipTest("this machine allows no mount namespace")
        workspace.write("namespace", muster.NAMESPACE)
        workspace.write("token", "expired-secret")
        self.create(node("a"), *labelled_gang("train", 1))
        replica = self.launch(DEBUG, in_cluster=True, launcher=launcher, environment={
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.plane.port)})
        self.until_logged(replica, "401")
        self.assertEqual(replica.get("/readyz")[0], 503)

        workspace.write("token", muster.mint_token(self.plane))
        self.until_bound("train", 1, 60)
        self.assertNotIn("expired-secret", replica.log())

    def test_a_missing_right_is_named_and_nothing_is_decided_without_it(self):
        self.expects_forbidden = True
        role = reference("rbac.authorization.k8s.io/v1", "ClusterRole", "muster")
        rules = self.client.get(role)["rules"]
        self.addCleanup(self.plane.apply, muster.manifests(*INSTALL_FLAGS), "--server-side",
                        "--force-conflicts")
        self.client.patch(role, {"rules": [rule for rule in rules
                                           if rule["resources"] != ["priorityclasses"]]})
        self.create(node("a"), *labelled_gang("train", 1))
        replica = self.launch()
        self.until_logged(replica, "list", "priorityclasses")
        status, text = replica.get("/readyz")
        self.assertEqual(status, 503)
        self.assertIn("priorityclasses", text)
        self.assertEqual(replica.get("/healthz")[0], 200)
        self.assert_stays_bound("train", 0)

        self.client.patch(role, {"rules": rules})
        self.until_bound("train", 1, 60)
