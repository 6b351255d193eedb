"""Recognises what a file holds, and reads it."""

import gc
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec import DecodeError, Raw
from msgspec.structs import replace

from allocator.model.base import Value, from_json, to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers import exports, mistakes, pastes
from allocator.readers.content import HEAD_BYTES, Source, unpack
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

    def add_content(self, content: bytes) -> None:
        """A paste may hold several outputs. Those that are of no use count as a fault only if all are."""
        self._reading.size = len(content)
        texts, others = [], []
        outputs = [part for output in pastes.outputs(content) for part in _text_apart(output)]
        for output in outputs:
            has_objects = pastes.has_objects(output.text)
            if not has_objects and formats.is_text_format(output.text):
                texts.append(output)
            elif mistake := mistakes.find_mistake(output.text, has_objects=has_objects):
                others.append(mistake)
            elif len(outputs) == 1 or pastes.has_document(output.text):
                self._add_documents(output)
        if texts:
            self._reading.node_files += formats.read_text(pastes.joined(texts))
        elif not self._count and others:
            raise InputError(f"this is {others[0].name}: {others[0].advice}")
        elif not self._count:
            raise InputError("the file is empty" if len(outputs) == 1 else _UNKNOWN_FORMAT)
        self._reading.skipped.update(mistake.name for mistake in others)

    def _add_documents(self, output: pastes.Output) -> None:
        try:
            mistakes.check_for_kubectl_errors(output.text)
            for document in documents(pastes.without_prompts(output.text), split_lists=True):
                self.add(document)
        except InputError as error:
            explained = mistakes.explain(error, output.text)
            explained.line += output.lines_above if explained.line else 0
            raise explained from None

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


def _text_apart(output: pastes.Output) -> list[pastes.Output]:
    """Splits an output in which objects follow the text of lscpu or the like, as `cat` would join them."""
    start = output.text.find(b"\napiVersion:", 0, HEAD_BYTES) + 1
    above = output.text[:start]
    if pastes.has_objects(above) or not formats.is_text_format(above):
        return [output]
    return [output._replace(text=above), pastes.Output(output.text[start:], output.lines_above + above.count(b"\n"))]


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


@contextmanager
def reading_file(file: str) -> Iterator[None]:
    """Turns what goes wrong into an InputError that names the file."""
    try:
        with collector_paused():
            yield
    except RecursionError:
        raise InputError(TOO_DEEP, file=file) from None
    except MemoryError:
        raise InputTooLargeError("there is not enough memory to read it", file=file) from None
    except OSError as error:
        raise InputError((error.strerror or "cannot be read").lower(), file=file) from None
    except InputError as error:
        error.file = file
        raise


def read(source: Source, file: str, *, max_bytes: int = MAX_BYTES, decoder: ObjectDecoder | None = None) -> Reading:
    """Whatever the file holds, recognised by content. Files read with one `decoder` share their equal parts."""
    reader = _Reader(file, decoder or ObjectDecoder())
    with reading_file(file):
        reader.add_content(unpack(source, max_bytes))
    return reader.result()


def read_objects(plain: Iterable[Mapping[str, object]]) -> list[KubernetesObject]:
    """The objects in JSON that is already parsed."""
    reader = _Reader("", ObjectDecoder())
    with reading_file(""):
        for position, item in enumerate(plain, 1):
            reader.add(Document(to_json(item)), position=position)
    return reader.result().objects
