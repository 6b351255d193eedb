"""The scheduler's feature gates that change an allocation."""

from collections.abc import Mapping

from msgspec import field, structs

from allocator.model.base import Value, from_plain
from allocator.model.errors import InputError


class FeatureGates(Value, frozen=True, forbid_unknown_fields=True):
    """All are on by default, so a feature that the objects use works unless it is turned off."""

    admin_access: bool = field(default=True, name="DRAAdminAccess")
    prioritized_list: bool = field(default=True, name="DRAPrioritizedList")
    partitionable_devices: bool = field(default=True, name="DRAPartitionableDevices")
    consumable_capacity: bool = field(default=True, name="DRAConsumableCapacity")
    binding_conditions: bool = field(default=True, name="DRADeviceBindingConditions")
    device_status: bool = field(default=True, name="DRAResourceClaimDeviceStatus")
    device_taints: bool = field(default=True, name="DRADeviceTaints")
    device_taint_rules: bool = field(default=True, name="DRADeviceTaintRules")
    extended_resource: bool = field(default=True, name="DRAExtendedResource")
    list_attributes: bool = field(default=True, name="DRAListTypeAttributes")

    @property
    def honours_binding_conditions(self) -> bool:
        """A driver reports them in the claim's device status, so that takes both gates."""
        return self.binding_conditions and self.device_status

    @classmethod
    def names(cls) -> list[str]:
        return [gate.encode_name for gate in structs.fields(cls)]

    @classmethod
    def from_names(cls, settings: Mapping[str, bool]) -> "FeatureGates":
        if unknown := sorted(settings.keys() - cls.names()):
            raise InputError(f"unknown feature gate {unknown[0]}; the known ones are {', '.join(cls.names())}")
        return from_plain(dict(settings), cls)
