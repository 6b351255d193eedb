"""The devices of one slice as bitsets. Slices that list the same devices share one of these."""

from functools import cached_property

from allocator.cel import CompileError, compile_selector
from allocator.model import bitset
from allocator.model.gates import FeatureGates
from allocator.model.selectors import Taint
from allocator.model.slices import Attribute, AttributeType, Capacity, Device, Scalar, device_limit

AttributeValue = tuple[AttributeType, Scalar]
CapacityGroup = tuple[int, dict[str, Capacity]]


class DeviceList:
    def __init__(self, driver: str, devices: tuple[Device, ...], gates: FeatureGates) -> None:
        self.driver = driver
        self.devices = devices
        self.gates = gates
        self.everything = (1 << len(devices)) - 1
        self.positions = {device.name: position for position, device in enumerate(devices)}
        self.shareable = self.drawing = self.binding = self.with_policy = 0
        self.taints: dict[Taint, int] = {}
        for position, device in enumerate(devices):
            if device.capacity or device.taints or device.consumes_counters or device.binding_conditions:
                self._note_features(device, 1 << position)
            if device.allow_multiple_allocations and gates.consumable_capacity:
                self.shareable |= 1 << position
        self._selected: dict[tuple[str, ...], tuple[int, int]] = {(): (self.everything, 0)}
        self._values: dict[str, dict[AttributeValue, int]] = {}

    def _note_features(self, device: Device, bit: int) -> None:
        if device.consumes_counters:
            self.drawing |= bit
        if device.binding_conditions:
            self.binding |= bit
        if any(capacity.request_policy for capacity in device.capacity.values()):
            self.with_policy |= bit
        for taint in device.taints:
            if taint.blocks and self.gates.device_taints:
                self.taints[taint] = self.taints.get(taint, 0) | bit

    def select(self, expressions: tuple[str, ...]) -> tuple[int, int]:
        """The devices that pass all selectors, and those on which one raises an error before any is false."""
        if (found := self._selected.get(expressions)) is None:
            reached, failing = self.select(expressions[:-1])
            try:
                selector = compile_selector(expressions[-1], self.gates)
                passes, fails = selector.classify(self.driver, self.devices) if reached else (0, 0)
            except CompileError:
                passes, fails = 0, reached
            found = self._selected[expressions] = (reached & passes, failing | reached & fails)
        return found

    def values(self, name: str) -> dict[AttributeValue, int]:
        """The devices that have each value of an attribute; of a list, each element."""
        if (found := self._values.get(name)) is None:
            having: dict[Attribute | None, int] = {}
            for position, device in enumerate(self.devices):
                attribute = device.attribute(self.driver, name)
                having[attribute] = having.get(attribute, 0) | 1 << position
            found = {}
            for attribute, devices in having.items():
                if attribute is not None and (self.gates.list_attributes or not attribute.is_list):
                    kind, elements = attribute.elements
                    for element in elements:
                        found[kind, element] = found.get((kind, element), 0) | devices
            self._values[name] = found  # Only once it is whole, since another thread may read it.
        return found

    @cached_property
    def limit(self) -> int:
        return device_limit(self.devices)

    @cached_property
    def capacity_groups(self) -> list[CapacityGroup]:
        groups: dict[tuple[tuple[str, Capacity], ...], int] = {}
        for position, device in enumerate(self.devices):
            capacity = tuple(device.capacity.items())
            groups[capacity] = groups.get(capacity, 0) | 1 << position
        return [(devices, dict(capacity)) for capacity, devices in groups.items()]

    @cached_property
    def counters_drawn(self) -> dict[str, set[str]]:
        """The names of the counters that any device draws on, by counter set."""
        drawn: dict[str, set[str]] = {}
        for position in bitset.members(self.drawing):
            for consumption in self.devices[position].consumes_counters:
                drawn.setdefault(consumption.counter_set, set()).update(consumption.counters)
        return drawn
