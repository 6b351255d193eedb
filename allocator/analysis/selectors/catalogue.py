"""Every published device of a cluster, numbered so that a set of them is a bitset.

A list of devices that many slices share is numbered once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from allocator.analysis.selectors.driver_devices import FAILURE, MATCH, MISS, DriverDevices, bits_of, digits_of
from allocator.analysis.selectors.packing import Packed, Publisher, pack
from allocator.analysis.selectors.published import distinct_scalars, published_names
from allocator.analysis.selectors.values import PublishedName
from allocator.cel import CompileError, compile_selector
from allocator.model.base import Value
from allocator.model.gates import FeatureGates
from allocator.model.slices import Attribute, Device, ResourceSlice, Scalar

_MOST_SELECTIONS_KEPT = 1024
_MOST_LISTS_KEPT = 64  # Of values, and of forms.
_MATCHES, _FAILURES = str.maketrans({FAILURE: MISS}), str.maketrans({MATCH: MISS, FAILURE: MATCH})


class Selection(NamedTuple):
    matching: int
    failing: int


class Found(NamedTuple):
    """Some of the devices of one list."""

    driver: str
    slices: list[Publisher]  # All that publish the list.
    total: int
    devices: list[Device]


class Contents(Value, frozen=True):
    """All that a catalogue is made from, by driver."""

    packed: dict[str, Packed] = {}
    published: dict[str, list[PublishedName]] = {}

    def renewed(self, slices: Iterable[ResourceSlice], pools: Iterable[str] = ()) -> "Contents":
        """With these slices, in place of all that it has of the pools named."""
        packed = pack(slices, self.packed, set(pools))
        return Contents(packed, {name: published_names(DriverDevices(name, each)) for name, each in packed.items()})


class _Driver(NamedTuple):
    """One driver's devices have consecutive numbers."""

    start: int
    devices: DriverDevices
    bits: int


class Catalogue:
    """The devices of each pool's newest generation. Threads may share one."""

    def __init__(self, source: Iterable[ResourceSlice] | Contents, gates: FeatureGates) -> None:
        contents = source if isinstance(source, Contents) else Contents().renewed(source)
        self.gates = gates
        self.published: Mapping[str, list[PublishedName]] = contents.published
        self._drivers: dict[str, _Driver] = {}
        self._size = 0
        for name, packed in contents.packed.items():
            devices = DriverDevices(name, packed)
            self._drivers[name] = _Driver(self._size, devices, ((1 << devices.size) - 1) << self._size)
            self._size += devices.size
        self.select = lru_cache(_MOST_SELECTIONS_KEPT)(self._select)
        self.values = lru_cache(_MOST_LISTS_KEPT)(self._values)
        self.forms_in = lru_cache(_MOST_LISTS_KEPT)(self._forms_in)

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
        for name in self.drivers(reached):
            if not selector.rules_out(name):
                start, devices, _ = self._drivers[name]
                verdicts = devices.verdicts(selector)
                if FAILURE in verdicts:
                    failing |= (bits_of(verdicts.translate(_FAILURES)) << start) & reached
                matching |= (bits_of(verdicts.translate(_MATCHES)) << start) & reached
        return Selection(matching, failing)

    def count(self, devices: int) -> int:
        """How many the cluster has: a device counts once for each slice that lists it."""
        return sum(copies * (devices & bits).bit_count() for copies, bits in self._by_copies.items())

    @cached_property
    def _by_copies(self) -> dict[int, int]:
        by_copies: defaultdict[int, int] = defaultdict(int)
        for start, devices, _ in self._drivers.values():
            for copies, bits in devices.by_copies().items():
                by_copies[copies] |= bits << start
        return by_copies

    def count_slices(self, devices: int) -> int:
        """Adding ones to all but the last bit of a list carries into that bit if any of them is set."""
        others = self.select(()).matching ^ self._lasts
        return self.count((((devices & others) + others) | devices) & self._lasts)

    @cached_property
    def _lasts(self) -> int:
        return bits_of("".join(driver.devices.last_of_each_list() for driver in self._drivers.values()))

    def _by_driver(self, devices: int) -> Iterator[tuple[DriverDevices, str]]:
        for name in self.drivers(devices):
            driver = self._drivers[name]
            yield driver.devices, digits_of((devices & driver.bits) >> driver.start, driver.devices.size)

    def by_listing(self, devices: int) -> Iterator[Found]:
        """The lists that have any of the devices."""
        for driver, digits in self._by_driver(devices):
            for listing, total, chosen in driver.by_listing(digits):
                yield Found(driver.name, listing.slices, total, chosen)

    def first_of_each_driver(self, devices: int) -> Iterator[tuple[Found, Device]]:
        for name in self.drivers(devices):
            found = next(self.by_listing(devices & self._drivers[name].bits))
            yield found, found.devices[0]

    def _forms_in(self, devices: int) -> list[tuple[str, Device]]:
        """Each with its driver. One form stands for all devices that differ only in their names and ids."""
        return [
            (driver.name, form)
            for driver, digits in self._by_driver(devices)
            for form in {entry.form: driver.form(entry) for entry, _ in driver.entries_in(digits)}.values()
        ]

    def _values(self, name: str, among: int) -> list[Scalar]:
        """Those of an attribute, the commonest first."""
        found: Counter[Attribute | str] = Counter()
        for driver, digits in self._by_driver(among):
            if any(each.name == name for each in self.published[driver.name]):
                found.update(driver.tally(name, driver.entries_in(digits)))
        return distinct_scalars(sorted(found, key=found.__getitem__, reverse=True))

    def drivers(self, among: int) -> tuple[str, ...]:
        return tuple(name for name, driver in self._drivers.items() if among & driver.bits)

    def names(self, section: str, among: int) -> list[str]:
        """The qualified names of the attributes or capacities of the drivers of these devices."""
        drivers = self.drivers(among)
        return sorted({each.name for driver in drivers for each in self.published[driver] if each.section == section})
