"""Kubernetes' URL library, which takes what Go accepts as the target of a request: an absolute URL or path."""

import re
from urllib.parse import parse_qsl, quote, unquote, unquote_to_bytes

from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method, succeeds
from allocator.cel.values import Map, Opaque

_MAX_LENGTH = 8192  # Comparing two URLs costs one unit, so they have to be short.
_PARTS = r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?]*))?([^?]*)(\?.*)?"
_USER = r"[\w.:~!$&'()*+,;=%@-]*"
_HOST_CHARACTER = r"[\w.~!$&'()*+,;=:\[\]<>\"\x80-\U0010ffff-]|%25|%[89A-Fa-f][0-9A-Fa-f]"
_BAD_ESCAPE = r"%(?![0-9A-Fa-f]{2})"
_ESCAPED_PATH = r"[\w.~!$&'()*+,;=:@\[\]%/-]*"


class Url(Opaque, frozen=True):
    KIND = "URL"
    scheme: str
    user: str
    host: str
    path: str
    query: str  # With its "?".
    fragment: str = ""


def _is_host(host: str) -> bool:
    shape = r"\[.*\](:[0-9]*)?" if host.startswith("[") else r"[^:]*|.*:[0-9]*"
    return bool(re.fullmatch(shape, host) and re.fullmatch(f"(?:{_HOST_CHARACTER})*", host, re.ASCII))


def _split(text: str, fragment: str = "") -> Url:
    parts = len(text) <= _MAX_LENGTH and not re.search(r"[\0-\x1f\x7f]", text) and re.fullmatch(_PARTS, text)
    if parts:
        scheme, authority, path, query = parts.groups("")
        user, _, host = authority.rpartition("@")
        is_opaque = scheme and parts[2] is None and not path.startswith("/")
        if is_opaque or (
            (scheme or text.startswith("/") or text == "*")
            and _is_host(host)
            and re.fullmatch(_USER, user, re.ASCII)
            and not re.search(_BAD_ESCAPE, f"{user} {path} {fragment}")
        ):
            return Url(scheme.lower(), user, unquote(host), path, query, fragment)
    raise EvaluationError(f"URL parse error during conversion from string: {text[:80]!r}")


def check_request_uri(text: str) -> None:
    """Here "#" is an ordinary character, and "//" starts a host only after a scheme."""
    _split(f"//{text}" if text.startswith("//") else text)


def _parse(text: str) -> Url:
    check_request_uri(text)
    rest, _, fragment = text.partition("#")
    return _split(rest, fragment)


def _host_and_port(url: Url) -> tuple[str, str]:
    host, colon, port = url.host.rpartition(":")
    if not colon or not re.fullmatch("[0-9]*", port):
        host, port = url.host, ""
    return host[1:-1] if host.startswith("[") and host.endswith("]") else host, port


def _escaped_path(url: Url) -> str:
    if url.scheme and not url.path.startswith("/"):
        return ""
    if re.fullmatch(_ESCAPED_PATH, url.path, re.ASCII):
        return url.path
    return quote(unquote_to_bytes(url.path), safe="$&+,/:;=@")


def _query(url: Url) -> Map:
    pairs = [pair for pair in url.query[1:].split("&") if not re.search(f";|{_BAD_ESCAPE}", pair)]
    values: dict[str, list[str]] = {}
    for key, value in parse_qsl("&".join(pairs), keep_blank_values=True):
        values.setdefault(key, []).append(value)
    return Map(dict(values.items()))


OVERLOADS = [
    function("url", "string -> URL", _parse, len),
    function("isURL", "string -> bool", succeeds(check_request_uri), len),
    method("getScheme", "URL -> string", lambda url: url.scheme),
    method("getHost", "URL -> string", lambda url: url.host),
    method("getHostname", "URL -> string", lambda url: _host_and_port(url)[0], lambda url: len(url.host) + 1),
    method("getPort", "URL -> string", lambda url: _host_and_port(url)[1], lambda url: len(url.host) + 1),
    method("getEscapedPath", "URL -> string", _escaped_path, lambda url: len(url.path) + 1),
    method("getQuery", "URL -> map<string,list<string>>", _query, lambda url: len(url.query) + 1),
]
