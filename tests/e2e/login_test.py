"""Each way to log in, and what Muster says when it cannot."""

import base64
import contextlib
import functools
import http.server
import json
import select
import socket
import subprocess
import threading
import unittest

from tests.e2e.case import ClusterTest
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


class Tunnel(http.server.BaseHTTPRequestHandler):
    """A proxy that notes what it is asked for, and always leads to its server's `upstream`."""

    def do_CONNECT(self):
        self.server.asked.add((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(self.server.upstream) as upstream:
            self.send_response_only(200)
            self.end_headers()
            other = {self.connection: upstream, upstream: self.connection}
            with contextlib.suppress(ConnectionError):
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    other[source].sendall(data)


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

    def test_through_a_proxy_to_an_ipv6_address(self):
        proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tunnel)
        proxy.upstream, proxy.asked = ("127.0.0.1", self.plane.port), set()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        self.check_schedules("hunter2", cluster={
            "server": f"https://[::1]:{self.plane.port}",
            "proxy-url": f"http://me:hunter2@127.0.0.1:{proxy.server_port}"})
        login = base64.b64encode(b"me:hunter2").decode()
        self.assertEqual(proxy.asked, {(f"[::1]:{self.plane.port}", f"Basic {login}")})

    def test_a_server_that_the_authority_did_not_sign_gets_no_request(self):
        stranger, _ = self.plane.authority.issue("stranger", "/CN=stranger")
        replica = self.launch(cluster={"certificate-authority": str(stranger)})
        self.until_logged(replica, "certificate")
        self.assertEqual(replica.get("/readyz")[0], 503)
        self.assertEqual(self.requests(), [])

    def revoke(self, verb, group, resource):
        """Takes a resource out of Muster's ClusterRole. Returns a function that puts it back."""
        self.expects_forbidden = True
        role = reference("rbac.authorization.k8s.io/v1", "ClusterRole", "muster")
        granted = self.client.get(role)["rules"]

        def set_rules(rules):
            self.client.patch(role, {"rules": rules})
            self.until(lambda: self.is_allowed(verb, group, resource, "") == (rules == granted),
                       "the role to take effect")

        self.addCleanup(set_rules, granted)
        set_rules([rule for rule in granted if resource not in rule["resources"]])
        return functools.partial(set_rules, granted)

    def test_a_list_that_is_forbidden_is_named_and_nothing_is_decided_without_it(self):
        restore = self.revoke("list", "scheduling.k8s.io", "priorityclasses")
        self.create(node("a"), *labelled_gang("train", 1))
        replica = self.launch()
        self.until_logged(replica, "list", "priorityclasses")
        status, text = replica.get("/readyz")
        self.assertEqual(status, 503)
        self.assertIn("priorityclasses", text)
        self.assertEqual(replica.get("/healthz")[0], 200)
        self.assert_stays_bound("train", 0)
        restore()
        self.until_bound("train", 1, 60)

    def test_a_bind_that_is_forbidden_is_named(self):
        restore = self.revoke("create", "", "pods/binding")
        self.create(*rack("a", 2), *labelled_gang("train", 2))
        self.until_logged(self.start(config={"permitTimeout": "1s"}), "create", "pods/binding")
        restore()
        self.until_bound("train", 2, 60)
