"""Shared cards as a resource. Nothing is read, and no vendor loaded, unless the cluster turns out to use HAMi."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property, partial
from operator import itemgetter
from typing import ClassVar

from allocator.model.cards import CardView
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.model.resource import SHARED, highest_ranked
from allocator.model.stock import StockDemand
from allocator.readers.hami.installation import Installation
from allocator.readers.hami.pods import asking_containers
from allocator.readers.hami.policy import policy_of
from allocator.sharing.causes import CardsRefused, RequestRefused, explained
from allocator.sharing.checks import QUOTA
from allocator.sharing.fit import Fitting, Need, Request
from allocator.sharing.node import CardGrant, NodeCards
from allocator.sharing.placement import choice, overcommitment, traps
from allocator.sharing.quota import Quota
from allocator.sharing.stock import ShareStock
from allocator.sharing.vendor import Vendor, vendors


class CardResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._hami = Installation(cluster)
        self.in_use = self._hami.exists
        self._nodes: dict[str, NodeCards] = {}
        self._quotas: dict[tuple[str, Vendor], Quota] = {}
        self._stocks: dict[Hashable, ShareStock] = {}

    def on(self, node: str) -> NodeCards:
        if node not in self._nodes:
            self._nodes[node] = NodeCards(self.cluster.nodes[node], self._hami.pods_by_node.get(node, ()))
        return self._nodes[node]

    @cached_property
    def _equipped(self) -> dict[str, NodeCards]:
        return {node: self.on(node) for node in self.cluster.nodes if self.on(node).cards}

    def _quota(self, namespace: str, vendor: Vendor) -> Quota | None:
        limits = self._hami.limits.get(namespace)
        if limits and QUOTA in vendor.checks and (namespace, vendor) not in self._quotas:
            memory, cores = (limits.get(vendor.resources.get(role, ""), math.inf) for role in ("memory", "cores"))
            quota = self._quotas[namespace, vendor] = Quota(namespace, vendor.owns, memory * vendor.memory_unit, cores)
            for node, state in self._equipped.items():
                quota.recount(node, state.cards.values())
        return self._quotas.get((namespace, vendor))

    def served(self, pod: Pod) -> frozenset[str]:
        """The resource names that HAMi accounts for on this pod's behalf, and that others must leave alone."""
        asking = asking_containers(pod, vendors()) if self._hami.schedules(pod) else ()
        return frozenset(name for _, vendor in asking for name in vendor.resources.values())

    def inventory(self, node: str) -> tuple[CardView, ...]:
        return tuple(map(self.on(node).view, self.on(node).cards)) if self.in_use else ()

    def need(self, pod: Pod) -> Need | RequestRefused | None:
        requests = []
        for container, vendor in asking_containers(pod, vendors()) if self._hami.schedules(pod) else ():
            try:
                policy, amounts = policy_of(frozenset(pod.metadata.annotations.items())), vendor.amounts(container)
                if not pod.metadata.uid:  # Only the API server gives one, so a pod that has it is past admission.
                    vendor.admit(amounts, pod)
            except InputError as error:
                return RequestRefused(request=container.name, problem=str(error))
            if (demand := vendor.demand(amounts)).count:
                is_init, quota = container in pod.spec.init_containers, self._quota(pod.namespace, vendor)
                requests.append(Request(container.name, is_init, vendor, demand, policy, quota))
        return tuple(requests) or None

    def demands(self, pod: Pod) -> Iterator[StockDemand]:
        need = self.need(pod)
        for request in need if isinstance(need, tuple) else ():
            if not request.init:
                size = request.vendor, request.demand.memory, request.demand.percent
                yield StockDemand(self._stocks.setdefault(size, ShareStock(self.on, *size)), request.demand.count)

    def best_first(self, need: Need, nodes: Iterable[str]) -> list[tuple[str, float]]:
        states = list(filter(None, map(self._equipped.get, nodes)))
        for demand in (request.demand for request in need if request.vendor.memory_comes_first):
            states = [state for state in states if state.most_free(demand.count) >= demand.memory]
        outline = frozenset(request.outline for request in need)
        ranks = [(state.node.name, state.highest_rank(need, outline)) for state in states]
        return sorted(ranks, key=itemgetter(1), reverse=True)

    def best(self, need: Need) -> tuple[str, CardGrant] | None:
        """HAMi's choice, looking at cards alone."""
        return highest_ranked(self.best_first(need, self.cluster.nodes), partial(self.fit, need))

    def fit(self, need: Need, node: str) -> CardGrant | CardsRefused:
        return self.on(node).verdict(need)

    def explain(self, need: Need, node: str) -> CardsRefused:
        verdict = self.on(node).fit(need)
        assert isinstance(verdict, Fitting), "only a refusal is explained"
        return explained(verdict)

    def likeness(self, need: Need, node: str) -> Hashable:
        return SHARED if any(request.quota for request in need) else node

    def holders(self, need: Need, node: str) -> Collection[str]:
        cards = [card for request in need for card in self.on(node).best_first(request)]
        return dict.fromkeys(held.pod for card in cards for _, held in card.holders)

    def reserve(self, pod: Pod, node: str, grant: CardGrant) -> Collection[str]:
        self.on(node).grants[pod.key] = pod, grant
        return self._recount(pod, node, grant)

    def held(self, pod: Pod, node: str) -> CardGrant | None:
        held = self.on(node).grants.get(pod.key) if node in self._hami.pods_by_node or node in self._nodes else None
        return held[1] if held else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        if not self.held(pod, node):
            return ()
        _, grant = self.on(node).grants.pop(pod.key)
        return self._recount(pod, node, grant)

    def _recount(self, pod: Pod, node: str, grant: CardGrant) -> Collection[str]:
        """After a grant has come or gone. Returns the other nodes whose verdicts may have changed."""
        self.on(node).recount({share.card for share in grant.shares})
        quotas = [quota for quota in self._quotas.values() if quota.namespace == pod.namespace]
        matters = [quota.recount(node, self.on(node).cards.values()) for quota in quotas]
        return [other for other in self.cluster.nodes if other != node] if any(matters) else ()

    def record(self, pod: Pod, node: str, grant: CardGrant, result: PodResult) -> None:
        state = self.on(node)
        found = [notice for _, notice in state.problems]
        for fit in grant.fits:
            name = fit.request.container
            result.cards[f"{name} ({fit.vendor.name})" if name in result.cards else name] = choice(fit)
            found += traps(pod, fit.request, fit.chosen)
            found += [notice for card in fit.chosen for notice in overcommitment(state.view(card.id))]
        result.warnings += dict.fromkeys(found)
