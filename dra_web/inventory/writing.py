"""Writes the objects of a new revision: only those that differ from what is stored."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.readers.kubernetes.replicas import controller_of
from dra_web.database import chunks, holds_nul, insert_rows
from dra_web.inventory import positions
from dra_web.inventory.columns import Columns, columns_of, family_of
from dra_web.inventory.models import Cluster, StoredObject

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
    places: dict[str, set[tuple[str, str]]] = field(default_factory=dict)


class ObjectWriter:
    """Call `replace` or `merge` at most once for each kind."""

    def __init__(self, cluster: Cluster, revision: int) -> None:
        self._cluster = cluster
        self._revision = revision
        self._current = StoredObject.objects.current(cluster).order_by()
        self.changes = Changes()

    def replace(self, kind: str, objects: Mapping[str, KubernetesObject], derived: Collection[str] = ()) -> None:
        stored = self._stored(kind)
        order = positions.in_order([stored[key].position if key in stored else None for key in objects])
        self._write(kind, objects, order, derived, stored)

    def merge(
        self,
        kind: str,
        objects: Mapping[str, KubernetesObject],
        deleted: Collection[str],
        derived: Collection[str] = (),
    ) -> None:
        stored: dict[str, _Stored] = {}
        for keys in chunks({key for key in (*objects, *deleted) if "\0" not in key}):
            stored |= self._stored(kind, key__in=keys)
        known = [stored[key].position if key in stored else None for key in objects]
        self._write(kind, objects, positions.appended(known, self._cluster.last_position), derived, stored)

    def _stored(self, kind: str, **lookups: object) -> dict[str, _Stored]:
        rows = self._current.filter(kind=kind, **lookups).values_list("key", *_Stored._fields)
        return {row[0]: _Stored(*row[1:]) for row in rows.iterator()}

    def _write(
        self,
        kind: str,
        objects: Mapping[str, KubernetesObject],
        order: list[float],
        derived: Collection[str],
        stored: dict[str, _Stored],
    ) -> None:
        """Every row of `stored` that `objects` does not repeat exactly is ended."""
        if not (objects or stored):
            return
        self.changes.added += len(objects.keys() - stored.keys())
        self.changes.removed += len(stored.keys() - objects.keys())
        self.changes.growth[kind] += len(objects) - len(stored)
        self._cluster.last_position = max([self._cluster.last_position, *order])
        places: set[tuple[str, str]] = set()

        def new_rows() -> Iterator[tuple[object, ...]]:
            """Also takes the unchanged rows out of `stored`. Lazy, since a large cluster's bodies take 300 MB."""
            revision = (self._cluster.pk, self._revision, kind)
            for (key, item), position in zip(objects.items(), order, strict=True):
                is_derived, body = key in derived, to_json(item).decode()
                old = stored.get(key)
                if old and (old.derived, old.position, old.body) == (is_derived, position, body):
                    del stored[key]
                    continue
                columns = columns_of(item)
                if problem := _why_unstorable(key, columns, body):
                    culprit = controller_of(item) if is_derived else (kind, key)
                    raise InputError(problem, subject=f"{kind} {_printable(key)}", culprit=culprit)
                places.add((columns.node, columns.pool))
                namespace = item.namespace if item.NAMESPACED else ""
                yield *revision, key, namespace, item.name, family_of(item), is_derived, position, body, *columns

        insert_rows(StoredObject, _INSERTED, new_rows())
        self.changes.changed += len(stored.keys() & objects.keys())
        for ids in chunks([old.id for old in stored.values()]):
            StoredObject.objects.filter(id__in=ids).update(until=self._revision)
        places.update((old.node, old.pool) for old in stored.values())
        if places:
            self.changes.places[kind] = places


def _why_unstorable(key: str, columns: Columns, body: str) -> str:
    if len(f"{key}{columns.node}{columns.pool}".encode()) > MAX_NAME_BYTES:
        return f"its names are longer than the limit of {MAX_NAME_BYTES} bytes"
    return "a NUL character cannot be stored" if holds_nul(body) else ""


def _printable(key: str) -> str:
    return key[:80].replace("\0", r"\x00")
