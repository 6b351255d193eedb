"""Recognises what a file holds, and reads it."""

import gc
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec import Raw
from msgspec.structs import replace

from allocator.model.base import Value, to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers import exports
from allocator.readers.content import HEAD_BYTES, unpack, without_prompts
from allocator.readers.documents import (
    TOO_DEEP,
    TOO_MANY_OBJECTS,
    Document,
    check_size,
    convert,
    decode,
    documents,
    entries,
    parse,
)
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.kubernetes.kinds import KINDS, Kind, find_kind, group_of
from allocator.readers.limits import MAX_BYTES, MAX_OBJECTS
from allocator.readers.nodes import formats

_UNKNOWN_FORMAT = "not a known format: expected Kubernetes objects, a topology, or kubelet's configuration or state"
_MOST_NESTED_LISTS = 3  # Each level scans its content again.
_NULL = Raw(b"null")
_KUBERNETES = re.compile(rb'^[ -]*(?:apiVersion|kind):|"(?:apiVersion|kind)"\s*:', re.MULTILINE)


@dataclass
class Reading:
    objects: list[KubernetesObject] = field(default_factory=list)
    node_files: list[NodeFile] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    export: exports.Header | None = None
    exported_files: list[exports.ExportedFile] = field(default_factory=list)


class _Header(Value, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: Raw = Raw(b"{}")
    items: Raw = Raw(b"")


class _Names(Value, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Decoding makes millions of objects and no garbage, so collections during it are wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def read_object(json: bytes | Raw, kind: Kind, api_version: str, decoder: ObjectDecoder) -> KubernetesObject:
    """One object whose kind and version are known."""
    if upgrade := kind.upgrade_for(api_version):
        plain = parse(json)
        upgrade(plain)
        json = to_json(plain)
    return decoder.decode(kind.model, json)


class _Reader:
    def __init__(self, file: str, decoder: ObjectDecoder) -> None:
        self._file = file
        self._decoder = decoder
        self._objects: dict[tuple[str, str], KubernetesObject] = {}
        self._reading = Reading()
        self._count = self._depth = 0

    def result(self) -> Reading:
        self._reading.objects = list(self._objects.values())
        return self._reading

    def add(self, document: Document, outer: _Header | None = None, position: int = 0) -> None:
        header = _Header()
        try:
            self._count += 1
            if self._count > MAX_OBJECTS:
                raise InputTooLargeError(TOO_MANY_OBJECTS)
            opening = chr(memoryview(document.json)[0])
            if opening == "[" and outer is None:
                self._add_items(document, document.json, header)
                return
            if opening != "{":
                raise InputError("expected an object" if outer else _UNKNOWN_FORMAT)
            header = decode(document.json, _Header)
            if header.metadata == _NULL:
                header = replace(header, metadata=_Header().metadata)
            if outer and not header.kind:  # The API server leaves both out of a list's items.
                header = replace(header, api_version=outer.api_version, kind=outer.kind.removesuffix("List"))
            if header.kind.endswith("List") and len(header.items):
                self._add_items(document, header.items, header)
            else:
                self._add_object(document.json, header)
        except InputError as error:
            error.line = error.line or document.line
            error.subject = error.subject or _subject(header, position)
            raise

    def _add_items(self, document: Document, items: bytes | Raw, header: _Header) -> None:
        self._depth += 1
        if self._depth > _MOST_NESTED_LISTS:
            raise InputError("lists are nested too deeply")
        lines = iter(document.item_lines)
        for position, item in enumerate(entries(items) if items != _NULL else (), 1):
            self.add(Document(item, next(lines, document.line)), header, position)
        self._depth -= 1

    def _add_other(self, json: bytes | Raw, header: _Header) -> None:
        group = group_of(header.api_version)
        if header.kind == "Status" and not group:
            raise InputError("this is an error that the API server answered with, not the objects asked for")
        if header.kind:
            found = formats.read_kind(json, group, header.kind, header.metadata)
        elif (found := formats.read_mapping(json)) is None:
            if header.api_version:
                raise InputError("this field is required", field="kind")
            raise InputError(_UNKNOWN_FORMAT)
        if found:
            self._reading.node_files.append(found)
        else:
            self._reading.skipped[(f"{header.kind}.{group}" if header.kind in KINDS else header.kind)[:200]] += 1

    def _add_exported(self, json: bytes | Raw, header: _Header) -> None:
        if header.api_version != exports.API_VERSION:
            raise InputError("this export is of another version of dra-web", field="apiVersion")
        if header.kind == "ClusterExport":
            self._reading.export = convert(parse(json), exports.Header)
            return
        exported = decode(json, exports.ExportedFile)
        exports.check_exported(exported.facts)
        self._count += len(exported.targets) + len(exported.serves)
        self._reading.exported_files.append(exported)

    def _add_object(self, json: bytes | Raw, header: _Header) -> None:
        check_size(json)
        if group_of(header.api_version) == group_of(exports.API_VERSION):
            self._add_exported(json, header)
            return
        kind = find_kind(header.api_version, header.kind)
        if kind is None:
            self._add_other(json, header)
            return
        item = read_object(json, kind, header.api_version, self._decoder)
        if not item.metadata.name:
            item = self._with_generated_name(item, json)
        self._objects[item.KIND, item.key] = item  # As with kubectl apply, the last one given wins.

    def _with_generated_name(self, item: KubernetesObject, json: bytes | Raw) -> KubernetesObject:
        """The same file always gives the same names, so that uploading it again replaces its objects."""
        if not item.metadata.generate_name:
            raise InputError("this field is required", field="metadata.name")
        seed = zlib.crc32(f"{self._file} {len(self._objects)}".encode(errors="replace"))
        return replace(item, metadata=replace(item.metadata, name=f"{item.metadata.generate_name}{seed:08x}"))


def _subject(header: _Header, position: int) -> str:
    try:
        names = decode(header.metadata, _Names)
    except InputError:
        names = _Names()
    name = "/".join(filter(None, (names.namespace, names.name or names.generate_name)))
    return f"{header.kind[:80]} {name[:320] or (f'item {position}' if position else '')}".strip()


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        with collector_paused():
            yield
    except RecursionError:
        raise InputError(TOO_DEEP, file=file) from None
    except MemoryError:
        raise InputTooLargeError("there is not enough memory to read it", file=file) from None
    except InputError as error:
        error.file = file
        raise


def read(data: bytes, file: str, *, max_bytes: int = MAX_BYTES, decoder: ObjectDecoder | None = None) -> Reading:
    """Whatever the file holds, recognised by content. Files read with one `decoder` share their equal parts."""
    reader = _Reader(file, decoder or ObjectDecoder())
    with _reading(file):
        data = unpack(data, max_bytes)
        if not _KUBERNETES.search(data, 0, HEAD_BYTES) and (node_files := formats.read_text(data)):
            return Reading(node_files=node_files)
        is_empty = True
        for document in documents(without_prompts(data)):
            reader.add(document)
            is_empty = False
        if is_empty:
            raise InputError("the file is empty")
    return reader.result()


def read_objects(plain: Iterable[Mapping[str, object]]) -> list[KubernetesObject]:
    """The objects in JSON that is already parsed."""
    reader = _Reader("", ObjectDecoder())
    with _reading(""):
        for position, item in enumerate(plain, 1):
            reader.add(Document(to_json(item)), position=position)
    return reader.result().objects
