"""Builds the inventory of a node from its pools and the ledger."""

from collections.abc import Mapping

from allocator.dra.inventory import CounterView, DeviceState, DeviceView, Holding, PoolView, SliceView
from allocator.dra.ledger import Holders, Ledger, devices_in_use
from allocator.dra.offers import Shelf
from allocator.dra.pools import Part, Pool
from allocator.model import bitset
from allocator.model.quantity import Quantity


def pool_views(shelf: Shelf, ledger: Ledger) -> tuple[PoolView, ...]:
    layout, occupancy = shelf.layout, shelf.occupancy
    full = bitset.union(devices for devices, _, room in occupancy.partly_used if min(room.values(), default=1) <= 0)
    # Later states override earlier ones.
    states: list[tuple[DeviceState, int]] = [
        ("blocked", occupancy.starved),
        ("tainted", bitset.union(layout.taints.values())),
        ("shared", occupancy.shared),
        ("allocated", occupancy.held | full),
    ]
    starts = {segment.source.name: segment.start for segment in layout.segments}
    holders = {pool: ledger.holders(pool.key) for pool in layout.pools}

    def slice_view(part: Part, pool: Pool) -> SliceView:
        start = starts.get(part.source.name)
        if start is None:
            return _slice_view(part, holders[pool], [("unavailable", part.listing.everything)], 0, ledger)
        its_states = [(state, devices >> start) for state, devices in states]
        return _slice_view(part, holders[pool], its_states, layout.out_of_reach >> start, ledger)

    return tuple(
        PoolView(
            *pool.key,
            pool.generation,
            pool.status,
            pool.expected_slices,
            tuple(slice_view(part, pool) for part in pool.parts),
            counter_views(pool, ledger),
            pool.problem,
        )
        for pool in layout.pools
    )


def _slice_view(
    part: Part, holders: Mapping[str, Holders], states: list[tuple[DeviceState, int]], out_of_reach: int, ledger: Ledger
) -> SliceView:
    source, listing = part
    labels: list[DeviceState] = ["free"] * len(listing.devices)
    for state, devices in states:
        for position in bitset.members(devices & listing.everything):
            labels[position] = state
    views = [
        DeviceView(device, state, _holdings(holders[device.name], ledger) if device.name in holders else ())
        for device, state in zip(listing.devices, labels, strict=True)
    ]
    if out_of_reach & listing.everything:
        views = [view for position, view in enumerate(views) if not out_of_reach >> position & 1]
    return SliceView(source.name, bool(source.spec.node_name), listing.limit, tuple(views))


def _holdings(holders: Holders, ledger: Ledger) -> tuple[Holding, ...]:
    return tuple(
        [
            Holding(claim, tuple(ledger.pods_of(claim)), result.consumed_capacity, result.admin_access)
            for claim, result in holders
        ]
    )


def counter_views(pool: Pool, ledger: Ledger) -> dict[str, dict[str, CounterView]]:
    drawn: dict[tuple[str, str], int] = {}
    in_use = devices_in_use(ledger.results(pool.key)) if pool.counter_sets else []
    for _, listing in (*pool.parts, *pool.elsewhere):
        for name in listing.positions.keys() & in_use:
            for consumption in listing.devices[listing.positions[name]].consumes_counters:
                for counter, amount in consumption.counters.items():
                    key = consumption.counter_set, counter
                    drawn[key] = drawn.get(key, 0) + amount.value.nanos
    return {
        name: {
            counter: CounterView(amount.value, Quantity(drawn.get((name, counter), 0), amount.value.binary))
            for counter, amount in counters.counters.items()
        }
        for name, counters in pool.counter_sets.items()
    }
