"""NodeResourcesFit's score for a placement: how full the domain's CPU and memory would be. Devices play no part."""

from collections.abc import Iterable
from operator import add

from allocator.model.pods import Pod
from allocator.scheduling.groups.site import Domain, Site
from allocator.scheduling.plain import ASSUMED
from allocator.scheduling.requests import pod_requests
from allocator.scheduling.resource_scores import allocation_score

Load = tuple[int, int]  # CPU in thousandths, and memory.


def load_of(pod: Pod) -> Load:
    """Its requests as NodeResourcesFit counts them."""
    spec = pod.spec
    if len(spec.containers) == 1 and not (spec.init_containers or spec.resources or spec.overhead):
        stated = spec.containers[0].resources.requests  # Most pods are this simple, and a zone has thousands.
        if "cpu" in stated and "memory" in stated:
            return stated["cpu"].millis, stated["memory"].value
    requests = pod_requests(pod, ASSUMED)
    return requests.get("cpu", 0), requests.get("memory", 0)


def total(loads: Iterable[Load]) -> Load:
    cpu = memory = 0
    for more_cpu, more_memory in loads:
        cpu += more_cpu
        memory += more_memory
    return cpu, memory


class Packing:
    def __init__(self, site: Site) -> None:
        self._site = site

    def score(self, domain: Domain, added: Load) -> int:
        """From 0 to 100, with the load added to what the domain's pods request."""
        used = total(map(self._site.figures(self._used).__getitem__, domain.names))
        allocatable = total(map(self._site.figures(self._allocatable).__getitem__, domain.names))
        pairs = zip(map(add, used, added), allocatable, strict=True)
        scores: list[int] = [
            allocation_score(requested, offered, packs=True) for requested, offered in pairs if offered > 0
        ]
        return sum(scores) // len(scores) if scores else 0

    def _used(self, node: str) -> Load:
        return total(map(load_of, self._site.scheduler.pods_on(node)))

    def _allocatable(self, node: str) -> Load:
        offered = self._site.scheduler.cluster.nodes[node].allocatable
        return offered["cpu"].millis if "cpu" in offered else 0, offered["memory"].value if "memory" in offered else 0
