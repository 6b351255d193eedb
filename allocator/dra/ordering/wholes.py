"""The parts of a machine that are worth keeping whole, read from the attributes of its devices."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from allocator.model.locality import device_numa_node
from allocator.model.slices import Attribute, Device

if TYPE_CHECKING:
    from allocator.dra.device_list import DeviceList
    from allocator.dra.layout import Layout

Level = Literal["socket", "numa", "root", "cache", "core", "card"]
LEVELS: tuple[Level, ...] = ("socket", "numa", "root", "cache", "core", "card")  # Outermost first.

# By the part of an attribute's name after its domain, in lower case.
_LEVEL_OF: dict[str, Level] = {
    "socket": "socket",
    "socketid": "socket",
    "pcieroot": "root",
    "cachel3id": "cache",
    "core": "core",
    "coreid": "core",
    "parentuuid": "card",
}
_Groups = dict[tuple[Level, Hashable], int]


class Wholes:
    """Remembers lists of devices, which like nodes share."""

    def __init__(self) -> None:
        self._known: dict[DeviceList, _Groups] = {}

    def of(self, layout: Layout) -> dict[Level, list[int]]:
        """At each level, the devices of each part."""
        joined: _Groups = {}
        for start, listing, _, _ in layout.segments:
            if listing not in self._known:
                self._known[listing] = _groups(listing)
            for part, devices in self._known[listing].items():
                joined[part] = joined.get(part, 0) | devices << start
        levels: dict[Level, list[int]] = {level: [] for level in LEVELS}
        for (level, _), devices in joined.items():
            levels[level].append(devices)
        return levels


def _groups(listing: DeviceList) -> _Groups:
    groups: _Groups = {}
    for position, device in enumerate(listing.devices):
        attributes = device.attributes
        for part in _parts(tuple([(name, attributes[name]) for name in _locating(tuple(attributes))])):
            groups[part] = groups.get(part, 0) | 1 << position
    return groups


@lru_cache(maxsize=256)
def _locating(names: tuple[str, ...]) -> list[str]:
    """The attributes that may say where a device is."""
    return [name for name in names if _level_of(name) or "numa" in name.lower()]


def _level_of(name: str) -> Level | None:
    return _LEVEL_OF.get(name.rpartition("/")[2].lower())


@lru_cache(maxsize=4096)
def _parts(attributes: tuple[tuple[str, Attribute], ...]) -> list[tuple[Level, Hashable]]:
    """The parts that a device with these attributes is in."""
    parts: dict[Level, Hashable] = {}
    for name, attribute in attributes:
        if (level := _level_of(name)) and not attribute.is_list:
            parts[level] = attribute
    numa = device_numa_node(Device(name="", attributes=dict(attributes)), None)
    if numa is not None:
        parts["numa"] = numa
    if "core" in parts:  # The kernel numbers cores within a socket.
        parts["core"] = parts.get("socket"), numa, parts["core"]
    return list(parts.items())
