"""What a pod requests in all."""

from collections.abc import Mapping

from allocator.model.peaks import peak_amounts, plus
from allocator.model.pods import Container, Pod, Resources
from allocator.model.quantity import Quantity

Amounts = dict[str, int]  # CPU in thousandths, everything else in whole units.


def amount_of(resource: str, quantity: Quantity) -> int:
    return quantity.millis if resource == "cpu" else quantity.value


def amounts(quantities: Mapping[str, Quantity]) -> Amounts:
    return {name: amount_of(name, quantity) for name, quantity in quantities.items()}


def pod_requests(pod: Pod, if_missing: Amounts | None = None) -> Amounts:
    """The peak over the pod's life, with overhead. `if_missing` stands in where a container states no request."""

    def requests(container: Container) -> Amounts:
        stated = amounts(container.resources.effective_requests)
        return if_missing | stated if if_missing else stated

    spec = pod.spec
    if len(spec.containers) == 1 and not spec.init_containers:  # Most pods, and this is asked of every one.
        peak = requests(spec.containers[0])
    else:
        starting = [(requests(container), not container.is_sidecar) for container in spec.init_containers]
        peak = peak_amounts(starting + [(requests(container), False) for container in spec.containers])
    if spec.resources:
        peak |= _pod_level(pod, spec.resources)
    return plus(peak, amounts(spec.overhead)) if spec.overhead else peak


def _pod_level(pod: Pod, own: Resources) -> Amounts:
    """A pod-level limit is the request too, unless containers request that CPU or memory."""
    containers = (*pod.spec.init_containers, *pod.spec.containers)
    of_containers = {name for container in containers for name in container.resources.effective_requests}
    implied = {name: limit for name, limit in own.limits.items() if name not in of_containers & {"cpu", "memory"}}
    return amounts(implied | own.requests)
