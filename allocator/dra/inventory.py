"""A node's pools, slices and devices in the order that the scheduler tries them, with who holds what."""

from typing import Literal

from allocator.model.base import Value
from allocator.model.quantity import Quantity
from allocator.model.slices import Device

PoolStatus = Literal["complete", "incomplete", "invalid"]

# shared: held in part, and open to more. blocked: nobody holds it, but other devices have used its counters.
# unavailable: its pool is incomplete or invalid.
DeviceState = Literal["free", "allocated", "shared", "tainted", "blocked", "unavailable"]


class Holding(Value, frozen=True):
    claim: str
    pods: tuple[str, ...] = ()
    consumed: dict[str, Quantity] = {}  # Empty when the whole device is held.
    admin_access: bool = False  # Such a holding takes nothing away.


class DeviceView(Value, frozen=True):
    device: Device  # With the taints of DeviceTaintRules added.
    state: DeviceState
    holdings: tuple[Holding, ...] = ()


class SliceView(Value, frozen=True):
    name: str
    node_local: bool
    limit: int  # The most devices that the API allows in a slice of this kind.
    devices: tuple[DeviceView, ...] = ()


class CounterView(Value, frozen=True):
    published: Quantity
    drawn: Quantity


class PoolView(Value, frozen=True):
    driver: str
    name: str
    generation: int
    status: PoolStatus
    expected_slices: int
    slices: tuple[SliceView, ...] = ()
    counter_sets: dict[str, dict[str, CounterView]] = {}
    problem: str = ""  # Why it is not complete.
