"""Who holds what: in full for one node, and in summary for every node."""

from allocator.analysis.occupancy.attachment import Attached
from allocator.analysis.occupancy.summary import summarise, total_summary, total_usage
from allocator.analysis.occupancy.values import Amount, FleetSummary, NodeSummary, TypeUsage
from allocator.analysis.occupancy.view import Holder, NodeView, holder_names, machine_cpus, view_node

__all__ = [
    "Amount",
    "Attached",
    "FleetSummary",
    "Holder",
    "NodeSummary",
    "NodeView",
    "TypeUsage",
    "holder_names",
    "machine_cpus",
    "summarise",
    "total_summary",
    "total_usage",
    "view_node",
]
