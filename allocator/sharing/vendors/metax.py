"""MetaX: whole cards ranked by the node's own topology table, and shared cards with classes of service."""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Container, Pod
from allocator.sharing.annotations import decode, is_true
from allocator.sharing.attempt import Amounts, Attempt, Check, Demand
from allocator.sharing.cards import Amount, Card, Share
from allocator.sharing.checks import (
    ACCESS,
    HEALTH,
    ROOM,
    SAME_CARD,
)
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import (
    Vendor,
    capacity,
    filter_keys,
    grouped,
)

APP_CLASS = "metax-tech.com/sgpu-app-class"
QOS = "metax-tech.com/sgpu-qos-policy"
_ALLOWED = {APP_CLASS: ("online", "offline"), QOS: ("best-effort", "fixed-share", "burst-share")}
_TABLES = {"binpack": "metax-tech.com/gpu.topology.losses", "spread": "metax-tech.com/gpu.topology.scores"}


class MetaxGpu(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return self.like_cards(node, "metax", capacity(node, self.count), slots=1, memory=65536, cores=100)

    def has_bonus(self, policy: Policy) -> bool:
        return policy.for_nodes in _TABLES

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        key, annotations = _TABLES[attempts[0].policy.for_nodes], attempts[0].node.metadata.annotations
        try:
            table = decode(annotations, key, dict[int, Amount], {})
        except InputError:
            table = {}  # As HAMi takes it.
        return 2000 - table.get(sum(len(attempt.chosen) for attempt in attempts), 0) if key in annotations else 0


class _Registered(Value, frozen=True):
    uuid: str
    total_dev_count: Amount = 0
    total_v_ram: Amount = 0
    total_compute: Amount = 0
    numa: int = 0
    healthy: bool = False
    qos_policy: str = ""
    link_zone: Amount = 0


def _is_online(policy: Policy) -> bool:
    return policy.annotations.get(APP_CLASS) == "online"


def _qos(want: Share, policy: Policy) -> str:
    return "" if want.cores == 100 else policy.annotations.get(QOS, "best-effort")


def _classes(card: Card) -> tuple[int, int]:
    classes = [pod.metadata.annotations.get(APP_CLASS) for pod in card.pods]
    return classes.count("online"), classes.count("offline")


def _classes_clash(card: Card, _: Share, attempt: Attempt) -> bool:
    wanted, (online, offline) = attempt.policy.annotations.get(APP_CLASS), _classes(card)
    return card.used_slots > 0 and (bool(online or offline) != bool(wanted) or (online > 0 and wanted == "offline"))


def _linked_pairs(cards: Iterable[Card]) -> int:
    return sum(math.comb(len(zone), 2) for zone in _zones(cards))


def _zones(cards: Iterable[Card]) -> list[list[Card]]:
    return grouped((card for card in cards if card.info.get("zone")), lambda card: card.info["zone"])


CLASS = Check("CardAppClassMismatch", _classes_clash, "runs pods of an app class that this one may not join")
SERVICE = Check(
    "CardQosPolicyMismatch",
    lambda card, want, attempt: (
        card.used_slots and want.cores != 100 and card.info.get("qos") not in ("", _qos(want, attempt.policy))
    ),
    "is shared under another QoS policy",
)


class MetaxSgpu(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return [
            Card(
                id=each.uuid,
                index=index,
                model=self.name,
                slots=each.total_dev_count,
                memory=each.total_v_ram,
                cores=each.total_compute,
                numa=each.numa,
                healthy=each.healthy,
                info={"qos": each.qos_policy, "zone": each.link_zone},
            )
            for index, each in enumerate(decode(node.metadata.annotations, self.register, list[_Registered], []))
        ]

    def read(self, container: Container) -> Amounts:
        amounts = super().read(container)
        if not amounts.memory:
            return amounts
        in_gib = str(container.resources.limits[self.memory]).isdigit()
        return replace(amounts, memory=amounts.memory * 1024 if in_gib else amounts.memory // 2**20)

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        for key, allowed in _ALLOWED.items():
            if pod.metadata.annotations.get(key, allowed[0]) not in allowed:
                raise InputError(f"{key} must be one of {', '.join(allowed)}")
        if APP_CLASS in pod.metadata.annotations and amounts.count != 1:
            raise InputError(f"a pod with {APP_CLASS} must ask for one device")
        return amounts

    def checks_for(self, demand: Demand, policy: Policy) -> tuple[Check, ...]:
        skipped = (SERVICE, *ROOM[1:]) if _is_online(policy) else ()
        return tuple(check for check in super().checks_for(demand, policy) if check not in skipped)

    def want(self, card: Card, attempt: Attempt) -> Share:
        share = super().want(card, attempt)
        if _is_online(attempt.policy):
            return replace(share, cores=0)
        return replace(share, cores=attempt.demand.cores, sets={"qos": _qos(share, attempt.policy)})

    def collects(self, attempt: Attempt) -> bool:
        return _is_online(attempt.policy) or (
            APP_CLASS not in attempt.policy.annotations and attempt.demand.cores == 100
        )

    def choose(self, attempt: Attempt) -> list[Card]:
        passed, count = attempt.passed, attempt.demand.count
        if len(passed) <= count:
            return passed
        if _is_online(attempt.policy):
            attempt.rule = "an online pod takes the card with fewest online and then offline pods, offline-only last"
            return sorted(passed, key=lambda card: ((pods := _classes(card))[1] > 0 == pods[0], pods))[:count]
        attempt.rule = "whole cards come from the smallest link zone that suffices"
        zones = sorted(_zones(passed), key=len)
        spread = [card for zone in zones for card in zone] + [card for card in passed if not card.info.get("zone")]
        return next((zone for zone in zones if len(zone) >= count), spread)[:count]

    def has_bonus(self, policy: Policy) -> bool:
        return _is_online(policy) or is_true(policy.annotations.get("metax-tech.com/sgpu-topology-aware"))

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        policy = attempts[0].policy
        if _is_online(policy):
            ids = {card.id for attempt in attempts for card in attempt.chosen}
            classes = [_classes(card) for card in before if card.id in ids]
            points = -sum(20 * online + 2 * offline if online else 100 * offline for online, offline in classes)
        else:
            ids = {share.card for attempt in attempts for share in attempt.shares if share.cores == 100}
            idle = [card for card in before if not card.used_slots]
            kept = _linked_pairs(card for card in idle if card.id in ids)
            broken = _linked_pairs(idle) - kept - _linked_pairs(card for card in idle if card.id not in ids)
            points = 10 * (10 * kept - broken)
        return points * (-10000 if policy.for_nodes == "spread" else 10000)


VENDORS = [
    MetaxGpu(
        name="Metax-GPU",
        count="metax-tech.com/gpu",
        default_cores=100,
        allocated="hami.io/metax-gpu-devices-allocated",
        checks=(HEALTH, *ACCESS, *ROOM, SAME_CARD),
    ),
    MetaxSgpu(
        name="Metax-SGPU",
        count="metax-tech.com/sgpu",
        memory="metax-tech.com/vmemory",
        cores="metax-tech.com/vcore",
        default_cores=100,
        limits_only=True,
        register="metax-tech.com/node-gpu-devices",
        allocated="hami.io/metax-sgpu-devices-allocated",
        id_filters=(filter_keys("metax-tech.com"),),
        checks=(HEALTH._replace(reason="CardUnhealthy"), CLASS, SERVICE, *ACCESS, *ROOM),
    ),
]
