"""kubelet's CPU assignment and admission."""

from allocator.cpu.accumulator import CpuOptions, KubeletHangsError, take_cpus
from allocator.cpu.assignment import assign_cpus, check_request
from allocator.cpu.causes import kubelet_reason
from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.cpu.layout import layout_of
from allocator.cpu.policy import check_settings
from allocator.cpu.resource import CpuResource, current_pinning
from allocator.cpu.startup import check_facts
from allocator.cpu.trace import Trace
from allocator.cpu.views import AssignmentRequest, AssignmentResult, Pinning, PolicyChoice

__all__ = [
    "AssignmentRequest",
    "AssignmentResult",
    "CpuOptions",
    "CpuResource",
    "KubeletHangsError",
    "Pinning",
    "PolicyChoice",
    "Trace",
    "assign_cpus",
    "check_facts",
    "check_request",
    "check_settings",
    "current_cpus",
    "current_pinning",
    "kubelet_reason",
    "layout_of",
    "pod_demand",
    "take_cpus",
]
