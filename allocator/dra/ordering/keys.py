"""Sort keys for devices: by a named value, and by size."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from allocator.cel import EvaluationError
from allocator.cel.library.versions import Version, parse_version
from allocator.model.errors import InputError
from allocator.model.names import natural_order
from allocator.model.quantity import UNIT, Quantity, parse_quantity
from allocator.model.slices import Attribute, AttributeType, Device, Scalar

DeviceKey = tuple[float, ...]
# Numbers, then versions, then words. Equal first members mean equal types in the second.
_Comparable = tuple[int, int | Version | list[tuple[str, int]]]


def value_named(driver: str, device: Device, name: str) -> Attribute | Quantity | None:
    """A name without a domain is looked for in the driver's own, and then in any other."""
    spellings = [name, name.removeprefix(f"{driver}/") if "/" in name else f"{driver}/{name}"]
    if name not in device.attributes:
        spellings += [key for key in (*device.attributes, *device.capacity) if key.partition("/")[2] == name]
    for spelling in spellings:
        if spelling in device.attributes:
            return device.attributes[spelling]
        if spelling in device.capacity:
            return device.capacity[spelling].value
    return None


def attribute_keys(driver: str, devices: Sequence[Device], name: str, *, falling: bool) -> list[int]:
    """Devices without the value come last in either direction."""
    values = [value_named(driver, device, name) for device in devices]
    keys = {value: _comparable(value) for value in set(values) if value is not None}
    places: dict[Attribute | Quantity | None, int] = {None: len(keys)}
    place, previous = -1, None
    for value, key in sorted(keys.items(), key=lambda pair: pair[1], reverse=falling):
        place, previous = place + (key != previous), key
        places[value] = place
    return [places[value] for value in values]


def _comparable(value: Attribute | Quantity) -> list[_Comparable]:
    if isinstance(value, Quantity):
        return [(0, value.nanos)]
    kind, elements = value.elements
    return [_comparable_element(kind, element) for element in elements]


def _comparable_element(kind: AttributeType, element: Scalar) -> _Comparable:
    if not isinstance(element, str):
        return 0, element * UNIT
    with suppress(InputError, EvaluationError):
        return (1, parse_version(element)) if kind == "version" else (0, parse_quantity(element).nanos)
    return 2, natural_order(element)


def size_keys(devices: Sequence[Device]) -> list[DeviceKey]:
    """The capacities that all the devices have, memory first; then the counters drawn; then the other capacities.

    A driver may list more kinds of capacity on a partition than on its whole card, so a sum of them would mislead.
    """
    if not any(device.capacity or device.consumes_counters for device in devices):
        return [()] * len(devices)
    amounts = [{key.rpartition("/")[2]: each.value.nanos for key, each in d.capacity.items()} for d in devices]
    having = Counter(name for amount in amounts for name in amount)
    names = sorted(having, key=lambda name: (-having[name], not name.lower().endswith("memory"), name))
    common = sum(count == len(devices) for count in having.values())
    rows = ([amount.get(name, 0) for name in names] for amount in amounts)
    return [(*row[:common], drawn, *row[common:]) for row, drawn in zip(rows, _drawn(devices), strict=True)]


def _drawn(devices: Sequence[Device]) -> list[float]:
    """The sum of a device's draws, each as a share of the largest draw on a counter of that name."""
    draws = [
        [(name, counter.value.nanos) for each in device.consumes_counters for name, counter in each.counters.items()]
        for device in devices
    ]
    most: dict[str, int] = {}
    for name, amount in {draw for drawn in draws for draw in drawn}:
        most[name] = max(most.get(name, 1), amount)
    return [round(sum([amount / most[name] for name, amount in drawn]), 9) for drawn in draws]
