"""Paths as the command line takes them: files, folders, and `-` for standard input."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers.assembly import assemble
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.limits import MAX_BYTES
from allocator.readers.reading import Reading, read

_MANIFEST_SUFFIXES = (".json", ".yaml", ".yml")


def _files_in(folder: Path) -> list[Path]:
    """Like kubectl, a folder gives only its manifests, so that a README beside them does no harm."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(_MANIFEST_SUFFIXES)
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not files:
        raise InputError("this folder holds no .json, .yaml or .yml file", file=str(folder))
    return files


def contents(paths: Iterable[str | Path], max_bytes: int = MAX_BYTES) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each file. One past the limit is cut just after it, so that `read` refuses it."""
    for path in map(Path, paths):
        try:
            if str(path) == "-":
                yield "standard input", sys.stdin.buffer.read(max_bytes + 1)
                continue
            for file in _files_in(path) if path.is_dir() else [path]:
                with file.open("rb") as stream:
                    yield str(file), stream.read(max_bytes + 1)
        except OSError as error:
            raise InputError((error.strerror or "cannot be read").lower(), file=str(error.filename or path)) from None


def read_paths(paths: Iterable[str | Path], max_bytes: int = MAX_BYTES) -> Iterator[tuple[str, Reading]]:
    decoder = ObjectDecoder()
    for file, data in contents(paths, max_bytes):
        yield file, read(data, file, max_bytes=max_bytes, decoder=decoder)


def load(
    paths: Iterable[str | Path], node_files: Iterable[tuple[str, str | Path]] = (), *, max_bytes: int = MAX_BYTES
) -> Cluster:
    """The cluster in some paths, with `node_files` as pairs of a node's name and a path."""
    objects: list[KubernetesObject] = []
    by_node: defaultdict[str, list[NodeFile]] = defaultdict(list)
    for file, reading in read_paths(paths, max_bytes):
        objects += reading.objects
        for found in reading.node_files:
            if not found.node:
                raise InputError(f"say which node this {found.format} file is for: --node-file NODE={file}", file=file)
            by_node[found.node].append(found)
    node_files = list(node_files)
    for node, path in node_files:
        for file, reading in read_paths([path], max_bytes):
            if not reading.node_files:
                raise InputError("expected a topology, kubelet configuration or state file", file=file)
            by_node[node] += reading.node_files
    cluster = assemble(objects, by_node)
    for node, path in node_files:
        if node not in cluster.nodes:
            raise InputError(f"the input has no node called {node!r}", file=str(path))
    return cluster
