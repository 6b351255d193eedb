"""A machine's CPUs as bitsets, and the order in which kubelet visits them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from allocator.model.bitset import from_members, union
from allocator.model.machine import Cpu

Domains = dict[int, int]  # The CPUs of each NUMA node, socket, uncore cache or core, by rising id.


class Layout:
    def __init__(self, cpus: tuple[Cpu, ...]) -> None:
        cores: Domains = defaultdict(int)
        places: dict[tuple[int, int, int], int] = defaultdict(int)
        for cpu in cpus:
            bit = 1 << cpu.id
            cores[cpu.core] |= bit
            places[cpu.numa, cpu.socket, cpu.uncore] |= bit
        self.cores = dict(sorted(cores.items()))
        self.numa, self.sockets, self.uncores = (
            group_cpus((place[level], cpus) for place, cpus in places.items()) for level in range(3)
        )
        self.cpus = union(self.sockets.values())
        self.numa_first = len(self.sockets) >= len(self.numa)
        # kubelet knows only these averages, even where cores or sockets differ in size.
        self.threads = len(cpus) // len(self.cores)
        self.socket_size = len(cpus) // len(self.sockets)
        self.uncore_size = len(cpus) // len(self.uncores)
        self._cores_in: dict[int, Domains] = {}

    def cores_in(self, domain: int) -> Domains:
        if (cores := self._cores_in.get(domain)) is None:
            cores = self._cores_in[domain] = {core: cpus for core, cpus in self.cores.items() if cpus & domain}
        return cores

    def numa_order(self, free: int) -> list[int]:
        if self.numa_first:
            return fullest_first(self.numa, free)
        return _expand(self.socket_order(free), self.sockets, self.numa, free)

    def socket_order(self, free: int) -> list[int]:
        if self.numa_first:
            return _expand(self.numa_order(free), self.numa, self.sockets, free)
        return fullest_first(self.sockets, free)

    def uncore_order(self, free: int) -> list[int]:
        return _expand(self.numa_order(free), self.numa, self.uncores, free)

    def core_groups(self, free: int) -> Iterator[Domains]:
        """The cores of each second-level domain in turn."""
        if self.numa_first:
            return (self.cores_in(self.sockets[socket]) for socket in self.socket_order(free))
        return (self.cores_in(self.numa[node]) for node in self.numa_order(free))

    def nodes_of(self, cpus: int) -> int:
        return from_members(touched(self.numa, cpus))

    def cpus_of(self, nodes: int) -> int:
        return union(cpus for node, cpus in self.numa.items() if nodes >> node & 1)


@lru_cache(maxsize=64)
def layout_of(cpus: tuple[Cpu, ...]) -> Layout:
    """Like machines share one layout."""
    return Layout(cpus)


def group_cpus(parts: Iterable[tuple[int, int]]) -> Domains:
    domains: Domains = {}
    for domain, cpus in sorted(parts):
        domains[domain] = domains.get(domain, 0) | cpus
    return domains


def touched(domains: Domains, cpus: int) -> list[int]:
    return [domain for domain, own in domains.items() if own & cpus]


def rounded_up(domains: Domains, cpus: int) -> int:
    """All CPUs of the domains that hold any of these."""
    return union(own for own in domains.values() if own & cpus)


def fullest_first(domains: Domains, free: int, within: int = -1) -> list[int]:
    """Those with a free CPU inside `within`, ordered by the free CPUs of the whole domain, then by id."""
    inside = free & within
    counts = [((cpus & free).bit_count(), domain) for domain, cpus in domains.items() if cpus & inside]
    return [domain for _, domain in sorted(counts)]


def _expand(order: list[int], parents: Domains, children: Domains, free: int) -> list[int]:
    """A child under two parents is listed twice, as in kubelet."""
    return [child for parent in order for child in fullest_first(children, free, parents[parent])]
