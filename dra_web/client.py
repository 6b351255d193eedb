"""A client of the REST API, for `dra-web push` and `export`. It needs no Django."""

import json
import secrets
import time
from collections.abc import Iterable, Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import Request, urlopen

from allocator.model.errors import InputError

_TIMEOUT_SECONDS = 600


def _problem(error: HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (ValueError, LookupError, TypeError):
        return f"the server answered {error.code} {error.reason}"


def _multipart(files: Iterable[tuple[str, bytes]]) -> tuple[bytes, str]:
    boundary, parts = secrets.token_hex(16), []
    for name, data in files:
        disposition = f"form-data; name=file; filename*=UTF-8''{quote(name, safe='', errors='replace')}"
        parts += [f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), data, b"\r\n"]
    return b"".join([*parts, f"--{boundary}--\r\n".encode()]), f"multipart/form-data; boundary={boundary}"


class Client:
    def __init__(self, url: str, token: str) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise InputError("the server's address must start with http:// or https://", field="--url")
        if not (token.strip().isascii() and token.strip().isprintable()):
            raise InputError("this is not a token", field="--token")
        self._url = url.rstrip("/")
        self._token = token.strip()

    def call(self, path: str, body: bytes | None = None, content_type: str = "application/json") -> Any:
        try:
            return json.loads(self._fetch(path, body, content_type))
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise InputError(f"the answer from {self._url} is not dra-web's") from None

    def export(self, cluster: str) -> bytes:
        return self._fetch(f"clusters/{quote(cluster, safe='@')}/export/")

    def _fetch(self, path: str, body: bytes | None = None, content_type: str = "application/json") -> bytes:
        request = Request(f"{self._url}/api/v1/{path}", body, {"Content-Type": content_type})
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as error:
            raise InputError(_problem(error)) from None
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(f"no answer from dra-web at {self._url}: {getattr(error, 'reason', error)}") from None

    def ensure_cluster(self, name: str) -> None:
        if not self.call(f"clusters/?{urlencode({'name': name})}")["count"]:
            self.call("clusters/", json.dumps({"name": name}).encode())

    def upload(self, cluster: str, files: Iterable[tuple[str, bytes]], query: Mapping[str, object]) -> Any:
        """Returns what the import did, after waiting for it if it became a job."""
        answer = self.call(f"clusters/{quote(cluster, safe='')}/uploads/?{urlencode(query)}", *_multipart(files))
        if "status" not in answer:
            return answer
        while self.call(f"runs/{answer['id']}/")["status"] in ("queued", "running"):
            time.sleep(0.3)
        return self.call(f"runs/{answer['id']}/report/")
