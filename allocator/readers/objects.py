"""Sorts documents into Kubernetes objects, node files and kinds that are skipped."""

import zlib
from collections import Counter
from dataclasses import dataclass, field

from msgspec import DecodeError, Raw
from msgspec.structs import replace

from allocator.model.base import Value, from_json, to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers import exports, mistakes
from allocator.readers.documents import (
    TOO_MANY_OBJECTS,
    Document,
    check_size,
    convert,
    decode,
    entries,
    parse,
)
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.kubernetes.kinds import KINDS, Kind, find_kind, group_of
from allocator.readers.limits import MAX_OBJECTS
from allocator.readers.nodes import formats

UNKNOWN_FORMAT = "not a known format: expected Kubernetes objects, a topology, or kubelet's configuration or state"
_MOST_NESTED_LISTS = 3  # Each level scans its content again.
_NULL = Raw(b"null")


@dataclass
class Reading:
    """What one file holds. `skipped` counts what is not read, by kind. `size` is in bytes, after unpacking."""

    objects: list[KubernetesObject] = field(default_factory=list)
    node_files: list[NodeFile] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    export: exports.Header | None = None
    exported_files: list[exports.ExportedFile] = field(default_factory=list)
    size: int = field(default=0, compare=False)


class _Header(Value, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: Raw = Raw(b"{}")
    items: Raw = Raw(b"")  # Empty if there is no such field.


class _Names(Value, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""


def read_object(json: bytes | Raw, kind: Kind, api_version: str, decoder: ObjectDecoder) -> KubernetesObject:
    """One object whose kind and version are known."""
    if upgrade := kind.upgrade_for(api_version):
        plain = parse(json)
        upgrade(plain)
        json = to_json(plain)
    return decoder.decode(kind.model, json)


class Sorter:
    """Adds up the documents of one file."""

    def __init__(self, file: str, decoder: ObjectDecoder) -> None:
        self._file = file
        self._decoder = decoder
        self._objects: dict[tuple[str, str], KubernetesObject] = {}
        self._reading = Reading()
        self._count = self._depth = 0

    @property
    def is_empty(self) -> bool:
        return not self._count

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
                raise InputError("expected an object" if outer else UNKNOWN_FORMAT)
            header = _header(document.json)
            if outer and not header.kind:  # The API server leaves both out of a list's items.
                header = replace(header, api_version=outer.api_version, kind=outer.kind.removesuffix("List"))
            if header.kind.endswith("List") and len(header.items):
                self._add_items(document, header.items, header)
            elif len(header.items) and header.api_version and "List".startswith(header.kind):
                raise InputError(mistakes.CUT_SHORT)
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
        listed = document.items
        if listed is None:
            listed = (Document(item, document.line) for item in (entries(items) if items != _NULL else ()))
        for position, item in enumerate(listed, 1):
            self.add(item, header, position)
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
            raise InputError(UNKNOWN_FORMAT)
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


def _header(json: bytes | Raw) -> _Header:
    try:
        header = from_json(json, _Header)
    except DecodeError:  # `decode` drops nulls and names the field, but cannot leave a part as raw JSON.
        parts = decode(json, dict[str, Raw])
        named = decode(to_json({key: parts.get(key) for key in ("apiVersion", "kind")}), _Header)
        header = replace(named, metadata=parts.get("metadata", _NULL), items=parts.get("items", named.items))
    return replace(header, metadata=_Header().metadata) if header.metadata == _NULL else header


def _subject(header: _Header, position: int) -> str:
    try:
        names = decode(header.metadata, _Names)
    except InputError:
        names = _Names()
    name = "/".join(filter(None, (names.namespace, names.name or names.generate_name)))
    return f"{header.kind[:80]} {name[:320] or (f'item {position}' if position else '')}".strip()
