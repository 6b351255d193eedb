"""The attributes and capacities that a driver publishes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

from allocator.analysis.selectors.examples import example_clause
from allocator.analysis.selectors.values import PublishedName
from allocator.dra.misses import spelled
from allocator.model.slices import Attribute, Capacity, ResourceSlice, Scalar

Entry = TypeVar("Entry", Attribute, Capacity)
VALUES_SHOWN = 4


def qualified(name: str, driver: str) -> str:
    return name if "/" in name else f"{driver}/{name}"


def published_names(driver: str, slices: Sequence[ResourceSlice]) -> list[PublishedName]:
    """The attributes and then the capacities of the driver's slices, each by name."""
    devices = [device for item in slices for device in item.spec.devices]
    return [
        *_attributes(_distinct(driver, (device.attributes for device in devices)), slices),
        *_capacities(_distinct(driver, (device.capacity for device in devices))),
    ]


def _distinct(driver: str, tables: Iterable[dict[str, Entry]]) -> dict[str, list[Entry]]:
    """What is published under each qualified name, in the order of the names."""
    unshared = {id(table): table for table in tables}.values()
    by_name = defaultdict(list)
    for name, entry in dict.fromkeys(chain.from_iterable(map(dict.items, unshared))):
        by_name[qualified(name, driver)].append(entry)
    return dict(sorted(by_name.items()))


def _attributes(by_name: dict[str, list[Attribute]], slices: Sequence[ResourceSlice]) -> Iterator[PublishedName]:
    for name, attributes in by_name.items():
        values: dict[Scalar, None] = {}
        types: dict[str, str] = {}
        for attribute in attributes:
            kind, elements = attribute.elements
            values.update(dict.fromkeys(elements))
            if kind not in types:
                types[kind] = next(item.name for item in slices if _publishes(item, name, attribute))
        shown = tuple(map(spelled, islice(values, VALUES_SHOWN)))
        yield PublishedName(name, "attributes", types, shown, len(values), example_clause(name, attributes[0]))


def _publishes(item: ResourceSlice, name: str, attribute: Attribute) -> bool:
    short = name.removeprefix(f"{item.spec.driver}/")
    return any(attribute in (each.attributes.get(name), each.attributes.get(short)) for each in item.spec.devices)


def _capacities(by_name: dict[str, list[Capacity]]) -> Iterator[PublishedName]:
    for name, capacities in by_name.items():
        values = tuple(dict.fromkeys(str(capacity.value) for capacity in capacities))
        yield PublishedName(
            name, "capacity", {}, values[:VALUES_SHOWN], len(values), example_clause(name, capacities[0])
        )
