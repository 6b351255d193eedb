"""The length of a list that no filter narrows, from the counts that each import keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from dra_web.inventory.loading import NODE
from dra_web.inventory.models import Cluster, Node, StoredObject

_NOT_FILTERS = ("page", "page_size", "ordering")


@dataclass
class _Counted(Sequence[Any]):
    rows: QuerySet[Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]


def counted(cluster: Cluster, rows: QuerySet[Any], query: Mapping[str, object]) -> QuerySet[Any] | Sequence[Any]:
    """Returns the rows for a paginator. Unless the query has a filter, the database need not visit them all."""
    if any(value for name, value in query.items() if name not in _NOT_FILTERS):
        return rows
    counts = cluster.counts
    if kind := NODE if rows.model is Node else getattr(rows.model, "KIND", None):
        return _Counted(rows, counts.get(kind, 0))
    node_objects = StoredObject.objects.current(cluster).filter(kind=NODE).count()  # An implied node has none.
    return _Counted(rows, sum(counts.values()) - counts.get(NODE, 0) + node_objects)
