"""Everything that a run looks at."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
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
        self._given = list(objects)
        self._by_kind: dict[type[KubernetesObject], dict[str, Any]] = {}
        for item in self._given:
            self._by_kind.setdefault(type(item), {})[item.key] = item
        self.facts: Mapping[str, NodeFacts] = facts or {}
        # What the engine has worked out. Changed copies share it, so entries are checked against the objects.
        self.memo: dict[object, Any] = {}
        self._name_kinds()

    def _name_kinds(self) -> None:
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

    def position(self, item: KubernetesObject) -> int:
        """Where the object first came in the input, whatever its kind. One that was never given comes last."""
        return self._positions.get((type(item), item.key), len(self._given))

    @cached_property
    def _positions(self) -> dict[tuple[type, str], int]:
        positions: dict[tuple[type, str], int] = {}
        for position, item in enumerate(self._given):
            positions.setdefault((type(item), item.key), position)
        return positions

    def changed(
        self,
        *,
        put: Iterable[KubernetesObject] = (),
        remove: Iterable[KubernetesObject] = (),
        facts: Mapping[str, NodeFacts] | None = None,
    ) -> "Cluster":
        """A copy with objects removed, then added or replaced, and with the facts of some nodes replaced."""
        put, remove = list(put), list(remove)
        copy = Cluster(facts={**self.facts, **facts} if facts else self.facts)
        copy.memo, copy._given = self.memo, self._given + put
        touched = dict.fromkeys(map(type, put + remove))
        copy._by_kind = self._by_kind | {kind: dict(self.of(kind)) for kind in touched}
        for item in remove:
            copy._by_kind[type(item)].pop(item.key, None)
        for item in put:
            copy._by_kind[type(item)][item.key] = item
        copy._name_kinds()
        return copy
