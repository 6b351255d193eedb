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
    "cluster_id",
    "since",
    "kind",
    "key",
    "namespace",
    "name",
    "derived",
    "position",
    "body",
    *Columns._fields,
    "family",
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
        places = positions.in_order([stored[key].position if key in stored else None for key in objects])
        self._write(kind, objects, places, derived, stored)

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
        places: list[float],
        derived: Collection[str],
        stored: dict[str, _Stored],
    ) -> None:
        """Every row of `stored` that `objects` does not repeat exactly is ended."""
        if not (objects or stored):
            return
        touched: set[tuple[str, str]] = set()
        self.changes.removed += len(stored.keys() - objects.keys())
        self.changes.growth[kind] += len(objects) - len(stored)
        self._cluster.last_position = max([self._cluster.last_position, *places])

        def new_rows() -> Iterator[tuple[object, ...]]:
            for (key, item), position in zip(objects.items(), places, strict=True):
                content = (key in derived, position, to_json(item).decode())
                if (old := stored.get(key)) is None:
                    self.changes.added += 1
                elif (old.derived, old.position, old.body) == content:
                    del stored[key]
                    continue
                else:
                    self.changes.changed += 1
                columns = columns_of(item)
                _check_storable(item, columns, content[2], is_derived=key in derived)
                touched.add((columns.node, columns.pool))
                namespace = item.namespace if item.NAMESPACED else ""
                yield (
                    self._cluster.pk,
                    self._revision,
                    kind,
                    key,
                    namespace,
                    item.name,
                    *content,
                    *columns,
                    family_of(item),
                )

        insert_rows(StoredObject, _INSERTED, new_rows())
        for ids in chunks([old.id for old in stored.values()]):
            StoredObject.objects.filter(id__in=ids).update(until=self._revision)
        if touched := touched | {(old.node, old.pool) for old in stored.values()}:
            self.changes.places[kind] = touched


def _check_storable(item: KubernetesObject, columns: Columns, body: str, *, is_derived: bool) -> None:
    kind, key = item.KIND, item.key
    culprit = controller_of(item) if is_derived else (kind, key)
    if len(f"{key}{columns.node}{columns.pool}".encode()) > MAX_NAME_BYTES:
        problem = f"its names are longer than the limit of {MAX_NAME_BYTES} bytes"
        raise InputError(problem, subject=f"{kind} {key[:80]}", culprit=culprit)
    if holds_nul(body):
        raise InputError("a NUL character cannot be stored", subject=f"{kind} {key!r}", culprit=culprit)
