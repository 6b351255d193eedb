"""Shared cards as a resource. Nothing is read, and no vendor loaded, unless the cluster turns out to use HAMi."""

import math
from collections.abc import Collection, Hashable
from functools import cache, cached_property, partial
from operator import itemgetter, sub
from typing import ClassVar

from allocator.model.cards import CardView
from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.model.resource import SHARED, highest_ranked
from allocator.model.stock import StockDemand
from allocator.readers.hami.installation import Installation
from allocator.sharing.causes import explained
from allocator.sharing.checks import QUOTA
from allocator.sharing.fit import Fitting
from allocator.sharing.node import CardGrant, NodeCards
from allocator.sharing.placement import choice, overcommitment, traps
from allocator.sharing.pods import Need, asking_containers, need_of
from allocator.sharing.quota import Quota
from allocator.sharing.stock import ShareStock
from allocator.sharing.vendor import Vendor


class CardResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._hami = Installation(cluster)
        self.in_use = self._hami.exists
        self._nodes: dict[str, NodeCards] = {}
        self._quotas: dict[tuple[str, Vendor], Quota] = {}
        self._stock = cache(partial(ShareStock, self.on))

    def on(self, node: str) -> NodeCards:
        if node not in self._nodes:
            self._nodes[node] = NodeCards(self.cluster.nodes[node], self._hami.pods_by_node.get(node, ()))
        return self._nodes[node]

    @cached_property
    def _equipped(self) -> list[NodeCards]:
        return [state for state in map(self.on, self.cluster.nodes) if state.cards]

    def _quota(self, namespace: str, vendor: Vendor) -> Quota:
        if (namespace, vendor) not in self._quotas:
            limits = self._hami.limits.get(namespace, {}) if QUOTA in vendor.checks else {}
            memory, cores = (limits.get(vendor.resources.get(role, ""), math.inf) for role in ("memory", "cores"))
            quota = self._quotas[namespace, vendor] = Quota(memory * vendor.memory_unit, cores)
            for state in self._equipped if limits else ():
                quota.spend(*state.spent(namespace, vendor))
        return self._quotas[namespace, vendor]

    def served(self, pod: Pod) -> frozenset[str]:
        """The resource names that HAMi accounts for on this pod's behalf, and that others must leave alone."""
        asking = asking_containers(pod) if self._hami.schedules(pod) else ()
        return frozenset(name for _, vendor in asking for name in vendor.resources.values())

    def inventory(self, node: str) -> tuple[CardView, ...]:
        return tuple(map(self.on(node).view, self.on(node).cards)) if self.in_use else ()

    def need(self, pod: Pod) -> Need | Cause | None:
        quota_namespace = pod.namespace if pod.namespace in self._hami.limits else ""
        return need_of(pod, quota_namespace) if self._hami.schedules(pod) else None

    def demands(self, pod: Pod) -> list[StockDemand]:
        need = self.need(pod)
        wanted = [(each.vendor, each.demand) for each in need if not each.init] if isinstance(need, tuple) else []
        return [StockDemand(self._stock(vendor, each.memory, each.percent), each.count) for vendor, each in wanted]

    def best_first(self, need: Need) -> list[tuple[str, float]]:
        memory = max(request.demand.memory if request.vendor.memory_comes_first else 0 for request in need)
        outline = frozenset((each.container, each.vendor, each.policy, each.demand.outline) for each in need)
        roomy = [(each.name, each.highest_rank(need, outline)) for each in self._equipped if each.most_free >= memory]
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
        cards = [card for request in need for card in self.on(node).best_first(request)]
        return dict.fromkeys(held.pod for card in cards for _, held in card.holders)

    def reserve(self, pod: Pod, node: str, grant: CardGrant) -> Collection[str]:
        return self._change(pod, node, grant)

    def held(self, pod: Pod, node: str) -> CardGrant | None:
        held = self.on(node).grants.get(pod.key) if node in self._hami.pods_by_node or node in self._nodes else None
        return held[1] if held else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        return self._change(pod, node, None) if self.held(pod, node) else ()

    def _change(self, pod: Pod, node: str, grant: CardGrant | None) -> Collection[str]:
        state, others_change = self.on(node), False
        before = {key: state.spent(*key) for key in self._quotas if key[0] == pod.namespace}
        state.set_grant(pod, grant)
        for key, spent in before.items():
            others_change |= self._quotas[key].spend(*map(sub, state.spent(*key), spent))
        return [other for other in self.cluster.nodes if other != node] if others_change else ()

    def record(self, pod: Pod, node: str, grant: CardGrant, result: PodResult) -> None:
        state = self.on(node)
        found = [notice for _, notice in state.problems]
        for fit in grant.fits:
            name = fit.request.container
            result.cards[f"{name} ({fit.vendor.name})" if name in result.cards else name] = choice(fit)
            found += traps(pod, fit.request, fit.chosen)
            found += [notice for card in fit.chosen for notice in overcommitment(state.view(card.id))]
        result.warnings += dict.fromkeys(found)
