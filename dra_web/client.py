"""A client of the REST API, for `dra-web push` and `export`. It needs no Django."""

import secrets
import time
from collections.abc import Iterable, Mapping
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import msgspec

from allocator.model.errors import InputError

Answer = TypeVar("Answer")
_TIMEOUT_SECONDS = 600
_POLL_SECONDS = 0.3


class Upload(msgspec.Struct):
    """What an import did. The counts are by kind."""

    revision: int
    read: dict[str, int]
    skipped: dict[str, int]
    warnings: list[str]
    answer: msgspec.Raw = msgspec.Raw()  # All that the server said.


class _Page(msgspec.Struct):
    count: int


class _Job(msgspec.Struct):
    """Empty if the answer is about something else."""

    id: int = 0
    status: str = ""


class _Refusal(msgspec.Struct):
    detail: str


class Client:
    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._token = token.strip()
        if not url.lower().startswith(("http://", "https://")):
            raise InputError("the server's address must start with http:// or https://", field="--url")
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError("this is not a token", field="--token")

    def export(self, cluster: str) -> bytes:
        return self._fetch(f"clusters/{quote(cluster, safe='@')}/export/")

    def ensure_cluster(self, name: str) -> bool:
        """Returns whether it had to be made."""
        if self._decode(self._fetch(f"clusters/?{urlencode({'name': name})}"), _Page).count:
            return False
        self._fetch("clusters/", msgspec.json.encode({"name": name}))
        return True

    def upload(self, cluster: str, files: Iterable[tuple[str, bytes]], query: Mapping[str, object]) -> Upload:
        """Returns what the import did, after waiting for it if it became a job."""
        answer = self._fetch(f"clusters/{quote(cluster, safe='')}/uploads/?{urlencode(query)}", *_multipart(files))
        job = self._decode(answer, _Job)
        if job.status:
            while job.status in ("queued", "running"):
                time.sleep(_POLL_SECONDS)
                job = self._decode(self._fetch(f"runs/{job.id}/"), _Job)
            answer = self._fetch(f"runs/{job.id}/report/")
        return msgspec.structs.replace(self._decode(answer, Upload), answer=msgspec.Raw(answer))

    def _decode(self, answer: bytes, kind: type[Answer]) -> Answer:
        try:
            return msgspec.json.decode(answer, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise InputError(f"the answer from {self._url} is not dra-web's") from None

    def _fetch(self, path: str, body: bytes | None = None, content_type: str = "application/json") -> bytes:
        try:
            request = Request(f"{self._url}/api/v1/{path}", body, {"Content-Type": content_type})
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as error:
            raise InputError(_problem(error)) from None
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(f"no answer from dra-web at {self._url}: {getattr(error, 'reason', error)}") from None


def _problem(error: HTTPError) -> str:
    try:
        return msgspec.json.decode(error.read(), type=_Refusal).detail
    except (ValueError, msgspec.DecodeError):
        return f"the server answered {error.code} {error.reason}"


def _multipart(files: Iterable[tuple[str, bytes]]) -> tuple[bytes, str]:
    """The body of a form with these files, and its content type."""
    boundary = secrets.token_hex(16)
    parts = []
    for name, data in files:
        disposition = f"form-data; name=file; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
        parts += [f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), data, b"\r\n"]
    parts.append(f"--{boundary}--\r\n".encode())
    return b"".join(parts), f"multipart/form-data; boundary={boundary}"
