"""A small busy cluster as manifests, for the tests of `queue` and `explain`."""

import json

from tools.controlplane.objects import GPU, RACK, labelled_gang, node

NOON = "2026-01-15T12:00:00Z"


def racks(**sizes):
    """The nodes r1-0, r1-1 and so on, two racks to a spine."""
    return [node(f"{name}-{index}", labels={RACK: name, "muster.dev/spine": f"s{number // 2 + 1}"})
            for number, (name, size) in enumerate(sizes.items()) for index in range(size)]


def gang(name, size, gpus=8, *, at="11:50", on=(), namespace="default", spec=None, **notes):
    """A gang that was made `at` that time, and has run `on` those nodes since. Each of `notes` is
    an annotation under muster.dev/."""
    annotations = {f"muster.dev/{key.replace('_', '-')}": value for key, value in notes.items()}
    pods = labelled_gang(name, size, gpus, annotations=annotations, spec=spec)
    time = f"2026-01-15T{at}:00Z"
    for pod in pods:
        pod["metadata"] |= {"namespace": namespace, "creationTimestamp": time}
    for pod, node_name in zip(pods, on):
        pod["spec"]["nodeName"] = node_name
        pod["status"] = {"phase": "Running", "startTime": time}
    return pods


def as_list(*groups):
    return json.dumps({"apiVersion": "v1", "kind": "List",
                       "items": [one for group in groups for one in group]})


def busy(late=None):
    """Three racks of two nodes, of which r1-1 and r2-1 are free. `large` is promised r1 at 13:00,
    and `late`, which asks for both free nodes, waits behind it."""
    return as_list(
        racks(r1=2, r2=2, r3=2),
        gang("short", 1, at="11:00", on=["r1-0"], time_limit="2h"),
        gang("long", 3, at="10:00", on=["r2-0", "r3-0", "r3-1"], namespace="lab", time_limit="9h"),
        gang("large", 2, at="11:10", topology_required="rack", time_limit="3h"),
        late or gang("late", 2, at="11:55"))


def in_queues():
    """Two Volcano queues under `lab`. `full` is at its ceiling, which keeps `more` waiting."""
    def queue(name, **spec):
        return {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue",
                "metadata": {"name": name}, "spec": spec}

    def queued(name, queue_name, size, **options):
        pods = gang(name, size, **options)
        for pod in pods:
            pod["metadata"]["labels"] = {}
            pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] = name
        return [queue(name, minMember=size, queue=queue_name) | {"kind": "PodGroup"}, *pods]

    return as_list(
        racks(r1=6),
        [queue("lab"), queue("full", parent="lab", deserved={GPU: 8}, capability={GPU: 24}),
         queue("spare", parent="lab", deserved={GPU: 16})],
        queued("first", "full", 2, at="11:00", on=["r1-0", "r1-1"], time_limit="5h"),
        queued("other", "spare", 1, at="11:00", on=["r1-2"], time_limit="2h"),
        queued("more", "full", 2))
