"""Muster on the control plane, with the rights that `muster install` grants and no more."""

import http.client
import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from tools.controlplane.client import Object
from tools.controlplane.plane import ControlPlane
from tools.controlplane.workspace import wait_for

PROGRAM = Path(os.environ.get("MUSTER", "build/muster")).resolve()
NAMESPACE = "muster-system"


def manifests(*flags: str, webhooks: bool = False) -> str:
    """What `muster install` prints. The webhook configurations are left out unless asked for,
    since they need a replica that serves them."""
    printed = subprocess.run([PROGRAM, "install", *flags], check=True, capture_output=True,
                             text=True).stdout
    return "\n---\n".join(document for document in printed.split("\n---\n")
                          if webhooks or "WebhookConfiguration\n" not in document)


def mint_token(plane: ControlPlane) -> str:
    """A new token of Muster's ServiceAccount."""
    path = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/muster/token"
    return str(plane.client.call("POST", path, {"spec": {}})["status"]["token"])


def placement(plane: ControlPlane, group: Object) -> Object:
    """The placement that Muster wrote on a PodGroup or Job; empty if there is none yet."""
    annotations = plane.client.get(group)["metadata"].get("annotations", {})
    return dict(json.loads(annotations.get("muster.dev/placement", "{}")))


class Replica:
    """One `muster run`. Without `user`, it logs in with a token of its ServiceAccount. `launcher`
    is a command that sets the scene for it and then executes its arguments. With `webhook` it
    serves the webhooks, at `webhook_port`."""

    def __init__(self, plane: ControlPlane, *flags: str, config: Object | str = "",
                 user: Object | None = None, cluster: Object | None = None,
                 in_cluster: bool = False, launcher: Sequence[str] = (),
                 environment: Mapping[str, str] | None = None, webhook: bool = False,
                 program: Path = PROGRAM):
        self._workspace = plane.workspace
        self._port = plane.workspace.reserve_port()
        self.page_port = plane.workspace.reserve_port()
        self._name = f"muster-{self._port}"
        if webhook:
            self.webhook_port = plane.workspace.reserve_port()
            flags = (f"--webhook=127.0.0.1:{self.webhook_port}", *flags)
        if not in_cluster:
            user = user or {"token": mint_token(plane)}
            kubeconfig = plane.write_kubeconfig(self._name, user, cluster)
            flags = (f"--kubeconfig={kubeconfig}", *flags)
        self.process = plane.workspace.spawn(
            self._name, *launcher, program, "run", f"--listen=[127.0.0.1]:{self._port}",
            f"--page=:{self.page_port}", f"--config={self.configure(config)}", *flags,
            environment=environment)

    def configure(self, config: Object | str) -> Path:
        text = config if isinstance(config, str) else json.dumps(config)
        return self._workspace.write(f"{self._name}.yaml", text)

    def log(self) -> str:
        return self._workspace.log(self._name)

    def check_alive(self) -> None:
        """Fails, once, if it has ended other than by stop() or kill()."""
        if self.process.returncode is None and self.process.poll() is not None:
            raise RuntimeError(f"muster ended with {self.process.returncode}:\n{self.log()}")

    def get(self, path: str) -> tuple[int, str]:
        """The status and the text of one of its pages; 0 if it does not answer."""
        self.check_alive()
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=10)) as link:
                link.request("GET", path)
                reply = link.getresponse()
                return reply.status, reply.read().decode()
        except OSError:
            return 0, ""

    def wait_until_ready(self) -> "Replica":
        wait_for(lambda: self.get("/readyz")[0] == 200, "Muster to be ready", 60)
        return self

    def metric(self, prefix: str) -> float:
        """The sum of the samples that begin with `prefix`."""
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
