"""Builders for the objects that the demo and the tests create."""

from tools.controlplane.client import Object

GPU = "nvidia.com/gpu"
RACK = "muster.dev/rack"


def node(name: str, gpus: int = 8, labels: dict[str, str] | None = None) -> Object:
    room = {"cpu": "64", "memory": "512Gi", "pods": "110", GPU: str(gpus)}
    return {
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
        "status": {"capacity": room, "allocatable": room,
                   "conditions": [{"type": "Ready", "status": "True"}]},
    }


def rack(name: str, size: int, gpus: int = 8) -> list[Object]:
    """The nodes NAME-0, NAME-1 and so on."""
    return [node(f"{name}-{index}", gpus, {RACK: name}) for index in range(size)]


def pod_spec(gpus: int = 8, scheduler: str = "muster") -> Object:
    resources = {"limits": {GPU: str(gpus)}}
    return {"schedulerName": scheduler, "restartPolicy": "Never",
            "containers": [{"name": "main", "image": "trainer", "resources": resources}]}


def pod(name: str, gpus: int = 8, *, scheduler: str = "muster",
        labels: dict[str, str] | None = None, annotations: dict[str, str] | None = None,
        spec: Object | None = None) -> Object:
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": name, "labels": labels or {}, "annotations": annotations or {}},
            "spec": pod_spec(gpus, scheduler) | (spec or {})}


def labelled_gang(name: str, size: int, gpus: int = 8, *, scheduler: str = "muster",
                  annotations: dict[str, str] | None = None,
                  spec: Object | None = None) -> list[Object]:
    """The pods NAME-0, NAME-1 and so on, with no controller."""
    annotations = {"muster.dev/min-members": str(size), **(annotations or {})}
    return [pod(f"{name}-{index}", gpus, scheduler=scheduler, labels={"muster.dev/gang": name},
                annotations=annotations, spec=spec) for index in range(size)]


def job(name: str, size: int, gpus: int = 8, *, annotations: dict[str, str] | None = None,
        pod_annotations: dict[str, str] | None = None, spec: Object | None = None) -> Object:
    """A batch/v1 Job whose pods are named NAME-INDEX-RANDOM."""
    template = {"metadata": {"annotations": pod_annotations or {}}, "spec": pod_spec(gpus)}
    return {"apiVersion": "batch/v1", "kind": "Job",
            "metadata": {"name": name, "annotations": annotations or {}},
            "spec": {"completionMode": "Indexed", "completions": size, "parallelism": size,
                     "template": template, **(spec or {})}}


def replicated_gang(name: str, size: int, gpus: int = 8, *,
                    annotations: dict[str, str] | None = None) -> Object:
    """A ReplicaSet of labelled pods, which it replaces at once."""
    labels = {"muster.dev/gang": name}
    annotations = {"muster.dev/min-members": str(size), **(annotations or {})}
    template = {"metadata": {"labels": labels, "annotations": annotations},
                "spec": pod_spec(gpus) | {"restartPolicy": "Always",
                                          "terminationGracePeriodSeconds": 1}}
    return {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": name},
            "spec": {"replicas": size, "selector": {"matchLabels": labels}, "template": template}}


def volcano_gang(name: str, size: int, gpus: int = 8, *, scheduler: str = "muster",
                 annotations: dict[str, str] | None = None) -> list[Object]:
    """A PodGroup, and then its pods."""
    group = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup",
             "metadata": {"name": name, "annotations": annotations or {}},
             "spec": {"minMember": size}}
    return [group, *(pod(f"{name}-{index}", gpus, scheduler=scheduler,
                         annotations={"scheduling.k8s.io/group-name": name})
                     for index in range(size))]


def coscheduling_gang(name: str, size: int, gpus: int = 8, *,
                      scheduler: str = "muster") -> list[Object]:
    """A PodGroup, and then its pods."""
    group = {"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup",
             "metadata": {"name": name}, "spec": {"minMember": size}}
    return [group, *(pod(f"{name}-{index}", gpus, scheduler=scheduler,
                         labels={"scheduling.x-k8s.io/pod-group": name})
                     for index in range(size))]
