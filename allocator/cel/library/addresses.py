"""Kubernetes' IP and CIDR libraries."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address

from allocator.cel import cost
from allocator.cel.errors import EvaluationError
from allocator.cel.library.overload import function, method, succeeds
from allocator.cel.values import Opaque


class Address(Opaque, frozen=True):
    KIND = "IP"
    ip: IPv4Address | IPv6Address

    def __str__(self) -> str:
        return str(self.ip)


class Prefix(Opaque, frozen=True):
    KIND = "CIDR"
    address: Address
    length: int

    def __str__(self) -> str:
        return f"{self.address}/{self.length}"


def _parse_address(text: str) -> Address:
    try:
        ip = ip_address(text[:64])
    except ValueError:
        raise EvaluationError(f"{text[:80]!r} is not an IP address") from None
    if isinstance(ip, IPv6Address) and (ip.scope_id or ip.ipv4_mapped):
        raise EvaluationError(f"IP address {text[:80]!r} is not allowed: it has a zone or is IPv4-mapped")
    return Address(ip)


def _parse_prefix(text: str) -> Prefix:
    host, _, length = text.rpartition("/")
    if re.fullmatch("0|[1-9][0-9]{0,2}", length) and int(length) <= (address := _parse_address(host)).ip.max_prefixlen:
        return Prefix(address, int(length))
    raise EvaluationError(f"{text[:80]!r} is not a network address such as 10.0.0.0/8")


def _masked(prefix: Prefix) -> Prefix:
    ip = prefix.address.ip
    host_bits = ip.max_prefixlen - prefix.length
    return Prefix(Address(type(ip)(int(ip) >> host_bits << host_bits)), prefix.length)


def _has_address(prefix: Prefix, address: Address) -> bool:
    same_family = prefix.address.ip.version == address.ip.version
    return same_family and _masked(Prefix(address, prefix.length)) == _masked(prefix)


def _has_prefix(prefix: Prefix, other: Prefix) -> bool:
    return prefix.length <= other.length and _has_address(prefix, other.address)


def _is_link_local_multicast(address: Address) -> bool:
    packed = address.ip.packed
    return packed[:3] == b"\xe0\0\0" if address.ip.version == 4 else packed[0] == 0xFF and packed[1] & 0xF == 2


def _is_global_unicast(address: Address) -> bool:
    ip = address.ip
    return not (ip.is_unspecified or ip.is_loopback or ip.is_multicast or ip.is_link_local or ip.packed == b"\xff" * 4)


OVERLOADS = [
    function("ip", "string -> IP", _parse_address, cost.scan),
    function("isIP", "string -> bool", succeeds(_parse_address), cost.scan),
    function("ip.isCanonical", "string -> bool", lambda text: str(_parse_address(text)) == text, cost.scan),
    function("string", "IP -> string", str),
    method("family", "IP -> int", lambda address: address.ip.version),
    method("isUnspecified", "IP -> bool", lambda address: address.ip.is_unspecified),
    method("isLoopback", "IP -> bool", lambda address: address.ip.is_loopback),
    method("isLinkLocalUnicast", "IP -> bool", lambda address: address.ip.is_link_local),
    method("isLinkLocalMulticast", "IP -> bool", _is_link_local_multicast),
    method("isGlobalUnicast", "IP -> bool", _is_global_unicast),
    function("cidr", "string -> CIDR", _parse_prefix, cost.scan),
    function("isCIDR", "string -> bool", succeeds(_parse_prefix), cost.scan),
    function("string", "CIDR -> string", str),
    method("ip", "CIDR -> IP", lambda prefix: prefix.address),
    method("prefixLength", "CIDR -> int", lambda prefix: prefix.length),
    method("masked", "CIDR -> CIDR", _masked),
    method("containsIP", "CIDR IP -> bool", _has_address),
    method("containsCIDR", "CIDR CIDR -> bool", _has_prefix),
    method(
        "containsIP", "CIDR string -> bool", lambda net, text: _has_address(net, _parse_address(text)), cost.scan_all
    ),
    method(
        "containsCIDR", "CIDR string -> bool", lambda net, text: _has_prefix(net, _parse_prefix(text)), cost.scan_all
    ),
]
