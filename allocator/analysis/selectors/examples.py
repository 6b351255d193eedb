"""Clauses to start from."""

import json

from allocator.model.slices import Attribute, Capacity

_RESERVED = {"in", "true", "false", "null"}


def example_clause(name: str, published: Attribute | Capacity) -> str:
    """A clause that is true of a device which publishes this under the qualified name."""
    domain, _, key = name.partition("/")
    field = f".{key}" if key.isascii() and key.isidentifier() and key not in _RESERVED else f"[{_literal(key)}]"
    if isinstance(published, Capacity):
        return f'device.capacity[{_literal(domain)}]{field}.compareTo(quantity("{published.value}")) >= 0'
    subject = f"device.attributes[{_literal(domain)}]{field}"
    kind, values = published.elements
    if not values:
        return f"size({subject}) == 0"
    value = f"semver({_literal(values[0])})" if kind == "version" else _literal(values[0])
    if published.is_list:
        return f"{subject}.includes({value})"
    return f"{subject}.compareTo({value}) >= 0" if kind == "version" else f"{subject} == {value}"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
