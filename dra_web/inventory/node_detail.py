"""Everything about one node, as values."""

from allocator import cpu, dra, sharing
from allocator.model.facts import NodeFacts
from allocator.model.gates import FeatureGates
from dra_web.inventory.loading import load_node
from dra_web.inventory.models import Cluster, Node


def describe_node(cluster: Cluster, node: Node) -> dict[str, object]:
    """The fields of its row, and what the engine says of it."""
    view = load_node(cluster, node.name)
    return vars(node) | {
        "object": view.nodes[node.name],
        "facts": view.facts.get(node.name, NodeFacts()),
        "pinning": cpu.current_pinning(view, node.name),
        "pools": dra.DeviceResource(view, FeatureGates()).inventory(node.name),
        "cards": sharing.CardResource(view).inventory(node.name),
    }
