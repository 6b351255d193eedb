"""The levels of a data centre, such as zone, block and rack. Each divides the nodes into domains."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

HOSTNAME = "kubernetes.io/hostname"

# What labels call the levels, widest first.
_LEVEL_WORDS = (
    "zone",
    "datacenter|data-center",
    "superblock|superpod|spine|network-node-layer-1",
    "block|network-node-layer-2",
    "subblock|sub-block|leaf|row|network-node-layer-3",
    "rack|clique",
)


@dataclass(frozen=True, eq=False)
class Level:
    name: str = ""  # A node label, or else what people call it.
    domains: dict[str, tuple[str, ...]] | None = None  # The nodes of each, unless the label's values say it all.

    @property
    def noun(self) -> str:
        return noun_of(self.name)


ANYWHERE = Level()


def noun_of(label: str) -> str:
    """`rack` for example.com/rack."""
    return "node" if label == HOSTNAME else label.rpartition("/")[2]


def likely_levels(labels: Iterable[str]) -> list[str]:
    """Of these node labels, those that name a level by their look: one for each level, widest first."""
    by_place: dict[int, str] = {}
    for label in sorted(labels, key=lambda label: ("beta" in label, not label.startswith("topology.kub"), label)):
        name = noun_of(label).lower()
        endings = (re.search(rf"(?<![a-z])({words})([-_.]?(id|name))?$", name) for words in _LEVEL_WORDS)
        if found := [(ending.start(), place) for place, ending in enumerate(endings) if ending]:
            by_place.setdefault(min(found)[1], label)
    return [by_place[place] for place in sorted(by_place)]
