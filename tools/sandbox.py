"""A throwaway cluster to follow the manual on: a real control plane with the nodes of
examples/cluster.yaml, and no Muster yet. `make sandbox` keeps one up until Ctrl-C."""

import shlex
import signal
import sys
from contextlib import suppress

from tools.controlplane.muster import PROGRAM
from tools.controlplane.plane import ControlPlane
from tools.controlplane.programs import DownloadError

NODES = "examples/cluster.yaml"


def start() -> ControlPlane:
    plane = ControlPlane("namespace")  # So that Muster can be uninstalled.
    plane.kubectl("apply", "-f", NODES)
    return plane


def exports(plane: ControlPlane) -> str:
    """The command after which `muster` and `kubectl` reach the cluster."""
    programs = shlex.quote(f"{PROGRAM.parent}:{plane.programs}")
    return f'export KUBECONFIG={shlex.quote(str(plane.kubeconfig))} PATH={programs}:"$PATH"'


def main() -> None:
    print("Starting a real etcd, kube-apiserver and kube-controller-manager on loopback.")
    with suppress(KeyboardInterrupt), start() as plane:
        print(f"The cluster has the nodes of {NODES}. They are stood in for: a bound pod turns\n"
              f"Running, and no container runs. It stays until Ctrl-C. In another terminal:\n\n"
              f"   {exports(plane)}\n\nThen follow docs/getting-started.md.", flush=True)
        signal.pause()


if __name__ == "__main__":
    try:
        main()
    except (DownloadError, RuntimeError, TimeoutError) as error:
        sys.exit(f"sandbox: {error}")
