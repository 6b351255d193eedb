"""How full cards are, and the order in which a pod's annotations have them tried."""

import re
from array import array
from collections.abc import Callable, Mapping
from functools import lru_cache

from allocator.model.errors import InputError
from allocator.sharing.annotations import is_true, listed
from allocator.sharing.cards import Card

Triple = tuple[int, int, int]  # Slots, cores, memory.
WEIGHTS = "hami.io/device-scoring-weights"

# Each key is lowest for the best card, given the card and its score.
SORT_KEYS: dict[str, Callable[[Card, float], float]] = {
    "the higher score": lambda _, score: -score,
    "the lower score": lambda _, score: score,
    "the higher NUMA node": lambda card, _: -card.numa,
    "the lower NUMA node": lambda card, _: card.numa,
    "fewer slots in use": lambda card, _: card.used_slots,
    "the higher index": lambda card, _: -card.index,
}
_FULLER, _EMPTIER, _HIGH_NUMA, _LOW_NUMA, _IDLER, _HIGH_INDEX = SORT_KEYS


class Policy:
    """What a pod's annotations say about the choice of cards and nodes."""

    def __init__(self, annotations: Mapping[str, str]) -> None:
        self.annotations = annotations
        self.lists = {key: words for key, text in annotations.items() if (words := listed(text))}
        self.name = annotations.get("hami.io/gpu-scheduler-policy", "spread")
        self.for_nodes = annotations.get("hami.io/node-scheduler-policy", "binpack")
        self.words = listed(self.name)
        self.mutex = "mutex" in self.words
        self.numa_bind = is_true(annotations.get("nvidia.com/numa-bind"))
        self.weights = _weights(annotations[WEIGHTS]) if WEIGHTS in annotations else (1, 1, 1)
        self.keys = self._keys()

    def _keys(self) -> tuple[str, ...]:
        if "," in self.name or self.name == "numa":
            named = {"binpack": _FULLER, "spread": _EMPTIER, "numa": _HIGH_NUMA}
            chain = [named[word] for word in self.words if word in named] or [_EMPTIER]
            return (_HIGH_NUMA, *chain, _HIGH_INDEX) if self.numa_bind else (*chain, _HIGH_INDEX)
        if self.name == "mutex":
            return _IDLER, _HIGH_NUMA
        if self.name == "binpack":
            return (_LOW_NUMA, _FULLER) if self.numa_bind else (_FULLER, _HIGH_NUMA)
        return (_HIGH_NUMA, _EMPTIER) if self.numa_bind else (_EMPTIER, _HIGH_NUMA)

    def place(self, card: Card, score: float) -> list[float]:
        return [SORT_KEYS[key](card, score) for key in self.keys]


@lru_cache(maxsize=1024)
def policy_of(annotations: frozenset[tuple[str, str]]) -> Policy:
    """One object for equal annotations, so that needs compare quickly."""
    return Policy(dict(annotations))


def _weights(text: str) -> Triple:
    terms = [re.fullmatch(r"(slot|core|memory)\s*=\s*([0-9]{1,9})", term) for term in listed(text)]
    weights = {term[1]: int(term[2]) for term in terms if term}
    if len(terms) != 3 or len(weights) != 3 or not any(weights.values()):
        raise InputError("expected weights such as slot=1,core=1,memory=3, not all 0", field=WEIGHTS)
    return weights["slot"], weights["core"], weights["memory"]


@lru_cache(maxsize=16384)
def fullness(used: Triple, totals: Triple, weights: Triple = (1, 1, 1)) -> float:
    """HAMi's score. It works in single precision, which decides what counts as a tie."""
    if not all(totals):
        return 0
    total = 0.0
    for part, whole, weight in zip(used, totals, weights, strict=True):
        total = _single(total + _single(weight * _single(part / whole)))
    return _single(10 * total)


def _single(number: float) -> float:
    return array("f", (number,))[0]
