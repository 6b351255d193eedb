"""Extended resources that a DeviceClass serves: the scheduler turns them into one more claim."""

from typing import NamedTuple

from allocator.model.claims import ClaimSpec, DeviceClaim, DeviceRequest, ExactRequest
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.model.pods import Pod

CLAIM_NAME = "extended-resources"
_IMPLICIT_PREFIX = "deviceclass.resource.kubernetes.io/"


class ExtendedRequest(NamedTuple):
    name: str
    resource: str
    device_class: str
    amount: int


def extended_resource_classes(cluster: Cluster, gates: FeatureGates) -> dict[str, str]:
    """The class behind each resource name. Of several, the newest wins, then the first by name."""
    if not gates.extended_resource:
        return {}
    by_name = sorted(cluster.classes.values(), key=lambda each: each.name, reverse=True)
    winner_last = sorted(by_name, key=lambda each: each.metadata.creation_timestamp or "")
    explicit = {each.spec.extended_resource_name: each.name for each in winner_last if each.spec.extended_resource_name}
    return {_IMPLICIT_PREFIX + name: name for name in cluster.classes} | explicit


def extended_requests(pod: Pod, classes: dict[str, str]) -> list[ExtendedRequest]:
    """One for each container that keeps running, and one for what the largest init container needs beyond those."""
    requests: list[ExtendedRequest] = []
    running: dict[str, int] = {}
    peaks: dict[str, tuple[int, ExtendedRequest]] = {}
    for index, container in enumerate((*pod.spec.init_containers, *pod.spec.containers)):
        amounts = container.resources.effective_requests
        for place, resource in enumerate(sorted(amounts.keys() & classes.keys())):
            request = ExtendedRequest(
                f"container-{index}-request-{place}", resource, classes[resource], amounts[resource].value
            )
            in_use = running.get(resource, 0) + request.amount
            if container.is_sidecar or index >= len(pod.spec.init_containers):
                running[resource] = in_use
                requests.append(request)
            elif resource not in peaks or in_use > peaks[resource][0]:
                peaks[resource] = in_use, request
    extra = [request._replace(amount=peak - running.get(resource, 0)) for resource, (peak, request) in peaks.items()]
    return [request for request in (*extra, *requests) if request.amount > 0]


def extended_claim(requests: tuple[ExtendedRequest, ...], node: Node) -> ClaimSpec | None:
    """Where a device plugin offers the resource on the node, the plugin serves it instead."""
    through_classes = tuple(
        DeviceRequest(request.name, ExactRequest(request.device_class, stated_count=request.amount))
        for request in requests
        if not node.advertises(request.resource)
    )
    return ClaimSpec(DeviceClaim(through_classes)) if through_classes else None
