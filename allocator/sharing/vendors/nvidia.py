"""NVIDIA: MIG, NUMA binding and link topology."""

import math
from collections import Counter
from itertools import combinations, combinations_with_replacement

from msgspec.structs import replace

from allocator.model.cards import Card, MigInstance, Profile, Share
from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.readers.hami.formats import Amounts, filter_keys
from allocator.sharing.checks import ACCESS, HEALTH, QUOTA, ROOM, TYPE
from allocator.sharing.fit import Check, Fitting
from allocator.sharing.vendor import Vendor, names

MODE = "nvidia.com/vgpu-mode"
MAX_CARD_SETS = 100_000


def _instance(card: Card, memory: int, given: int) -> tuple[Profile, MigInstance] | None:
    """The smallest profile with that much memory and a free place, once the container has been given that many."""
    used = card.instances
    large_enough = (profile for profile in card.profiles if profile.memory >= memory)
    for profile in sorted(large_enough, key=lambda p: (p.memory, p.slices)):
        for place in sorted(profile.placements, key=lambda p: p.start, reverse=profile.name.startswith(("1g.", "3g."))):
            if not any(map(place.overlaps, used)):
                if len(used) == len(card.instances) + given:
                    return profile, replace(place, profile=profile.name)
                used += (place,)
    return None


def _start_over(card: Card, fit: Fitting) -> None:
    """Never refuses this card, but drops those that passed on another NUMA node."""
    if fit.passed and fit.passed[-1].numa != card.numa:
        fit.refused += [(dropped, NUMA) for dropped in fit.passed if not fit.policy.by_links]
        fit.passed = []


def _best_linked(passed: list[Card], fit: Fitting) -> list[Card]:
    cards = {card.id: card for card in passed}
    room = Counter(card.id for card in passed)  # A MIG card passes once for each instance that it has room for.
    repeats = len(cards) < len(passed)
    if math.comb(len(cards) + (fit.count - 1 if repeats else 0), fit.count) > MAX_CARD_SETS:
        raise InputError(f"over {MAX_CARD_SETS:,} sets of {fit.count} cards to compare", subject=fit.node.name)
    repeating = (ids for ids in combinations_with_replacement(cards, fit.count) if Counter(ids) <= room)
    sets = repeating if repeats else combinations(cards, fit.count)
    best = max(sets, key=lambda ids: sum(cards[one].links.get(other, 0) for one, other in combinations(ids, 2)))
    return [cards[each] for each in best]


CORDON = Check("CardCordoned", "is cordoned", lambda card, _: card.cordoned)
NUMA = Check("NumaNotFit", "is on NUMA node {card.numa}, where too few fit", _start_over, lambda r: r.policy.numa_bind)
MIG = Check(
    "CardMigTopologyInfeasible",
    "has no free place for a MIG instance of {want.memory:,} MiB",
    lambda card, fit: card.mode == "mig" and not _instance(card, fit.want.memory, fit.passed.count(card)),
)
SHARING_MODE = Check(
    TYPE.reason,
    "is in {card.mode} mode, which the pod's vgpu-mode leaves out",
    lambda card, fit: card.mode not in fit.policy.get(MODE, card.mode),
    lambda request: request.policy.get(MODE) is not None,
)


class Nvidia(Vendor):
    name = "NVIDIA"
    resources = names("nvidia.com", count="gpu", memory="gpumem", percent="gpumem-percentage", cores="gpucores")
    resources |= names("nvidia.com", priority="priority")  # HAMi's, though no part of a fit.
    allocated = "hami.io/vgpu-devices-allocated"
    type_filters = [filter_keys("nvidia.com", "gputype")]
    admitted = {"percent": range(101)}
    checks = HEALTH, CORDON, TYPE, SHARING_MODE, NUMA, *ACCESS, QUOTA, *ROOM, MIG
    memory_comes_first = True

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        super().admit(amounts, pod)
        amounts.setdefault("count", int(amounts.keys() != {"priority"}))
        if amounts.get("percent", 0 if "memory" in amounts else 100) == 100:
            amounts.setdefault("cores", 100)

    def repeats(self, card: Card, fit: Fitting) -> bool:
        return card.mode == "mig" and "mig" in fit.policy.get(MODE, "mig")

    def choose(self, fit: Fitting) -> list[Card]:
        passed = fit.walk() if fit.policy.by_links else fit.walk(fit.count)
        if len(passed) <= fit.count:
            return passed
        fit.rule = "a lone card has the weakest links to the rest, and several have the strongest between them"
        if fit.count == 1:
            return [min(passed, key=lambda card: sum(card.links.get(o.id, 0) for o in passed if o is not card))]
        return _best_linked(passed, fit)

    def take(self, card: Card, fit: Fitting) -> Share:
        share = self.want(card, fit)
        given = sum(each.card == card.id for each in fit.shares)
        if card.mode == "mig" and (found := _instance(card, share.memory, given)):
            profile, instance = found
            return replace(share, memory=profile.memory, cores=profile.cores, instances=(instance,))
        return share


VENDORS = [Nvidia()]
