"""What share of a piece of hardware is used, free and out of reach."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from allocator.analysis.device_types.hardware import Hardware, capacity_named, parent_of
from allocator.dra.inventory import DeviceView, Holding
from allocator.model.cards import CardView
from allocator.model.quantity import UNIT
from allocator.model.slices import Counter, Device

_NUMBERED = re.compile(r"(.*?)([0-9]{1,4})")


class Shares(NamedTuple):
    """Of one piece. What they leave of 1 is stranded."""

    used: float = 0
    free: float = 0
    unavailable: float = 0


IDLE = Shares(free=1)
_TAKEN = Shares(used=1)


def shares_of(piece: Hardware) -> Shares:
    if piece.card:
        return card_shares(piece.card)
    if len(piece.devices) == 1 and not piece.counters:
        return _device_shares(piece.devices[0])
    if all(view.state == "free" for view in piece.devices):
        return IDLE
    return _partitioned_shares(piece)


def main_capacity(device: Device) -> str | None:
    """The capacity by which a shared device is measured."""
    return next((name for name in device.capacity if name.endswith("memory")), next(iter(device.capacity), None))


def held_share(device: Device, holding: Holding, capacity: str | None) -> float:
    if holding.admin_access:
        return 0
    if not holding.consumed or capacity is None:
        return 1
    consumed, total = holding.consumed.get(capacity), device.capacity[capacity].value.nanos
    return consumed.nanos / total if consumed and total else 0


def slot_counters(piece: Hardware) -> tuple[str, ...]:
    """Numbered counters of 1, such as MIG's memory slices: they say where in a card a partition lies."""
    counters = piece.counters or {}
    return _longest_family(tuple(name for name, counter in counters.items() if counter.published.nanos == UNIT))


@lru_cache(maxsize=256)
def _longest_family(names: tuple[str, ...]) -> tuple[str, ...]:
    """The most names that differ only in a number at their end, in the order of those numbers."""
    families: dict[str, dict[int, str]] = {}
    for name in names:
        if numbered := _NUMBERED.fullmatch(name):
            families.setdefault(numbered[1], {})[int(numbered[2])] = name
    longest = max(families.values(), key=len, default={})
    return tuple(longest[number] for number in sorted(longest)) if len(longest) > 1 else ()


def drawn_by(piece: Hardware, device: Device) -> dict[str, Counter]:
    """What a partition consumes of its card's counter set."""
    for consumption in device.consumes_counters:
        if consumption.counter_set == piece.name:
            return consumption.counters
    return {}


def portions(piece: Hardware, devices: Iterable[Device]) -> list[float]:
    """The share of the card that each of these partitions is: by slots, or else by memory, or else by all counters."""
    if not piece.counters:
        return _fixed_portions(piece, devices)
    published = {name: counter.published.nanos for name, counter in piece.counters.items() if counter.published.nanos}
    measured_by = slot_counters(piece) or (["memory"] if "memory" in published else list(published))

    def portion(device: Device) -> float:
        drawn = drawn_by(piece, device)
        shares = [drawn[name].value.nanos / published[name] for name in measured_by if name in drawn]
        return sum(shares) / len(measured_by) if shares else 0

    return [portion(device) for device in devices]


def _fixed_portions(piece: Hardware, devices: Iterable[Device]) -> list[float]:
    def size(device: Device) -> int:
        memory = capacity_named(device, "memory")
        return max(memory.value if memory else 0, 1)

    every = [view.device for view in piece.devices]
    card = max(sum(size(device) for device in every if parent_of(piece.driver, device)), *map(size, every))
    return [size(device) / card if parent_of(piece.driver, device) else 1 for device in devices]


def _device_shares(view: DeviceView) -> Shares:
    if view.state == "free":
        return IDLE
    if view.state == "allocated" and not view.device.allow_multiple_allocations:
        return _TAKEN
    capacity = main_capacity(view.device)
    used = min(1, sum(held_share(view.device, holding, capacity) for holding in view.holdings))
    if view.state == "unavailable" or any(taint.blocks for taint in view.device.taints):
        return Shares(used, unavailable=1 - used)
    return Shares(used, free=1 - used if view.state == "shared" else 0)


def _partitioned_shares(piece: Hardware) -> Shares:
    held, free, barred = [], [], []
    for view in piece.devices:
        if view.holdings and not all(holding.admin_access for holding in view.holdings):
            held.append(view)
        elif view.state == "free":
            free.append(view.device)
        elif view.state != "blocked":
            barred.append(view.device)
    sizes = portions(piece, (view.device for view in held))
    overdraft = max(1, sum(sizes))
    used = free_inside = barred_inside = 0.0  # A held partition may itself be shared, and so partly free.
    for view, size in zip(held, sizes, strict=True):
        inside = _device_shares(view)
        used += size * inside.used / overdraft
        free_inside += size * inside.free / overdraft
        barred_inside += size * inside.unavailable / overdraft
    room = max(0, 1 - sum(sizes))
    reachable = _pack(piece, free, room)
    if not (held or reachable):
        return Shares(unavailable=1)
    lost = max(0, _pack(piece, free + barred, room) - reachable) if barred else 0
    return Shares(used, reachable + free_inside, lost + barred_inside)


def _pack(piece: Hardware, devices: list[Device], room: float) -> float:
    """The share that these partitions could still take together, largest first."""
    left = {name: counter.published.nanos - counter.drawn.nanos for name, counter in (piece.counters or {}).items()}
    taken = 0.0
    for size, device in sorted(zip(portions(piece, devices), devices, strict=True), key=lambda pair: -pair[0]):
        drawn = drawn_by(piece, device).items()
        if taken + size <= room + 1e-9 and all(left.get(name, 0) >= need.value.nanos for name, need in drawn):
            taken += size
            for name, need in drawn:
                left[name] = left.get(name, 0) - need.value.nanos
    return min(taken, room)


def card_shares(card: CardView) -> Shares:
    slots = memory = cores = 0
    for holding in card.holdings:
        slots += holding.slots
        memory += holding.memory
        cores += holding.cores
    if card.mig_slots:
        used = sum(instance.size for holding in card.holdings for instance in holding.instances) / card.mig_slots
    else:
        used = memory / card.memory if card.memory else slots / (card.slots or 1)
    used = min(1, used)
    if card.cordoned or not card.healthy:
        return Shares(used, unavailable=1 - used)
    is_closed = slots >= card.slots or 0 < card.cores <= cores
    return Shares(used, free=0 if is_closed else 1 - used)
