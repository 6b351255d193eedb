"""Short ways to write racks and groups."""

from allocator.analysis.fixes import simulate
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.group_kinds import CompositePodGroup, PodGroup
from allocator.scheduling import Options
from tests.builders import device, device_class, node, pod, request, resource_slice, template

RACK, BLOCK = "example.com/rack", "example.com/block"


def gpu_node(name, rack, gpus=4, block="block-1", **allocatable):
    labels = {BLOCK: block} | ({RACK: rack} if rack else {})
    devices = [device(f"gpu-{index}", index=index) for index in range(gpus)]
    return [node(name, labels, **allocatable), resource_slice(name, devices)]


def racks(block="block-1", **sizes):
    """racks(a=[4, 4]) is rack `a`, whose nodes a0 and a1 have four GPUs each."""
    nodes = (gpu_node(f"{rack}{at}", rack, gpus, block) for rack in sizes for at, gpus in enumerate(sizes[rack]))
    templates = [template(f"gpus-{count}", request(count=count)) for count in range(1, 9)]
    return [device_class(), *templates, *(item for items in nodes for item in items)]


def _spec(policy, level, parent):
    return {
        "schedulingPolicy": policy,
        "schedulingConstraints": {"topology": [{"key": level}] if level else []},
        "parentCompositePodGroupName": parent,
    }


def pod_group(name, minimum=0, level=RACK, parent="", **spec):
    policy = {"gang": {"minCount": minimum}} if minimum else {"basic": {}}
    return from_plain({"metadata": {"name": name}, "spec": _spec(policy, level, parent) | spec}, PodGroup)


def composite(name, minimum=0, level=BLOCK, parent=""):
    policy = {"gang": {"minGroupCount": minimum}} if minimum else {"basic": {}}
    return from_plain({"metadata": {"name": name}, "spec": _spec(policy, level, parent)}, CompositePodGroup)


def member(group, index, gpus=0, requests=None, **spec):
    spec.setdefault("templates", [f"gpus-{gpus}"] if gpus else [])
    return pod(f"{group}-{index}", requests or {"cpu": 8}, schedulingGroup={"podGroupName": group}, **spec)


def gang(name, gpus, minimum=None, **group):
    """A PodGroup, and a member for each number of GPUs. A minimum of 0 makes it basic."""
    minimum = len(gpus) if minimum is None else minimum
    return [pod_group(name, minimum, **group), *(member(name, index, count) for index, count in enumerate(gpus))]


def run(*objects, **options):
    return simulate(Cluster(objects), Options(**options))


def fates(report):
    return [each.cause.code if each.cause else each.node for each in report.pods]
