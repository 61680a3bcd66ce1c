"""A small Kubernetes client. An object is a dict, which may be as little as a reference: its
apiVersion, kind and metadata. Any thread may use it."""

import http.client
import json
import queue
import ssl
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import urlencode

Object = dict[str, Any]


class ApiError(Exception):
    def __init__(self, request: str, status: int, text: str) -> None:
        super().__init__(f"{request}: {status} {text[:500]}")
        self.status = status  # 0 if no answer came.


def reference(api_version: str, kind: str, name: str = "", namespace: str = "default") -> Object:
    """Names an object or, with no name, all of a kind. Cluster-wide kinds ignore `namespace`."""
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


class Client:
    def __init__(self, port: int, tls: ssl.SSLContext) -> None:
        self._port, self._tls = port, tls
        self._idle: queue.SimpleQueue[http.client.HTTPSConnection] = queue.SimpleQueue()
        self._resources: dict[tuple[str, str], Object] = {}

    def _connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, timeout=120, context=self._tls)

    def disconnect(self) -> None:
        """Closes the connections that are kept alive. Later calls open new ones."""
        while not self._idle.empty():
            self._idle.get().close()

    def call(self, method: str, path: str, body: Object | None = None,
             content_type: str = "application/json") -> Object:
        try:
            connection = self._idle.get_nowait()
        except queue.Empty:
            connection = self._connect()
        try:
            connection.request(method, path, None if body is None else json.dumps(body),
                               {"Content-Type": content_type})
            reply = connection.getresponse()
            text = reply.read().decode()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ApiError(f"{method} {path}", 0, str(error)) from None
        self._idle.put(connection)
        if reply.status >= 300:
            raise ApiError(f"{method} {path}", reply.status, text)
        return dict(json.loads(text)) if text.startswith("{") else {}

    def answers(self, path: str) -> bool:
        try:
            self.call("GET", path)
        except ApiError:
            return False
        return True

    def watch(self, path: str, version: str, fields: str = "",
              accept: str = "application/json") -> Iterator[Object]:
        """Yields the events after `version` of the objects that the selector `fields` matches,
        until the server ends the watch."""
        query = urlencode({"watch": 1, "resourceVersion": version, "fieldSelector": fields})
        try:
            with closing(self._connect()) as connection:
                connection.request("GET", f"{path}?{query}", headers={"Accept": accept})
                yield from map(json.loads, connection.getresponse())
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ApiError(f"watch {path}", 0, str(error)) from None

    def path(self, obj: Object, named: bool = True) -> str:
        """The URL path of an object or of its collection, as discovery gives it."""
        version, kind, metadata = obj["apiVersion"], obj["kind"], obj["metadata"]
        path = "/api/v1" if version == "v1" else f"/apis/{version}"
        if (version, kind) not in self._resources:
            for resource in self.call("GET", path)["resources"]:
                if "/" not in resource["name"]:
                    self._resources[version, resource["kind"]] = resource
        resource = self._resources[version, kind]
        if resource["namespaced"]:
            path += f"/namespaces/{metadata.get('namespace', 'default')}"
        return f"{path}/{resource['name']}" + (f"/{metadata['name']}" if named else "")

    def create(self, *objects: Object) -> None:
        for obj in objects:
            self.call("POST", self.path(obj, named=False), obj)

    def get(self, obj: Object) -> Object:
        return self.call("GET", self.path(obj))

    def items(self, kind: Object) -> list[Object]:
        return list(self.call("GET", self.path(kind, named=False))["items"])

    def patch(self, obj: Object, change: Object, subresource: str = "") -> Object:
        return self.call("PATCH", f"{self.path(obj)}/{subresource}".rstrip("/"), change,
                         "application/merge-patch+json")

    def delete(self, *objects: Object) -> None:
        for obj in objects:
            self.call("DELETE", self.path(obj), {"propagationPolicy": "Background"})

    def delete_all(self, kind: Object) -> None:
        self.call("DELETE", self.path(kind, named=False),
                  {"propagationPolicy": "Background", "gracePeriodSeconds": 0})
