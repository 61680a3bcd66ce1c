"""Muster beside kube-scheduler and a client that only binds, each on a fresh control plane with the
same nodes and waiting pods, and none with a rate limit. Then, on the same cluster, how long a new
gang or pod waits for its first bind. It takes minutes, and needs a quiet machine."""

import argparse
import json
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tools.controlplane import muster, objects
from tools.controlplane.client import ApiError, Object
from tools.controlplane.plane import ControlPlane
from tools.controlplane.workspace import Process, wait_for

T = TypeVar("T")

BINDS_ALONE, PEER, MUSTER = CONTENDERS = ("binds alone", "kube-scheduler", "muster")
PODS = "/api/v1/namespaces/default/pods"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
RACK_SIZE = 16
GANG_SIZE = 32
POD_GPUS = 2
LATE_ARRIVALS = 200
LATE_GANG_SIZE = 8


@dataclass
class Lap:
    rate: float
    cpu_seconds: float = 0
    peak_mib: float = 0
    in_one_rack: float = 0
    delays: list[float] = field(default_factory=list)


class Binds:
    """When a watch showed each pod to be bound. The server ends a watch that falls behind, and it
    is then resumed where it was."""

    def __init__(self, plane: ControlPlane) -> None:
        self.times: dict[str, float] = {}
        self._client = plane.client
        self._version = plane.client.call("GET", f"{PODS}?limit=1")["metadata"]["resourceVersion"]
        self._stopped = False
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        while not self._stopped:
            with suppress(ApiError):
                for event in self._client.watch(PODS, self._version, "spec.nodeName!=",
                                                METADATA_ONLY):
                    if event["type"] == "ADDED":
                        metadata = event["object"]["metadata"]
                        self.times[metadata["name"]] = time.monotonic()
                        self._version = metadata["resourceVersion"]
            time.sleep(0.05)

    def stop(self) -> None:
        self._stopped = True


def in_parallel(work: Callable[[T], object], items: Iterable[T], threads: int) -> None:
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, items))


def populate(plane: ControlPlane, node_count: int, gang_count: int) -> list[str]:
    """Returns the names of the pods that wait."""
    plane.apply(muster.manifests("--image=muster", "--take-over=volcano", "--with-crds"),
                "--server-side")
    nodes = [objects.node(f"n{n}", labels={objects.RACK: f"r{n // RACK_SIZE}",
                                           "muster.dev/spine": f"s{n // 128}"})
             for n in range(node_count)]
    waiting = [obj for g in range(gang_count)
               for obj in objects.volcano_gang(f"g{g}", GANG_SIZE, POD_GPUS)]
    in_parallel(plane.client.create, nodes + waiting, 8)
    return [obj["metadata"]["name"] for obj in waiting if obj["kind"] == "Pod"]


def bind_all(plane: ControlPlane, names: list[str]) -> None:
    def bind(index: int) -> None:
        plane.client.call("POST", f"{PODS}/{names[index]}/binding", {
            "apiVersion": "v1", "kind": "Binding", "metadata": {"name": names[index]},
            "target": {"kind": "Node", "name": f"n{index * POD_GPUS // 8}"}})

    in_parallel(bind, range(len(names)), 32)


def start_peer(plane: ControlPlane) -> Process:
    config = plane.workspace.write("kube-scheduler.json", json.dumps({
        "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 1e5, "burst": 100_000},
        "leaderElection": {"leaderElect": False}, "profiles": [{"schedulerName": "muster"}]}))
    return plane.workspace.spawn(PEER, plane.programs / PEER, f"--config={config}",
                                 "--secure-port=0")


