"""Whether the node files of an import make sense for the nodes that they are for."""

from collections.abc import Iterable, Sequence

from allocator import cpu
from allocator.model import nodes
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.meta import Metadata
from dra_web.inventory.labels import parse_selector
from dra_web.inventory.models import Attachment, Cluster
from dra_web.inventory.topologies import facts_by_node
from dra_web.inventory.uploads import TargetedFile

_MAX_WARNINGS = 20


def check_node_files(cluster: Cluster, files: Sequence[TargetedFile]) -> list[str]:
    """Call it once they are attached. Returns warnings, and raises InputError for what cannot be right."""
    if not files:
        return []
    targets = {found.node for found in files}
    rows = cluster.nodes.filter(name__in=targets) if len(targets) == 1 and "" not in targets else cluster.nodes.all()
    known = {
        name: nodes.Node(metadata=Metadata(name, labels=labels)) for name, labels in rows.values_list("name", "labels")
    }
    facts = facts_by_node(Attachment.objects.current(cluster), known)
    warnings = []
    for found in files:
        names = _nodes_of(found, known)
        if not names:
            _check_settings(found, found.content.facts, "")
            target = f"is called {found.node}" if found.node else f"matches {found.selector}"
            warnings.append(f"{found.file}: no node {target} yet")
        for name, merged in _distinct((name, facts[name]) for name in names):
            _check_settings(found, merged, name)
            warnings += [f"{name}: {contradiction}" for contradiction in merged.contradictions]
    return list(dict.fromkeys(warnings))[:_MAX_WARNINGS]


def _nodes_of(found: TargetedFile, known: dict[str, nodes.Node]) -> list[str]:
    if found.selector:
        return [name for name, node in known.items() if parse_selector(found.selector).matches(node.labels)]
    if found.node in known:
        return [found.node]
    if found.content.node:  # One of a list that may be a little older than the cluster's nodes.
        return []
    raise InputError(f"the cluster has no node called {found.node!r}", file=found.file)


def _distinct(facts: Iterable[tuple[str, NodeFacts]]) -> Iterable[tuple[str, NodeFacts]]:
    return {id(merged): (name, merged) for name, merged in facts}.values()


def _check_settings(found: TargetedFile, merged: NodeFacts, node: str) -> None:
    if found.content.facts.kubelet and merged.kubelet:
        try:
            cpu.check_settings(merged.kubelet, merged.machine)
        except InputError as error:
            error.file, error.subject = found.file, f"Node {node}" if node else ""
            raise
