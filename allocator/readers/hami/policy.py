"""What a pod's annotations say about the choice of its cards and its node."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from allocator.model.booleans import GO_BOOLEANS
from allocator.model.errors import InputError
from allocator.readers.hami.annotations import items_in

_WEIGHTS = "hami.io/device-scoring-weights"


class Policy:
    def __init__(self, annotations: frozenset[tuple[str, str]]) -> None:
        self.get = dict(annotations).get
        self.filters = {key: words for key, text in annotations if "use-" in key and (words := items_in(text))}
        self.name = self.get("hami.io/gpu-scheduler-policy", "spread")
        self.words = items_in(self.name)
        self.mutex, self.by_links = "mutex" in self.words, "topology-aware" in self.words
        self.for_nodes = self.get("hami.io/node-scheduler-policy", "binpack")
        self.node_sign = -1 if self.for_nodes == "spread" else 1  # Times a node's score, the highest wins.
        self.numa_bind = self.is_true("nvidia.com/numa-bind")
        self.weights = _weights(self.get(_WEIGHTS, "slot=1,core=1,memory=1"))

    def is_true(self, key: str) -> bool:
        return GO_BOOLEANS.get(self.get(key, ""), False)

    def leaves_out(self, keys: Sequence[tuple[str, str]], matches: Callable[[str], bool]) -> bool:
        """Given pairs of annotations, of what to use and what to avoid, and which of their entries match a card."""
        for use, avoid in keys:
            is_unlisted = use in self.filters and not any(map(matches, self.filters[use]))
            if is_unlisted or any(map(matches, self.filters.get(avoid, ()))):
                return True
        return False


policy_of = lru_cache(maxsize=1024)(Policy)  # One object for equal annotations, so that needs are equal too.


def _weights(text: str) -> tuple[int, ...]:
    """Of slots, cores and memory."""
    terms = sorted(items_in(text.replace(" ", "")))
    found = re.fullmatch(r"core=(?P<core>\d{1,9}),memory=(?P<memory>\d{1,9}),slot=(?P<slot>\d{1,9})", ",".join(terms))
    if not found or not any(map(int, found.groups())):
        raise InputError("expected weights such as slot=1,core=1,memory=3, not all 0", field=_WEIGHTS)
    return tuple(map(int, found.group("slot", "core", "memory")))
