"""How full cards are, and the order in which a pod's annotations have them tried."""

import re
from array import array
from collections.abc import Callable, MutableSequence
from functools import lru_cache
from operator import mul, truediv

from allocator.model.errors import InputError
from allocator.sharing.cards import Card, items_in

_WEIGHTS = "hami.io/device-scoring-weights"
# Given a card and its score, each is lowest for the best card.
SORT_KEYS: dict[str, Callable[[Card, float], float]] = {
    "the higher score": lambda _, score: -score,
    "the lower score": lambda _, score: score,
    "the higher NUMA node": lambda card, _: -card.numa,
    "the lower NUMA node": lambda card, _: card.numa,
    "fewer slots in use": lambda card, _: card.used_slots,
    "the higher index": lambda card, _: -card.index if card.indexed else 0,
}
_FULLER, _EMPTIER, _HIGH_NUMA, _LOW_NUMA, _IDLER, _HIGH_INDEX = SORT_KEYS


class Policy:
    """A pod's annotations, and what they say about the choice of cards and nodes."""

    def __init__(self, annotations: frozenset[tuple[str, str]], quota_namespace: str) -> None:
        self.quota_namespace = quota_namespace  # The pod's, if it has a quota.
        self.get = dict(annotations).get
        self.lists = {key: words for key, text in annotations if (words := items_in(text))}
        self.name = self.get("hami.io/gpu-scheduler-policy", "spread")
        self.for_nodes = self.get("hami.io/node-scheduler-policy", "binpack")
        self.words = items_in(self.name)
        self.numa_bind = self.is_true("nvidia.com/numa-bind")
        self.order = self._order()
        terms = items_in(self.get(_WEIGHTS, "slot=1,core=1,memory=1").replace(" ", ""))
        weights = re.fullmatch(r"core=(\d{1,9}),memory=(\d{1,9}),slot=(\d{1,9})", ",".join(sorted(terms)))
        self.weights = tuple(map(int, weights.group(3, 1, 2))) if weights else ()
        if not any(self.weights):
            raise InputError("expected weights such as slot=1,core=1,memory=3, not all 0", field=_WEIGHTS)

    def is_true(self, key: str) -> bool:
        return self.get(key) in ("1", "t", "T", "true", "True", "TRUE")

    def _order(self) -> tuple[str, ...]:
        if "," in self.name or self.name == "numa":
            named = {"binpack": _FULLER, "spread": _EMPTIER, "numa": _HIGH_NUMA}
            chain = [named[word] for word in self.words if word in named] or [_EMPTIER]
            return (_HIGH_NUMA, *chain, _HIGH_INDEX) if self.numa_bind else (*chain, _HIGH_INDEX)
        if self.name == "mutex":
            return _IDLER, _HIGH_NUMA
        if self.name == "binpack":
            return (_LOW_NUMA, _FULLER) if self.numa_bind else (_FULLER, _HIGH_NUMA)
        return (_HIGH_NUMA, _EMPTIER) if self.numa_bind else (_EMPTIER, _HIGH_NUMA)


policy_of = lru_cache(maxsize=1024)(Policy)  # One object for equal annotations, so that needs are equal too.


def fullness(used: tuple[int, ...], totals: tuple[int, ...], weights: tuple[int, ...] = (1, 1, 1)) -> float:
    """HAMi's score of slots, cores and memory. It works in single precision, which decides what is a tie."""
    if 0 in totals:
        return 0
    terms: MutableSequence[float] = array("f", map(mul, weights, array("f", map(truediv, used, totals))))
    terms[0] += terms[1]  # Each store rounds.
    terms[0] += terms[2]
    terms[0] *= 10
    return terms[0]
