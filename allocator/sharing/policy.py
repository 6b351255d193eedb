"""How full cards are, and the order in which a pod's annotations have them tried."""

from array import array
from collections.abc import Callable, MutableSequence, Sequence
from functools import lru_cache
from operator import mul, truediv
from typing import NamedTuple

from allocator.model.booleans import GO_BOOLEANS
from allocator.model.cards import Card
from allocator.readers.hami.annotations import items_in
from allocator.readers.hami.pods import scoring_weights


class Preference(NamedTuple):
    words: str
    key: Callable[[Card, float], float]  # Of a card and its score; lowest for the best card.


FULLER = Preference("the higher score", lambda _, score: -score)
EMPTIER = Preference("the lower score", lambda _, score: score)
HIGH_NUMA = Preference("the higher NUMA node", lambda card, _: -card.numa)
LOW_NUMA = Preference("the lower NUMA node", lambda card, _: card.numa)
IDLER = Preference("fewer slots in use", lambda card, _: card.used_slots)
HIGH_INDEX = Preference("the higher index", lambda card, _: -card.index if card.indexed else 0)


class Policy:
    """A pod's annotations, and what they say about the choice of cards and nodes."""

    def __init__(self, annotations: frozenset[tuple[str, str]], quota_namespace: str) -> None:
        self.quota_namespace = quota_namespace  # The pod's, if it has a quota.
        self.get = dict(annotations).get
        self.lists = {key: words for key, text in annotations if (words := items_in(text))}
        self.name = self.get("hami.io/gpu-scheduler-policy", "spread")
        self.words = items_in(self.name)
        self.for_nodes = self.get("hami.io/node-scheduler-policy", "binpack")
        self.node_sign = -1 if self.for_nodes == "spread" else 1  # Times a node's score, the highest wins.
        self.numa_bind = self.is_true("nvidia.com/numa-bind")
        self.order = self._order()
        self.weights = scoring_weights(dict(annotations))

    def is_true(self, key: str) -> bool:
        return GO_BOOLEANS.get(self.get(key, ""), False)

    def _order(self) -> tuple[Preference, ...]:
        if "," in self.name or self.name == "numa":
            named = {"binpack": FULLER, "spread": EMPTIER, "numa": HIGH_NUMA}
            chain = [named[word] for word in self.words if word in named] or [EMPTIER]
            return (HIGH_NUMA, *chain, HIGH_INDEX) if self.numa_bind else (*chain, HIGH_INDEX)
        if self.name == "mutex":
            return IDLER, HIGH_NUMA
        if self.name == "binpack":
            return (LOW_NUMA, FULLER) if self.numa_bind else (FULLER, HIGH_NUMA)
        return (HIGH_NUMA, EMPTIER) if self.numa_bind else (EMPTIER, HIGH_NUMA)


policy_of = lru_cache(maxsize=1024)(Policy)  # One object for equal annotations, so that needs are equal too.


def fullness(used: Sequence[int], totals: Sequence[int], weights: Sequence[int] = (1, 1, 1)) -> float:
    """HAMi's score of slots, cores and memory. It works in single precision, which decides what is a tie."""
    if 0 in totals:
        return 0
    terms: MutableSequence[float] = array("f", map(mul, weights, array("f", map(truediv, used, totals))))
    terms[0] += terms[1]  # Each store rounds.
    terms[0] += terms[2]
    terms[0] *= 10
    return terms[0]
