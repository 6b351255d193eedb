"""kubelet's pinning and admission as a resource of the whole cluster."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import ClassVar

from allocator.cpu.current import UNIDENTIFIED, current_cpus
from allocator.cpu.demand import CPU, PodDemand, pod_demand
from allocator.cpu.kubelet import CpuHolding
from allocator.cpu.layout import Layout
from allocator.cpu.node import NodeCpus
from allocator.cpu.trace import named
from allocator.cpu.views import Pinning
from allocator.model.bitset import members
from allocator.model.causes import Cause
from allocator.model.claims import DeviceResult
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.locality import device_numa_node
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.model.slices import Device, SliceSpec

_NOTHING = CpuHolding()


class CpuResource:
    decided_by_kubelet: ClassVar[bool] = True

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._facts = {node: facts for node, facts in cluster.facts.items() if _concerns_kubelet(facts)}
        self._nodes: dict[str, NodeCpus] = {}

    def need(self, pod: Pod) -> PodDemand | None:
        return pod_demand(pod) if self._facts else None

    def fit(self, need: PodDemand, node: str) -> CpuHolding | Cause:
        if (cpus := self.node(node)) is None:
            return _NOTHING
        holding, cause = cpus.judge(need)
        return cause or holding

    def explain(self, need: PodDemand, node: str) -> Cause:
        cause = self.fit(need, node)
        assert isinstance(cause, Cause), "only a refusal can be explained"
        return cause

    def likeness(self, need: PodDemand, node: str) -> Hashable:
        return (cpus.kubelet, cpus.state) if (cpus := self.node(node)) else None

    def holders(self, need: PodDemand, node: str) -> Collection[str]:
        cpus, wanted = self.node(node), need.peak
        return [
            key
            for key, holding in (cpus.holdings.items() if cpus else ())
            if key != UNIDENTIFIED
            and ((holding.pins and CPU in wanted) or any(taking.resource in wanted for taking in holding.takings))
        ]

    def reserve(self, pod: Pod, node: str, grant: CpuHolding) -> Collection[str]:
        if cpus := self.node(node):
            cpus.reserve(pod.key, grant)
        return ()

    def held(self, pod: Pod, node: str) -> CpuHolding | None:
        return cpus.holdings.get(pod.key) if (cpus := self.node(node)) else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        if cpus := self.node(node):
            cpus.release(pod.key)
        return ()

    def record(self, pod: Pod, node: str, grant: CpuHolding, result: PodResult) -> None:
        if (cpus := self.node(node)) is None:
            return
        result.cpus = cpus.cpusets(grant)
        if grant.pins or grant.takings or CPU in (pod_demand(pod) or PodDemand(())).peak:
            result.warnings += [*cpus.notices, *grant.notices]
        if grant.pins and cpus.kubelet.layout:
            result.warnings += self._far_devices(node, cpus.kubelet.layout, grant, result)

    def warnings(self, node: str) -> list[Notice]:
        """What was assumed or inferred about the node, which bears on its refusals too."""
        return list(cpus.notices) if (cpus := self.node(node)) else []

    def pinning(self, node: str) -> Pinning | None:
        """None if nothing is pinned or reserved there, as far as is known."""
        pinning = cpus.pinning() if (cpus := self.node(node)) else None
        return None if pinning == Pinning() else pinning

    def node(self, name: str) -> NodeCpus | None:
        if (cpus := self._nodes.get(name)) is None and name in self._facts:
            cpus = current_cpus(self._facts[name], self._cluster.nodes.get(name), self._pods_by_node.get(name, ()))
            self._nodes[name] = cpus
        return cpus

    @cached_property
    def _pods_by_node(self) -> dict[str, list[Pod]]:
        pods: dict[str, list[Pod]] = {}
        for pod in self._cluster.pods.values():
            pods.setdefault(pod.spec.node_name, []).append(pod)
        return pods

    @cached_property
    def _pools(self) -> dict[tuple[str, str], list[SliceSpec]]:
        """The slices of each pool, the newest generation first."""
        pools: dict[tuple[str, str], list[SliceSpec]] = {}
        for spec in sorted((each.spec for each in self._cluster.slices.values()), key=lambda s: -s.pool.generation):
            pools.setdefault((spec.driver, spec.pool.name), []).append(spec)
        return pools

    def _device(self, result: DeviceResult) -> Device | None:
        slices = self._pools.get((result.driver, result.pool), ())
        return next((device for spec in slices for device in spec.devices if device.name == result.device), None)

    def _far_devices(self, node: str, layout: Layout, grant: CpuHolding, result: PodResult) -> Iterator[Notice]:
        near = list(members(layout.nodes_of(grant.cpus)))
        far: dict[int, dict[str, None]] = {}
        for allocated in (each for claim in result.claims.values() for each in claim.devices.results):
            device = self._device(allocated)
            numa = device_numa_node(device, self._facts[node].machine) if device else None
            if numa is not None and numa not in near:
                far.setdefault(numa, {})[allocated.device] = None
        if far:
            places = "; ".join(f"{', '.join(names)} on NUMA node {numa}" for numa, names in sorted(far.items()))
            yield Notice(
                "numa_misaligned",
                f"Its CPUs are pinned on {named('NUMA node', near)}, away from its devices: {places}. "
                "kubelet does not align pinned CPUs with DRA devices.",
            )


def current_pinning(cluster: Cluster, node: str) -> Pinning | None:
    return CpuResource(cluster).pinning(node)


def _concerns_kubelet(facts: NodeFacts) -> bool:
    return bool(facts.kubelet or facts.pins or facts.cpu_policy or facts.zones)
