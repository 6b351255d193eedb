"""Paths as the command line takes them: files, folders, and `-` for standard input."""

import fnmatch
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.model.nodes import Node
from allocator.readers.assembly import assemble
from allocator.readers.content import unpack
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.limits import MAX_BYTES
from allocator.readers.objects import Reading
from allocator.readers.origins import naming_the_file
from allocator.readers.reading import collector_paused, read, reading_file

# As with kubectl, a folder gives only the files that are named like input, so that a README does no harm.
_MANIFEST_SUFFIXES = (".json", ".yaml", ".yml")
_NODE_FILE_SUFFIXES = (*_MANIFEST_SUFFIXES, ".xml", ".txt", ".csv", "_manager_state", "configz")


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(suffixes)
        and path.is_file()
        and path.stat().st_size
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not files:
        raise InputError("this folder holds no file that ends in " + " or ".join(suffixes), file=str(folder))
    return files


def open_files(paths: Iterable[str | Path], *, of_node: bool = False) -> Iterator[tuple[str, IO[bytes]]]:
    """The name of each file and its stream, which stays open until the next one is asked for."""
    suffixes = _NODE_FILE_SUFFIXES if of_node else _MANIFEST_SUFFIXES
    for path in map(Path, paths):
        try:
            if str(path) == "-":
                yield "standard input", sys.stdin.buffer
                continue
            for file in _files_in(path, suffixes) if path.is_dir() else [path]:
                with file.open("rb") as stream:
                    yield str(file), stream
        except OSError as error:
            raise InputError((error.strerror or "cannot be read").lower(), file=str(error.filename or path)) from None


def contents(
    paths: Iterable[str | Path], max_bytes: int = MAX_BYTES, *, of_node: bool = False
) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file. A `.gz` stays compressed, since it may be sent to a server."""
    for file, stream in open_files(paths, of_node=of_node):
        with reading_file(file):
            content = stream.read(max_bytes + 1) if file.endswith(".gz") else unpack(stream, max_bytes)
        yield file, content


@collector_paused()
def load(
    paths: str | Path | Iterable[str | Path],
    node_files: Iterable[tuple[str, str | Path]] = (),
    *,
    max_bytes: int = MAX_BYTES,
    decoder: ObjectDecoder | None = None,
    skipped: Counter[str] | None = None,
) -> Cluster:
    """The cluster in some paths, with `node_files` as pairs of a node's name, or a pattern with `*`, and a path.

    The objects of kinds that are not read are counted in `skipped`.
    """
    objects: list[KubernetesObject] = []
    object_counts = []
    by_node: defaultdict[str, list[NodeFile]] = defaultdict(list)
    decoder = decoder or ObjectDecoder()
    for file, stream in open_files([paths] if isinstance(paths, str | Path) else paths):
        reading = read(stream, file, max_bytes=max_bytes, decoder=decoder)
        objects += reading.objects
        object_counts.append((file, len(reading.objects)))
        if skipped is not None:
            skipped.update(reading.skipped)
        for node, found in _naming_their_nodes(file, reading):
            by_node[node].append(found)
    names = (item.key for item in objects if isinstance(item, Node))
    targets = matched_nodes(node_files, names)
    for nodes, path in targets:
        for file, stream in open_files([path], of_node=True):
            for node, found in _given_for(nodes, file, read(stream, file, max_bytes=max_bytes)):
                by_node[node].append(found)
    with naming_the_file(objects, object_counts):
        cluster = assemble(objects, by_node)
    for nodes, path in targets:
        if nodes[0] not in cluster.nodes:
            raise InputError(f"the input has no node called {nodes[0]!r}", file=str(path))
    return cluster


def matched_nodes(
    node_files: Iterable[tuple[str, str | Path]], names: Iterable[str]
) -> list[tuple[list[str], str | Path]]:
    """Each path with its nodes: the one named, or all that match a pattern with `*`."""
    known = list(dict.fromkeys(names))
    targets = []
    for given, path in node_files:
        if not (nodes := fnmatch.filter(known, given) if "*" in given else [given]):
            raise InputError(f"no node's name matches {given!r}", file=str(path))
        targets.append((nodes, path))
    return targets


def _naming_their_nodes(file: str, reading: Reading) -> Iterator[tuple[str, NodeFile]]:
    for found in reading.node_files:
        if not found.node:
            raise InputError(f"say which node this {found.format} file is for: --node-file NODE={file}", file=file)
        yield found.node, found
    for exported in reading.exported_files:
        shared = NodeFile(exported.format, exported.facts)
        yield from ((node, shared) for node in exported.serves)


def _given_for(nodes: list[str], file: str, reading: Reading) -> list[tuple[str, NodeFile]]:
    if not reading.node_files:
        raise InputError("expected a topology, kubelet configuration or state file", file=file)
    # A list of NodeResourceTopologies may cover the whole cluster.
    is_list = len({found.node for found in reading.node_files}) > 1
    return [
        (node, found) for found in reading.node_files for node in ([found.node] if is_list and found.node else nodes)
    ]
