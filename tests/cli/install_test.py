import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.cli.case import CommandTest

OWN = {"reservations.muster.dev"}


def crds_in(manifests):
    return set(re.findall(r"kind: CustomResourceDefinition\nmetadata:\n  name: (\S+)", manifests))


class OldServer(BaseHTTPRequestHandler):
    """An empty cluster that allows everything, and has no API outside the core group."""

    def answer(self, status, body):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_GET(self):
        if self.path.startswith("/api/"):
            self.answer(200, {"metadata": {"resourceVersion": "1"}, "items": []})
        else:
            self.answer(404, {"kind": "Status", "code": 404})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(201, {"status": {"allowed": True}})

    def log_message(self, *_):
        pass


class InstallTest(CommandTest):
    def test_by_default_it_takes_over_nothing(self):
        manifests = self.muster("install").stdout
        self.assertEqual(crds_in(manifests), OWN)
        for absent in ("--take-over", "resourceNames:\n", "{{"):
            self.assertNotIn(absent, manifests)

    def test_says_that_there_is_no_image_unless_one_is_given(self):
        self.assertIn("no image is published", self.muster("install").stderr)
        done = self.muster("install", "--image", "example.com/muster:1")
        self.assertEqual(done.stderr, "")
        self.assertIn('image: "example.com/muster:1"\n', done.stdout)

    def test_adds_only_what_belongs_to_the_systems_that_are_named(self):
        done = self.muster("install", "--take-over=coscheduling", "--with-crds")
        self.assertEqual(crds_in(done.stdout), OWN | {"podgroups.scheduling.x-k8s.io"})
        self.assertEqual(re.findall(r"--take-over=(\w+)", done.stdout), ["coscheduling"])
        self.assertIn("- scheduler-plugins-scheduler\n", done.stdout)
        self.assertNotIn("vc-scheduler", done.stdout)

    def test_says_what_is_not_taken_over(self):
        done = self.muster("install", "--take-over=volcano", "--take-over=kueue")
        self.assertEqual(crds_in(done.stdout), OWN)
        self.assertIn("CronJobs, JobFlows and shared GPUs", done.stderr)

    def test_only_volcanos_take_over_may_make_pods(self):
        right = "resources: [pods]\n    verbs: [create]"
        self.assertNotIn(right, self.muster("install", "--take-over=kueue").stdout)
        self.assertIn(right, self.muster("install", "--take-over=volcano").stdout)

    def test_more_scheduler_names_keep_musters_own(self):
        manifests = self.muster("install", "--scheduler-name=batch").stdout
        self.assertEqual(re.findall(r"--scheduler-name=(\w+)", manifests), ["muster", "batch"])
        self.assert_refused(["install", "--scheduler-name=a b"], "--scheduler-name")

    def test_every_object_is_labelled_so_that_the_check_knows_it(self):
        for document in self.muster("install", "--take-over=all",
                                    "--with-crds").stdout.split("---\n")[1:]:
            self.assertIn("app.kubernetes.io/name: muster", document)

    def test_prints_the_crds_alone(self):
        done = self.muster("install", "--take-over=coscheduling", "--only-crds")
        self.assertEqual(re.findall(r"^kind: (.*)", done.stdout, re.MULTILINE),
                         ["CustomResourceDefinition"])
        self.assert_refused(["install", "--only-crds"], "add --take-over")

    def test_another_namespace_is_refused_and_not_ignored(self):
        for command in ("install", "uninstall"):
            self.assert_refused([command, "--muster-namespace=other"], "muster-system only")

    def test_the_check_needs_a_cluster(self):
        self.assert_refused(["install", "--check"], "kubeconfig")

    def test_the_check_refuses_a_server_that_is_too_old(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), OldServer)
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        config = self.write("config", json.dumps({
            "current-context": "old", "clusters": [{"name": "old", "cluster": {"server": url}}],
            "contexts": [{"name": "old", "context": {"cluster": "old"}}]}))
        self.assertIn("Obstacle: The API server is older than Kubernetes 1.30",
                      self.muster("install", "--check", "--kubeconfig", config, status=1).stdout)

    def test_uninstall_names_all_but_the_crds_with_the_webhooks_first(self):
        def objects(manifests):
            return re.findall(r"^kind: (\w+)\nmetadata:\n  name: (\S+)", manifests, re.MULTILINE)

        installed = objects(self.muster("install", "--take-over=all", "--with-crds").stdout)
        done = self.muster("uninstall")
        self.assertEqual(objects(done.stdout), [one for one in reversed(installed)
                                                if one[0] != "CustomResourceDefinition"])
        self.assertIn("WebhookConfiguration", objects(done.stdout)[0][0])
        self.assertIn("cannot tell which jobs this would strand", done.stderr)
        self.assertEqual(self.muster("uninstall", "--offline").stderr, "")
