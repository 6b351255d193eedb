"""Everything that a run looks at."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from allocator.model.claims import DeviceClass, ResourceClaim, ResourceClaimTemplate
from allocator.model.facts import NodeFacts
from allocator.model.meta import KubernetesObject
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.slices import ResourceSlice

Kind = TypeVar("Kind", bound=KubernetesObject)


class Cluster:
    """Objects by kind and key, in the order given, and facts by node. It never changes once made."""

    def __init__(self, objects: Iterable[KubernetesObject] = (), facts: Mapping[str, NodeFacts] | None = None) -> None:
        self._by_kind: dict[type[KubernetesObject], dict[str, Any]] = {}
        for item in objects:
            self._by_kind.setdefault(type(item), {})[item.key] = item
        self.facts: Mapping[str, NodeFacts] = facts or {}
        self.nodes = self.of(Node)
        self.pods = self.of(Pod)
        self.classes = self.of(DeviceClass)
        self.slices = self.of(ResourceSlice)
        self.claims = self.of(ResourceClaim)
        self.templates = self.of(ResourceClaimTemplate)

    def of(self, kind: type[Kind]) -> Mapping[str, Kind]:
        return self._by_kind.get(kind, {})

    def __iter__(self) -> Iterator[KubernetesObject]:
        for objects in self._by_kind.values():
            yield from objects.values()

    def changed(
        self,
        *,
        put: Iterable[KubernetesObject] = (),
        remove: Iterable[KubernetesObject] = (),
        facts: Mapping[str, NodeFacts] | None = None,
    ) -> "Cluster":
        """A copy with objects removed, then added or replaced, and with the facts of some nodes replaced."""
        gone = {(type(item), item.key) for item in remove}
        kept = [item for item in self if (type(item), item.key) not in gone]
        return Cluster([*kept, *put], {**self.facts, **(facts or {})})
