"""MetaX: whole cards ranked by the node's own topology table, and shared cards with classes of service."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from allocator.model.cards import Amount, Card, Share
from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.model.quantity import Quantity
from allocator.readers.hami.annotations import decode
from allocator.readers.hami.formats import Amounts
from allocator.sharing.checks import ACCESS, HEALTH, MEMORY, ROOM, SAME_CARD
from allocator.sharing.fit import Check, Fitting, Request
from allocator.sharing.grouping import grouped
from allocator.sharing.vendor import Vendor, names

APP_CLASS, QOS = "metax-tech.com/sgpu-app-class", "metax-tech.com/sgpu-qos-policy"
LINKED = "metax-tech.com/sgpu-topology-aware"
_TABLES = {"binpack": "metax-tech.com/gpu.topology.losses", "spread": "metax-tech.com/gpu.topology.scores"}


class MetaxGpu(Vendor):
    name = "Metax-GPU"
    resources = names("metax-tech.com", count="gpu")
    template = Card("metax", name, slots=1, memory=65536, cores=100)
    id_filters = ()
    default_cores = 100
    checks = HEALTH, *ACCESS, *ROOM, SAME_CARD

    def bonus(self, fits: list[Fitting], before: list[Card]) -> float:
        key, annotations = _TABLES.get(fits[0].policy.for_nodes, ""), fits[0].node.metadata.annotations
        try:
            loss = decode(annotations, key, dict[int, Amount]).get(sum(fit.count for fit in fits), 0)
        except InputError:
            loss = 0  # As HAMi takes it.
        return 2000 - loss if key in annotations else 0


def _classes(card: Card) -> tuple[int, int]:
    """How many online and offline pods the card has."""
    classes = [pod.metadata.annotations.get(APP_CLASS) for pod, _ in card.holders]
    return classes.count("online"), classes.count("offline")


def _online_order(card: Card) -> tuple[bool, int, int]:
    online, offline = _classes(card)
    return offline > 0 and not online, online, offline


def _crowding(card: Card) -> int:
    online, offline = _classes(card)
    return 20 * online + 2 * offline if online else 100 * offline


def _classes_clash(card: Card, fit: Fitting) -> bool:
    wanted, (online, offline) = fit.policy.get(APP_CLASS), _classes(card)
    return card.used_slots > 0 and (bool(online or offline) != bool(wanted) or (online > 0 and wanted == "offline"))


def _qos_clashes(card: Card, fit: Fitting) -> bool:
    wanted = (fit.want.info or {}).get("qos")
    return bool(card.used_slots and wanted and card.info.get("qos", "") not in ("", wanted))


def _zones(cards: Iterable[Card]) -> list[list[Card]]:
    return sorted(grouped((card for card in cards if card.info.get("zone")), lambda card: card.info["zone"]), key=len)


_BEFORE_ROOM = (
    replace(HEALTH, reason="CardUnhealthy"),
    Check("CardAppClassMismatch", "runs pods of an app class that this one may not join", _classes_clash),
    Check("CardQosPolicyMismatch", "is shared under the QoS policy {card.info[qos]}", _qos_clashes),
    *ACCESS,
)


class MetaxSgpu(Vendor):
    name = "Metax-SGPU"
    resources = names("metax-tech.com", count="sgpu", memory="vmemory", cores="vcore")
    register = "metax-tech.com/node-gpu-devices"
    default_cores = 100
    limits_only = True
    checks = *_BEFORE_ROOM, *ROOM
    memory_comes_first = True

    def mebibytes(self, amount: Quantity) -> int:
        return amount.value * 1024 if str(amount).isdigit() else amount.value // 2**20

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        for key, allowed in (APP_CLASS, ("online", "offline")), (QOS, ("best-effort", "fixed-share", "burst-share")):
            if pod.metadata.annotations.get(key, allowed[0]) not in allowed:
                raise InputError(f"{key} must be one of {', '.join(allowed)}")
        if APP_CLASS in pod.metadata.annotations and amounts.get("count", 1) != 1:
            raise InputError(f"a pod with {APP_CLASS} must ask for one device")

    def want(self, card: Card, fit: Fitting) -> Share:
        if fit.policy.get(APP_CLASS) == "online":
            return replace(super().want(card, fit), cores=0)
        qos = "" if fit.demand.cores == 100 else fit.policy.get(QOS, "best-effort")
        return replace(super().want(card, fit), cores=fit.demand.cores, info={"qos": qos})

    def choose(self, fit: Fitting) -> list[Card]:
        if fit.policy.get(APP_CLASS) == "online":  # It takes no cores.
            fit.rule = "an online pod joins the fewest online and then offline pods, and offline pods alone last"
            return sorted(fit.walk(checks=(*_BEFORE_ROOM, MEMORY)), key=_online_order)[: fit.count]
        passed = fit.walk()
        if len(passed) > fit.count and not fit.policy.get(APP_CLASS) and fit.demand.cores == 100:
            fit.rule = "whole cards come from the smallest link zone that suffices"
            zones = _zones(passed)
            every = [card for zone in zones for card in zone] + [card for card in passed if not card.info.get("zone")]
            passed = next((zone for zone in zones if len(zone) >= fit.count), every)
        return passed[: fit.count]

    def bonus(self, fits: list[Fitting], before: list[Card]) -> float:
        policy, shares, points = fits[0].policy, [share for fit in fits for share in fit.shares], 0
        if policy.get(APP_CLASS) == "online":
            points = -sum(_crowding(card) for card in before if any(share.card == card.id for share in shares))
        elif policy.is_true(LINKED):
            whole = {share.card for share in shares if share.cores == 100}
            for zone in _zones(card for card in before if not card.used_slots):
                taken = sum(card.id in whole for card in zone)
                points += 100 * math.comb(taken, 2) - 10 * taken * (len(zone) - taken)  # Links kept and links cut.
        return 10000 * points * policy.node_sign

    def bonus_range(self, requests: list[Request], cards: list[Card]) -> tuple[float, float]:
        policy, wants_whole = requests[0].policy, any(request.demand.cores == 100 for request in requests)
        if policy.get(APP_CLASS) == "online":
            best = -10000 * min(map(_crowding, cards))
            return (-best, math.inf) if policy.for_nodes == "spread" else (-math.inf, best)
        return (-math.inf, math.inf) if wants_whole and policy.is_true(LINKED) else (0, 0)


VENDORS = [MetaxGpu(), MetaxSgpu()]
