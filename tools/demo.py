"""What `make demo` runs. Every figure of the cluster is read back from the API server."""

import json
import subprocess
import sys
import time
from collections import Counter

from tools import showcase
from tools.controlplane import muster
from tools.controlplane.client import Object, reference
from tools.controlplane.objects import GPU, RACK, job, node, pod, rack
from tools.controlplane.plane import ControlPlane
from tools.controlplane.programs import DownloadError
from tools.controlplane.workspace import wait_for

NODES = [*rack("r1", 3), *rack("r2", 3), *rack("r3", 2), node("r3-2", 6, {RACK: "r3"})]
RIVALS = ("llama", "mixtral")
RIVAL_PODS, RIVAL_GPUS = 32, 2
TRAINING_SECONDS = 5
STUCK_SECONDS = 8
REPLAY = ("simulate --trace examples/trace.csv --nodes 16 --gpus-per-node 8 --nodes-per-rack 4 "
          "--policy all")


def say(text: str = "") -> None:
    print(text, flush=True)


def gpus_of(member: Object) -> int:
    return int(member["spec"]["containers"][0]["resources"]["limits"][GPU])


def in_phase(plane: ControlPlane, name: str, phase: str) -> list[Object]:
    return [one for one in plane.kubelet.pods(name) if one["status"]["phase"] == phase]


def clear(plane: ControlPlane) -> None:
    plane.client.delete_all(reference("batch/v1", "Job"))
    plane.client.delete_all(reference("v1", "Pod"))
    wait_for(lambda: not plane.kubelet.pods(), "the pods to go")


