"""Every published device in one row. Sets of them are bitsets over it, and a list that many slices share is in it once.

At this size, shifting or walking an integer bit by bit would be quadratic, so bulk work is done on strings of digits.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress
from typing import NamedTuple

from allocator.analysis.selectors.examples import example_clause
from allocator.analysis.selectors.values import PublishedName
from allocator.cel import CompileError, Selector, compile_selector
from allocator.dra.misses import spelled
from allocator.dra.pools import Pool
from allocator.model.gates import FeatureGates
from allocator.model.slices import Attribute, Capacity, Device, ResourceSlice, Scalar

_MOST_REMEMBERED = 64  # Of each kind of answer.
_VALUES_SHOWN = 4


class Selection(NamedTuple):
    matching: int
    failing: int


class Listing(NamedTuple):
    start: int
    driver: str
    devices: tuple[Device, ...]
    slices: list[ResourceSlice]


class Found(NamedTuple):
    listing: Listing
    device: Device


class _Shelf(NamedTuple):
    """The stretch of the row that is one driver's."""

    start: int
    devices: list[Device]

    @property
    def everything(self) -> int:
        return (1 << len(self.devices)) - 1 << self.start


def _digits(bits: int, size: int) -> str:
    return f"{bits:0{size}b}"[::-1]


def _bits(digits: Iterable[str]) -> int:
    return int("0" + "".join(digits)[::-1], 2)


