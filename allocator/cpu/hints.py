"""The Topology Manager's merge of the hints that CPUs, devices and memory give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allocator.cpu.masks import Distances, Family, MaskBudget, SocketRule, Supply, best_mask, distance_sum, narrowest
from allocator.model.bitset import union


class Hints(NamedTuple):
    """All the sets of NUMA nodes that could serve one resource, described rather than listed."""

    resource: str
    supply: Supply
    nodes: int
    families: tuple[Family, ...]
    preferred_width: int
    socket_rule: SocketRule | None = None  # With align-by-socket, sets that obey it are preferred too.

    @property
    def is_empty(self) -> bool:
        return not any(family.is_possible for family in self.families)


class Affinity(NamedTuple):
    nodes: int | None  # None is no preference.
    preferred: bool


def counted_hints(resource: str, supply: Supply, totals: tuple[int, ...], nodes: int, required: int) -> Hints:
    """For CPUs and devices: preferred are sets as narrow as would do if nothing were in use."""
    width = Supply(totals, supply.wanted).fewest_nodes(nodes) or nodes.bit_count()
    return Hints(resource, supply, nodes, (Family(nodes, (supply,), required),), width)


def merge(
    resources: Sequence[Hints], policy: str, all_nodes: int, distances: Distances | None, budget: MaskBudget
) -> Affinity:
    """The winning hint. Where a strict policy refuses, which of the others would have won is not worked out."""
    if not resources:
        return Affinity(None if policy == "single-numa-node" else all_nodes, True)
    if policy == "single-numa-node":
        if any(hints.preferred_width > 1 for hints in resources):
            return Affinity(None, False)
        nodes = best_preferred(resources, None, budget)
        return Affinity(None if nodes == all_nodes else nodes, nodes is not None)
    if nodes := best_preferred(resources, distances, budget):
        return Affinity(nodes, True)
    if policy == "restricted":
        return Affinity(None, False)
    return Affinity(_best_effort(resources, distances, budget) or all_nodes, False)


def best_preferred(resources: Sequence[Hints], distances: Distances | None, budget: MaskBudget) -> int | None:
    """The best set that every resource prefers."""
    fixed = {hints.preferred_width for hints in resources if not hints.socket_rule}
    if len(fixed) > 1:
        return None
    families = [
        Family(allowed, sum((family.supplies for family in parts), ()), union(family.required for family in parts))
        for allowed, parts in _overlaps(resources)
    ]
    by_socket = next((hints for hints in resources if hints.socket_rule), None)
    widest = max((family.allowed.bit_count() for family in families), default=0)
    for width in fixed or range(1, widest + 1):
        rule = by_socket.socket_rule if by_socket and width != by_socket.preferred_width else None
        found = [best_mask([family], width, budget, distances, rule) for family in families]
        if nodes := _closest(found, distances):
            return nodes
    return None


def _best_effort(resources: Sequence[Hints], distances: Distances | None, budget: MaskBudget) -> int | None:
    """The best intersection of one hint from each resource: as wide as the widest of their narrowest hints."""
    resources = [hints for hints in resources if not hints.is_empty]
    if not resources:
        return None
    target = max((narrowest(hints.families, budget) or 0).bit_count() for hints in resources)
    found: dict[int, list[int | None]] = {}
    for common, parts in _overlaps(resources):
        width = min(target, common.bit_count())
        if nodes := best_mask(parts, width, budget, distances):
            found.setdefault(width, []).append(nodes)
    return _closest(found[max(found)], distances) if found else None


def _overlaps(resources: Sequence[Hints], common: int = -1) -> Iterator[tuple[int, tuple[Family, ...]]]:
    """Each choice of one family per resource that has nodes in common, with those nodes."""
    if not resources:
        yield common, ()
        return
    for family in resources[0].families:
        if common & family.allowed:
            for nodes, rest in _overlaps(resources[1:], common & family.allowed):
                yield nodes, (family, *rest)


def _closest(found: Sequence[int | None], distances: Distances | None) -> int | None:
    return min(filter(None, found), key=lambda nodes: (distance_sum(nodes, distances), nodes), default=None)
