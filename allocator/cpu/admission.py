"""kubelet's verdict on one pod: align, then allocate, container by container."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from allocator.cpu.accumulator import KubeletHangsError, take_cpus
from allocator.cpu.causes import (
    AlignmentUndecided,
    AllocationFails,
    KubeletHangs,
    Rejection,
    ResourceHints,
    SmtAlignment,
    TopologyAffinity,
)
from allocator.cpu.demand import CPU, MEMORY, ContainerDemand, PodDemand, is_device, is_memory
from allocator.cpu.devices import DeviceManager
from allocator.cpu.hints import Affinity, Hints, counted_hints, merge
from allocator.cpu.kubelet import CpuHolding, Kubelet, State
from allocator.cpu.layout import Layout, rounded_up
from allocator.cpu.masks import MaskBudget, SocketRule, Supply
from allocator.cpu.memory import MemoryManager
from allocator.cpu.trace import Quirk, Step, Trace, named
from allocator.model.bitset import from_members, members
from allocator.model.causes import Closeness

NO_AFFINITY = Affinity(None, False)


class Verdict(NamedTuple):
    holding: CpuHolding  # If it is refused, what its earlier containers had until then.
    cause: Rejection | None = None


@lru_cache(maxsize=2048)
def admit(kubelet: Kubelet, state: State, demand: PodDemand, affinity: Affinity | None = None) -> Verdict:
    """`affinity`, if given, stands in for the Topology Manager's choice."""
    admission = _Admission(kubelet, state)
    try:
        admission.run(demand, affinity)
    except _RefusedError as refused:
        return Verdict(admission.holding(), refused.cause)
    return Verdict(admission.holding())


class _RefusedError(Exception):
    def __init__(self, cause: Rejection) -> None:
        self.cause = cause


