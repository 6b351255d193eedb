"""Settings that kubelet refuses, and files of one node that contradict each other."""

import re
from collections.abc import Iterator

from allocator.analysis.lint.faults import Fault
from allocator.cpu import check_facts
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.nodes import Node


def faults(cluster: Cluster) -> Iterator[Fault]:
    known: dict[int, list[Fault]] = {}  # Nodes with the same files share their facts.
    for name, facts in cluster.facts.items():
        if node := cluster.nodes.get(name):
            if id(facts) not in known:
                known[id(facts)] = list(_faults(node, facts))
            yield from (fault._replace(subject=node) for fault in known[id(facts)])


def _faults(node: Node, facts: NodeFacts) -> Iterator[Fault]:
    for sentence in facts.contradictions:
        without_numbers = re.sub(r"\d[\d,-]*", "", sentence)
        yield Fault("warning", "node_files_disagree", node, sentence, without_numbers)
    try:
        for doubt in check_facts(facts):
            yield Fault("warning", doubt.code, node, doubt.message, doubt.message)
    except InputError as error:
        yield Fault("error", "kubelet_refuses_settings", node, f"{error}.", str(error))
