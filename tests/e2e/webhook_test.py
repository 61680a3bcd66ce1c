"""The webhook server, called by the real API server and by clients that misbehave."""

import base64
import http.client
import socket
import ssl
from contextlib import closing, suppress

from tests.e2e.case import ClusterTest
from tools.controlplane import muster
from tools.controlplane.client import reference
from tools.controlplane.objects import job, labelled_gang, node, pod

SECRET = reference("v1", "Secret", "muster-webhook", muster.NAMESPACE)
CONFIGURATION = reference("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
                          "muster")
HEAD = b"POST /guard-gangs HTTP/1.1\r\nHost: muster\r\nContent-Length: %d\r\n\r\n"


class WebhookTest(ClusterTest):
    def bundle(self):
        hook = self.client.get(CONFIGURATION)["webhooks"][0]
        return base64.b64decode(hook["clientConfig"]["caBundle"]).decode()

    def connect(self, replica):
        """A connection that trusts only what the API server does."""
        plain = socket.create_connection(("127.0.0.1", replica.webhook_port), timeout=30)
        tls = ssl.create_default_context(cadata=self.bundle())
        return self.enterContext(tls.wrap_socket(plain, server_hostname="127.0.0.1"))

    def certificate(self, replica):
        with self.connect(replica) as link:
            return link.getpeercert(binary_form=True)

    def status_of(self, replica, request):
        with self.connect(replica) as link, closing(http.client.HTTPResponse(link)) as reply:
            link.sendall(request)
            reply.begin()
            return reply.status

    def test_replicas_share_a_certificate_and_replace_it_without_a_gap(self):
        replicas = self.start_with_webhooks(), self.start(webhook=True)
        first = self.certificate(replicas[0])
        self.assertEqual(self.certificate(replicas[1]), first)
        self.client.delete(SECRET)

        def is_replaced():
            self.assertTrue(self.is_guarded())
            return first not in map(self.certificate, replicas)

        self.until(is_replaced, "both replicas to show a new certificate")
        self.assertEqual(*map(self.certificate, replicas))
        self.assertEqual(replicas[0].stop(), 0)
        self.until(self.is_guarded, "the other replica to answer")

    def test_an_outage_blocks_nothing_that_is_not_musters(self):
        self.start_with_webhooks().kill()
        other = job("other", 2)
        del other["spec"]["template"]["spec"]["schedulerName"]
        self.create(pod("plain", scheduler="default-scheduler"), pod("odd", scheduler="another"),
                    other)
        self.until(lambda: len(self.kubelet.pods()) == 4, "the pods to be made")
        self.client.patch(reference("v1", "Pod", "plain"), {"metadata": {"labels": {"a": "b"}}})

    def test_bad_requests_are_refused_while_gangs_are_scheduled(self):
        replica = self.start_with_webhooks()
        address = "127.0.0.1", replica.webhook_port
        silent = self.enterContext(socket.create_connection(address, timeout=30))
        slow = self.connect(replica)
        slow.sendall(HEAD % 100 + b"{")
        for request, status in [
            (HEAD % (5 << 20), 413),
            (HEAD % 3 + b"{]}", 400),
            (HEAD % 100000 + b"[" * 100000, 400),
            (b"GET /guard-gangs HTTP/1.1\r\n\r\n", 501),
            (b"\x00\xff\r\n\r\n", 400),
        ]:
            with self.subTest(request=request[:80]):
                self.assertEqual(self.status_of(replica, request), status)
        self.create(node("n0"), node("n1"), *labelled_gang("train", 2))
        self.until_bound("train", 2)
        self.assertEqual((slow.recv(1), silent.recv(1)), (b"", b""))
        self.assertTrue(self.is_guarded())

    def test_a_crowd_of_clients_does_not_keep_the_api_server_out(self):
        replica = self.start_with_webhooks()
        address = "127.0.0.1", replica.webhook_port
        crowd = [self.enterContext(socket.create_connection(address)) for _ in range(600)]
        for link in [self.connect(replica) for _ in range(12)]:
            with suppress(OSError):  # It is cut off, or makes room by having another cut off.
                link.sendall(HEAD % (4 << 20) + b" " * (3 << 20))
        self.assertEqual(crowd[0].recv(1), b"")
        self.assertEqual(self.status_of(replica, HEAD % 2 + b"{}"), 400)
        self.assertTrue(self.is_guarded())
