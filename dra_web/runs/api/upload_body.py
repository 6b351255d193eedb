"""The files in a request: multipart, or a raw body of whatever content type. They stay in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from allocator.model.errors import InputError, InputTooLargeError
from dra_web.inventory.uploads import ReadOnce
from dra_web.middleware import upload_limit_message

Files = list[tuple[str, ReadOnce]]


class LeaveUnread(BaseParser):
    """Keeps the framework from reading the body as a form, which is what curl calls any file."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, str]:
        return {}


def _body(request: Request) -> ReadOnce:
    promised = int(request.META.get("CONTENT_LENGTH") or 0)
    is_chunked = not promised and request.META.get("wsgi.input_terminated")  # Django takes such a body for empty.
    try:
        body: bytes = (request.META["wsgi.input"] if is_chunked else request).read(settings.MAX_UPLOAD_BYTES + 1)
    except OSError:
        raise InputError("the upload was cut short") from None
    if len(body) > settings.MAX_UPLOAD_BYTES:
        raise InputTooLargeError(upload_limit_message())
    if len(body) < promised:  # Half a YAML file is often valid, and would pass for a whole cluster.
        raise InputError("the upload was cut short")
    return ReadOnce(body)


def files_and_fields(request: Request) -> tuple[Files, dict[str, Any]]:
    body = _body(request)
    if not request.content_type.lower().startswith("multipart/"):
        return [("request body", body)] if body else [], {}
    meta = request.META | {"CONTENT_LENGTH": len(body)}
    try:
        fields, files = MultiPartParser(meta, body, [MemoryFileUploadHandler()], "utf-8").parse()
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise InputError(f"the multipart body cannot be read: {error}") from None
    found = [(file.name or "file", ReadOnce.taken_from(file)) for _field, group in files.lists() for file in group]
    return found + [("file", ReadOnce(text.encode())) for text in fields.getlist("file")], fields.dict()


@contextmanager
def hinting_at_curl(request: Request, files: Files) -> Iterator[None]:
    """Adds to an InputError its likely cause, if the body looks as `curl -d @FILE` leaves one."""
    is_form = request.content_type.startswith("application/x-www-form-urlencoded")
    lacks_line_ends = is_form and files and b"\n" not in files[0][1].getvalue()
    try:
        yield
    except InputError as error:
        if lacks_line_ends:
            error.problem += "; curl's -d takes out line ends, so send a file with --data-binary"
        raise
