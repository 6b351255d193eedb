"""From the files that operators have to the engine's model. docs/files.md describes each format.

`load` goes from paths to a Cluster. Its steps are `open_files`, `read` for each file, and `assemble` for their objects.
"""

from allocator.readers.assembly import assemble
from allocator.readers.files import contents, load, matched_nodes, open_files
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.kubernetes.kinds import KINDS
from allocator.readers.limits import MAX_BYTES
from allocator.readers.objects import Reading, read_object
from allocator.readers.origins import naming_the_file
from allocator.readers.reading import collector_paused, read, read_objects

__all__ = [
    "KINDS",
    "MAX_BYTES",
    "ObjectDecoder",
    "Reading",
    "assemble",
    "collector_paused",
    "contents",
    "load",
    "matched_nodes",
    "naming_the_file",
    "open_files",
    "read",
    "read_object",
    "read_objects",
]
