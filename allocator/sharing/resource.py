"""Shared cards as a resource. The rest of the package is imported only once a cluster turns out to use HAMi."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.nodes import Namespace
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.sharing.inventory import CardView

if TYPE_CHECKING:
    from allocator.sharing.attempt import CardGrant, Need
    from allocator.sharing.extender import Extender

_ASSIGNED = "hami.io/vgpu-node"
_SCHEDULER = "hami-scheduler"
_NODE_SIGNS = ("hami.io/", "metax-tech.com/node-gpu-devices", "enflame.com/gcu-drs-capacity")


class CardResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    @cached_property
    def _assigned(self) -> list[Pod]:
        return [pod for pod in self._cluster.pods.values() if _ASSIGNED in pod.metadata.annotations]

    @cached_property
    def _schedulers(self) -> set[str]:
        """An installation may rename its scheduler, which shows in the pods that it placed."""
        return {_SCHEDULER} | {pod.spec.scheduler_name for pod in self._assigned}

    @cached_property
    def in_use(self) -> bool:
        """Whether the cluster shows any sign of HAMi."""
        nodes, pods = self._cluster.nodes.values(), self._cluster.pods.values()
        return (
            any(key.startswith(_NODE_SIGNS) for node in nodes for key in node.metadata.annotations)
            or bool(self._assigned)
            or any(pod.spec.scheduler_name == _SCHEDULER for pod in pods)
        )

    @cached_property
    def extender(self) -> "Extender":
        from allocator.sharing.extender import Extender

        pods_by_node: dict[str, list[Pod]] = {}
        for pod in self._assigned:
            if pod.is_bound:  # One that still waits is placed afresh in its turn.
                pods_by_node.setdefault(pod.metadata.annotations[_ASSIGNED], []).append(pod)
        return Extender(self._cluster, pods_by_node)

    def _is_hamis(self, pod: Pod) -> bool:
        """Whether HAMi schedules the pod, or its webhook will see to that when the pod is created."""
        if pod.spec.scheduler_name == _SCHEDULER:
            return True
        if not self.in_use:
            return False
        if pod.spec.scheduler_name in self._schedulers:
            return True
        if pod.metadata.uid or pod.spec.node_name or pod.spec.scheduler_name not in ("", "default-scheduler"):
            return False
        owners = pod, self._cluster.of(Namespace).get(pod.namespace, pod)
        return all(owner.metadata.labels.get("hami.io/webhook") != "ignore" for owner in owners)

    def served(self, pod: Pod) -> frozenset[str]:
        """The resource names that HAMi accounts for on this pod's behalf, and that others must leave alone."""
        return self.extender.served(pod) if self._is_hamis(pod) else frozenset()

    def inventory(self, node: str) -> tuple[CardView, ...]:
        if not self.in_use:
            return ()
        account = self.extender.ledger[node]
        return tuple(map(account.view, account.cards))

    def need(self, pod: Pod) -> "Need | Cause | None":
        return self.extender.need(pod) if self._is_hamis(pod) else None

    def best_first(self, need: "Need") -> Iterator[str] | None:
        """Nodes by falling rank, less some that cannot fit. None if the rank depends on the cards taken."""
        return self.extender.best_first(need)

    def fit(self, need: "Need", node: str) -> "CardGrant | Cause":
        return self.extender.fit(need, node)

    def explain(self, need: "Need", node: str) -> Cause:
        return self.extender.explain(need, node)

    def holders(self, need: "Need", node: str) -> Collection[str]:
        return self.extender.holders(need, node)

    def reserve(self, pod: Pod, node: str, grant: "CardGrant") -> Collection[str]:
        return self.extender.change(pod, node, grant)

    def held(self, pod: Pod, node: str) -> "CardGrant | None":
        held = self.extender.ledger[node].grants.get(pod.key) if self._is_hamis(pod) else None
        return held[1] if held else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        return self.extender.change(pod, node, None) if self.held(pod, node) else ()

    def record(self, pod: Pod, node: str, grant: "CardGrant", result: PodResult) -> None:
        self.extender.record(pod, node, grant, result)
