"""Recognises what a file holds, and reads it."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from allocator.model.base import to_json
from allocator.model.errors import InputError, InputTooLargeError
from allocator.model.meta import KubernetesObject
from allocator.readers import mistakes, pastes
from allocator.readers.content import HEAD_BYTES, Source, unpack
from allocator.readers.documents import TOO_DEEP, Anchors, Document, split_documents
from allocator.readers.kubernetes.decoder import ObjectDecoder
from allocator.readers.limits import MAX_BYTES
from allocator.readers.nodes import formats
from allocator.readers.objects import UNKNOWN_FORMAT, Reading, Sorter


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
    with reading_file(file):
        return _read_content(unpack(source, max_bytes), Sorter(file, decoder or ObjectDecoder()))


def read_objects(plain: Iterable[Mapping[str, object]]) -> list[KubernetesObject]:
    """The objects in JSON that is already parsed."""
    sorter = Sorter("", ObjectDecoder())
    with reading_file(""):
        for position, item in enumerate(plain, 1):
            sorter.add(Document(to_json(item)), position=position)
    return sorter.result().objects


def _read_content(content: bytes, sorter: Sorter) -> Reading:
    """A paste may hold several outputs. Those that are of no use count as a fault only if all are."""
    texts, unusable = [], []
    anchors = Anchors()
    outputs = [part for output in pastes.outputs(content) for part in _text_apart(output)]
    for output in outputs:
        has_objects = pastes.has_objects(output.text)
        if not has_objects and formats.is_text_format(output.text):
            texts.append(output)
        elif mistake := mistakes.find_mistake(output.text, has_objects=has_objects):
            unusable.append(mistake)
        elif len(outputs) == 1 or pastes.has_document(output.text):
            _add_documents(output, sorter, anchors)
    if sorter.is_empty and not texts:
        if unusable:
            raise InputError(f"this is {unusable[0].name}: {unusable[0].advice}")
        raise InputError("the file is empty" if len(outputs) == 1 else UNKNOWN_FORMAT)
    reading = sorter.result()
    reading.node_files += formats.read_text(pastes.joined(texts))
    reading.skipped.update(mistake.name for mistake in unusable)
    reading.size = len(content)
    return reading


def _text_apart(output: pastes.Output) -> list[pastes.Output]:
    """Splits an output in which objects follow the text of lscpu or the like, as `cat` would join them."""
    start = output.text.find(b"\napiVersion:", 0, HEAD_BYTES) + 1
    above = output.text[:start]
    if pastes.has_objects(above) or not formats.is_text_format(above):
        return [output]
    return [output._replace(text=above), pastes.Output(output.text[start:], output.lines_above + above.count(b"\n"))]


def _add_documents(output: pastes.Output, sorter: Sorter, anchors: Anchors) -> None:
    try:
        mistakes.check_for_kubectl_errors(output.text)
        for document in split_documents(pastes.without_prompts(output.text), anchors):
            sorter.add(document)
    except InputError as error:
        explained = mistakes.explain(error, output.text)
        explained.line += output.lines_above if explained.line else 0
        raise explained from None
