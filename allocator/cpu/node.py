"""One node's kubelet, with the pods that it holds."""

from collections.abc import Collection
from dataclasses import replace

from allocator.cpu.admission import Verdict, admit
from allocator.cpu.demand import PodDemand
from allocator.cpu.kubelet import CpuHolding
from allocator.cpu.startup import Setup
from allocator.cpu.views import PinnedContainer, Pinning
from allocator.model.cpuset import format_cpuset


class NodeCpus:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.kubelet = setup.kubelet
        self.state = setup.kubelet.empty
        self.holdings: dict[str, CpuHolding] = {}
        self.inferred = False
        self.notices = list(setup.notices)

    def judge(self, demand: PodDemand) -> Verdict:
        return admit(self.kubelet, self.state, demand)

    def admit(self, key: str, demand: PodDemand | None) -> Verdict:
        """Judges, and keeps the result. Even a refused pod can free a CPU, if it was given one that was busy."""
        verdict = self.judge(demand) if demand else Verdict(CpuHolding())
        self.reserve(key, verdict.holding)
        if verdict.cause:
            self.release(key)
        return verdict

    def reserve(self, key: str, holding: CpuHolding) -> None:
        self.state = self.state.after_taking(holding)
        if earlier := self.holdings.get(key):
            holding = CpuHolding(
                pins=earlier.pins + holding.pins,
                takings=earlier.takings + holding.takings,
                memory_groups=earlier.memory_groups + holding.memory_groups,
            )
        self.holdings[key] = holding

    def release(self, key: str) -> None:
        if holding := self.holdings.pop(key, None):
            self.state = self.state.after_returning(holding, self.kubelet.pinnable)

    def take_over(self, other: "NodeCpus", leaving_out: Collection[str]) -> None:
        """Start with the pods of the same node under other settings."""
        stock = dict(self.kubelet.stock)
        for key, holding in other.holdings.items():
            if key not in leaving_out:
                self.reserve(key, replace(holding, takings=tuple(t for t in holding.takings if t.resource in stock)))
        self.inferred = other.inferred
        self.notices += [notice for notice in other.notices if notice not in other.setup.notices]

    def cpusets(self, holding: CpuHolding) -> dict[str, str]:
        return {name: format_cpuset(cpus) for name, cpus in holding.pins} if self.setup.knows_cores else {}

    def pinning(self) -> Pinning:
        if not self.setup.knows_cpu_ids:
            return Pinning(problem=self.setup.problem)
        return Pinning(
            containers=tuple(
                PinnedContainer(key, container, format_cpuset(cpus))
                for key, holding in self.holdings.items()
                for container, cpus in holding.pins
            ),
            reserved=format_cpuset(self.kubelet.policy.reserved),
            free=format_cpuset(self.state.cpus),
            inferred=self.inferred,
            problem=self.setup.problem,
        )
