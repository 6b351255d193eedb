"""What a search finds."""

from typing import Literal

from allocator.dra.inventory import DeviceState
from allocator.model.base import Value

HitState = DeviceState | Literal["unknown"]


class DeviceHolder(Value, frozen=True, omit_defaults=False):
    pod: str  # Empty for a claim that no pod uses.
    claim: str  # Empty for HAMi and device plugins.
    part: str  # The partition or the amounts held. Empty for the whole device.


class DeviceHit(Value, frozen=True, omit_defaults=False):
    """A card with all its partitions, or the one device that the words single out."""

    name: str
    node: str  # Empty if it is local to no node.
    type: str
    id: str
    state: HitState
    holders: list[DeviceHolder]
    possible_holders: list[DeviceHolder] = []  # Where a device plugin does not say which pod has this card.


class ObjectHit(Value, frozen=True, omit_defaults=False):
    name: str
    state: str = ""
    node: str = ""
    note: str = ""  # A node's instance type, or a claim's devices.


class Found(Value, frozen=True, omit_defaults=False):
    devices: list[DeviceHit] = []
    nodes: list[ObjectHit] = []
    pods: list[ObjectHit] = []
    claims: list[ObjectHit] = []
    more: list[str] = []  # Those of the fields above that the limit cut short.

    @property
    def is_empty(self) -> bool:
        return not (self.devices or self.nodes or self.pods or self.claims)
