"""Which nodes can use a slice or a device."""

from collections.abc import Iterable, Sequence

from allocator.model.nodes import Node
from allocator.model.slices import Device, ResourceSlice, SliceSpec

_Key = tuple[str, str]
_ANY_NODE = ("", "")


def reaches(place: SliceSpec | Device, node: Node) -> bool:
    if place.node_name:
        return place.node_name == node.name
    return place.all_nodes or bool(place.node_selector and place.node_selector.matches(node.name, node.labels))


def _places(spec: SliceSpec) -> Iterable[SliceSpec | Device]:
    return spec.devices if spec.per_device_node_selection else (spec,)


def _keys(place: SliceSpec | Device) -> list[_Key]:
    """A node that `place` reaches has one of these names or labels."""
    if place.node_name:
        return [("", place.node_name)]
    if place.node_selector and len(place.node_selector.node_selector_terms) == 1:
        for requirement in place.node_selector.node_selector_terms[0].match_expressions:
            if requirement.operator == "In":
                return [(requirement.key, value) for value in requirement.values]
    return [_ANY_NODE]


class SlicesByNode:
    """Finds a node's slices without testing the selector of every rack's pool."""

    def __init__(self, slices: Iterable[ResourceSlice]) -> None:
        self._local: dict[str, list[ResourceSlice]] = {}
        self._buckets: dict[_Key, dict[str, ResourceSlice]] = {}
        for item in slices:
            spec = item.spec
            if spec.node_name and not spec.per_device_node_selection:
                self._local.setdefault(spec.node_name, []).append(item)
                continue
            for place in _places(spec):
                for key in _keys(place):
                    self._buckets.setdefault(key, {})[item.name] = item

    def reaching(self, node: Node) -> Sequence[ResourceSlice]:
        local = self._local.get(node.name, ())
        if not self._buckets:
            return local
        likely: dict[str, ResourceSlice] = {}
        for key in (("", node.name), _ANY_NODE, *node.labels.items()):
            if key in self._buckets:
                likely |= self._buckets[key]
        shared = [item for item in likely.values() if any(reaches(place, node) for place in _places(item.spec))]
        return [*local, *shared]
