"""What stops `muster run` before it connects."""

import socket

from tests.cli.case import CommandTest

KUBECONFIG = """apiVersion: v1
kind: Config
current-context: dev
contexts:
  - {name: dev, context: {cluster: dev, user: me}}
clusters:
  - {name: dev, cluster: {server: "https://127.0.0.1:PORT"}}
users:
  - {name: me, user: {token: hunter2}}
"""


class RunTest(CommandTest):
    def setUp(self):
        super().setUp()
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        self.port = listener.getsockname()[1]
        self.kubeconfig = KUBECONFIG.replace("PORT", str(self.port))
        self.run_with = ("run", "--kubeconfig", self.write("good", self.kubeconfig))

    def test_a_missing_kubeconfig_is_named(self):
        self.assert_refused(["run", "--kubeconfig=absent"], "absent", "No such file")
        self.assert_refused(["run"], "absent", KUBECONFIG="absent")
        self.assert_refused([*self.run_with, "--context=prod"], "prod", "good")

    def test_a_wrong_kubeconfig_is_named_without_its_credentials(self):
        for name, old, new, *words in [
            ("broken YAML", "hunter2}}", "hunter2}", "wrong:"),
            ("no context", "current-context: dev", "", "context"),
            ("no cluster", "cluster: dev,", "cluster: prod,", "prod"),
            ("no user", "user: me", "user: you", "you"),
            ("no server", "server:", "tls-server-name:", "server"),
            ("an absent CA", "server:", "certificate-authority: ca.pem, server:", "ca.pem"),
            ("bad base64", "token:", "client-certificate-data: '!', client-key-data:", "-data"),
        ]:
            with self.subTest(name):
                wrong = self.write("wrong", self.kubeconfig.replace(old, new))
                message = self.assert_refused(["run", "--kubeconfig", wrong], "wrong", *words)
                self.assertNotIn("hunter2", message)

    def test_a_bad_config_is_named(self):
        config = self.write("config.yaml", "pausd: true\n")
        self.assert_refused([*self.run_with, "--config", config], "config.yaml: line 1:", "pausd")
        self.assert_refused([*self.run_with, "--config", "absent.yaml"], "absent.yaml")

    def test_a_file_that_cannot_take_the_trace_is_named_and_left_alone(self):
        notes = self.write("notes.csv", "a,b\n1,2\n")
        self.assert_refused([*self.run_with, "--record", notes], "--record", "notes.csv")
        self.assertEqual((self.folder / notes).read_text(), "a,b\n1,2\n")
        self.assert_refused([*self.run_with, "--record=absent/t.csv"], "absent/t.csv", "No such")

    def test_an_address_that_cannot_be_served_is_named(self):
        self.assert_refused([*self.run_with, "--listen=127.0.0.1:http!"], "--listen")
        done = self.muster(*self.run_with, f"--listen=127.0.0.1:{self.port}", status=1)
        self.assertIn(f"127.0.0.1:{self.port}", done.stderr)
        self.assertIn("in use", done.stderr)
        self.assert_refused([*self.run_with, "--page=on"], "--page", "ADDR:PORT")
