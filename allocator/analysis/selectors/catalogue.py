"""Every published device of a cluster, numbered so that a set of them is a bitset.

A list of devices that many slices share is numbered once. With 100,000 bits, shifting or walking an integer bit by bit
would be quadratic, so bulk work is done on strings of digits.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import compress, groupby, repeat
from operator import attrgetter
from typing import NamedTuple

from allocator.analysis.selectors.published import published_names
from allocator.analysis.selectors.values import PublishedName
from allocator.cel import CompileError, Selector, compile_selector
from allocator.model.bitset import lowest
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device, ResourceSlice, Scalar

_MOST_SELECTIONS_KEPT = 1024
_MOST_GROUPINGS_KEPT = 64


class Selection(NamedTuple):
    matching: int
    failing: int


class Listing(NamedTuple):
    """A list of devices, with the slices that publish it."""

    start: int  # The number of its first device.
    driver: str
    devices: tuple[Device, ...]
    slices: list[ResourceSlice]


class _Driver(NamedTuple):
    """One driver's devices, which have consecutive numbers."""

    start: int
    devices: list[Device]

    @property
    def bits(self) -> int:
        return ((1 << len(self.devices)) - 1) << self.start


class _Grouping(NamedTuple):
    """A driver's devices, in groups that a selector cannot tell apart."""

    samples: list[Device]  # One of each group.
    group_of: list[int]  # For each device.

    def devices_of(self, groups: int) -> int:
        if not groups:
            return 0
        if groups.bit_count() == len(self.samples):
            return (1 << len(self.group_of)) - 1
        return _bits(map(_digits(groups, len(self.samples)).__getitem__, self.group_of))


