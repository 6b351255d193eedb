"""From uploaded bytes to the typed values that may be stored. Nothing else of a file gets past here."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from msgspec.structs import replace

from allocator.model.base import Value, from_json, to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.model.wording import byte_size
from allocator.readers import MAX_BYTES, ObjectDecoder, Reading, collector_paused, exports, read
from dra_web.inventory.labels import parse_selector

_MAX_FILE_NAME = 200


class ReadOnce(io.BytesIO):
    """Content that frees its memory when it has been read to the end, since the readers make their own copy."""

    @classmethod
    def taken_from(cls, uploaded: "UploadedFile[bytes]") -> "ReadOnce":
        with uploaded:
            return cls(uploaded.read())

    def __len__(self) -> int:
        return len(self.getvalue())  # This makes no copy.

    def read(self, size: int | None = -1, /) -> bytes:
        chunk = super().read(size)
        if size and not chunk:
            self.truncate(0)
        return chunk


NamedContent = tuple[str, bytes | ReadOnce]


class TargetedFile(Value, frozen=True):
    """A node file, and either the node or the label selector that it is for."""

    file: str
    content: NodeFile
    node: str = ""
    selector: str = ""


class Upload(Value, frozen=True):
    objects: tuple[KubernetesObject, ...] = ()
    deleted: tuple[tuple[str, str], ...] = ()  # Kind and key.
    node_files: tuple[TargetedFile, ...] = ()
    detached: tuple[int, ...] = ()  # The ids of Attachments that end.
    files: tuple[str, ...] = ()
    object_counts: tuple[tuple[str, int], ...] = ()  # How many of `objects`, in turn, each file held.
    skipped: dict[str, int] = {}
    replace: bool = False
    export: exports.Header | None = None
    is_live: bool = False  # From a sync.

    @property
    def counts(self) -> dict[str, int]:
        """Objects by kind, and node files by format."""
        return dict(Counter([*(item.KIND for item in self.objects), *(f.content.format for f in self.node_files)]))


def _target(file: str, found: NodeFile, node: str, selector: str, is_one_of_many: bool) -> TargetedFile:
    if found.node and (is_one_of_many or not (node or selector)):
        return TargetedFile(file, found, found.node)
    if not (node or selector):
        raise InputError(f"say which nodes this {found.format} file is for, with a node name or a selector", file=file)
    return TargetedFile(file, replace(found, node=""), node, selector)


def _exported(files: Iterable[exports.ExportedFile]) -> Iterator[TargetedFile]:
    pairs = [(target, file) for file in files for target in file.targets]
    for target, file in sorted(pairs, key=lambda pair: pair[0].order):
        if target.selector:
            parse_selector(target.selector)
        found = NodeFile(_file_name(file.format), file.facts, target.node)
        yield TargetedFile(_file_name(file.file), found, target.node, target.selector)


def _file_name(given: str) -> str:
    return "".join(filter(str.isprintable, given))[-_MAX_FILE_NAME:]


def _read_files(files: Iterable[NamedContent]) -> list[tuple[str, Reading]]:
    """In the order given. The smallest are read first, so that a slip in one is refused without reading a dump."""
    named = [(_file_name(name), data) for name, data in files]
    decoder, readings, room = ObjectDecoder(), {}, settings.MAX_UPLOAD_BYTES
    for index, (name, data) in sorted(enumerate(named), key=lambda entry: len(entry[1][1])):
        try:
            readings[index] = read(data, name, max_bytes=min(MAX_BYTES, room), decoder=decoder)
        except InputTooLargeError as error:
            if room < MAX_BYTES:  # Many small compressed files must not add up to more than an upload may be.
                error.problem += f"; an upload may have {byte_size(settings.MAX_UPLOAD_BYTES)} in all, unpacked"
            raise
        room -= readings[index].size
    return [(name, readings[index]) for index, (name, _data) in enumerate(named)]


def read_upload(files: Iterable[NamedContent], *, node: str = "", selector: str = "", replace: bool = False) -> Upload:
    """Reads pairs of a name and content. `node` or `selector` says whom the node files among them are for."""
    node, selector = node.strip(), selector.strip()
    if node and selector:
        raise InputError("give a node or a selector, not both")
    if selector:
        parse_selector(selector)
    if not (readings := _read_files(files)):
        raise InputError("no file was given", field="file")
    objects: list[KubernetesObject] = []
    node_files: list[TargetedFile] = []
    skipped: Counter[str] = Counter()
    export = None
    for name, reading in readings:
        objects += reading.objects
        skipped += reading.skipped
        node_files += [_target(name, f, node, selector, len(reading.node_files) > 1) for f in reading.node_files]
        node_files += _exported(reading.exported_files)
        export = reading.export or export
    names = tuple(name for name, _reading in readings)
    if replace and not (objects or node_files or export):
        raise InputError("there are no objects to replace the cluster's with", file=", ".join(names))
    return Upload(
        tuple(objects),
        node_files=tuple(node_files),
        files=names,
        object_counts=tuple((name, len(reading.objects)) for name, reading in readings),
        skipped=dict(skipped),
        replace=replace,
        export=export,
    )


def pack(upload: Upload) -> bytes:
    return to_json([replace(upload, objects=()), [(item.KIND, item) for item in upload.objects]])


def unpack(packed: bytes) -> Upload:
    decoder = ObjectDecoder(checks_spelling=False, checks_values=False)
    with collector_paused():
        rest, objects = from_json(packed, tuple[Upload, list[tuple[str, msgspec.Raw]]])
        return replace(rest, objects=tuple(decoder.stored(kind, bytes(json)) for kind, json in objects))
