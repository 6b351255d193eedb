"""The attributes and capacities that a driver publishes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from allocator.analysis.selectors.driver_devices import DriverDevices, qualified
from allocator.analysis.selectors.examples import example_clause
from allocator.analysis.selectors.packing import Entry
from allocator.analysis.selectors.values import PublishedName
from allocator.dra.misses import spelled
from allocator.model.slices import Attribute, Capacity, Scalar

VALUES_SHOWN = 4


def published_names(driver: DriverDevices) -> list[PublishedName]:
    """The attributes and then the capacities, each by name."""
    entries = driver.entries_in("1" * driver.size)
    first_lists: defaultdict[str, dict[str, int]] = defaultdict(dict)  # By name and type.
    capacities: defaultdict[str, list[Capacity]] = defaultdict(list)
    for entry, numbers in entries:
        form = driver.form(entry)
        for key, attribute in form.attributes.items():
            first_lists[qualified(key, driver.name)].setdefault(attribute.elements[0], numbers[0])
        for key, capacity in form.capacity.items():
            capacities[qualified(key, driver.name)].append(capacity)
    return [
        *(_attribute(driver, name, first_lists[name], entries) for name in sorted(first_lists)),
        *(_capacity(name, capacities[name]) for name in sorted(capacities)),
    ]


def distinct_scalars(values: Iterable[Attribute | str]) -> list[Scalar]:
    scalars: list[Scalar] = []
    for value in values:
        scalars += (value,) if isinstance(value, str) else value.elements[1]
    return list(dict.fromkeys(scalars))


def _attribute(
    driver: DriverDevices, name: str, first_lists: dict[str, int], entries: Sequence[tuple[Entry, list[int]]]
) -> PublishedName:
    found = driver.tally(name, entries)
    first, values = next(iter(found)), distinct_scalars(found)
    types = {kind: driver.listing(number).slices[0].name for kind, number in first_lists.items()}
    example = example_clause(name, Attribute(string=first) if isinstance(first, str) else first)
    return PublishedName(name, "attributes", types, tuple(map(spelled, values[:VALUES_SHOWN])), len(values), example)


def _capacity(name: str, capacities: list[Capacity]) -> PublishedName:
    values = tuple(dict.fromkeys(str(capacity.value) for capacity in capacities))
    return PublishedName(name, "capacity", {}, values[:VALUES_SHOWN], len(values), example_clause(name, capacities[0]))
