"""NVIDIA: MIG, NUMA binding and link topology."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, combinations_with_replacement

from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.causes import Closeness
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.annotations import decode, listed
from allocator.sharing.attempt import Amounts, Attempt, Check
from allocator.sharing.cards import Card, MigProfile, Share
from allocator.sharing.causes import TooManyCardSets
from allocator.sharing.checks import ACCESS, HEALTH, QUOTA, ROOM, TYPE
from allocator.sharing.fit import RefusalError
from allocator.sharing.inventory import MigInstance
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import Vendor, filter_keys

MODE = "nvidia.com/vgpu-mode"
MAX_CARD_SETS = 100_000


class _Links(Value, frozen=True):
    uuid: str
    score: dict[str, int] = {}


def _instance(card: Card, memory: int, used: Sequence[MigInstance]) -> tuple[MigProfile, MigInstance] | None:
    """The smallest profile with that much memory and a free placement."""
    for profile in sorted(card.mig_profiles, key=lambda profile: (profile.memory, profile.slice_count)):
        if profile.memory >= memory:
            from_the_top = profile.name.startswith(("1g.", "3g."))
            for place in sorted(profile.placements, key=lambda place: place.start, reverse=from_the_top):
                if not any(map(place.overlaps, used)):
                    return profile, MigInstance(profile.name, place.start, place.size)
    return None


def _no_instance(card: Card, want: Share, attempt: Attempt) -> bool:
    if card.mode != "mig":
        return False
    used = list(card.instances)
    for _ in range(1 + sum(other is card for other in attempt.passed)):
        if (found := _instance(card, want.memory, used)) is None:
            return True
        used.append(found[1])
    return False


def _start_over_on_new_numa_node(card: Card, _: Share, attempt: Attempt) -> bool:
    """Refuses the cards that passed on the last NUMA node, never this one."""
    if card.numa != attempt.numa:
        if not attempt.ask.vendor.collects(attempt):
            attempt.refused += [(dropped, NUMA) for dropped in attempt.passed]
        if attempt.passed:
            attempt.rule = "the cards must be on one NUMA node"
        attempt.numa, attempt.passed = card.numa, []
    return False


CORDON = Check("CardCordoned", lambda card, _, __: card.cordoned, "is cordoned", Closeness.TOO_SMALL)
SHARING_MODE = TYPE._replace(
    refuses=lambda card, _, attempt: card.mode not in attempt.policy.annotations[MODE],
    detail="is in {card.mode} mode, which the pod's vgpu-mode leaves out",
    applies=lambda _, policy: MODE in policy.annotations,
)
NUMA = Check(
    "NumaNotFit",
    _start_over_on_new_numa_node,
    "is on NUMA node {card.numa}, where too few others fit",
    Closeness.MISALIGNED,
    lambda _, policy: policy.numa_bind,
)
MIG = Check("CardMigTopologyInfeasible", _no_instance, "has no free place for a MIG instance of {want.memory:,} MiB")


class Nvidia(Vendor):
    def cards(self, node: Node) -> list[Card]:
        annotations = node.metadata.annotations
        cordoned = listed(annotations.get("hami.io/device-cordon", ""))
        links = {each.uuid: each.score for each in decode(annotations, "hami.io/node-nvidia-score", list[_Links], [])}
        return [
            replace(card, cordoned=card.id in cordoned, links=links.get(card.id, {})) for card in super().cards(node)
        ]

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        if (amounts.percent or 0) > 100:
            raise InputError(f"{self.percent} is {amounts.percent}, over 100")
        whole = amounts.memory is None if amounts.percent is None else amounts.percent == 100
        cores = 100 if whole and amounts.cores is None else amounts.cores
        return replace(amounts, count=1 if amounts.count is None else amounts.count, cores=cores)

    def repeats(self, card: Card, policy: Policy) -> bool:
        return card.mode == "mig" and "mig" in policy.annotations.get(MODE, "mig")

    def collects(self, attempt: Attempt) -> bool:
        return "topology-aware" in attempt.policy.words

    def choose(self, attempt: Attempt) -> list[Card]:
        passed, count = attempt.passed, attempt.demand.count
        if len(passed) <= count:
            return passed
        if count == 1:
            attempt.rule = "the topology-aware policy takes the card with the weakest links to the others"
            return [min(passed, key=lambda card: sum(card.links.get(o.id, 0) for o in passed if o is not card))]
        attempt.rule = "the topology-aware policy takes the cards with the strongest links between them"
        cards = {card.id: card for card in passed}
        places = Counter(card.id for card in passed)  # A MIG card passes once for each instance that it has room for.
        repeating = len(cards) < len(passed)
        if math.comb(len(cards) + (count - 1) * repeating, count) > MAX_CARD_SETS:
            raise RefusalError(TooManyCardSets(request=attempt.ask.container, wanted=count, available=len(passed)))
        sets: Iterable[tuple[str, ...]] = combinations(cards, count)
        if repeating:
            sets = (ids for ids in combinations_with_replacement(cards, count) if Counter(ids) <= places)
        best = max(sets, key=lambda ids: sum(cards[one].links.get(other, 0) for one, other in combinations(ids, 2)))
        return [cards[each] for each in best]

    def take(self, card: Card, attempt: Attempt) -> Share:
        share = self.want(card, attempt)
        if card.mode == "mig" and (found := _instance(card, share.memory, card.instances)):
            return replace(share, memory=found[0].memory, cores=found[0].cores, instances=(found[1],))
        return share


VENDORS = [
    Nvidia(
        name="NVIDIA",
        count="nvidia.com/gpu",
        memory="nvidia.com/gpumem",
        percent="nvidia.com/gpumem-percentage",
        cores="nvidia.com/gpucores",
        register="hami.io/node-nvidia-register",
        allocated="hami.io/vgpu-devices-allocated",
        id_filters=(filter_keys("nvidia.com"),),
        type_filter=filter_keys("nvidia.com", "gputype"),
        checks=(HEALTH, CORDON, TYPE, SHARING_MODE, NUMA, *ACCESS, QUOTA, *ROOM, MIG),
    )
]
