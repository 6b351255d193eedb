"""Reads settings from the environment. An empty variable is unset, and a wrong one is an error that names it."""

import math
import os
from collections.abc import Callable, Collection
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ

from allocator.model.errors import InputError

Value = TypeVar("Value")

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def _parsed(name: str, default: str, parse: Callable[[str], Value], expected: str) -> Value:
    """The error leaves the value out, since it may hold a password."""
    try:
        return parse(text(name, default))
    except ValueError:
        raise InputError(f"expected {expected}", field=name) from None


def whole_number(name: str, default: int, least: int = 1) -> int:
    number = _parsed(name, str(default), int, "a whole number")
    if number < least:
        raise InputError(f"expected at least {least}", field=name)
    return number


def seconds(name: str, default: float) -> float:
    number = _parsed(name, str(default), float, "a number of seconds")
    if not 0 < number < math.inf:
        raise InputError("expected a number of seconds above 0", field=name)
    return number


def choice(name: str, default: str, choices: Collection[str]) -> str:
    """Returns one of the lower-case choices, given in any case."""
    chosen = text(name, default).lower()
    if chosen not in choices:
        raise InputError(f"expected one of {', '.join(choices)}", field=name)
    return chosen


def flag(name: str) -> bool:
    return choice(name, "false", (*_TRUE, *_FALSE)) in _TRUE


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def host_names(name: str) -> list[str]:
    names = words(name)
    if any("/" in each or ":" in each.rpartition("]")[2] for each in names):
        raise InputError("expected names such as dra.example.com, with no scheme or port", field=name)
    return names


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word) for word in words(name)]
    except ValueError as error:
        raise InputError(str(error), field=name) from None


def url(name: str, *schemes: str) -> str:
    """Returns an address with one of these schemes, or "" if the variable is unset."""

    def checked(address: str) -> str:
        parts = urlsplit(address)
        for host in parts.netloc.rpartition("@")[2].split(","):
            _ = urlsplit(f"//{host}").port  # Raises if an unescaped password has cut the address short.
        if address and (parts.scheme not in schemes or "://" not in address or parts.fragment):
            raise ValueError
        return address

    expected = f"a {schemes[0]}:// address, with any / # ? or @ in its password percent-encoded"
    return _parsed(name, "", checked, expected)


def database(name: str) -> dict[str, Any] | None:
    """Returns Django's settings for the PostgreSQL database that the variable names."""
    address = url(name, "postgres", "postgresql")
    return environ.Env.db_url_config(address) if address else None
