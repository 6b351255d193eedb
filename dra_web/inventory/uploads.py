"""From uploaded bytes to the typed values that may be stored. Nothing else of a file gets past here."""

from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from django.conf import settings
from msgspec.structs import replace

from allocator.model.base import Value, from_json, to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject
from allocator.readers import MAX_BYTES, ObjectDecoder, collector_paused, content, exports, read
from dra_web.inventory.labels import parse_selector
from dra_web.middleware import upload_limit_message

_MAX_FILE_NAME = 200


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


def _unpacked(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """Many small compressed files must not add up to more than an upload may be."""
    room = settings.MAX_UPLOAD_BYTES
    for given_name, data in files:
        name = _file_name(given_name)
        try:
            plain = content.unpack(data, min(MAX_BYTES, settings.MAX_UPLOAD_BYTES))
        except InputError as error:
            error.file = name
            raise
        if (room := room - len(plain)) < 0:
            raise InputTooLargeError(upload_limit_message())
        yield name, plain


def read_upload(
    files: Iterable[tuple[str, bytes]], *, node: str = "", selector: str = "", replace: bool = False
) -> Upload:
    """Reads pairs of a name and content. `node` or `selector` says whom the node files among them are for."""
    node, selector = node.strip(), selector.strip()
    if node and selector:
        raise InputError("give a node or a selector, not both")
    if selector:
        parse_selector(selector)
    decoder, names, object_counts = ObjectDecoder(), [], []
    objects: list[KubernetesObject] = []
    node_files: list[TargetedFile] = []
    skipped: Counter[str] = Counter()
    export = None
    for name, data in _unpacked(files):
        names.append(name)
        reading = read(data, name, decoder=decoder)
        objects += reading.objects
        object_counts.append((name, len(reading.objects)))
        skipped += reading.skipped
        node_files += [_target(name, f, node, selector, len(reading.node_files) > 1) for f in reading.node_files]
        node_files += _exported(reading.exported_files)
        export = reading.export or export
    if not names:
        raise InputError("no file was given", field="file")
    if replace and not (objects or node_files or export):
        raise InputError("there are no objects to replace the cluster's with", file=", ".join(names))
    return Upload(
        tuple(objects),
        node_files=tuple(node_files),
        files=tuple(names),
        object_counts=tuple(object_counts),
        skipped=dict(skipped),
        replace=replace,
        export=export,
    )


def pack(upload: Upload) -> bytes:
    return to_json([replace(upload, objects=()), [(item.KIND, item) for item in upload.objects]])


def unpack(packed: bytes) -> Upload:
    decoder = ObjectDecoder(checks_spelling=False)
    with collector_paused():
        rest, objects = from_json(packed, tuple[Upload, list[tuple[str, msgspec.Raw]]])
        return replace(rest, objects=tuple(decoder.stored(kind, bytes(json)) for kind, json in objects))
