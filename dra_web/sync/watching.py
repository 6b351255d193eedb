"""Lists one resource and then watches it, for ever, turning what the server sends into typed news."""

import random
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Raw

from allocator.model.base import Value, from_json
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.readers import ObjectDecoder, read_object
from dra_web.sync.connection import Connection, ServerError, refusal
from dra_web.sync.resources import Resource

T = TypeVar("T")

PAGE_SIZE = 500
WATCH_SECONDS = 30  # The server ends a watch then. A short one shows soon when a connection has died without a word.
_GRACE_SECONDS = 10
_FIRST_PAUSE, _LONGEST_PAUSE, _PAUSE_WHILE_UNSERVED = 0.2, 5.0, 60.0
_OUT_OF_STEP = (HTTPStatus.GONE, HTTPStatus.GATEWAY_TIMEOUT)  # The latter for a version that a restored etcd lacks.

Entry = KubernetesObject | InputError | None  # An object, why it cannot be read, or that it is gone.


class Objects(NamedTuple):
    resource: Resource
    entries: dict[str, Entry]  # By key.
    is_complete: bool = False


class Health(NamedTuple):
    resource: Resource
    state: Literal["watching", "listing", "absent", "forbidden", "throttled", "failing"]
    problem: str = ""
    failures: int = 0  # In a row.


News = Objects | Health


class _Metadata(Value, frozen=True):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""
    next_page: str = msgspec.field(default="", name="continue")


class _Named(Value, frozen=True):
    metadata: _Metadata


class _Page(_Named, frozen=True):
    items: list[Raw] | None


class _Event(Value, frozen=True):
    type: Literal["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]
    object: Raw


class _Details(Value, frozen=True):
    retry_after_seconds: int = 0


class _Status(Value, frozen=True):
    code: int = 500
    details: _Details = _Details()


def _decoded(json: bytes | Raw, kind: type[T]) -> T:
    try:
        return from_json(json, kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ServerError("the answer is not that of a Kubernetes API server") from None


class Watcher:
    def __init__(self, connection: Connection, resource: Resource, tell: Callable[[News], None]) -> None:
        self._connection = connection
        self._resource = resource
        self._tell = tell
        self._api_version = ""
        self._position = ""  # The resourceVersion to go on from. Without one, a list comes first.
        self._failures = 0
        self._is_list_new = False  # Until a watch has gone on from it.

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            began = time.monotonic()
            try:
                if not self._position:
                    self._list_any_version()
                self._watch()
                pause = 1 - (time.monotonic() - began)  # A proxy may end every watch at once.
            except ServerError as error:
                pause = self._after(error)
            stop.wait(max(0, pause))

    def _after(self, error: ServerError) -> float:
        """Reports it, and returns how long to wait."""
        if error.status == HTTPStatus.GONE and self._position and not self._is_list_new:  # That is routine.
            self._position, self._failures = "", 0
            self._tell(Health(self._resource, "listing"))
            return random.uniform(0, _FIRST_PAUSE)
        self._failures += 1
        is_unserved = error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
        if error.status in (*_OUT_OF_STEP, HTTPStatus.NOT_FOUND):
            self._position = ""
        if error.status == HTTPStatus.NOT_FOUND and self._resource.may_be_absent:
            self._tell(Health(self._resource, "absent", failures=self._failures))
        else:
            states: dict[int, Literal["forbidden", "throttled"]] = {403: "forbidden", 429: "throttled"}
            self._tell(Health(self._resource, states.get(error.status, "failing"), str(error), self._failures))
        # A server that is starting refuses for a moment what it will serve, so those pauses begin short too.
        longest = _PAUSE_WHILE_UNSERVED if is_unserved and not self._position else _LONGEST_PAUSE
        backoff = min(longest, _FIRST_PAUSE * 2.0 ** min(self._failures - 1, 10))
        return max(error.retry_after, backoff * random.uniform(0.5, 1))

    def _list_any_version(self) -> None:
        for api_version in self._resource.api_versions:
            self._api_version = api_version
            try:
                return self._list()
            except ServerError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
        raise refusal(HTTPStatus.NOT_FOUND)

    def _list(self) -> None:
        """Nothing is told until the last page is in."""
        entries: dict[str, Entry] = {}
        decoder, next_page = ObjectDecoder(checks_spelling=False), ""
        while True:
            page = self._page(next_page)
            for json in page.items or ():
                entries[self._key(_decoded(json, _Named).metadata)] = self._entry(json, decoder)
            if not (next_page := page.metadata.next_page):
                break
        self._position, self._is_list_new = page.metadata.resource_version, True
        self._tell(Objects(self._resource, entries, is_complete=True))

    def _page(self, token: str) -> _Page:
        query = {"limit": PAGE_SIZE} | ({"continue": token} if token else {})
        while True:
            try:
                return _decoded(self._connection.get(self._resource.path(self._api_version), query), _Page)
            except ServerError as error:
                if not (token and error.status == HTTPStatus.TOO_MANY_REQUESTS):
                    raise
                time.sleep(self._after(error))  # To start again would ask more of a server that asks for less.

    def _watch(self) -> None:
        path = self._resource.path(self._api_version)
        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": WATCH_SECONDS}
        query["resourceVersion"] = self._position
        with self._connection.lines(path, query, WATCH_SECONDS + _GRACE_SECONDS) as lines:
            self._tell(Health(self._resource, "watching"))
            for line in lines:
                self._apply(_decoded(line, _Event))
                self._failures, self._is_list_new = 0, False
        self._failures, self._is_list_new = 0, False

    def _apply(self, event: _Event) -> None:
        if event.type == "ERROR":
            status = _decoded(event.object, _Status)
            raise refusal(status.code, status.details.retry_after_seconds)
        metadata = _decoded(event.object, _Named).metadata
        if event.type != "BOOKMARK":
            decoder = ObjectDecoder(checks_spelling=False)
            entry = None if event.type == "DELETED" else self._entry(event.object, decoder)
            self._tell(Objects(self._resource, {self._key(metadata): entry}))
        self._position = metadata.resource_version

    def _key(self, metadata: _Metadata) -> str:
        is_namespaced = self._resource.kind.model.NAMESPACED
        return f"{metadata.namespace or 'default'}/{metadata.name}" if is_namespaced else metadata.name

    def _entry(self, json: Raw, decoder: ObjectDecoder) -> Entry:
        try:
            return read_object(json, self._resource.kind, self._api_version, decoder)
        except InputError as error:
            return InputError(error.problem, field=error.field)  # Without the traceback, which holds the raw JSON.
