"""Indexes of a cluster's objects that last from one run to the next."""

from collections.abc import Callable
from typing import TypeVar

from allocator.model.cluster import Cluster

Objects = TypeVar("Objects")
Index = TypeVar("Index")


def indexed(cluster: Cluster, build: Callable[[Objects], Index], objects: Objects) -> Index:
    """`build(objects)`, kept for as long as the cluster and its changed copies have those very objects."""
    known: tuple[Objects, Index] | None = cluster.memo.get(build)
    if known is None or known[0] is not objects:
        known = cluster.memo[build] = objects, build(objects)
    return known[1]
