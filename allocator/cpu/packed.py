"""kubelet's default way to pick CPUs: the largest wholly free pieces first, then cores, then threads."""

from itertools import islice

from allocator.cpu.layout import Domains, Layout, fullest_first, touched
from allocator.cpu.trace import Quirk, Reason, Trace
from allocator.cpu.views import StepKind
from allocator.model.bitset import members, union


def take_packed(
    layout: Layout, free: int, count: int, trace: Trace | None, *, spread: bool = False, by_uncore: bool = False
) -> int | None:
    if count > free.bit_count():
        return None
    packer = _Packer(layout, free, count, trace)
    stages = [packer.whole_nodes, packer.whole_sockets]
    if not layout.numa_first:
        stages.reverse()
    if by_uncore:
        stages.append(packer.uncores)
    stages += [packer.spread_threads] if spread else [packer.whole_cores, packer.packed_threads]
    for stage in stages:
        if packer.needed:
            stage()
    return None if packer.needed else packer.taken


class _Packer:
    """Each stage fixes its list of candidates when it begins, so it reads `self.free` once."""

    def __init__(self, layout: Layout, free: int, needed: int, trace: Trace | None) -> None:
        self.layout = layout
        self.free = self.offered = free
        self.needed = needed
        self.trace = trace
        self.taken = 0

    def whole_nodes(self) -> None:
        self._take_untouched("numa", self.layout.numa, self.layout.numa_order(self.free))

    def whole_sockets(self) -> None:
        sockets, size, free = self.layout.sockets, self.layout.socket_size, self.free
        if self.needed >= size:
            order = self.layout.socket_order(free)
            self._take_whole("socket", sockets, [at for at in order if (sockets[at] & free).bit_count() == size])

    def uncores(self) -> None:
        layout = self.layout
        for uncore in layout.uncore_order(self.free):
            if self.needed >= layout.uncore_size:
                self._take_untouched("uncore", layout.uncores, layout.uncore_order(self.free))
            if self.needed:
                self._part_of_uncore(layout.uncores[uncore])
            if not self.needed:
                return

    def whole_cores(self) -> None:
        threads, free = self.layout.threads, self.free
        for cores in self.layout.core_groups(free):
            if self.needed < threads:
                return
            # Matching the average passes for wholly free, even if the core has further threads that are busy.
            seem_free = [core for core, cpus in cores.items() if (cpus & free).bit_count() == threads]
            self._take_whole("cores", cores, seem_free, Reason.CORES)

    def packed_threads(self) -> None:
        free = self.free
        for cores in self.layout.core_groups(free):
            self._take_threads([cores[core] & free for core in fullest_first(cores, free)], Reason.THREADS)
            if not self.needed:
                return

    def spread_threads(self) -> None:
        layout, free = self.layout, self.free
        self._take_threads([layout.sockets[socket] & free for socket in layout.socket_order(free)], Reason.SPREAD)

    def _part_of_uncore(self, uncore: int) -> None:
        threads, needed = self.layout.threads, self.needed
        cores = self.layout.cores_in(uncore)
        lowest = touched(cores, self.free & uncore)[: -(-needed // threads)]
        cpus = union(cores[core] for core in lowest) & self.free
        if needed % 2 and threads > 1 and cpus.bit_count() > needed:
            cpus ^= 1 << cpus.bit_length() - 1
        if cpus.bit_count() == needed:
            self.needed = 0
            if all(cores[core] & cpus == cores[core] for core in lowest):
                self._record("cores", lowest, cpus, Reason.ONE_CACHE)
            else:
                self._record("threads", list(members(cpus)), cpus, Reason.ONE_CACHE)

    def _take_untouched(self, kind: StepKind, domains: Domains, order: list[int]) -> None:
        self._take_whole(kind, domains, [domain for domain in order if not domains[domain] & ~self.free])

    def _take_whole(self, kind: StepKind, domains: Domains, order: list[int], reason: Reason = Reason.WHOLE) -> None:
        chosen, cpus = [], 0
        for domain in order:
            if (size := domains[domain].bit_count()) <= self.needed:
                self.needed -= size
                chosen.append(domain)
                cpus |= domains[domain]
        self._record(kind, chosen, cpus, reason)

    def _take_threads(self, groups: list[int], reason: Reason) -> None:
        chosen = list(islice((cpu for group in groups for cpu in members(group)), self.needed))
        self.needed -= len(chosen)
        self._record("threads", chosen, union(1 << cpu for cpu in chosen), reason)

    def _record(self, kind: StepKind, ids: list[int], cpus: int, reason: Reason) -> None:
        self.taken |= cpus
        self.free &= ~cpus
        if self.trace and cpus:
            self.trace.took(kind, ids, cpus, reason)
            if cpus & ~self.offered:
                self.trace.quirks.add(Quirk.BUSY_SIBLING)
