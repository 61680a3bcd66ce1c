"""`muster plan` on a large fleet, against the time that Python takes only to parse the same file.
Fails if it is slower."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tools.controlplane import objects
from tools.controlplane.client import Object
from tools.controlplane.muster import PROGRAM

NOW = "2026-01-15T12:00:00Z"
REPEATS = 3
# Pods, and GPUs for each.
WAITING = [(1, 1)] * 30 + [(1, 2), (1, 4), (1, 8)] * 8 + [(2, 8), (4, 8), (8, 4), (8, 8)] * 2 + [
    (16, 8), (64, 8)]


def gang(name: str, size: int, gpus: int, created: str, limit: str) -> list[Object]:
    group, *pods = objects.volcano_gang(name, size, gpus,
                                        annotations={"muster.dev/time-limit": limit})
    for obj in (group, *pods):
        obj["metadata"] |= {"namespace": "default", "creationTimestamp": created}
    for pod in pods:
        resources = pod["spec"]["containers"][0]["resources"]
        resources["requests"] = {"cpu": "1", **resources["limits"]}
        pod["metadata"]["ownerReferences"] = [{"apiVersion": "example.com/v1", "kind": "Trainer",
                                               "name": name, "uid": name, "controller": True}]
    return [group, *pods]


def fleet(node_count: int) -> Iterator[Object]:
    """Nodes that are two-thirds busy, and gangs that ask for half as much again as is free."""
    dice = random.Random(1)
    for n in range(node_count):
        yield objects.node(f"n{n}", labels={objects.RACK: f"r{n // 16}",
                                            "muster.dev/spine": f"s{n // 256}"})
    free, first = 8 * node_count, 0
    while first < node_count:
        size = min(dice.choice((1, 1, 2, 4, 16)), node_count - first)
        if gpus := dice.choice((0, 2, 4, 8, 8, 8, 8)):
            started = f"2026-01-15T{dice.randint(2, 10):02}:{dice.randrange(60):02}:00Z"
            group, *pods = gang(f"busy{first}", size, gpus, started, "12h")
            for n, pod in enumerate(pods, first):
                pod["spec"]["nodeName"] = f"n{n}"
                pod["status"] = {"phase": "Running", "startTime": started}
            yield from (group, *pods)
            free -= size * gpus
        first += size
    asked = 0
    while asked < 1.5 * free:
        size, gpus = dice.choice(WAITING)
        yield from gang(f"job{asked}", size, gpus, f"2026-01-15T11:{dice.randrange(40, 60)}:00Z",
                        dice.choice(("30m", "4h", "24h")))
        asked += size * gpus


def plan(path: Path) -> tuple[float, int]:
    """CPU seconds, and the pods placed."""
    before = os.times()
    printed = subprocess.run([PROGRAM, "plan", "-f", path, "-o", "json", "--now", NOW],
                             check=True, stdout=subprocess.PIPE).stdout
    after = os.times()
    return (after.children_user + after.children_system
            - before.children_user - before.children_system,
            sum(len(gang["pods"]) for gang in json.loads(printed)["gangs"]))


def parse(path: Path) -> float:
    """CPU seconds, up to the moment at which the result is dropped."""
    began = time.process_time()
    _tree = json.loads(path.read_text())  # noqa: F841
    return time.process_time() - began


def measure(node_count: int, path: Path) -> float:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List",
                                "items": list(fleet(node_count))}))
    runs = [(plan(path), parse(path)) for _ in range(REPEATS)]
    planning, placed = min(planned for planned, _ in runs)
    parsing = min(parsed for _, parsed in runs)
    print(f"{node_count:7} {path.stat().st_size / 2**20:9.0f} {placed:12} {planning:7.2f} "
          f"{parsing:11.2f} {planning / parsing:6.2f}", flush=True)
    return planning / parsing


def main() -> int:
    print(f"`muster plan -o json`, and Python's json.loads (CPU seconds, least of {REPEATS}).\n")
    print("  nodes  file MiB  pods placed    plan  json.loads  ratio")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [measure(count, Path(folder) / "fleet.json") for count in (5_000, 50_000)]
    return 0 if ratios[-1] <= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
