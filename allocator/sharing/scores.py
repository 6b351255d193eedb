"""How full cards are, and the order in which a pod's annotations have them tried."""

from array import array
from collections.abc import Collection, MutableSequence, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import mul

from allocator.model.cards import Card
from allocator.readers.hami.policy import Policy

FULLER = "the higher score"
EMPTIER = "the lower score"
HIGH_NUMA = "the higher NUMA node"
LOW_NUMA = "the lower NUMA node"
IDLER = "fewer slots in use"
HIGH_INDEX = "the higher index"


def measures(card: Card, score: float) -> dict[str, float]:
    """By preference; lowest for the best card."""
    numa, index, busy = card.numa, card.index if card.indexed else 0, card.used_slots
    return {FULLER: -score, EMPTIER: score, HIGH_NUMA: -numa, LOW_NUMA: numa, IDLER: busy, HIGH_INDEX: -index}


@lru_cache(maxsize=1024)
def preferences(policy: Policy) -> tuple[str, ...]:
    """Each breaks the ties of the one before."""
    if "," in policy.name or policy.name == "numa":
        named = {"binpack": FULLER, "spread": EMPTIER, "numa": HIGH_NUMA}
        chain = [named[word] for word in policy.words if word in named] or [EMPTIER]
        return (HIGH_NUMA, *chain, HIGH_INDEX) if policy.numa_bind else (*chain, HIGH_INDEX)
    if policy.name == "mutex":
        return IDLER, HIGH_NUMA
    if policy.name == "binpack":
        return (LOW_NUMA, FULLER) if policy.numa_bind else (FULLER, HIGH_NUMA)
    return (HIGH_NUMA, EMPTIER) if policy.numa_bind else (EMPTIER, HIGH_NUMA)


def fullness(used: Sequence[int], totals: Sequence[int], weights: Sequence[int] = (1, 1, 1)) -> float:
    """HAMi's score of slots, cores and memory. It works in single precision, which decides what is a tie."""
    if 0 in totals:
        return 0
    terms: MutableSequence[float] = array("f", (used[0] / totals[0], used[1] / totals[1], used[2] / totals[2]))
    if weights != (1, 1, 1):
        terms = array("f", map(mul, weights, terms))
    terms[0] += terms[1]  # Each store rounds.
    terms[0] += terms[2]
    terms[0] *= 10
    return terms[0]


def keeps_its_order(cards: Collection[Card]) -> bool:
    """Whether any request leaves the order by score alone: it adds the same to like cards, but for rounding."""
    kinds = {(card.model, card.slots, card.cores, card.memory) for card in cards}
    uses = {(card.used_slots, card.used_cores, card.used_memory) for card in cards}
    scores = sorted(fullness(used, kind[1:]) for kind in kinds for used in uses)
    return len(kinds) == 1 and all(high - low > 0.001 for low, high in pairwise(scores))
