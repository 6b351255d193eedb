"""NVIDIA: MIG, NUMA binding and link topology."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement

from msgspec import Struct
from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.cards import Card, Profile, Share, decode, items_in
from allocator.sharing.checks import ACCESS, HEALTH, QUOTA, ROOM, TYPE
from allocator.sharing.fit import Check, Fitting
from allocator.sharing.inventory import MigInstance
from allocator.sharing.vendor import Given, Vendor, filter_keys, names

MODE = "nvidia.com/vgpu-mode"
MAX_CARD_SETS = 100_000


class _Links(Struct):
    uuid: str
    score: dict[str, int] = {}


def _instance(card: Card, memory: int, used: Sequence[MigInstance]) -> tuple[Profile, MigInstance] | None:
    """The smallest profile with that much memory and a free placement."""
    large_enough = (profile for profile in card.profiles if profile.memory >= memory)
    for profile in sorted(large_enough, key=lambda p: (p.memory, p.slices)):
        for place in sorted(profile.placements, key=lambda p: p.start, reverse=profile.name.startswith(("1g.", "3g."))):
            if all(place.start + place.size <= old.start or old.start + old.size <= place.start for old in used):
                return profile, replace(place, profile=profile.name)
    return None


def _no_instance(card: Card, at: Fitting) -> bool:
    used = card.instances
    for _ in range(1 + at.passed.count(card) if card.mode == "mig" else 0):
        if (found := _instance(card, at.want.memory, used)) is None:
            return True
        used += (found[1],)
    return False


def _start_over(card: Card, at: Fitting) -> None:
    """Never refuses this card, but on reaching another NUMA node drops those that passed."""
    if card.numa != at.numa:
        at.refused += [(dropped, NUMA) for dropped in at.passed if "topology-aware" not in at.policy.words]
        at.numa, at.passed = card.numa, []


CORDON = Check("CardCordoned", "is cordoned", lambda card, _: card.cordoned)
NUMA = Check("NumaNotFit", "is on NUMA node {card.numa}, where too few fit", _start_over, lambda _, p: p.numa_bind)
MIG = Check("CardMigTopologyInfeasible", "has no free place for a MIG instance of {want.memory:,} MiB", _no_instance)
SHARING_MODE = Check(
    TYPE.reason,
    "is in {card.mode} mode, which the pod's vgpu-mode leaves out",
    lambda card, at: card.mode not in at.policy.get(MODE, ""),
    lambda _, policy: policy.get(MODE) is not None,
)


class Nvidia(Vendor):
    name, register, allocated = "NVIDIA", "hami.io/node-nvidia-register", "hami.io/vgpu-devices-allocated"
    resources = names("nvidia.com", count="gpu", memory="gpumem", percent="gpumem-percentage", cores="gpucores")
    resources |= names("nvidia.com", priority="priority")  # HAMi's, though no part of a fit.
    id_filters, type_filter = [filter_keys("nvidia.com")], filter_keys("nvidia.com", "gputype")
    checks, memory_comes_first = (HEALTH, CORDON, TYPE, SHARING_MODE, NUMA, *ACCESS, QUOTA, *ROOM, MIG), True

    def cards(self, node: Node) -> list[Card]:
        cards, annotations = super().cards(node), node.metadata.annotations
        cordoned = items_in(annotations.get("hami.io/device-cordon", ""))
        links = {each.uuid: each.score for each in decode(annotations, "hami.io/node-nvidia-score", list[_Links], [])}
        return [replace(card, cordoned=card.id in cordoned, links=links.get(card.id, {})) for card in cards]

    def admit(self, given: Given, pod: Pod) -> None:
        if given.get("percent", 0) > 100:
            raise InputError(f"{self.resources['percent']} is {given['percent']}, over 100")
        given.setdefault("count", int(given.keys() != {"priority"}))
        if given.get("percent", 0 if "memory" in given else 100) == 100:
            given.setdefault("cores", 100)

    def repeats(self, card: Card, at: Fitting) -> bool:
        return card.mode == "mig" and "mig" in at.policy.get(MODE, "mig")

    def choose(self, at: Fitting) -> list[Card]:
        if len(passed := at.walk(0 if "topology-aware" in at.policy.words else at.count)) <= at.count:
            return passed
        at.rule = "a lone card has the weakest links to the rest, and several have the strongest between them"
        if at.count == 1:
            return [min(passed, key=lambda card: sum(card.links.get(o.id, 0) for o in passed if o is not card))]
        cards = {card.id: card for card in passed}
        places = Counter(card.id for card in passed)  # A MIG card passes once for each instance that it has room for.
        if math.comb(len(cards) + (at.count - 1) * (len(cards) < len(passed)), at.count) > MAX_CARD_SETS:
            raise InputError(f"over {MAX_CARD_SETS:,} sets of {at.count} cards to compare", subject=at.node.name)
        repeating = (ids for ids in combinations_with_replacement(cards, at.count) if Counter(ids) <= places)
        sets = repeating if len(cards) < len(passed) else combinations(cards, at.count)
        best = max(sets, key=lambda ids: sum(cards[one].links.get(other, 0) for one, other in combinations(ids, 2)))
        return [cards[each] for each in best]

    def take(self, card: Card, at: Fitting) -> Share:
        share = self.want(card, at)
        if card.mode == "mig" and (found := _instance(card, share.memory, card.instances)):
            share.memory, share.cores, share.instances = found[0].memory, found[0].cores, (found[1],)
        return share


VENDORS = [Nvidia()]
