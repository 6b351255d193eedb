"""What a pod requests in all."""

from collections.abc import Mapping

from allocator.model.pods import Container, Pod
from allocator.model.quantity import Quantity

Amounts = dict[str, int]  # CPU in thousandths, everything else in whole units.


def amounts(quantities: Mapping[str, Quantity]) -> Amounts:
    return {name: quantity.millis if name == "cpu" else quantity.value for name, quantity in quantities.items()}


def pod_requests(pod: Pod, if_missing: Amounts | None = None) -> Amounts:
    """The peak over the pod's life, with overhead. `if_missing` stands in where a container states no request."""

    def requests(container: Container) -> Amounts:
        stated = amounts(container.resources.effective_requests)
        return if_missing | stated if if_missing else stated

    spec = pod.spec
    running: Amounts = {}
    peaks = []
    for container in spec.init_containers:
        peaks.append(_plus(running, requests(container)))
        if container.is_sidecar:
            running = peaks[-1]
    for container in spec.containers:
        running = _plus(running, requests(container))
    for peak in peaks:
        running = running | {name: amount for name, amount in peak.items() if amount > running.get(name, 0)}
    if spec.resources:
        running = running | _pod_level(pod, spec.resources.requests, spec.resources.limits)
    return _plus(running, amounts(spec.overhead)) if spec.overhead else running


def _pod_level(pod: Pod, requests: Mapping[str, Quantity], limits: Mapping[str, Quantity]) -> Amounts:
    """A pod-level limit is the request too, unless containers request that CPU or memory."""
    containers = (*pod.spec.init_containers, *pod.spec.containers)
    of_containers = {name for container in containers for name in container.resources.effective_requests}
    implied = {name: limit for name, limit in limits.items() if name not in of_containers & {"cpu", "memory"}}
    return amounts({**implied, **requests})


def _plus(first: Amounts, second: Amounts) -> Amounts:
    return first | {name: first.get(name, 0) + amount for name, amount in second.items()} if first else second