class _Admission:
    def __init__(self, kubelet: Kubelet, state: State) -> None:
        self.kubelet, self.policy = kubelet, kubelet.policy
        self.free, self.reusable = state.cpus, 0
        self.devices = DeviceManager(kubelet, state)
        self.memory = MemoryManager(kubelet, state)
        self.pins: list[tuple[str, int]] = []
        self.steps: list[tuple[str, Step]] = []
        self.quirks: set[Quirk] = set()

    def run(self, demand: PodDemand, affinity: Affinity | None) -> None:
        if affinity is None and self.policy.pod_scope:
            affinity = self._align("", demand.peak)
        for container in demand.containers:
            self._allocate(container, affinity or self._align(container.name, dict(container.amounts)))

    def holding(self) -> CpuHolding:
        return CpuHolding(
            pins=tuple(self.pins),
            takings=(*self.devices.takings, *self.memory.takings),
            memory_groups=tuple(self.memory.groups),
            steps=tuple(self.steps),
            quirks=frozenset(self.quirks),
        )

    def _stocked(self, wanted: Mapping[str, int]) -> tuple[dict[str, int], dict[str, int]]:
        """The devices and the kinds of memory that are accounted per NUMA node here."""
        known = [(resource, amount) for resource, amount in wanted.items() if resource in self.devices.totals]
        devices = {resource: amount for resource, amount in known if is_device(resource)}
        return devices, {resource: amount for resource, amount in known if is_memory(resource)}

    def _align(self, container: str, wanted: Mapping[str, int]) -> Affinity:
        policy, kubelet = self.policy.topology, self.kubelet
        if policy == "none":
            return NO_AFFINITY
        devices, memory = self._stocked(wanted)
        resources = [self._cpu_hints(kubelet.layout, wanted[CPU])] if kubelet.layout and CPU in wanted else []
        resources += [self.devices.hints(resource, count) for resource, count in devices.items()]
        resources += self.memory.hints(memory)
        budget = MaskBudget()
        affinity = merge(resources, policy, kubelet.nodes, kubelet.distances, budget)
        if affinity.preferred or policy == "best-effort":
            if budget.is_spent:
                self.quirks.add(Quirk.HINT_UNPROVEN)
            return affinity
        if budget.is_spent:
            raise _RefusedError(AlignmentUndecided(request=container, closeness=Closeness.MISALIGNED))
        hints = tuple(ResourceHints.of(hints, MaskBudget()) for hints in resources)
        worst = min(hints, key=lambda each: (bool(each.narrowest), each.has_preferred))
        amounts = sorted((amount for _, amount in worst.free), reverse=True)
        cause = TopologyAffinity(
            closeness=Closeness.MISALIGNED if worst.narrowest else Closeness.OCCUPIED,
            request=container,
            wanted=worst.wanted,
            available=sum(amounts[: 1 if policy == "single-numa-node" else worst.preferred_width]),
            free_cpus=kubelet.free_by_node(self.free),
            policy=policy,
            hints=hints,
        )
        raise _RefusedError(cause)

    def _cpu_hints(self, layout: Layout, count: int) -> Hints:
        by_node = self.kubelet.count_by_node
        supply = Supply(by_node(self.free | self.reusable), count)
        hints = counted_hints(
            CPU, supply, by_node(layout.cpus), from_members(layout.numa), layout.nodes_of(self.reusable)
        )
        if not self.policy.options.align_by_socket:
            return hints
        sockets = -(-hints.preferred_width // (len(layout.numa) // len(layout.sockets)))
        return hints._replace(socket_rule=SocketRule(self.kubelet.sockets_by_node, sockets))

    def _allocate(self, container: ContainerDemand, affinity: Affinity) -> None:
        wanted = dict(container.amounts)
        devices, memory = self._stocked(wanted)
        for resource, count in devices.items():
            if not self.devices.allocate(resource, count, affinity, container.is_transient):
                raise self._failure(container.name, resource, self.devices.hints(resource, count).supply)
        if (layout := self.kubelet.layout) and CPU in wanted:
            self._check_whole_cores(layout, container.name, wanted[CPU])
            self._pin(layout, container, wanted[CPU], affinity)
        if memory and not self.memory.allocate(memory, affinity, container.is_transient):
            short = (kind for kind, size in memory.items() if sum(self.memory.free[kind]) < size)
            kind = next(short, MEMORY if MEMORY in memory else min(memory))
            raise self._failure(container.name, kind, Supply(tuple(self.memory.free[kind]), memory[kind]))

    def _check_whole_cores(self, layout: Layout, container: str, count: int) -> None:
        if not self.policy.options.full_pcpus_only:
            return
        available = (self.free & ~self.kubelet.reserved_cores).bit_count()
        if count % layout.threads or count > available:
            cause = SmtAlignment(
                closeness=Closeness.MISALIGNED if count <= self.free.bit_count() else Closeness.OCCUPIED,
                request=container,
                wanted=count,
                available=available,
                free_cpus=self.kubelet.free_by_node(self.free),
                threads_per_core=layout.threads,
            )
            raise _RefusedError(cause)

    def _pin(self, layout: Layout, container: ContainerDemand, count: int, affinity: Affinity) -> None:
        offered, trace = self.free | self.reusable, Trace()
        try:
            cpus = self._take_aligned_first(layout, offered, count, affinity, trace)
        except KubeletHangsError:
            free = self.kubelet.free_by_node(offered)
            cause = KubeletHangs(request=container.name, wanted=count, available=offered.bit_count(), free_cpus=free)
            raise _RefusedError(cause) from None
        if cpus is None:
            raise self._failure(container.name, CPU, Supply(self.kubelet.count_by_node(offered), count), trace.quirks)
        self.free &= ~cpus
        self.reusable = self.reusable | cpus if container.is_transient else self.reusable & ~cpus
        self.pins.append((container.name, cpus))
        self.steps += [(container.name, step) for step in trace.steps]
        self.quirks |= trace.quirks
        if cpus.bit_count() < count:
            self.quirks.add(Quirk.SHORT_ASSIGNMENT)
        if self.policy.options.full_pcpus_only and rounded_up(layout.cores, cpus) != cpus:
            self.quirks.add(Quirk.SPLIT_CORE)

    def _take_aligned_first(
        self, layout: Layout, offered: int, count: int, affinity: Affinity, trace: Trace
    ) -> int | None:
        options = self.policy.options
        first: int | None = 0
        if affinity.nodes:
            aligned = layout.cpus_of(affinity.nodes)
            trace.purpose = f"The Topology Manager chose {named('NUMA node', list(members(affinity.nodes)))}."
            if options.align_by_socket:
                aligned = rounded_up(layout.sockets, aligned)
                trace.purpose += " align-by-socket widens that to whole sockets."
            first = take_cpus(layout, offered & aligned, min(count, (offered & aligned).bit_count()), options, trace)
            trace.purpose = "The chosen NUMA nodes had no more to give."
        if first is None:
            return None
        rest = take_cpus(layout, offered & ~first, count - first.bit_count(), options, trace)
        return None if rest is None else first | rest

    def _failure(self, container: str, resource: str, supply: Supply, quirks: Collection[Quirk] = ()) -> _RefusedError:
        cause = AllocationFails(
            request=container,
            wanted=supply.wanted,
            available=sum(supply.amounts),
            free_cpus=self.kubelet.free_by_node(self.free),
            resource=resource,
            free=tuple((node, supply.amounts[node]) for node in members(self.kubelet.nodes)),
            quirks=" ".join(quirk.value for quirk in Quirk if quirk in quirks),
        )
        return _RefusedError(cause)
