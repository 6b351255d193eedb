"""A driver's devices in a form that is small to store and quick to read back.

Nodes of one type publish the same devices but for a few ids, such as UUIDs. With those taken out, a large cluster has
a few hundred distinct devices, its forms, in a few distinct lists, its patterns.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from allocator.model.base import Value, from_json, to_json
from allocator.model.slices import Attribute, Device, ResourceSlice

BLANK = "\0"  # What a form has in place of an id.
_MOST_VALUES_IN_FORMS = 64  # A string attribute with more is an id.
_LISTS_SAMPLED = 1000  # To find the ids. One that is missed costs only speed.


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """One device of a pattern."""

    name: str
    form: int
    slots: tuple[tuple[str, int], ...]  # Each id's attribute, and the place of its value in a listing's `ids`.


class Publisher(Struct, frozen=True, array_like=True, order=True, gc=False):
    pool: str
    name: str  # The slice's.
    node: str


class Listing(Struct, frozen=True, array_like=True, gc=False):
    """What a list of devices adds to its pattern, and the slices that publish it."""

    ids: tuple[str, ...]
    slices: list[Publisher]


Pattern = tuple[Entry, ...]
_Contents = tuple[int, tuple[str, ...]]  # A pattern's number, and ids.


class Packed(Value, frozen=True):
    id_keys: frozenset[str]
    forms: Sequence[Device] = ()  # Some may no longer be in use, as may some patterns.
    patterns: Sequence[Pattern] = ()
    # These have an item for each distinct list of devices, in the order of pools and slices.
    pattern_of: Sequence[int] = ()
    copies: Sequence[int] = ()  # How many slices publish it.
    listings: Sequence[bytes] = ()  # As JSON, since most questions need only a few.


def pack(
    slices: Iterable[ResourceSlice], earlier: Mapping[str, Packed] = {}, outdated: Collection[str] = ()
) -> dict[str, Packed]:
    """By driver. It keeps what `earlier` holds except for the pools `outdated`, all of whose slices must be given."""
    by_driver = {driver: list(own) for driver, own in groupby(_current(slices), attrgetter("spec.driver"))}
    packed = {}
    for driver in sorted({*by_driver, *earlier}):
        own = by_driver.get(driver, [])
        packer = _Packer(earlier.get(driver) or Packed(_id_keys(own)), outdated)
        packer.add(own)
        if (result := packer.result()).listings:
            packed[driver] = result
    return packed


def _current(slices: Iterable[ResourceSlice]) -> Iterator[ResourceSlice]:
    """Those of their pool's newest generation that have devices, by driver and pool."""
    pools: defaultdict[tuple[str, str], list[ResourceSlice]] = defaultdict(list)
    for item in slices:
        pools[item.spec.driver, item.spec.pool.name].append(item)
    for key in sorted(pools):
        newest = max(item.spec.pool.generation for item in pools[key])
        yield from (item for item in pools[key] if item.spec.pool.generation == newest and item.spec.devices)


def _id_keys(slices: Iterable[ResourceSlice]) -> frozenset[str]:
    lists = list({id(item.spec.devices): item.spec.devices for item in slices}.values())
    sample = lists[:: 1 + len(lists) // _LISTS_SAMPLED]
    strings = defaultdict(set)
    for table in {id(device.attributes): device.attributes for devices in sample for device in devices}.values():
        for key, attribute in table.items():
            strings[key].add(attribute.string)
    return frozenset(key for key, found in strings.items() if len(found) > _MOST_VALUES_IN_FORMS)


class _Packer:
    def __init__(self, earlier: Packed, outdated: Collection[str]) -> None:
        self._id_keys = sorted(earlier.id_keys)
        self._forms = list(earlier.forms)
        self._form_numbers = {to_json(form): number for number, form in enumerate(self._forms)}
        self._patterns = {pattern: number for number, pattern in enumerate(earlier.patterns)}
        self._publishers: defaultdict[_Contents, list[Publisher]] = defaultdict(list)
        self._split: dict[tuple[int, int, bool], tuple[int, list[tuple[str, str]]]] = {}
        for pattern, json in zip(earlier.pattern_of, earlier.listings, strict=True):
            listing = from_json(json, Listing)
            if kept := [each for each in listing.slices if each.pool not in outdated]:
                self._publishers[pattern, listing.ids] = kept

    def add(self, slices: Sequence[ResourceSlice]) -> None:
        known: dict[int, _Contents] = {}  # Readers share equal lists.
        for item in slices:
            spec = item.spec
            if id(spec.devices) not in known:
                known[id(spec.devices)] = self._contents(spec.devices)
            self._publishers[known[id(spec.devices)]].append(Publisher(spec.pool.name, item.name, spec.node_name))

    def result(self) -> Packed:
        for slices in self._publishers.values():
            slices.sort()
        ordered = sorted(self._publishers.items(), key=lambda pair: pair[1][0])
        return Packed(
            frozenset(self._id_keys),
            self._forms,
            list(self._patterns),
            [pattern for (pattern, _), _ in ordered],
            [len(slices) for _, slices in ordered],
            [to_json(Listing(ids, slices)) for (_, ids), slices in ordered],
        )

    def _contents(self, devices: Iterable[Device]) -> _Contents:
        places: dict[str, int] = {}
        entries = []
        for device in devices:
            parts = id(device.attributes), id(device.capacity), device.allow_multiple_allocations  # Also shared.
            form, ids = self._split.get(parts) or self._split.setdefault(parts, self._form_and_ids(device))
            slots = tuple([(key, places.setdefault(value, len(places))) for key, value in ids])
            entries.append(Entry(device.name, form, slots))
        return self._patterns.setdefault(tuple(entries), len(self._patterns)), tuple(places)

    def _form_and_ids(self, device: Device) -> tuple[int, list[tuple[str, str]]]:
        attributes, ids = device.attributes.copy(), []
        for key in self._id_keys:
            if key in attributes and (value := attributes[key].string) is not None:
                ids.append((key, value))
                attributes[key] = Attribute(string=BLANK)
        form = Device("", attributes, device.capacity, allow_multiple_allocations=device.allow_multiple_allocations)
        number = self._form_numbers.setdefault(to_json(form), len(self._forms))
        if number == len(self._forms):
            self._forms.append(form)
        return number, ids
