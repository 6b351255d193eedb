"""Changes to nodes as people type them, on the command line or in a form."""

import re
from collections.abc import Iterable
from typing import Any

from allocator.analysis.what_if.values import MOST_ADDED_NODES, AddedNodes, KubeletChange
from allocator.model.errors import InputError

_KUBELET_SETTING = re.compile(r"(?:([^=:]*):)?\s*(\w+)(?:\.([^=\s]+))?\s*=(.*)")


def added_nodes(text: str) -> AddedNodes:
    """`LIKE` or `LIKE=COUNT`."""
    like, has_count, count = (part.strip() for part in text.partition("="))
    if has_count and not (re.fullmatch("[0-9]{1,9}", count) and 1 <= int(count) <= MOST_ADDED_NODES):
        raise InputError(f"{text[:320]!r} is not of the form NODE=COUNT, with a count from 1 to {MOST_ADDED_NODES:,}")
    return AddedNodes(like, int(count or 1))


def kubelet_changes(texts: Iterable[str]) -> tuple[KubeletChange, ...]:
    """Each is `[NODE,...:]FIELD[.KEY]=VALUE`. Those for the same nodes take effect together."""
    by_nodes: dict[tuple[str, ...], dict[str, Any]] = {}
    for text in texts:
        if not (parts := _KUBELET_SETTING.fullmatch(text.strip())):
            raise InputError(f"{text[:320]!r} is not of the form [NODE,...:]FIELD=VALUE", field="kubelet")
        nodes, name, key, value = (part.strip() for part in parts.groups(""))
        settings = by_nodes.setdefault(tuple(re.findall(r"[^\s,]+", nodes)), {})
        if key:
            entries = settings.get(name)
            entry = {"true": True, "false": False}.get(value.lower(), value)
            settings[name] = (entries if isinstance(entries, dict) else {}) | {key: entry}
        else:
            settings[name] = value
    return tuple(KubeletChange(settings, nodes) for nodes, settings in by_nodes.items())
