"""What runs on a cluster and on its changed copies leave for the next one, and when that is dropped."""

from typing import NamedTuple

from allocator.dra.shelves import Start
from allocator.dra.verdict_cache import VerdictCache
from allocator.dra.wishes import WishBook
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates

_MOST_SPECS = 2_000
_MOST_OTHER_NODES = 2_000  # Beyond the number that the cluster has.


class KeptWork(NamedTuple):
    """Layouts and verdicts gather entries for the book's claims, so all three are dropped together."""

    book: WishBook
    starts: dict[str, Start]  # By node.
    verdicts: VerdictCache

    def suits(self, cluster: Cluster, gates: FeatureGates) -> bool:
        is_small = len(self.book) <= _MOST_SPECS and len(self.starts) <= len(cluster.nodes) + _MOST_OTHER_NODES
        return is_small and self.book.gates == gates and self.book.classes == cluster.classes


def kept_work(cluster: Cluster, gates: FeatureGates) -> KeptWork:
    """That of earlier runs, unless the classes or gates have changed or it has grown large."""
    kept: KeptWork | None = cluster.memo.get(KeptWork)
    if kept is None or not kept.suits(cluster, gates):
        kept = cluster.memo[KeptWork] = KeptWork(WishBook(cluster.classes, gates), {}, VerdictCache())
    return kept
