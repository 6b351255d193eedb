"""Whether the node files of an import make sense for the nodes that they are for."""

from collections.abc import Mapping, Sequence

from allocator import cpu
from allocator.model import nodes
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.readers import assemble
from dra_web.inventory.labels import parse_selector
from dra_web.inventory.loading import NODE, bare_nodes, decode
from dra_web.inventory.models import Attachment, Cluster, StoredObject
from dra_web.inventory.topologies import files_by_node
from dra_web.inventory.uploads import TargetedFile

_MAX_WARNINGS = 20


def check_node_files(cluster: Cluster, files: Sequence[TargetedFile], *, lenient: bool = False) -> list[str]:
    """Call it once they are attached. Returns warnings, and raises InputError for what cannot be right.

    An export's files are `lenient`: they come back as they were, even if their nodes have changed under them.
    """
    if not files:
        return []
    targets = {found.node for found in files}
    only = {"name__in": targets} if len(targets) == 1 and "" not in targets else {}
    bare = bare_nodes(cluster.nodes.filter(**only))
    known = {node.name: node for node in bare}
    objects = decode(StoredObject.objects.current(cluster).filter(kind=NODE, **only))
    facts = assemble([*bare, *objects], files_by_node(Attachment.objects.current(cluster), known)).facts

    warnings = []
    for found in files:
        names = _nodes_of(found, known)
        if not names:
            target = f"is called {found.node}" if found.node else f"matches {found.selector}"
            warnings += [f"{found.file}: no node {target} yet", *_check(found, found.content.facts, "", lenient)]
        first_of_each_kind = {id(facts[name]): name for name in reversed(names)}  # Like nodes share their facts.
        for name in first_of_each_kind.values():
            warnings += [f"{name}: {sentence}" for sentence in _check(found, facts[name], name, lenient)]
    return list(dict.fromkeys(warnings))[:_MAX_WARNINGS]


def _nodes_of(found: TargetedFile, known: Mapping[str, nodes.Node]) -> list[str]:
    if found.selector:
        return [name for name, node in known.items() if parse_selector(found.selector).matches(node.labels)]
    if found.node in known:
        return [found.node]
    if found.content.node:  # One of a list that may be a little older than the cluster's nodes.
        return []
    raise InputError(f"the cluster has no node called {found.node!r}", file=found.file)


def _check(found: TargetedFile, facts: NodeFacts, node: str, lenient: bool) -> list[str]:
    try:
        doubts = cpu.check_facts(facts)
    except InputError as error:
        if lenient or not found.content.facts.kubelet:  # New hardware may well come before its new settings.
            return [*facts.contradictions, f"kubelet would not start with the stored settings: {error}"]
        error.file, error.subject = found.file, f"Node {node}" if node else ""
        raise
    return [*facts.contradictions, *(doubt.message for doubt in doubts)]
