"""kubelet's CPU assignment and admission. docs/cpu.md describes what is modelled."""

from allocator.cpu.assignment import assign_cpus, check_request
from allocator.cpu.policy import check_settings
from allocator.cpu.resource import CpuResource, current_pinning
from allocator.cpu.startup import check_facts
from allocator.cpu.views import AssignmentRequest, AssignmentResult, PolicyChoice

__all__ = [
    "AssignmentRequest",
    "AssignmentResult",
    "CpuResource",
    "PolicyChoice",
    "assign_cpus",
    "check_facts",
    "check_request",
    "check_settings",
    "current_pinning",
]
