"""Recognises what a file holds, and reads it."""

import gc
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from allocator.model.base import Value, to_json
from allocator.model.errors import InputError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers.content import unpack, without_prompts
from allocator.readers.documents import TOO_DEEP, Document, decode, documents, parse
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.kubernetes.kinds import KINDS, find_kind, group_of
from allocator.readers.limits import MAX_BYTES


@dataclass
class Reading:
    objects: list[KubernetesObject] = field(default_factory=list)
    node_files: list[NodeFile] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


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


class _Reader:
    def __init__(self, file: str, decoder: ObjectDecoder) -> None:
        self._file = file
        self._decoder = decoder
        self._objects: dict[tuple[str, str], KubernetesObject] = {}
        self._reading = Reading()

    def result(self) -> Reading:
        self._reading.objects = list(self._objects.values())
        return self._reading

    def add(self, document: Document, outer: _Header | None = None, position: int = 0) -> None:
        header = _Header()
        try:
            if memoryview(document.json)[0] == ord("["):
                self._add_items(document, document.json, header)
                return
            header = decode(document.json, _Header)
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
        lines = iter(document.item_lines)
        try:
            entries = msgspec.json.decode(items, type=list[Raw] | None) or ()
        except msgspec.ValidationError:
            raise InputError("expected a list", field="items") from None
        for position, item in enumerate(entries, 1):
            self.add(Document(item, next(lines, document.line)), header, position)

    def _add_object(self, json: bytes | Raw, header: _Header) -> None:
        if not header.kind:
            raise InputError("this field is required", field="kind")
        kind = find_kind(header.api_version, header.kind)
        if kind is None:
            is_namesake = header.kind in KINDS
            self._reading.skipped[f"{header.kind}.{group_of(header.api_version)}" if is_namesake else header.kind] += 1
            return
        if upgrade := kind.upgrade_for(header.api_version):
            plain = parse(json)
            upgrade(plain)
            json = to_json(plain)
        item = self._decoder.decode(kind.model, json)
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
    except InputError as error:
        error.file = file
        raise


def read(data: bytes, file: str, *, max_bytes: int = MAX_BYTES, decoder: ObjectDecoder | None = None) -> Reading:
    """Whatever the file holds, recognised by content. Files read with one `decoder` share their equal parts."""
    reader = _Reader(file, decoder or ObjectDecoder())
    with _reading(file):
        for document in documents(without_prompts(unpack(data, max_bytes))):
            reader.add(document)
    return reader.result()


def read_objects(plain: Iterable[Mapping[str, object]]) -> list[KubernetesObject]:
    """The objects in JSON that is already parsed."""
    reader = _Reader("", ObjectDecoder())
    with _reading(""):
        for position, item in enumerate(plain, 1):
            reader.add(Document(to_json(item)), position=position)
    return reader.result().objects
