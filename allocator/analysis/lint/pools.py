"""Pools that the scheduler cannot use, slices that it passes over, and devices that can never be given out."""

from collections.abc import Iterator, Sequence

from allocator.analysis.lint.faults import Fault
from allocator.dra.pools import Pool
from allocator.dra.reach import SlicesByNode
from allocator.model.cluster import Cluster
from allocator.model.slices import ResourceSlice
from allocator.model.wording import listed


def faults(cluster: Cluster, pools: Sequence[Pool]) -> Iterator[Fault]:
    newest = {pool.key: pool for pool in pools}
    for item in cluster.slices.values():
        pool = newest[item.spec.driver, item.spec.pool.name]
        if item.spec.pool.generation < pool.generation:
            message = f"It is of generation {item.spec.pool.generation}, and pool {pool} is at {pool.generation}"
            yield Fault("warning", "stale_slice", item, f"{message}, so the scheduler ignores it.", item.spec.driver)
    sound: set[tuple[int, int]] = set()
    for pool in pools:
        yield from _unusable(pool)
        if pool.status == "complete" and pool.counter_sets:
            yield from _oversized(pool, sound)
    yield from _out_of_reach(cluster)


def _unusable(pool: Pool) -> Iterator[Fault]:
    first, driver = pool.parts[0].source, pool.key[0]
    counts = sorted({source.spec.pool.resource_slice_count for source, _ in pool.parts})
    if len(counts) > 1:
        message = f"The slices of pool {pool} disagree on resourceSliceCount: {listed(list(map(str, counts)))}."
        yield Fault("error", "pool_incomplete", first, message, (driver, "disagree"))
    elif pool.status != "complete":
        has_surplus = pool.status == "incomplete" and len(pool.parts) > pool.expected_slices
        if has_surplus and _spans_nodes(pool):
            advice = "Each node needs a pool name of its own, or the count must cover them all."
        else:
            advice = "The scheduler uses none of its devices."
        message = f"Pool {pool} is {pool.status}: {pool.problem}. {advice}"
        yield Fault("error", f"pool_{pool.status}", first, message, (driver, has_surplus))


def _spans_nodes(pool: Pool) -> bool:
    return len({source.spec.node_name for source, _ in pool.parts}) > 1


def _oversized(pool: Pool, sound: set[tuple[int, int]]) -> Iterator[Fault]:
    """Readers share equal draws and counter sets, so `sound` keeps the ids of the pairs that are known to fit."""
    for source, listing in pool.parts:
        for device in listing.devices:
            for draw in device.consumes_counters:
                counters = pool.counter_sets.get(draw.counter_set)
                key = id(draw), id(counters)
                if counters is None or key in sound:
                    continue
                limits = counters.counters
                over = [name for name, each in draw.counters.items() if each.value > limits.get(name, each).value]
                if not over:
                    sound.add(key)
                    continue
                name = over[0]
                message = (
                    f"Device {device.name} draws {draw.counters[name].value} {name} from counter set {counters.name}, "
                    f"which has {limits[name].value}, so it can never be allocated."
                )
                yield Fault("warning", "device_never_fits", source, message, (pool.key[0], name))


def _out_of_reach(cluster: Cluster) -> Iterator[Fault]:
    nodes = {name: node for name, node in cluster.nodes.items() if not node.is_implied}
    if not nodes:
        return
    by_selector: list[ResourceSlice] = []
    for item in cluster.slices.values():
        if (name := item.spec.node_name) and name not in nodes:
            yield Fault("warning", "slice_reaches_no_node", item, f"Its node {name} is gone, or is not in the input.")
        elif item.spec.node_selector:
            by_selector.append(item)
    if not by_selector:
        return
    index = SlicesByNode(by_selector)
    reached = {item.name for node in nodes.values() for item in index.reaching(node)}
    for item in by_selector:
        if item.name not in reached:
            yield Fault("warning", "slice_reaches_no_node", item, "Its nodeSelector matches no node.", "selector")
