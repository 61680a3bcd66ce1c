"""A stand-in for every node's kubelet. It starts each bound pod, and removes each deleted one. Like
a real one, it fails a pod that does not fit its node; it also keeps a list of those.

A pod runs until finish() is called. With the annotation STOP_SECONDS it takes that long to
terminate, and with NEVER_STARTS it stays Pending, as when its image cannot be pulled.
"""

import string
import threading
import time
from collections import Counter

from tools.controlplane.client import ApiError, Client, Object

NEVER_STARTS = "stand-in.muster.dev/never-starts"
STOP_SECONDS = "stand-in.muster.dev/stop-seconds"
SUFFIXES = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12,
            "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


def thousandths(quantity: str) -> int:
    """Reads a quantity in the API server's canonical form: a whole number and a suffix."""
    number = quantity.rstrip(string.ascii_letters)
    suffix = quantity.removeprefix(number)
    return int(number) * (1 if suffix == "m" else SUFFIXES[suffix] * 1000)


def requests(pod: Object) -> Counter[str]:
    """What a running pod holds, in thousandths: its containers, sidecars and overhead."""
    spec = pod["spec"]
    sidecars = [one for one in spec.get("initContainers", []) if one.get("restartPolicy")]
    parts = [one["resources"].get("requests", {}) for one in spec["containers"] + sidecars]
    total: Counter[str] = Counter(pods=1000)
    for part in [*parts, spec.get("overhead", {})]:
        total.update({name: thousandths(amount) for name, amount in part.items()})
    return total


def holds_room(pod: Object) -> bool:
    return "nodeName" in pod["spec"] and pod["status"]["phase"] in ("Pending", "Running")


def pod_path(pod: Object) -> str:
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Kubelet:
    def __init__(self, client: Client) -> None:
        self.starts: list[tuple[str, str]] = []  # Each pod that was seen bound, and its node.
        self.overcommits: list[str] = []
        self.broken_nodes: set[str] = set()  # They refuse every pod.
        self._client = client
        self._pods: dict[str, Object] = {}  # By UID, as last seen.
        self._stopped = threading.Event()
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def pods(self, prefix: str = "", namespace: str = "default") -> list[Object]:
        """The pods whose names begin with `prefix`, in order of name."""
        chosen = [pod for pod in self._pods.copy().values()
                  if pod["metadata"]["namespace"] == namespace
                  and pod["metadata"]["name"].startswith(prefix)]
        return sorted(chosen, key=lambda pod: str(pod["metadata"]["name"]))

    def placed(self, prefix: str = "", namespace: str = "default") -> dict[str, str]:
        """The node of each of those pods that holds room."""
        return {pod["metadata"]["name"]: pod["spec"]["nodeName"]
                for pod in self.pods(prefix, namespace) if holds_room(pod)}

    def finish(self, pod: Object, phase: str = "Succeeded") -> None:
        self._set_status(pod, {"phase": phase,
                               "conditions": [{"type": "Ready", "status": "False"}]})

    def _follow(self) -> None:
        while not self._stopped.is_set():
            try:
                self._list_and_watch()
            except ApiError:
                self._stopped.wait(0.2)

    def _list_and_watch(self) -> None:
        listed = self._client.call("GET", "/api/v1/pods")
        present = {pod["metadata"]["uid"] for pod in listed["items"]}
        self._pods = {uid: pod for uid, pod in self._pods.items() if uid in present}
        for pod in sorted(listed["items"], key=holds_room):  # Those that freed room go first.
            self._observe(pod)
        for event in self._client.watch("/api/v1/pods", listed["metadata"]["resourceVersion"]):
            if event.get("type") in ("ADDED", "MODIFIED"):
                self._observe(event["object"])
            elif event.get("type") == "DELETED":
                self._pods.pop(event["object"]["metadata"]["uid"], None)

    def _observe(self, pod: Object) -> None:
        metadata = pod["metadata"]
        before = self._pods.get(metadata["uid"], {"spec": {}, "metadata": {}})
        if holds_room(pod) and "nodeName" not in before["spec"]:
            self._admit(pod)
        self._pods[metadata["uid"]] = pod
        if "deletionTimestamp" in metadata and "deletionTimestamp" not in before["metadata"]:
            seconds = float(metadata.get("annotations", {}).get(STOP_SECONDS, 0))
            timer = threading.Timer(seconds, self._remove, [pod])
            timer.daemon = True
            timer.start()

    def _admit(self, pod: Object) -> None:
        name, node = pod["metadata"]["name"], pod["spec"]["nodeName"]
        lacking = self._lacking(pod, node)
        self.starts.append((name, node))
        if lacking:
            self.overcommits.append(f"{name} does not fit {node}: out of {lacking}")
            self._set_status(pod, {"phase": "Failed", "reason": f"OutOf{lacking}"})
        elif node in self.broken_nodes:
            self._set_status(pod, {"phase": "Failed", "reason": "UnexpectedAdmissionError"})
        elif NEVER_STARTS not in pod["metadata"].get("annotations", {}):
            self._set_status(pod, {"phase": "Running", "startTime": timestamp(),
                                   "conditions": [{"type": "Ready", "status": "True"}]})

    def _lacking(self, pod: Object, node: str) -> str | None:
        """The first resource of which `node` has too little for `pod`."""
        try:
            room = self._client.call("GET", f"/api/v1/nodes/{node}")["status"]["allocatable"]
        except ApiError as error:
            if error.status != 404:
                raise
            return None  # The node was removed meanwhile.
        wanted = requests(pod)
        used = sum((requests(other) for other in self._pods.values()
                    if holds_room(other) and other["spec"]["nodeName"] == node), wanted)
        return next((name for name in wanted
                     if used[name] > thousandths(room.get(name, "0"))), None)

    def _remove(self, pod: Object) -> None:
        if holds_room(pod):
            self.finish(pod, "Failed")  # As when a container is killed by SIGTERM.
        self._write("DELETE", pod_path(pod), "application/json",
                    {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}})

    def _set_status(self, pod: Object, status: Object) -> None:
        self._write("PATCH", f"{pod_path(pod)}/status", "application/strategic-merge-patch+json",
                    {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status})

    def _write(self, method: str, path: str, content_type: str, body: Object) -> None:
        """Tries until the server answers. It refuses if the pod is gone or was replaced."""
        while not self._stopped.is_set():
            try:
                self._client.call(method, path, body, content_type)
                return
            except ApiError as error:
                if error.status in (404, 409, 422):
                    return
                self._stopped.wait(0.2)
