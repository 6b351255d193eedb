"""kube-scheduler's allocation of DRA devices."""

from allocator.dra.extended import extended_resource_classes
from allocator.dra.resource import DeviceResource
from allocator.dra.single_node import NodeVerdict, allocate, scheduler_times_out

__all__ = ["DeviceResource", "NodeVerdict", "allocate", "extended_resource_classes", "scheduler_times_out"]
