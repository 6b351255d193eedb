"""Who holds what on each node, read from annotations when the node is first asked about."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.nodes import Node, ResourceQuota
from allocator.model.pods import Pod
from allocator.sharing.annotations import MAX_CARDS, MigAllocation, allocations, decode
from allocator.sharing.attempt import CardGrant
from allocator.sharing.cards import Card, Share, holdings
from allocator.sharing.fit import NodeCards, with_settings
from allocator.sharing.inventory import CardHolding, CardView, MigInstance
from allocator.sharing.needs import containers, vendors_of
from allocator.sharing.vendor import Vendor
from allocator.sharing.vendors import all_vendors, vendors_by_allocation, vendors_by_resource

_SHOWN = "id", "model", "index", "numa", "healthy", "cordoned", "slots", "memory", "cores"


class Account:
    """One node's cards and their holders."""

    def __init__(self, node: Node, pods: list[Pod]) -> None:
        self.node = node
        self.problems: list[tuple[Node | Pod, str]] = []
        self.vendors: dict[str, Vendor] = {}
        self.registered: dict[str, Card] = {}
        for vendor in all_vendors():
            self._register(vendor)
        self.grants: dict[str, tuple[Pod, CardGrant]] = {}
        self.holdings: dict[str, dict[str, CardHolding]] = {}  # By pod, then card.
        self.cards = dict(self.registered)
        for pod in pods:
            try:
                self.hold(pod, CardGrant(shares=tuple(_recorded_shares(pod))))
            except InputError as error:
                self.problems.append((pod, f"{error}, so what the pod holds is not counted"))

    def _register(self, vendor: Vendor) -> None:
        try:
            cards = vendor.cards(self.node)
            if len(cards) > MAX_CARDS:
                raise InputError(f"there are more cards than the limit of {MAX_CARDS}", field=vendor.register)
        except InputError as error:
            self.problems.append((self.node, f"{error}, so the node has no {vendor.name} cards"))
            return
        for card in cards:
            if card.id in self.registered:
                self.problems.append((self.node, f"card {card.id} is registered twice, and counted once"))
            self.registered[card.id], self.vendors[card.id] = card, vendor

    @cached_property
    def state(self) -> NodeCards:
        return NodeCards(self.node, list(self.cards.values()))

    def hold(self, pod: Pod, grant: CardGrant) -> None:
        key = pod.key
        self.grants[key] = pod, grant
        self.holdings[key] = holdings(key, [share for share in grant.shares if share.card in self.cards])
        vars(self).pop("state", None)
        for card_id, held in self.holdings[key].items():
            card = self.cards[card_id].plus(held.slots, held.memory, held.cores, held.instances)
            agrees = bool(held.instances) == (card.mode == "mig")  # HAMi stops using a card whose holders disagree.
            self.cards[card_id] = replace(card, pods=(*card.pods, pod), healthy=card.healthy and agrees)
        for share in grant.shares:
            if share.sets:
                self.cards[share.card] = with_settings(self.cards[share.card], share)

    def drop(self, key: str) -> None:
        kept = [held for other, held in self.grants.items() if other != key]
        self.grants, self.holdings, self.cards = {}, {}, dict(self.registered)
        vars(self).pop("state", None)
        for pod, grant in kept:
            self.hold(pod, grant)

    def view(self, card_id: str) -> CardView:
        card, vendor = self.cards[card_id], self.vendors[card_id]
        ends = [place.start + place.size for profile in card.mig_profiles for place in profile.placements]
        view = CardView(
            **{name: getattr(card, name) for name in _SHOWN},
            vendor=vendor.name,
            resource=vendor.count,
            mig_slots=max(ends, default=0) if card.mode == "mig" else 0,
            holdings=tuple(self.holdings[pod.key][card_id] for pod in card.pods),
        )
        return vendor.shown(view, self.node)


def _recorded_shares(pod: Pod) -> Iterator[Share]:
    annotations, statuses = pod.metadata.annotations, pod.status.init_container_statuses
    init_done = bool(statuses) and all(s.state.terminated and not s.state.terminated.exit_code for s in statuses)
    unmatched = decode(annotations, "hami.io/vgpu-mig-allocations", list[MigAllocation], [])
    for key in annotations:
        if vendor := vendors_by_allocation().get(key):
            for (name, init), cards in _entries_by_container(pod, vendor):
                for card, memory, cores in cards:
                    instances: tuple[MigInstance, ...] = ()
                    if mig := next((each for each in unmatched if each.card == card), None):
                        unmatched.remove(mig)
                        instances = (MigInstance(mig.profile, mig.placement.start, mig.placement.size),)
                    if not (init and init_done):
                        yield Share(card, memory, cores, name, init, instances)


def _entries_by_container(pod: Pod, vendor: Vendor) -> Iterator[tuple[tuple[str, bool], list[tuple[str, int, int]]]]:
    """HAMi leaves out some empty entries, so entries go to the containers that ask for cards, not by position."""
    entries = [cards for cards in allocations(pod.metadata.annotations, vendor.allocated) if cards]
    asking = [(container.name, init) for container, init in containers(pod) if vendor in vendors_of(container)]
    return zip(asking if len(asking) == len(entries) else [("", False)] * len(entries), entries, strict=True)


class Ledger(dict[str, Account]):
    """The accounts by node, and the quotas that span them."""

    def __init__(self, cluster: Cluster, pods_by_node: dict[str, list[Pod]]) -> None:
        self._cluster, self._pods = cluster, pods_by_node
        self.limits: dict[str, dict[str, int]] = defaultdict(dict)
        for quota in cluster.of(ResourceQuota).values():
            for key, amount in quota.spec.hard.items():
                name = key.removeprefix("limits.")
                if (
                    name != key
                    and (vendor := vendors_by_resource().get(name))
                    and name in (vendor.memory, vendor.cores)
                ):
                    limits = self.limits[quota.namespace]
                    limits[name] = min(amount.value, limits.get(name, amount.value))

    def __missing__(self, node: str) -> Account:
        self[node] = Account(self._cluster.nodes[node], self._pods.get(node, []))
        return self[node]

    @cached_property
    def _spent(self) -> Counter[tuple[str, str]]:
        spent: Counter[tuple[str, str]] = Counter()
        for node in self._cluster.nodes:
            for pod, _ in self[node].grants.values():
                spent.update(self._spending(pod, node))
        return spent

    def _spending(self, pod: Pod, node: str) -> Counter[tuple[str, str]]:
        spent: Counter[tuple[str, str]] = Counter()
        for card, held in self[node].holdings[pod.key].items():
            vendor = self[node].vendors[card]
            spent[pod.namespace, vendor.memory] += held.memory
            spent[pod.namespace, vendor.cores] += held.cores
        return spent

    def quota_left(self, namespace: str, vendor: Vendor) -> tuple[float, float]:
        limits = self.limits[namespace]
        memory = limits.get(vendor.memory, math.inf) * vendor.memory_unit - self._spent[namespace, vendor.memory]
        return memory, limits.get(vendor.cores, math.inf) - self._spent[namespace, vendor.cores]

    def change(self, pod: Pod, node: str, grant: CardGrant | None) -> bool:
        """Replace what the pod holds on the node. Returns whether a quota is touched."""
        account = self[node]
        spent = self._spent if pod.namespace in self.limits else None
        if pod.key in account.grants:
            if spent is not None:
                spent.subtract(self._spending(pod, node))
            account.drop(pod.key)
        if grant:
            account.hold(pod, grant)
            if spent is not None:
                spent.update(self._spending(pod, node))
        return spent is not None
