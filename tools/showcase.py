"""A busy cluster to look at: invented jobs come and go on 64 stood-in nodes, under the real Muster.
`make demo STAY=1` ends with it. To take the README's picture of the page:

    python3 -m tools.showcase docs/page.png
"""

import itertools
import random
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tools.browser import Browser
from tools.controlplane import muster
from tools.controlplane.client import Object, reference
from tools.controlplane.objects import RACK, job, node
from tools.controlplane.plane import ControlPlane
from tools.controlplane.workspace import wait_for
from tools.sandbox import exports

TEAMS = ("language", "vision", "speech")
TASKS = ("pretrain", "finetune", "distill", "sweep", "eval", "embed", "ablate")
# Pods, GPUs each, and the time limit.
SIZES = [(1, 1, "30m"), (1, 2, "1h"), (2, 3, "2h"), (1, 4, "4h"), (2, 8, "90m"), (3, 6, "3h"),
         (4, 8, "6h"), (6, 8, "8h"), (8, 8, "12h"), (12, 8, "1d")]
RUNNING_AT_FIRST = 15
WAITING_MOST = 4
STEP_SECONDS = 4


def add_nodes(plane: ControlPlane) -> None:
    plane.client.create(*(reference("v1", "Namespace", team) for team in TEAMS))
    for rack, index in itertools.product(range(8), range(8)):
        labels = {RACK: f"r{rack + 1}", "muster.dev/spine": f"s{rack // 4 + 1}"}
        plane.client.create(node(f"r{rack + 1}-{index}", labels=labels))
    plane.client.patch(reference("v1", "Node", "r8-7"), {"spec": {"unschedulable": True}})


def invent_jobs(dice: random.Random) -> Iterator[Object]:
    for number in itertools.count(1):
        pods, gpus, limit = dice.choice(SIZES)
        notes = {"muster.dev/time-limit": limit}
        if 4 <= pods <= 8 and number > RUNNING_AT_FIRST:
            notes["muster.dev/topology-required"] = "rack"
        invented = job(f"{dice.choice(TASKS)}-{number}", pods, gpus, annotations=notes)
        invented["metadata"]["namespace"] = dice.choice(TEAMS)
        yield invented


def members(plane: ControlPlane, one: Object) -> list[Object]:
    return plane.kubelet.pods(f"{one['metadata']['name']}-", one["metadata"]["namespace"])


def runs(plane: ControlPlane, one: Object) -> bool:
    return any("nodeName" in pod["spec"] for pod in members(plane, one))


def keep_busy(plane: ControlPlane) -> Iterator[None]:
    """At each step a job arrives, or if enough wait, one ends."""
    dice = random.Random(3)
    arrivals = invent_jobs(dice)
    jobs = list(itertools.islice(arrivals, RUNNING_AT_FIRST))
    add_nodes(plane)
    plane.client.create(*jobs)
    while True:
        yield
        running = [one for one in jobs if runs(plane, one)]
        if len(jobs) - len(running) < WAITING_MOST:
            jobs.append(next(arrivals))
            plane.client.create(jobs[-1])
        elif running:
            ended = dice.choice(running)
            plane.client.delete(ended)
            jobs.remove(ended)


def stay(plane: ControlPlane, replica: muster.Replica) -> None:
    """Keeps an empty cluster busy until Ctrl-C."""
    print(f"Jobs now come and go on a larger cluster, until you press Ctrl-C. Open\n\n"
          f"   http://127.0.0.1:{replica.page_port}/\n\nor, in another terminal:\n\n"
          f"   {exports(plane)}\n   muster queue -A --watch\n"
          f"   muster explain NAMESPACE/GANG", flush=True)
    for _ in keep_busy(plane):
        replica.check_alive()
        time.sleep(STEP_SECONDS)


def take_picture(path: Path) -> None:
    with ControlPlane() as plane, closing(Browser()) as browser:
        plane.apply(muster.manifests())
        replica = muster.Replica(plane).wait_until_ready()
        browser.open(f"http://127.0.0.1:{replica.page_port}/")
        for step, _ in enumerate(keep_busy(plane)):
            time.sleep(STEP_SECONDS)
            if step > 20 and browser.each(".stack .held") and browser.each(".stack .free"):
                break
        browser.click("#queue .gang")
        wait_for(lambda: browser.each("#gang h2"), "the first gang in line")
        browser.screenshot(path)


if __name__ == "__main__":
    take_picture(Path(sys.argv[1]))
