"""A shortcut for summaries: nodes that publish the same devices, with the same ones held, need the allocator once."""

from collections import defaultdict
from collections.abc import Hashable
from operator import attrgetter, itemgetter

from allocator.analysis.device_types.simple_pools import allocation_results
from allocator.model.cluster import Cluster
from allocator.model.slices import DeviceTaintRule

_in_order = attrgetter("spec.driver", "spec.pool.name", "metadata.name")


def earlier_alike(cluster: Cluster) -> dict[str, str]:
    """For each node that has one, another whose pools differ from its own only in names and holders."""
    slices_on, homes = defaultdict(list), defaultdict(set)
    for item in sorted(cluster.slices.values(), key=_in_order):
        slices_on[item.spec.node_name].append(item.spec)
        homes[item.spec.driver, item.spec.pool.name].add(item.spec.node_name)
    if not slices_on or "" in slices_on:  # Which nodes reach such a slice is for the allocator to say.
        return {}
    held = defaultdict(list)
    for result in allocation_results(cluster):
        use = result.device, result.admin_access, result.share_id is None, *result.consumed_capacity.items()
        held[result.driver, result.pool].append(use)
    selectors = filter(None, (rule.spec.device_selector for rule in cluster.of(DeviceTaintRule).values()))
    singled_out = {selector.pool for selector in selectors}
    first: dict[Hashable, str] = {}
    alike = {}
    for node, specs in slices_on.items():
        pools = [(spec.driver, spec.pool.name) for spec in specs]
        is_own = all(len(homes[pool]) == 1 and pool[1] not in singled_out for pool in pools)
        if node not in cluster.nodes or not is_own or any(spec.per_device_node_selection for spec in specs):
            continue
        # Readers share equal lists.
        lists = [(id(spec.devices), id(spec.shared_counters)) for spec in specs]
        counts = [(spec.pool.generation, spec.pool.resource_slice_count) for spec in specs]
        uses = [(pool[0], pools.count(pool), *sorted(held[pool], key=itemgetter(0))) for pool in dict.fromkeys(pools)]
        if (other := first.setdefault((*lists, *counts, *uses), node)) != node:
            alike[node] = other
    return alike
