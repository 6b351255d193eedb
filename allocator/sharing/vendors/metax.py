"""MetaX: whole cards ranked by the node's own topology table, and shared cards with classes of service."""

import math
from collections.abc import Iterable, Sequence

from msgspec import field
from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.quantity import Quantity
from allocator.sharing.cards import Amount, Card, Share, decode
from allocator.sharing.checks import ACCESS, HEALTH, MEMORY, ROOM, SAME_CARD
from allocator.sharing.fit import Ask, Check, Fitting
from allocator.sharing.vendor import Given, Vendor, filter_keys, grouped, names

APP_CLASS, QOS = "metax-tech.com/sgpu-app-class", "metax-tech.com/sgpu-qos-policy"
LINKED = "metax-tech.com/sgpu-topology-aware"
_TABLES = {"binpack": "metax-tech.com/gpu.topology.losses", "spread": "metax-tech.com/gpu.topology.scores"}


class MetaxGpu(Vendor):
    name, allocated = "Metax-GPU", "hami.io/metax-gpu-devices-allocated"
    resources, default_cores, checks = names("metax-tech.com", count="gpu"), 100, (HEALTH, *ACCESS, *ROOM, SAME_CARD)

    def cards(self, node: Node) -> list[Card]:
        return self.like_cards(node, "metax", self.capacity(node), slots=1, memory=65536, cores=100)

    def bonus(self, attempts: Sequence[Fitting], before: Sequence[Card]) -> float:
        key, annotations = _TABLES.get(attempts[0].policy.for_nodes, ""), attempts[0].node.metadata.annotations
        try:
            loss = decode(annotations, key, dict[int, Amount], {}).get(sum(at.count for at in attempts), 0)
        except InputError:
            loss = 0  # As HAMi takes it.
        return 2000 - loss if key in annotations else 0


class _Registered(Card):
    id: str = field(name="uuid")
    slots: Amount = field(default=0, name="totalDevCount")
    memory: Amount = field(default=0, name="totalVRam")
    cores: Amount = field(default=0, name="totalCompute")
    healthy: bool = field(default=False, name="healthy")
    qos: str = field(default="", name="qosPolicy")
    zone: Amount = field(default=0, name="linkZone")


def _classes(card: Card) -> tuple[int, int]:
    classes = [pod.metadata.annotations.get(APP_CLASS) for pod, _ in card.holders]
    return classes.count("online"), classes.count("offline")


def _classes_clash(card: Card, at: Fitting) -> bool:
    wanted, (online, offline) = at.policy.get(APP_CLASS), _classes(card)
    return card.used_slots > 0 and (bool(online or offline) != bool(wanted) or (online > 0 and wanted == "offline"))


def _qos_clashes(card: Card, at: Fitting) -> bool:
    wanted = (at.want.info or {}).get("qos")
    return bool(card.used_slots and wanted and card.info.get("qos", "") not in ("", wanted))


def _zones(cards: Iterable[Card]) -> list[list[Card]]:
    return sorted(grouped((card for card in cards if card.info.get("zone")), lambda card: card.info["zone"]), key=len)


class MetaxSgpu(Vendor):
    name, register, allocated = "Metax-SGPU", "metax-tech.com/node-gpu-devices", "hami.io/metax-sgpu-devices-allocated"
    resources = names("metax-tech.com", count="sgpu", memory="vmemory", cores="vcore")
    default_cores, limits_only, id_filters = 100, True, [filter_keys("metax-tech.com")]
    checks = (
        HEALTH._replace(reason="CardUnhealthy"),
        Check("CardAppClassMismatch", "runs pods of an app class that this one may not join", _classes_clash),
        Check("CardQosPolicyMismatch", "is shared under the QoS policy {card.info[qos]}", _qos_clashes),
        *ACCESS,
        MEMORY,
        *(check._replace(applies=lambda _, policy: policy.get(APP_CLASS) != "online") for check in ROOM[1:]),
    )

    def cards(self, node: Node) -> list[Card]:
        found = enumerate(decode(node.metadata.annotations, self.register, list[_Registered], []))
        return [replace(card, index=i, model=self.name, info={"qos": card.qos, "zone": card.zone}) for i, card in found]

    def mebibytes(self, amount: Quantity) -> int:
        return amount.value * 1024 if str(amount).isdigit() else amount.value // 2**20

    def admit(self, given: Given, pod: Pod) -> None:
        for key, allowed in (APP_CLASS, ("online", "offline")), (QOS, ("best-effort", "fixed-share", "burst-share")):
            if pod.metadata.annotations.get(key, allowed[0]) not in allowed:
                raise InputError(f"{key} must be one of {', '.join(allowed)}")
        if APP_CLASS in pod.metadata.annotations and given.get("count", 1) != 1:
            raise InputError(f"a pod with {APP_CLASS} must ask for one device")

    def want(self, card: Card, at: Fitting) -> Share:
        if at.policy.get(APP_CLASS) == "online":
            return replace(super().want(card, at), cores=0)
        qos = "" if at.demand.cores == 100 else at.policy.get(QOS, "best-effort")
        return replace(super().want(card, at), cores=at.demand.cores, info={"qos": qos})

    def choose(self, at: Fitting) -> list[Card]:
        passed, app_class = at.walk(), at.policy.get(APP_CLASS)
        if app_class == "online":
            at.rule = "an online pod joins the fewest online and then offline pods, and offline pods alone last"
            passed = sorted(passed, key=lambda card: ((pods := _classes(card))[1] > 0 == pods[0], pods))
        elif len(passed) > at.count and not app_class and at.demand.cores == 100:
            at.rule = "whole cards come from the smallest link zone that suffices"
            spread = [card for zone in _zones(passed) for card in zone] + [c for c in passed if not c.info.get("zone")]
            passed = next((zone for zone in _zones(passed) if len(zone) >= at.count), spread)
        return passed[: at.count]

    def bonus(self, attempts: Sequence[Fitting], before: Sequence[Card]) -> float:
        policy, shares, points = attempts[0].policy, [share for at in attempts for share in at.shares], 0
        if policy.get(APP_CLASS) == "online":
            classes = [_classes(card) for card in before if any(share.card == card.id for share in shares)]
            points = -sum(20 * online + 2 * offline if online else 100 * offline for online, offline in classes)
        elif policy.is_true(LINKED):
            whole = {share.card for share in shares if share.cores == 100}
            for zone in _zones(card for card in before if not card.used_slots):
                taken = sum(card.id in whole for card in zone)
                points += 100 * math.comb(taken, 2) - 10 * taken * (len(zone) - taken)  # Links kept and links cut.
        return points * (-10000 if policy.for_nodes == "spread" else 10000)

    def bonus_range(self, ask: Ask, cards: Sequence[Card]) -> tuple[float, float]:
        has_bonus = ask.policy.get(APP_CLASS) == "online" or ask.policy.is_true(LINKED)
        return super().bonus_range(ask, cards) if has_bonus else (0, 0)


VENDORS = [MetaxGpu(), MetaxSgpu()]
