"""kube-scheduler's default scores, worked out for a whole set of like nodes at a time.

The arithmetic is integer, except where kube-scheduler itself rounds a float.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from allocator.scheduling.nodes import NodeSet, gather

MAX_SCORE = 100
TAINT_WEIGHT = 3
NODE_AFFINITY_WEIGHT = 2
SPREAD_WEIGHT = 2
POD_AFFINITY_WEIGHT = 2
GRANT_WEIGHT = 2  # The DynamicResources plugin.

Levels = dict[int, NodeSet]  # Disjoint sets of nodes by their score or count.
Number = TypeVar("Number", int, float)


def summed(start: dict[Number, NodeSet], terms: Iterable[Mapping[Number, NodeSet]]) -> dict[Number, NodeSet]:
    """Adds up each node's values, over the nodes of `start`. A node that a term leaves out gains nothing from it."""
    totals = start
    for term in terms:
        pairs = []
        for total, rest in totals.items():
            for value, nodes in term.items():
                pairs.append((total + value, rest & nodes))
                rest &= ~nodes
            pairs.append((total, rest))
        totals = gather(pairs)
    return totals


def rescored(levels: Levels, score: Callable[[int], int]) -> Levels:
    return gather((score(raw), nodes) for raw, nodes in levels.items())


def restricted(levels: Levels, nodes: NodeSet) -> Levels:
    return {score: shared for score, level in levels.items() if (shared := level & nodes)}


def share_of_highest(levels: Levels, weight: int) -> Levels:
    highest = max(levels) or 1
    return rescored(levels, lambda raw: weight * (MAX_SCORE * raw // highest))


def highest_total(nodes: NodeSet, scores: Iterable[Levels]) -> NodeSet:
    """Those of `nodes` with the highest sum. Each of `scores` covers them all."""
    ladders = sorted((sorted(levels.items(), reverse=True) for levels in scores if len(levels) > 1), key=len)
    best_total, best_nodes = 0, 0

    def descend(depth: int, among: NodeSet, ceiling: int) -> None:
        nonlocal best_total, best_nodes
        if depth == len(ladders):
            best_nodes = among | best_nodes if ceiling == best_total else among
            best_total = ceiling
            return
        top = ladders[depth][0][0]
        for score, level in ladders[depth]:
            if best_nodes and ceiling - top + score < best_total:
                break
            if shared := among & level:
                descend(depth + 1, shared, ceiling - top + score)

    descend(0, nodes, 0)
    return best_nodes
