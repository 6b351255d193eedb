"""Adds up the files of one node."""

from collections.abc import Iterable

from msgspec.structs import asdict

from allocator.model.facts import NodeFacts, NodeFile


def merge_facts(files: Iterable[NodeFile]) -> NodeFacts:
    return NodeFacts(**{name: value for file in files for name, value in asdict(file.facts).items() if value})
