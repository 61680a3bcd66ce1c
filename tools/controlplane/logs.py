"""The part of the stand-in kubelet that serves containers' logs, which the API server asks it for
over TLS at the address in a node's status."""

import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tools.controlplane.certificates import Authority
from tools.controlplane.client import Object

# Is given the namespace, the pod and the container. Returns each line with its RFC 3339 time.
Source = Callable[[str, str, str], list[tuple[str, str]]]


class LogServer:
    def __init__(self, authority: Authority, source: Source) -> None:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                namespace, pod, container = url.path.split("/")[2:]
                stamped = parse_qs(url.query).get("timestamps") == ["true"]
                body = "".join(f"{time} {line}\n" if stamped else f"{line}\n"
                               for time, line in source(namespace, pod, container)).encode()
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(*authority.issue("kubelet", "/CN=kubelet"))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def attach(self, node: Object) -> Object:
        """Returns the node, with this server as its kubelet."""
        return node | {"status": node["status"] | {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._server.server_port}}}}

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
