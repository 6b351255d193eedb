"""Short ways to make plans."""

from allocator.analysis.scaling import ScaleOptions, plan_scale_up, typed_policy
from allocator.model.cluster import Cluster
from tests.builders import GPU, device, device_class, node, pod, request, resource_slice, running, template

BASICS = [device_class(), *(template(f"gpus-{count}", request(count=count)) for count in range(1, 17))]


def full_node(name, gpus=8, labels=None, **allocatable):
    """All its GPUs are held."""
    names = [f"gpu-{index}" for index in range(gpus)]
    published = resource_slice(name, [device(each, model=f"M{gpus}") for each in names])
    return [node(name, labels, **allocatable), published, *running(f"on-{name}", name, *names)]


def wanting(*gpus, cpu=8):
    return [pod(f"p{place}", {"cpu": cpu}, templates=[f"gpus-{count}"]) for place, count in enumerate(gpus)]


def like(*names, **fields):
    return [{"name": name, "like": name} | fields for name in names]


def gpu_limit(most, **fields):
    return {"name": "gpus", "driver": GPU, "max": most} | fields


def plan(objects, groups=(), limits=(), scoring="least-allocated", **policy):
    policy = typed_policy({"nodeGroups": list(groups), "limits": list(limits)} | policy)
    return plan_scale_up(Cluster([*BASICS, *objects]), ScaleOptions(scoring=scoring, policy=policy))


def fates(result):
    return [each.cause.code if each.cause else each.node for each in result.pods]
