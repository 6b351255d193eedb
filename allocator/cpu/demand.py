"""What a pod asks of kubelet's CPU, memory and device managers."""

from typing import NamedTuple

from allocator.model.peaks import peak_amounts
from allocator.model.pods import Container, Pod, Resources
from allocator.model.quantity import Quantity

CPU = "cpu"
MEMORY = "memory"

Amounts = tuple[tuple[str, int], ...]


class ContainerDemand(NamedTuple):
    name: str
    amounts: Amounts  # Whole CPUs and bytes of memory only if the pod is Guaranteed.
    is_transient: bool = False  # A plain init container: later containers may reuse what it had.


class PodDemand(NamedTuple):
    containers: tuple[ContainerDemand, ...]  # In the order of admission.

    @property
    def peak(self) -> dict[str, int]:
        """In the order in which the containers ask for them, which is that of the hints."""
        peak = peak_amounts((dict(container.amounts), container.is_transient) for container in self.containers)
        return {name: peak[name] for container in self.containers for name, _ in container.amounts}


def is_memory(resource: str) -> bool:
    return resource == MEMORY or resource.startswith("hugepages-")


def is_device(resource: str) -> bool:
    return "/" in resource


def pod_demand(pod: Pod) -> PodDemand | None:
    spec = pod.spec
    guaranteed = not _has_own_resources(spec.resources) and all(
        _is_guaranteed(container.resources) for container in (*spec.init_containers, *spec.containers)
    )
    containers = [
        *(_demand(container, guaranteed, not container.is_sidecar) for container in spec.init_containers),
        *(_demand(container, guaranteed, False) for container in spec.containers),
    ]
    asking = tuple(container for container in containers if container.amounts)
    return PodDemand(asking) if asking else None


def _has_own_resources(resources: Resources | None) -> bool:
    """kubelet pins nothing for a pod with pod-level resources."""
    return resources is not None and bool(resources.requests or resources.limits)


def _is_guaranteed(resources: Resources) -> bool:
    for name in (CPU, MEMORY):
        limit = resources.limits.get(name)
        if limit is None or limit.nanos <= 0 or resources.requests.get(name, limit) != limit:
            return False
    return True


def _demand(container: Container, guaranteed: bool, is_transient: bool) -> ContainerDemand:
    limits = container.resources.limits.items()
    amounts = [(name, amount.value) for name, amount in limits if _is_managed(name, amount, guaranteed)]
    return ContainerDemand(container.name, tuple(sorted(amounts)), is_transient)


def _is_managed(name: str, amount: Quantity, guaranteed: bool) -> bool:
    if amount.nanos <= 0:
        return False
    if name == CPU:
        return guaranteed and amount.millis % 1000 == 0
    return guaranteed if is_memory(name) else is_device(name)