class Catalogue:
    """The devices of each pool's newest generation. Threads may share one."""

    def __init__(self, slices: Iterable[ResourceSlice], gates: FeatureGates) -> None:
        self.gates = gates
        sharing: defaultdict[tuple[str, int], list[ResourceSlice]] = defaultdict(list)
        for item in _current(slices):
            if item.spec.devices:
                sharing[item.spec.driver, id(item.spec.devices)].append(item)
        self._listings: list[Listing] = []
        self._drivers: dict[str, _Driver] = {}
        self._size = 0
        for (driver, _), publishers in sharing.items():
            devices = publishers[0].spec.devices
            self._listings.append(Listing(self._size, driver, devices, publishers))
            self._drivers.setdefault(driver, _Driver(self._size, [])).devices.extend(devices)
            self._size += len(devices)
        self._starts = [listing.start for listing in self._listings]
        self._groupings: dict[tuple[str, Hashable], _Grouping] = {}
        self.select = lru_cache(_MOST_SELECTIONS_KEPT)(self._select)
        self.values = lru_cache(_MOST_GROUPINGS_KEPT)(self._values)

    def _select(self, expressions: tuple[str, ...]) -> Selection:
        """The devices that pass all selectors, and those on which one fails before any is false."""
        if not expressions:
            return Selection((1 << self._size) - 1, 0)
        reached, failing = self.select(expressions[:-1])
        try:
            selector = compile_selector(expressions[-1], self.gates)
        except CompileError:
            return Selection(0, failing | reached)
        matching = 0
        for driver in self.drivers(reached):
            if not selector.rules_out(driver):
                grouping, start = self._grouping(selector, driver), self._drivers[driver].start
                passes, fails = selector.classify(driver, grouping.samples)
                matching |= (grouping.devices_of(passes) << start) & reached
                failing |= (grouping.devices_of(fails) << start) & reached
        return Selection(matching, failing)

    def _grouping(self, selector: Selector, driver: str) -> _Grouping:
        """Kept, since the next keystroke usually reads the same attributes."""
        key = driver, selector.footprint
        if (grouping := self._groupings.get(key)) is None:
            devices = self._drivers[driver].devices
            first_with: dict[Hashable, int] = {}
            firsts = list(map(first_with.setdefault, selector.parts_read(driver, devices), range(len(devices))))
            groups = {first: group for group, first in enumerate(first_with.values())}
            grouping = _Grouping([devices[first] for first in groups], [groups[first] for first in firsts])
            if len(self._groupings) >= _MOST_GROUPINGS_KEPT:
                self._groupings.clear()
            self._groupings[key] = grouping
        return grouping

    def count(self, devices: int) -> int:
        """How many the cluster has: a device counts once for each slice that lists it."""
        return sum(copies * (devices & bits).bit_count() for copies, bits in self._by_copies.items())

    @cached_property
    def _by_copies(self) -> dict[int, int]:
        """The devices that are in 1 slice, those that are in 2, and so on."""
        by_copies: defaultdict[int, int] = defaultdict(int)
        start = 0
        for copies, run in groupby(self._listings, key=lambda listing: len(listing.slices)):
            length = sum(len(listing.devices) for listing in run)
            by_copies[copies] |= ((1 << length) - 1) << start
            start += length
        return by_copies

    def count_slices(self, devices: int) -> int:
        return sum(len(listing.slices) for listing, _ in self._digits_by_listing(devices))

    def by_listing(self, devices: int) -> Iterator[tuple[Listing, list[Device]]]:
        """The lists that have any of the devices, each with those that it has."""
        for listing, digits in self._digits_by_listing(devices):
            yield listing, list(compress(listing.devices, map("1".__eq__, digits)))

    def _digits_by_listing(self, devices: int) -> Iterator[tuple[Listing, str]]:
        digits = _digits(devices, self._size)
        position = digits.find("1")
        while position >= 0:
            listing = self._listing_at(position)
            end = listing.start + len(listing.devices)
            yield listing, digits[listing.start : end]
            position = digits.find("1", end)

    def _listing_at(self, position: int) -> Listing:
        return self._listings[bisect_right(self._starts, position) - 1]

    def devices_in(self, devices: int) -> Iterator[tuple[str, Device]]:
        """Each with its driver."""
        digits = _digits(devices, self._size)
        for name in self.drivers(devices):
            driver = self._drivers[name]
            yield from zip(repeat(name), compress(driver.devices, map("1".__eq__, digits[driver.start :])))

    def first_of_each_driver(self, devices: int) -> Iterator[tuple[Listing, Device]]:
        for driver in self.drivers(devices):
            position = lowest(devices & self._drivers[driver].bits)
            listing = self._listing_at(position)
            yield listing, listing.devices[position - listing.start]

    def _values(self, name: str, among: int) -> list[Scalar]:
        """Those of an attribute, the commonest first."""
        found = Counter(device.attribute(driver, name) for driver, device in self.devices_in(among))
        attributes = filter(None, (attribute for attribute, _ in found.most_common()))
        return list(dict.fromkeys(value for attribute in attributes for value in attribute.elements[1]))

    def drivers(self, among: int) -> tuple[str, ...]:
        return tuple(name for name, driver in self._drivers.items() if among & driver.bits)

    def names(self, section: str, among: int) -> list[str]:
        """The qualified names of the attributes or capacities of the drivers of these devices."""
        drivers = self.drivers(among)
        return sorted({each.name for driver in drivers for each in self.published[driver] if each.section == section})

    @cached_property
    def published(self) -> dict[str, list[PublishedName]]:
        """By driver."""
        return {
            driver: published_names(driver, [listing.slices[0] for listing in listings])
            for driver, listings in groupby(self._listings, key=lambda listing: listing.driver)
        }


def _current(slices: Iterable[ResourceSlice]) -> Iterator[ResourceSlice]:
    """Those of their pool's newest generation, by driver, pool and name."""
    pools: defaultdict[tuple[str, str], list[ResourceSlice]] = defaultdict(list)
    for item in slices:
        pools[item.spec.driver, item.spec.pool.name].append(item)
    for key in sorted(pools):
        newest = max(item.spec.pool.generation for item in pools[key])
        yield from sorted((item for item in pools[key] if item.spec.pool.generation == newest), key=attrgetter("name"))


def _digits(bits: int, size: int) -> str:
    """A 0 or a 1 for each member, the lowest first."""
    return f"{bits:0{size}b}"[::-1]


def _bits(digits: Iterable[str]) -> int:
    return int("0" + "".join(digits)[::-1], 2)
