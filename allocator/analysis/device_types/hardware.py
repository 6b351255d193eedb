"""From published devices to pieces of hardware: a partitioned GPU is one piece, however often it is listed."""

from collections.abc import Iterable
from typing import Literal

from allocator.analysis.device_types.naming import CPU_DRIVER, Kind, default_type, kind_of, own_attribute
from allocator.dra.inventory import CounterView, DeviceView, PoolView
from allocator.model.base import Value
from allocator.model.cards import CardView
from allocator.model.quantity import Quantity
from allocator.model.slices import Device
from allocator.model.wording import short_name

Source = Literal["dra", "hami", "extended"]


class Hardware(Value, frozen=True):
    """One card, or `count` like things that nobody tells apart."""

    type: str
    kind: Kind
    source: Source
    name: str  # Of the device, its counter set, the HAMi card or the extended resource.
    driver: str = ""
    pool: str = ""
    devices: tuple[DeviceView, ...] = ()
    count: int = 1
    counters: dict[str, CounterView] | None = None  # Of the counter set that its partitions draw on.
    card: CardView | None = None
    resources: tuple[str, ...] = ()  # The extended resources that it is offered as.


def capacity_named(device: Device, name: str) -> Quantity | None:
    """A capacity by its name without a domain."""
    return next((found.value for key, found in device.capacity.items() if short_name(key) == name), None)


def parent_of(driver: str, device: Device) -> str | None:
    """The id of the card that a fixed partition is cut from."""
    parent = own_attribute(driver, device, "parentUUID")
    return parent.string if parent else None


def pool_hardware(pool: PoolView, views: Iterable[DeviceView]) -> list[Hardware]:
    """The hardware behind some of a pool's devices."""
    driver, kind = pool.driver, kind_of(pool.driver)
    if driver == CPU_DRIVER:
        return [Hardware("CPU", kind, "dra", v.device.name, driver, pool.name, (v,), _cpus(v.device)) for v in views]
    by_counter_set: dict[str, list[DeviceView]] = {}
    by_card: dict[str, list[DeviceView]] = {}
    for view in views:
        for consumption in view.device.consumes_counters:
            by_counter_set.setdefault(consumption.counter_set, []).append(view)
        if not view.device.consumes_counters:
            by_card.setdefault(_card_id(driver, view.device), []).append(view)

    def piece(name: str, parts: list[DeviceView], counters: dict[str, CounterView] | None) -> Hardware:
        type_name = default_type(driver, parts[0].device)
        return Hardware(type_name, kind, "dra", name, driver, pool.name, tuple(parts), 1, counters)

    hardware = [piece(parts[0].device.name, parts, None) for parts in by_card.values()]
    for name, parts in by_counter_set.items():
        if not _spans_cards(parts, by_counter_set):
            hardware.append(piece(name, parts, pool.counter_sets.get(name, {})))
    return hardware


def _cpus(device: Device) -> int:
    """In its grouped mode the CPU driver publishes a NUMA node or a socket as one device."""
    grouped = capacity_named(device, "cpu") if device.capacity else None
    return grouped.value if grouped else 1


def _card_id(driver: str, device: Device) -> str:
    """Shared by a card's fixed partitions, and by a card that is listed once for each way of attaching it."""
    uuid = own_attribute(driver, device, "uuid")
    return parent_of(driver, device) or (uuid and uuid.string) or f"/{device.name}"


def _spans_cards(parts: list[DeviceView], by_counter_set: dict[str, list[DeviceView]]) -> bool:
    """Whether a counter set is a budget over several cards, such as power: its devices all have a narrower set."""
    return all(
        any(len(by_counter_set[other.counter_set]) < len(parts) for other in view.device.consumes_counters)
        for view in parts
    )


def card_hardware(card: CardView) -> Hardware:
    # HAMi's device plugin puts the vendor before a model name that starts with it already.
    model = card.model.replace(f"{card.vendor}-{card.vendor}", card.vendor)
    return Hardware(model or card.vendor, "gpu", "hami", card.id, card=card)