class Catalogue:
    """Threads may share one."""

    def __init__(self, pools: Sequence[Pool], gates: FeatureGates) -> None:
        self.gates = gates
        sharing: dict[tuple[str, int], list[ResourceSlice]] = {}
        for pool in sorted(pools, key=lambda each: each.key):
            for source, _ in pool.parts:
                sharing.setdefault((source.spec.driver, id(source.spec.devices)), []).append(source)
        self._listings: list[Listing] = []
        self._shelves: dict[str, _Shelf] = {}
        self._size = 0
        for (driver, _), slices in sharing.items():
            if devices := slices[0].spec.devices:
                self._listings.append(Listing(self._size, driver, devices, slices))
                self._shelves.setdefault(driver, _Shelf(self._size, [])).devices.extend(devices)
                self._size += len(devices)
        self._alike: dict[tuple[str, Hashable], tuple[list[Device], list[int]]] = {}
        self.select = lru_cache(16 * _MOST_REMEMBERED)(self._select)
        self.having = lru_cache(_MOST_REMEMBERED)(self._having)
        self.count = lru_cache(_MOST_REMEMBERED)(self._count)
        self._column = lru_cache(_MOST_REMEMBERED)(self._read_column)

    def _select(self, expressions: tuple[str, ...]) -> Selection:
        """The devices that pass all selectors, and those on which one fails before any is false."""
        if not expressions:
            return Selection((1 << self._size) - 1, 0)
        reached, failing = self.select(expressions[:-1])
        try:
            passes, fails = self.classify(compile_selector(expressions[-1], self.gates), reached)
        except CompileError:
            passes, fails = 0, reached
        return Selection(passes, failing | fails)

    def classify(self, selector: Selector, among: int) -> Selection:
        matching = failing = 0
        for driver, shelf in self._shelves.items():
            if among & shelf.everything:
                samples, sample_of = self._samples(selector, driver)
                passes, fails = (_spread(bits, len(samples), sample_of) for bits in selector.classify(driver, samples))
                matching |= passes << shelf.start
                failing |= fails << shelf.start
        return Selection(matching & among, failing & among)

    def _samples(self, selector: Selector, driver: str) -> tuple[list[Device], list[int]]:
        """One device of each kind that the selector can tell apart, and each device's kind."""
        if (found := self._alike.get((driver, selector.footprint))) is None:
            devices = self._shelves[driver].devices
            firsts: dict[Hashable, int] = {}
            first_alike = list(map(firsts.setdefault, selector.parts_read(driver, devices), range(len(devices))))
            kinds = {position: kind for kind, position in enumerate(firsts.values())}
            if len(self._alike) >= _MOST_REMEMBERED:
                self._alike.clear()
            found = [devices[position] for position in kinds], list(map(kinds.__getitem__, first_alike))
            self._alike[driver, selector.footprint] = found
        return found

    def _count(self, devices: int) -> int:
        return sum(len(listing.slices) * digits.count("1") for listing, digits in self.listings_in(devices))

    def listings_in(self, devices: int) -> Iterator[tuple[Listing, str]]:
        """The lists that have any of the devices, each with a digit for each of its own."""
        digits = _digits(devices, self._size)
        for listing in self._listings if devices else ():
            if "1" in (own := digits[listing.start : listing.start + len(listing.devices)]):
                yield listing, own

    def devices_in(self, devices: int) -> Iterator[Found]:
        for listing, digits in self.listings_in(devices):
            yield from (Found(listing, device) for device in compress(listing.devices, map(int, digits)))

    def first_of_each_driver(self, devices: int) -> Iterator[Found]:
        for shelf in self._shelves.values():
            if own := devices & shelf.everything:
                position = (own & -own).bit_length() - 1
                listing = self._listings[bisect_right(self._listings, position, key=lambda each: each.start) - 1]
                yield Found(listing, listing.devices[position - listing.start])

    def _read_column(self, name: str) -> list[Attribute | None]:
        return [device.attribute(driver, name) for driver, shelf in self._shelves.items() for device in shelf.devices]

    def _having(self, name: str) -> int:
        return _bits(["0" if attribute is None else "1" for attribute in self._column(name)])

    def values(self, name: str, among: int) -> list[Scalar]:
        """Of an attribute, the commonest first."""
        found = Counter(filter(None, compress(self._column(name), map("1".__eq__, _digits(among, self._size)))))
        return list(dict.fromkeys(value for attribute, _ in found.most_common() for value in attribute.elements[1]))

    def drivers(self, among: int) -> tuple[str, ...]:
        return tuple(driver for driver, shelf in self._shelves.items() if among & shelf.everything)

    def names(self, section: str, among: int) -> list[str]:
        """The qualified names of the attributes or capacities of the drivers of these devices."""
        drivers = self.drivers(among)
        return sorted({each.name for driver in drivers for each in self.published[driver] if each.section == section})

    @cached_property
    def published(self) -> dict[str, list[PublishedName]]:
        """By driver."""
        return {driver: list(self._published_by(driver, shelf.devices)) for driver, shelf in self._shelves.items()}

    def _published_by(self, driver: str, devices: list[Device]) -> Iterator[PublishedName]:
        values: dict[tuple[str, str], dict[Scalar, None]] = {}
        types: dict[tuple[str, str], dict[str, str]] = {}
        firsts: dict[tuple[str, str], Attribute | Capacity] = {}
        attributes = {id(device.attributes): device.attributes for device in devices}.values()
        for name, attribute in dict.fromkeys(chain.from_iterable(map(dict.items, attributes))):
            kind, elements = attribute.elements
            key = "attributes", qualified(name, driver)
            firsts.setdefault(key, attribute)
            values.setdefault(key, {}).update(dict.fromkeys(elements))
            if kind not in types.setdefault(key, {}):
                types[key][kind] = self._publisher(driver, name, attribute)
        capacities = {id(device.capacity): device.capacity for device in devices}.values()
        for name, capacity in dict.fromkeys(chain.from_iterable(map(dict.items, capacities))):
            key = "capacity", qualified(name, driver)
            firsts.setdefault(key, capacity)
            values.setdefault(key, {})[str(capacity.value)] = None
        for (section, name), found in sorted(values.items()):
            shown = tuple(map(spelled if section == "attributes" else str, list(found)[:_VALUES_SHOWN]))
            example = example_clause(name, firsts[section, name])
            yield PublishedName(name, section, types.get((section, name), {}), shown, len(found), example)

    def _publisher(self, driver: str, name: str, attribute: Attribute) -> str:
        return next(
            listing.slices[0].name
            for listing in self._listings
            if listing.driver == driver and any(device.attributes.get(name) == attribute for device in listing.devices)
        )


def qualified(name: str, driver: str) -> str:
    return name if "/" in name else f"{driver}/{name}"


def _spread(kinds: int, kind_count: int, kind_of: list[int]) -> int:
    """From a set of kinds to the set of their devices."""
    if kinds.bit_count() in (0, kind_count):
        return (1 << len(kind_of)) - 1 if kinds else 0
    return _bits(map(_digits(kinds, kind_count).__getitem__, kind_of))
