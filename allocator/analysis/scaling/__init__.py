"""Which nodes to add for the pending pods, within limits, and which could go. docs/scale-up.md gives the rules."""

from allocator.analysis.scaling.plan import Plan
from allocator.analysis.scaling.planning import plan_scale_up
from allocator.analysis.scaling.policy import Limit, NodeGroup, Policy, ScaleOptions
from allocator.analysis.scaling.reading import read_policy, screened_policy, typed_policy
from allocator.analysis.scaling.templates import as_what_if, nodes_yaml

__all__ = [
    "Limit",
    "NodeGroup",
    "Plan",
    "Policy",
    "ScaleOptions",
    "as_what_if",
    "nodes_yaml",
    "plan_scale_up",
    "read_policy",
    "screened_policy",
    "typed_policy",
]
