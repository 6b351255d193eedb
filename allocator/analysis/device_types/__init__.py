"""The one definition of device types, for the cluster page and for limits."""

from allocator.analysis.device_types.census import Census, DeviceType, NodeHardware, SharedHardware
from allocator.analysis.device_types.hardware import Hardware, Source
from allocator.analysis.device_types.naming import Kind

__all__ = ["Census", "DeviceType", "Hardware", "Kind", "NodeHardware", "SharedHardware", "Source"]
