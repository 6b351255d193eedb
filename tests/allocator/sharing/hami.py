"""Short ways to write HAMi's nodes and pods."""

import json

from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node, ResourceQuota
from allocator.scheduling import simulate
from tests import builders

REGISTER = "hami.io/node-nvidia-register"
ALLOCATED = "hami.io/vgpu-devices-allocated"
POLICY = "hami.io/gpu-scheduler-policy"
NODE_POLICY = "hami.io/node-scheduler-policy"
MIG_PROFILES = [
    {"name": name, "memoryMB": memory, "core": cores, "placements": [{"start": s, "size": size} for s in starts]}
    for name, memory, cores, size, starts in [
        ("1g.5gb", 5120, 14, 1, range(7)),
        ("3g.20gb", 20480, 42, 4, (0, 4)),
        ("7g.40gb", 40960, 100, 8, (0,)),
    ]
]


def node(name, annotations=None, labels=None, **capacity):
    resources = {"cpu": 64, "memory": "512Gi", "pods": 110} | capacity
    metadata = {"name": name, "annotations": annotations or {}, "labels": labels or {}}
    return from_plain({"metadata": metadata, "status": {"capacity": resources, "allocatable": resources}}, Node)


def cards(name, number, **fields):
    """Cards `name-0` and on. A field may be a function of the index."""
    usual = {"count": 10, "devmem": 40960, "devcore": 100, "type": "NVIDIA A100", "mode": "hami-core", "health": True}
    own = [{key: value(i) if callable(value) else value for key, value in fields.items()} for i in range(number)]
    return json.dumps([usual | {"id": f"{name}-{i}", "index": i} | own[i] for i in range(number)])


def gpu_node(name="n", number=2, annotations=None, **fields):
    return node(name, {REGISTER: cards(name, number, **fields)} | (annotations or {}))


def gpu(count=1, memory=None, cores=None, percent=None):
    amounts = {"gpu": count, "gpumem": memory, "gpucores": cores, "gpumem-percentage": percent}
    return {f"nvidia.com/{name}": amount for name, amount in amounts.items() if amount is not None}


def pod(name, *limits, init=(), annotations=None, metadata=None, **fields):
    """Its containers are `c0` and on, and its init containers `i0` and on."""

    def containers(prefix, each):
        return [{"name": f"{prefix}{i}", "resources": {"limits": amounts}} for i, amounts in enumerate(each)]

    metadata = {"annotations": annotations or {}} | (metadata or {})
    return builders.pod(
        name, metadata=metadata, containers=containers("c", limits), initContainers=containers("i", init), **fields
    )


def running(name, node_name, allocated, *limits, key=ALLOCATED, annotations=None, status=None, **fields):
    annotations = {"hami.io/vgpu-node": node_name, key: allocated} | (annotations or {})
    fields = {"nodeName": node_name, "schedulerName": "hami-scheduler"} | fields
    return pod(
        name, *limits or [gpu()], annotations=annotations, status={"phase": "Running"} | (status or {}), **fields
    )


def quota(**limits):
    hard = {f"limits.nvidia.com/{name}": amount for name, amount in limits.items()}
    return from_plain({"metadata": {"name": "cards"}, "spec": {"hard": hard}}, ResourceQuota)


def results(*objects):
    return simulate(Cluster(objects)).pods


def result(*objects):
    (only,) = results(*objects)
    return only


def taken(pod_result):
    return [card.id for choice in pod_result.cards.values() for card in choice.taken]
