"""GET requests to an API server. Of an answer that is an error, only the status goes further."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import urllib3
import yaml
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config import ConfigException, list_kube_config_contexts, load_kube_config
from kubernetes.config.incluster_config import InClusterConfigLoader

from allocator.model.errors import InputError

Credentials = Callable[[Configuration], None]

_TIMEOUT = urllib3.Timeout(connect=5, read=65)  # The server gives up on a list after 60 s.
_LONGEST_RETRY_AFTER = 300
_MOST_CONNECTIONS = 64  # Each watch holds one.
_HEADERS = {"Accept": "application/json", "User-Agent": f"dra-web/{version('dra-web')}"}


class ServerError(Exception):
    """A refusal or, with a `status` of 0, no usable answer."""

    def __init__(self, problem: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.status = status
        self.retry_after = min(retry_after, _LONGEST_RETRY_AFTER)


def refusal(status: int, retry_after: float = 0) -> ServerError:
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    return ServerError(f"the API server answered {status} {phrase}".strip(), status, retry_after)


def from_kubeconfig(path: str | None, context: str | None) -> Credentials:
    """The context is fixed at first use, so that `kubectl config use-context` cannot lead a sync to another cluster."""

    def load(configuration: Configuration) -> None:
        nonlocal context
        try:
            context = context or list_kube_config_contexts(path)[1]["name"]
            load_kube_config(path, context, configuration, persist_config=False)
        except ConfigException as error:
            # The client names a place in the file by printing all that is there, keys included.
            raise InputError(str(error).partition("{")[0].rstrip("/ "), file=path or "kubeconfig") from None
        except (yaml.YAMLError, OSError, ValueError, TypeError, LookupError, AttributeError):
            raise InputError("it cannot be read as a kubeconfig", file=path or "kubeconfig") from None

    return load


def from_service_account(folder: Path) -> Credentials:
    def load(configuration: Configuration) -> None:
        try:
            loader = InClusterConfigLoader(str(folder / "token"), str(folder / "ca.crt"), environ=os.environ)
            loader.load_and_set(configuration)
        except (ConfigException, OSError) as error:
            raise InputError(f"there are no in-cluster credentials: {error}", file=str(folder)) from None

    return load


class Connection:
    """Shared by all watches, so that a credential plugin runs once and not once for each."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._lock = threading.Lock()
        self._client = self._new_client()
        address = urlsplit(self._client.configuration.host)
        self.server = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()

    def _new_client(self) -> RESTClientObject:
        configuration = Configuration(host="", connection_pool_maxsize=_MOST_CONNECTIONS)
        self._credentials(configuration)
        if not configuration.host.startswith(("http://", "https://")):
            raise InputError("the kubeconfig's cluster has no http:// or https:// address", field="server")
        return RESTClientObject(configuration)

    def _renew(self, refused: RESTClientObject) -> None:
        with self._lock:
            if self._client is not refused:
                return
            try:
                renewed = self._new_client()
            except InputError as error:
                raise ServerError(f"the credentials could not be renewed: {error}") from None
            if renewed.configuration.host != refused.configuration.host:
                raise ServerError("the kubeconfig now names another server")
            self._client = renewed

    def _send(self, client: RESTClientObject, target: str, timeout: urllib3.Timeout) -> urllib3.BaseHTTPResponse:
        with self._lock:  # A token near its expiry is renewed in here.
            settings = client.configuration.auth_settings()
        headers = _HEADERS | {each["key"]: each["value"].strip() for each in settings.values() if each["value"]}
        if timeout is _TIMEOUT:
            headers["Accept-Encoding"] = "gzip"
        url = client.configuration.host + target
        return client.pool_manager.request(
            "GET", url, headers=headers, timeout=timeout, preload_content=False, retries=False, redirect=False
        )

    @contextmanager
    def _answer(
        self, path: str, query: Mapping[str, object], timeout: urllib3.Timeout
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        client, target = self._client, f"{path}?{urlencode(query)}"
        try:
            response = self._send(client, target, timeout)
            if response.status == HTTPStatus.UNAUTHORIZED:
                response.drain_conn()
                self._renew(client)
                response = self._send(self._client, target, timeout)
        except (urllib3.exceptions.SSLError, urllib3.exceptions.ProtocolError) as error:
            with suppress(ServerError):  # An expired client certificate ends the handshake, and gets no 401.
                self._renew(client)
            raise _no_answer(error) from None
        except (urllib3.exceptions.HTTPError, OSError, ValueError, ConfigException) as error:
            raise _no_answer(error) from None
        try:
            if response.status != HTTPStatus.OK:
                wait = response.headers.get("Retry-After", "")
                response.drain_conn()
                raise refusal(response.status, int(wait) if wait.isdecimal() else 0)
            yield response
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise _no_answer(error) from None
        finally:
            response.close()
            response.release_conn()

    def get(self, path: str, query: Mapping[str, object]) -> bytes:
        with self._answer(path, query, _TIMEOUT) as response:
            return response.data

    @contextmanager
    def lines(self, path: str, query: Mapping[str, object], seconds: float) -> Iterator[Iterator[bytes]]:
        """Each whole line as it arrives. Silence for `seconds` is a lost connection."""
        with self._answer(path, query, urllib3.Timeout(connect=5, read=seconds)) as response:
            yield _whole_lines(response)


def _whole_lines(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    rest = b""
    while chunk := response.read1(2**16):
        *lines, rest = (rest + chunk).split(b"\n")
        yield from filter(None, lines)


def _no_answer(error: Exception) -> ServerError:
    """An error's own text may quote a header."""
    errors = urllib3.exceptions
    if isinstance(error, errors.SSLError):
        return ServerError(f"TLS with the API server failed: {error}")
    if isinstance(error, errors.NewConnectionError):
        return ServerError("the API server cannot be reached")
    if isinstance(error, errors.TimeoutError):
        return ServerError("the API server does not answer")
    if isinstance(error, ValueError | ConfigException):
        return ServerError("the credentials or the server's address cannot be used")
    return ServerError("the connection to the API server broke")
