"""From the files that operators have to the engine's model. docs/files.md describes each format."""

from allocator.model.facts import NodeFile
from allocator.readers.assembly import assemble
from allocator.readers.files import contents, load, read_paths
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.kubernetes.kinds import KINDS
from allocator.readers.limits import MAX_BYTES
from allocator.readers.nodes.merge import merge_facts
from allocator.readers.reading import Reading, collector_paused, read, read_object, read_objects

__all__ = [
    "KINDS",
    "MAX_BYTES",
    "NodeFile",
    "ObjectDecoder",
    "Reading",
    "assemble",
    "collector_paused",
    "contents",
    "load",
    "merge_facts",
    "read",
    "read_object",
    "read_objects",
    "read_paths",
]
