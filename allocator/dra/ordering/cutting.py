"""A pool's slices cut anew, so that trying them by name follows an ordering. Runs and exports both use these."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from allocator.dra.ordering.orderings import Ordering
from allocator.model.base import to_json
from allocator.model.slices import (
    MAX_COUNTER_SETS,
    MAX_DEVICES,
    CounterSet,
    Device,
    PoolReference,
    ResourceSlice,
    device_limit,
)
from allocator.model.wording import counted

_Run = tuple[int, tuple[Device, ...]]  # Devices for one slice, and the index of the slice that the first came from.


class Cut(NamedTuple):
    source: ResourceSlice  # The slice from which it has all but its name, pool, devices and counter sets.
    made: ResourceSlice


class Recut(NamedTuple):
    """One pool. If there is an obstacle there are no cuts, and its slices stay as they are."""

    originals: list[ResourceSlice]
    cuts: list[Cut]
    obstacle: str = ""

    @property
    def slices(self) -> list[ResourceSlice]:
        return self.originals if self.obstacle else [cut.made for cut in self.cuts]


def recut(slices: Iterable[ResourceSlice], ordering: Ordering) -> Iterator[Recut]:
    pools: dict[tuple[str, str], list[ResourceSlice]] = {}
    for item in sorted(slices, key=lambda item: item.name):
        pools.setdefault((item.spec.driver, item.spec.pool.name), []).append(item)
    cutter = _Cutter(ordering)
    return (cutter.pool(pools[key]) for key in sorted(pools))


class _Cutter:
    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        # Like nodes share their lists of devices, and their new slices must too.
        self._known: dict[tuple[str, tuple[tuple[int, int], ...]], list[_Run] | None] = {}

    def pool(self, slices: list[ResourceSlice]) -> Recut:
        generation = max(item.spec.pool.generation for item in slices)
        current = [item for item in slices if item.spec.pool.generation == generation]
        if stated := {item.spec.pool.resource_slice_count for item in current} - {len(current)}:
            return Recut(slices, [], f"it has {counted(len(current), 'slice')} and says it has {max(stated)}")
        if len(current) < len(slices) and set(map(_header, slices)) != set(map(_header, current)):
            return Recut(slices, [], "some nodes still have an older generation of it")
        current.sort(key=self._ordering.slice_key)
        if (runs := self._runs(current)) is None:
            return Recut(slices, [], "it lists a device more than once")
        contents = [*_counter_runs(current), *((current[index], (), devices) for index, devices in runs)]
        contents = contents or [(current[0], (), ())]
        pool = PoolReference(current[0].spec.pool.name, generation + 1, len(contents))
        cuts = []
        for name, (source, counter_sets, devices) in zip(_names(current[0].spec.driver, pool), contents, strict=True):
            spec = replace(source.spec, pool=pool, shared_counters=counter_sets, devices=devices)
            cuts.append(Cut(source, ResourceSlice(metadata=replace(source.metadata, name=name), spec=spec)))
        return Recut(slices, cuts)

    def _runs(self, slices: list[ResourceSlice]) -> list[_Run] | None:
        """Devices may share a slice if theirs had one header and the ordering sorts across slices."""
        headers: dict[bytes | int, int] = {}
        groups = [
            headers.setdefault(_header(item) if self._ordering.sorts_devices else index, len(headers))
            for index, item in enumerate(slices)
        ]
        # No node sees the devices of another, so slices of single nodes need not interleave.
        nodes = [item.spec.node_name for item in slices]
        if all(nodes) and len(set(nodes)) > 1:
            turn_of = {node: turn for turn, node in enumerate(dict.fromkeys(nodes))}
            return self._sorted_runs(slices, groups, [turn_of[node] for node in nodes])
        key = slices[0].spec.driver, tuple(zip((id(item.spec.devices) for item in slices), groups, strict=True))
        if key not in self._known:
            self._known[key] = self._sorted_runs(slices, groups, [0] * len(slices))
        return self._known[key]

    def _sorted_runs(self, slices: list[ResourceSlice], groups: list[int], turns: list[int]) -> list[_Run] | None:
        devices = [device for item in slices for device in item.spec.devices]
        if len({device.name for device in devices}) < len(devices):
            return None
        homes = [index for index, item in enumerate(slices) for _ in item.spec.devices]
        keys = self._ordering.device_keys(slices[0].spec.driver, devices)
        order = sorted(range(len(devices)), key=lambda at: (turns[homes[at]], keys[at]))
        runs = []
        for _, members in groupby(order, lambda at: groups[homes[at]]):
            positions, start = list(members), 0
            while window := [devices[at] for at in positions[start : start + MAX_DEVICES]]:
                runs.append((homes[positions[start]], tuple(window[: device_limit(window)])))
                start += len(runs[-1][1])
        return runs


def _header(item: ResourceSlice) -> bytes:
    """What a slice says of all its devices, such as which nodes can use them."""
    return to_json(replace(item.spec, pool=PoolReference(""), shared_counters=(), devices=()))


def _counter_runs(
    slices: Sequence[ResourceSlice],
) -> Iterator[tuple[ResourceSlice, tuple[CounterSet, ...], tuple[Device, ...]]]:
    by_header: dict[bytes, list[ResourceSlice]] = {}
    for item in slices:
        if item.spec.shared_counters:
            by_header.setdefault(_header(item), []).append(item)
    for alike in by_header.values():
        sets = tuple(counters for item in alike for counters in item.spec.shared_counters)
        yield from ((alike[0], sets[at : at + MAX_COUNTER_SETS], ()) for at in range(0, len(sets), MAX_COUNTER_SETS))


def _names(driver: str, pool: PoolReference) -> list[str]:
    """Numbered to sort as text. The checksum tells apart pools that read alike, the generation old slices from new."""
    words = re.sub(r"[^a-z0-9]+", "-", f"{pool.name}-{driver}".lower())[:200].strip("-")
    checksum = zlib.crc32(f"{driver}/{pool.name}".encode())
    width = max(2, len(str(pool.resource_slice_count - 1)))
    return [f"{words}-{checksum:08x}-g{pool.generation}-{index:0{width}}" for index in range(pool.resource_slice_count)]
