"""Shared cards as a resource. Nothing is read, and no vendor loaded, unless the cluster turns out to use HAMi."""

import math
from collections.abc import Collection, Hashable, Iterator
from functools import cache, cached_property, partial
from operator import add, itemgetter
from typing import ClassVar

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.nodes import Namespace, ResourceQuota
from allocator.model.pods import Pod
from allocator.model.quantity import Quantity
from allocator.model.report import PodResult
from allocator.model.resource import SHARED, highest_ranked
from allocator.model.stock import StockDemand
from allocator.sharing.causes import explained
from allocator.sharing.fit import Fitting
from allocator.sharing.inventory import CardView
from allocator.sharing.node import CardGrant, NodeCards
from allocator.sharing.placement import choice, overcommitment, traps
from allocator.sharing.pods import Need, askers, need_of
from allocator.sharing.stock import ShareStock
from allocator.sharing.vendor import Vendor

_SCHEDULER = "hami-scheduler"
_NODE_SIGNS = "hami.io/", "metax-tech.com/node-gpu-devices", "enflame.com/gcu-drs-capacity"


class CardResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._nodes: dict[str, NodeCards] = {}
        self._quotas: dict[str, list[dict[str, Quantity]]] = {}
        for quota in cluster.of(ResourceQuota).values():
            if any(key.startswith("limits.") and "/" in key for key in quota.spec.hard):
                self._quotas.setdefault(quota.namespace, []).append(quota.spec.hard)
        self._quota_left: dict[tuple[str, Vendor], tuple[float, float]] = {}
        self._bonuses: dict[Hashable, list[float]] = {}  # The most that each equipped node's rank can gain.
        self._stock = cache(partial(ShareStock, self.on))
        self._assigned: dict[str, list[Pod]] = {}
        self._schedulers = set()  # An installation may rename its scheduler, which shows in the pods that it placed.
        for pod in cluster.pods.values():
            if (node := pod.metadata.annotations.get("hami.io/vgpu-node", "")) or pod.spec.scheduler_name == _SCHEDULER:
                self._schedulers.add(pod.spec.scheduler_name)
            if node in cluster.nodes and pod.is_bound:  # One that still waits is placed afresh in its turn.
                self._assigned.setdefault(node, []).append(pod)
        keys = (key for node in cluster.nodes.values() for key in node.metadata.annotations)
        self.in_use = bool(self._schedulers) or any(key.startswith(_NODE_SIGNS) for key in keys)

    def on(self, node: str) -> NodeCards:
        if node not in self._nodes:
            self._nodes[node] = NodeCards(self.cluster.nodes[node], self._assigned.get(node, ()))
        return self._nodes[node]

    @cached_property
    def _equipped(self) -> list[NodeCards]:
        return [state for state in map(self.on, self.cluster.nodes) if state.cards]

    def _is_hamis(self, pod: Pod) -> bool:
        """Whether HAMi schedules the pod, or its webhook will see to that when the pod is created."""
        if (scheduler := pod.spec.scheduler_name) == _SCHEDULER or scheduler in self._schedulers:
            return True
        if not self.in_use or pod.metadata.uid or pod.spec.node_name or scheduler not in ("", "default-scheduler"):
            return False
        owners = pod, self.cluster.of(Namespace).get(pod.namespace, pod)
        return all(owner.metadata.labels.get("hami.io/webhook") != "ignore" for owner in owners)

    def _quota(self, namespace: str, vendor: Vendor) -> tuple[float, float]:
        def left(role: str, unit: int) -> float:
            key = f"limits.{vendor.resources.get(role)}"
            limit = min((hard[key].value for hard in self._quotas[namespace] if key in hard), default=math.inf)
            return limit * unit - sum(self.on(node).spent[namespace, vendor, role] for node in self.cluster.nodes)

        if (namespace, vendor) not in self._quota_left:
            self._quota_left[namespace, vendor] = left("memory", vendor.memory_unit), left("cores", 1)
        return self._quota_left[namespace, vendor]

    def served(self, pod: Pod) -> frozenset[str]:
        """The resource names that HAMi accounts for on this pod's behalf, and that others must leave alone."""
        names = [vendor.resources.values() for *_, vendor in askers(pod)] if self._is_hamis(pod) else []
        return frozenset().union(*names)

    def inventory(self, node: str) -> tuple[CardView, ...]:
        return tuple(map(self.on(node).view, self.on(node).cards)) if self.in_use else ()

    def need(self, pod: Pod) -> Need | Cause | None:
        return need_of(pod, pod.namespace if pod.namespace in self._quotas else "") if self._is_hamis(pod) else None

    def demands(self, pod: Pod) -> Iterator[StockDemand]:
        for ask in need if isinstance(need := self.need(pod), tuple) else ():
            if not ask.init:
                yield StockDemand(self._stock(ask.vendor, ask.demand.memory, ask.demand.percent), ask.demand.count)

    def best_first(self, need: Need) -> list[tuple[str, float]]:
        sign = -1 if need[0].policy.for_nodes == "spread" else 1
        ranks = [sign * state.score for state in self._equipped]
        for ask in need:
            if (key := (ask.vendor, ask.demand.count, ask.policy)) not in self._bonuses:
                ranges = (ask.vendor.bonus_range(ask, state.best_first(ask)) for state in self._equipped)
                self._bonuses[key] = [max(sign * least, sign * most) for least, most in ranges]
            ranks = list(map(add, ranks, self._bonuses[key]))
        memory = max(ask.demand.memory if ask.vendor.memory_comes_first else -math.inf for ask in need)
        roomy = [
            (each.name, rank) for each, rank in zip(self._equipped, ranks, strict=True) if each.most_free >= memory
        ]
        return sorted(roomy, key=itemgetter(1), reverse=True)

    def best(self, need: Need) -> tuple[str, CardGrant] | None:
        """HAMi's choice, looking at cards alone."""
        return highest_ranked(self.best_first(need), partial(self.fit, need))

    def fit(self, need: Need, node: str) -> CardGrant | Cause:
        return self.on(node).verdict(need, self._quota)

    def explain(self, need: Need, node: str) -> Cause:
        verdict = self.on(node).fit(need, self._quota)
        assert isinstance(verdict, Fitting), "only a refusal is explained"
        return explained(verdict)

    def likeness(self, need: Need, node: str) -> Hashable:
        return SHARED if need[0].policy.quota_namespace else node

    def holders(self, need: Need, node: str) -> Collection[str]:
        return {held.pod: None for ask in need for card in self.on(node).best_first(ask) for _, held in card.holders}

    def reserve(self, pod: Pod, node: str, grant: CardGrant) -> Collection[str]:
        self.on(node).grants[pod.key] = pod, grant
        return self._changed(pod, node)

    def held(self, pod: Pod, node: str) -> CardGrant | None:
        held = self.on(node).grants.get(pod.key) if node in self._assigned or node in self._nodes else None
        return held[1] if held else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        return self._changed(pod, node) if self.held(pod, node) and self.on(node).grants.pop(pod.key) else ()

    def _changed(self, pod: Pod, node: str) -> Collection[str]:
        self.on(node).settle()
        self._quota_left.clear()
        return [other for other in self.cluster.nodes if other != node] if pod.namespace in self._quotas else ()

    def record(self, pod: Pod, node: str, grant: CardGrant, result: PodResult) -> None:
        state = self.on(node)
        found = [notice for _, notice in state.problems]
        for at in grant.attempts:
            name = at.ask.container
            result.cards[f"{name} ({at.vendor.name})" if name in result.cards else name] = choice(at)
            found += traps(pod, at.ask, at.chosen)
            found += [notice for card in at.chosen for notice in overcommitment(state.view(card.id))]
        result.warnings += dict.fromkeys(found)
