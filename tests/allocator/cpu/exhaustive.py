"""The rules by plain enumeration, to hold the searches against."""

from itertools import combinations, product
from statistics import pvariance

from allocator.model.bitset import from_members, members


def all_masks(nodes):
    ids = list(members(nodes))
    return [from_members(chosen) for width in range(1, len(ids) + 1) for chosen in combinations(ids, width)]


def listed(hints):
    """Every hint of one resource, and whether it is preferred."""
    rule = hints.socket_rule

    def is_preferred(mask):
        on_few_sockets = rule and len({rule.sockets[node] for node in members(mask)}) == rule.wanted
        return bool(mask.bit_count() == hints.preferred_width or on_few_sockets)

    masks = [mask for mask in all_masks(hints.nodes) if any(family.has(mask) for family in hints.families)]
    return [(mask, is_preferred(mask)) for mask in masks] or [(None, False)]


def merged(resources, policy, all_nodes, distances):
    lists = [listed(hints) for hints in resources]
    if policy == "single-numa-node":
        lists = [[hint for hint in hints if hint[1] and hint[0].bit_count() == 1] for hints in lists]
        distances = None
    target = max((min((mask.bit_count() for mask, _ in hints if mask), default=0) for hints in lists), default=0)
    results = set()
    for chosen in product(*lists):
        masks = {mask for mask, _ in chosen if mask}
        common = all_nodes
        for mask in masks:
            common &= mask
        if common:
            results.add((common, len(masks) <= 1 and all(preferred for _, preferred in chosen)))

    def rank(result):
        mask, preferred = result
        width = mask.bit_count()
        distance = sum(distances[a][b] for a in members(mask) for b in members(mask)) if distances else 0
        return not preferred, (width,) if preferred else (width > target, abs(width - target)), distance, mask

    return min(results, key=rank, default=(all_nodes, False))


def balanced(split):
    """The members and givers that trying every combination in order finds, or "hang"."""
    best = None
    for nodes in combinations(range(len(split.free)), split.width):
        if best and best[0] == 0:
            break
        spare = [split.spare_groups(node) for node in nodes]
        if min(spare) < 0 or sum(spare) < split.extra_groups:
            continue
        able = [node for node in nodes if split.spare_groups(node)]
        sizes = range(len(able), 0, -1) if split.extra_groups else [0]
        for givers in (givers for size in sizes for givers in combinations(able, size)):
            left = [free - split.share * (node in nodes) for node, free in enumerate(split.free)]
            if sum(left[node] for node in givers) < split.extra_groups * split.group:
                continue
            turns = [node for lap in range(split.extra_groups) for node in givers if split.spare_groups(node) > lap]
            if len(turns) < split.extra_groups:
                return "hang"
            for node in turns[: split.extra_groups]:
                left[node] -= split.group
            if best is None or pvariance(left) < best[0]:
                best = (pvariance(left), list(nodes), list(givers))
    return best[1:]
