"""Writes the objects of a new revision: only those that differ from what is stored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.readers.kubernetes.replicas import Identity, controller_of
from dra_web.database import chunks, holds_nul, insert_rows
from dra_web.inventory.columns import Columns, columns_of, family_of
from dra_web.inventory.models import Cluster, Pod, Slice, StoredObject
from dra_web.inventory.positions import ORDER_GROUP, appended, in_order

_Objects = dict[Identity, KubernetesObject]

MAX_NAME_BYTES = 1024  # Of a key, node and pool together. Kubernetes allows less, and an index little more.
_INSERTED = (
    *("cluster_id", "since", "kind", "key", "namespace", "name", "family", "derived", "position", "body"),
    *Columns._fields,
)


class _Stored(NamedTuple):
    id: int
    position: float
    derived: bool
    body: str
    node: str
    pool: str


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    removed: int = 0
    growth: Counter[str] = field(default_factory=Counter)  # By kind.
    # The node and pool of each row that began or ended, by kind.
    places: defaultdict[str, set[tuple[str, str]]] = field(default_factory=lambda: defaultdict(set))


class ObjectWriter:
    """Call `replace` or `merge` once. `derived` has the keys of the pods that no file held."""

    def __init__(self, cluster: Cluster, derived: Collection[str]) -> None:
        self._cluster = cluster
        self._derived = derived
        self._current = StoredObject.objects.current(cluster).order_by()
        self._changes = Changes()

    def replace(self, objects: Iterable[KubernetesObject]) -> Changes:
        for group, members in _by_group(objects).items():
            kinds = [kind for kind in self._cluster.counts if ORDER_GROUP.get(kind) == group]
            stored = _stored(self._current.filter(kind__in=kinds)) if kinds else {}
            self._write(group, members, in_order(_known_positions(members, stored)), stored)
        return self._changes

    def merge(self, objects: Iterable[KubernetesObject], deleted: Collection[Identity]) -> Changes:
        for group, members in _by_group(objects).items():
            stored = self._stored_among([*members, *(each for each in deleted if ORDER_GROUP[each[0]] == group)])
            positions = appended(_known_positions(members, stored), self._cluster.last_position)
            self._write(group, members, positions, stored)
        return self._changes

    def _stored_among(self, identities: Iterable[Identity]) -> dict[Identity, _Stored]:
        keys = defaultdict(list)
        for kind, key in identities:
            if "\0" not in key:  # No such key is stored, and PostgreSQL refuses to look for one.
                keys[kind].append(key)
        return _stored(*(self._current.filter(kind=kind, key__in=some) for kind in keys for some in chunks(keys[kind])))

    def _write(self, group: str, objects: _Objects, positions: list[float], stored: dict[Identity, _Stored]) -> None:
        """Every row of `stored` that `objects` does not repeat exactly is ended."""
        if not (objects or stored):
            return
        changes = self._changes
        added, removed = objects.keys() - stored.keys(), stored.keys() - objects.keys()
        changes.added += len(added)
        changes.removed += len(removed)
        changes.growth.update(kind for kind, _key in added)
        changes.growth.subtract(kind for kind, _key in removed)
        self._cluster.last_position = max([self._cluster.last_position, *positions])
        batch_size = 20 if group == Slice.KIND else 500  # A slice may take 100 kB.
        insert_rows(StoredObject, _INSERTED, self._new_rows(objects, positions, stored), batch_size)
        changes.changed += len(stored) - len(removed)
        for ids in chunks([old.id for old in stored.values()]):
            StoredObject.objects.filter(id__in=ids).update(until=self._cluster.revision)
        for (kind, _key), old in stored.items():
            changes.places[kind].add((old.node, old.pool))

    def _new_rows(
        self, objects: _Objects, positions: list[float], stored: dict[Identity, _Stored]
    ) -> Iterator[tuple[object, ...]]:
        """Also takes the unchanged rows out of `stored`. Lazy, since a large cluster's bodies take 300 MB."""
        cluster_id, revision, places = self._cluster.pk, self._cluster.revision, self._changes.places
        for (identity, item), position in zip(objects.items(), positions, strict=True):
            kind, key = identity
            is_derived, body = key in self._derived and kind == Pod.KIND, to_json(item).decode()
            old = stored.get(identity)
            if old and (old.derived, old.position, old.body) == (is_derived, position, body):
                del stored[identity]
                continue
            columns = columns_of(item)
            if problem := _why_unstorable(key, columns, body):
                culprit = controller_of(item) if is_derived else identity
                raise InputError(problem, subject=f"{kind} {_printable(key)}", culprit=culprit)
            places[kind].add((columns.node, columns.pool))
            names = (kind, key, item.namespace if item.NAMESPACED else "", item.metadata.name)
            yield cluster_id, revision, *names, family_of(item), is_derived, position, body, *columns


def _by_group(objects: Iterable[KubernetesObject]) -> dict[str, _Objects]:
    """Has every group. Of two objects with one name the later wins, in the place of the earlier."""
    groups: dict[str, _Objects] = {group: {} for group in ORDER_GROUP.values()}
    for item in objects:
        groups[ORDER_GROUP[item.KIND]][item.KIND, item.key] = item
    return groups


def _stored(*queries: QuerySet[StoredObject]) -> dict[Identity, _Stored]:
    rows = (row for query in queries for row in query.values_list("kind", "key", *_Stored._fields).iterator())
    return {row[:2]: _Stored(*row[2:]) for row in rows}


def _known_positions(objects: _Objects, stored: Mapping[Identity, _Stored]) -> list[float | None]:
    return [stored[identity].position if identity in stored else None for identity in objects]


def _why_unstorable(key: str, columns: Columns, body: str) -> str:
    if len(f"{key}{columns.node}{columns.pool}".encode()) > MAX_NAME_BYTES:
        return f"its names are longer than the limit of {MAX_NAME_BYTES} bytes"
    return "a NUL character cannot be stored" if holds_nul(body) else ""


def _printable(key: str) -> str:
    return key[:80].replace("\0", r"\x00")