def progress(plane: ControlPlane, name: str, finished: list[str]) -> str:
    if name in finished:
        return f"{name:8}finished"
    running = len(in_phase(plane, name, "Running"))
    bar = "#" * (running // 2)
    return f"{name:8}[{bar:.<{RIVAL_PODS // 2}}] {running * RIVAL_GPUS:2} GPUs"


def finish(plane: ControlPlane, name: str) -> None:
    for member in plane.kubelet.pods(name):
        plane.kubelet.finish(member)
    wait_for(lambda: len(in_phase(plane, name, "Succeeded")) == RIVAL_PODS, f"{name} to finish")


def race(plane: ControlPlane, scheduler: str) -> list[str]:
    """Submits both jobs, and prints each state that lasts, until both finish or nothing moves. As
    in real training, a job gets on only while all its pods run. Returns those that finished."""
    for name in RIVALS:
        manifest = job(name, RIVAL_PODS, RIVAL_GPUS)
        manifest["spec"]["template"]["spec"]["schedulerName"] = scheduler
        plane.client.create(manifest)
    began = changed = time.monotonic()
    wait_for(lambda: len(plane.kubelet.pods()) == len(RIVALS) * RIVAL_PODS
             and in_phase(plane, "", "Running"), "the Jobs' pods", 60)
    finished: list[str] = []
    seen = shown = ""
    while True:
        line = "   ".join(f"{progress(plane, name, finished):34}" for name in RIVALS).rstrip()
        if line != seen:
            seen, changed = line, time.monotonic()
        lasted = time.monotonic() - changed
        over = len(finished) == len(RIVALS) or lasted > STUCK_SECONDS
        if line != shown and (over or lasted > 1):
            say(f"   {changed - began:4.1f} s   {line}")
            shown = line
        if over:
            return finished
        for name in RIVALS:
            if len(in_phase(plane, name, "Running")) == RIVAL_PODS and lasted > TRAINING_SECONDS:
                finish(plane, name)
                finished.append(name)
                break  # The other may start at once, and has its own time to train.
        time.sleep(0.1)


def under_kube_scheduler(plane: ControlPlane) -> None:
    say(f"1. Two Jobs of {RIVAL_PODS * RIVAL_GPUS} GPUs arrive together, under kube-scheduler.")
    scheduler = plane.start_kube_scheduler()
    plane.client.create(pod("probe", 0, scheduler="default-scheduler"))
    wait_for(plane.kubelet.placed, "kube-scheduler to start", 60)
    clear(plane)
    if finished := race(plane, "default-scheduler"):
        say(f"   This time {finished[0]} happened to get in first, so there was no deadlock.")
    else:
        held = sum(map(gpus_of, in_phase(plane, "", "Running")))
        say(f"   Deadlock: {held} GPUs are held, neither job is whole, and nothing has moved for "
            f"{STUCK_SECONDS} s.")
    scheduler.kill()
    clear(plane)


def under_muster(plane: ControlPlane) -> None:
    say("2. The same two Jobs, with schedulerName: muster.")
    finished = race(plane, "muster")
    if len(finished) < len(RIVALS):
        raise RuntimeError("a job did not finish under Muster")
    say(f"   {finished[0]} ran whole and finished, and then {finished[1]} did.")
    clear(plane)


def show_racks(plane: ControlPlane) -> None:
    rows: dict[str, str] = {}
    for one in plane.client.items(reference("v1", "Node")):
        name, labels = one["metadata"]["name"], one["metadata"]["labels"]
        used: Counter[str] = Counter()
        for member in in_phase(plane, "", "Running"):
            if member["spec"]["nodeName"] == name:
                used[member["metadata"]["name"][0]] += gpus_of(member)
        gpus = "".join(used.elements()).ljust(int(one["status"]["allocatable"][GPU]), ".")
        rows[labels[RACK]] = rows.get(labels[RACK], "") + f" [{gpus}]"
    for name, row in rows.items():
        say(f"   rack {name}{row}")


def in_one_rack(plane: ControlPlane) -> None:
    say("3. Services (s) take a few GPUs. Then a Job of three whole nodes (t) arrives.")
    plane.client.create(pod("service-0", 2, spec={"nodeName": "r1-1"}),
                        pod("service-1", 1, spec={"nodeName": "r3-2"}))
    tuning = job("tuning", 3)
    plane.client.create(tuning)
    wait_for(lambda: len(in_phase(plane, "tuning", "Running")) == 3, "the Job to start")
    show_racks(plane)
    placement = wait_for(lambda: muster.placement(plane, tuning), "its placement")
    say(f"   It is within one {placement['within']}. The Job's annotation:")
    say(f"   muster.dev/placement: {json.dumps(placement)}")


def why_it_waits(plane: ControlPlane) -> None:
    say("4. Another Job of three nodes insists on one rack (muster.dev/topology-required: rack).")
    plane.client.create(job("vision", 3, annotations={"muster.dev/topology-required": "rack"}))

    def messages() -> list[str]:
        found = [condition["message"] for member in plane.kubelet.pods("vision")
                 for condition in member["status"].get("conditions", [])
                 if condition["type"] == "PodScheduled" and condition["status"] == "False"]
        return found if len(found) == 3 and len(set(found)) == 1 else []

    message = wait_for(messages, "its pods to say why they wait")[0]
    say(f"   It holds {len(plane.kubelet.placed('vision'))} nodes, and its pods say why it waits:")
    say(f"   {message}")


def compare_policies() -> None:
    say("5. The cluster is gone. Without one, five invented days are replayed under each policy:")
    say(f"   build/muster {REPLAY}\n")
    say(subprocess.run([muster.PROGRAM, *REPLAY.split()], check=True, stdout=subprocess.PIPE,
                       text=True).stdout)
    say("Add --report report.html for charts. To try Muster yourself, see docs/getting-started.md.")


def main(stays: bool) -> None:
    say("Starting a real etcd, kube-apiserver and kube-controller-manager on loopback.")
    say("The nodes are stood in for: no container runs, and no GPU is needed.")
    with ControlPlane() as plane:
        plane.client.create(*NODES)
        plane.apply(muster.manifests())
        replica = muster.Replica(plane).wait_until_ready()
        nodes = plane.client.items(reference("v1", "Node"))
        gpus = sum(int(one["status"]["allocatable"][GPU]) for one in nodes)
        say(f"The cluster has {gpus} GPUs on {len(nodes)} nodes.")
        for act in (under_kube_scheduler, under_muster, in_one_rack, why_it_waits):
            say()
            act(plane)
        if stays:
            say()
            clear(plane)
            plane.client.delete_all(reference("v1", "Node"))
            showcase.stay(plane, replica)
    say()
    compare_policies()


if __name__ == "__main__":
    try:
        main("--stay" in sys.argv)
    except KeyboardInterrupt:
        sys.exit(130)
    except (DownloadError, RuntimeError, TimeoutError) as error:
        sys.exit(f"demo: {error}")