def usage(process: Process) -> tuple[float, float]:
    """CPU seconds so far, and peak resident MiB."""
    stat = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    status = Path(f"/proc/{process.pid}/status").read_text()
    return ((int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK"),
            int(status.partition("VmHWM:")[2].split()[0]) / 1024)


def share_in_one_rack(pods: list[Object]) -> float:
    racks: dict[str, set[int]] = {}
    for pod in pods:
        gang = pod["metadata"]["name"].rpartition("-")[0]
        racks.setdefault(gang, set()).add(int(pod["spec"]["nodeName"][1:]) // RACK_SIZE)
    return sum(len(used) == 1 for used in racks.values()) / len(racks)


def await_rest(plane: ControlPlane) -> None:
    """Waits until the scheduler has written its events."""
    def count() -> int:
        page = plane.client.call("GET", "/api/v1/events?limit=1")
        return int(page["metadata"].get("remainingItemCount", 0))

    last = -1
    while (now := count()) != last:
        last = now
        time.sleep(2)


def first_bind_delay(plane: ControlPlane, binds: Binds, arrival: list[Object]) -> float:
    """From when the request that creates the last pod is sent, to the first bind on the watch."""
    names = [obj["metadata"]["name"] for obj in arrival if obj["kind"] == "Pod"]
    plane.client.create(*arrival[:-1])
    sent = time.monotonic()
    plane.client.create(arrival[-1])
    wait_for(lambda: all(name in binds.times for name in names), f"{names[0]} to be bound")
    return min(binds.times[name] for name in names) - sent


def late_arrival(who: str, index: int) -> list[Object]:
    if who == MUSTER:
        return objects.volcano_gang(f"late{index}", LATE_GANG_SIZE, 1)
    return [objects.pod(f"late{index}", 1)]


def run_lap(who: str, node_count: int, gang_count: int) -> Lap:
    with ControlPlane(bare=True) as plane:
        names = populate(plane, node_count, gang_count)
        binds = Binds(plane)
        process = None
        time.sleep(2)
        if who == BINDS_ALONE:
            bind_all(plane, names)
        else:
            process = start_peer(plane) if who == PEER else muster.Replica(plane).process
        wait_for(lambda: len(binds.times) == len(names), f"{who}: {len(names)} binds", 600)
        lap = Lap((len(names) - 1) / (max(binds.times.values()) - min(binds.times.values())))
        if process:
            lap.cpu_seconds, lap.peak_mib = usage(process)
            lap.in_one_rack = share_in_one_rack(plane.client.call("GET", PODS)["items"])
            await_rest(plane)
            lap.delays = [first_bind_delay(plane, binds, late_arrival(who, index))
                          for index in range(min(LATE_ARRIVALS, gang_count))]
        binds.stop()
        return lap


def print_lap(who: str, lap: Lap) -> None:
    row = f"{who:15} {lap.rate:7.0f}"
    if lap.delays:
        percentiles = statistics.quantiles(lap.delays, n=100, method="inclusive")
        row += (f" {lap.cpu_seconds:7.2f} {lap.peak_mib:9.1f} {lap.in_one_rack:12.0%}"
                f" {percentiles[49] * 1000:10.1f} {percentiles[98] * 1000:8.1f}")
    print(row, flush=True)


def compare(alone: Lap, peer: Lap, ours: Lap) -> bool:
    share, speed = ours.rate / alone.rate, ours.rate / peer.rate
    cpu, memory = peer.cpu_seconds / ours.cpu_seconds, peer.peak_mib / ours.peak_mib
    print(f"\n{share:.0%} of the rate of binds alone (bar 80%). Against kube-scheduler: "
          f"{speed:.1f} times the rate (4), 1/{cpu:.0f} of the CPU (10), 1/{memory:.1f} of the "
          "memory (5).")
    return share >= 0.8 and speed >= 4 and cpu >= 10 and memory >= 5 and ours.in_one_rack == 1


def main() -> int:
    parser = argparse.ArgumentParser(description="Bind rate, cost and delay on a real API server.")
    parser.add_argument("--nodes", type=int, default=2000)
    parser.add_argument("--gangs", type=int, default=200, help=f"of {GANG_SIZE} pods each")
    parser.add_argument("--only", choices=CONTENDERS, help="run one lap, and compare nothing")
    given = parser.parse_args()
    if not 2 <= given.gangs <= given.nodes / 10:
        parser.error("--gangs must be from 2 to a tenth of --nodes")

    print(f"{given.gangs * GANG_SIZE} pods in gangs of {GANG_SIZE}, on {given.nodes} nodes. The "
          f"delay is that of a gang of {LATE_GANG_SIZE}, or kube-scheduler's of one pod.\n")
    print(f"{'':15}  pods/s   CPU s  peak MiB  in one rack  median ms  99th ms", flush=True)
    laps = []
    for who in [given.only] if given.only else CONTENDERS:
        laps.append(run_lap(who, given.nodes, given.gangs))
        print_lap(who, laps[-1])
    return 0 if given.only or compare(*laps) else 1


if __name__ == "__main__":
    sys.exit(main())
