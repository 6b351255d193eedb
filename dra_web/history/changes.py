"""Which objects and node files differ between two revisions, at a cost that follows the number of changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, overload

from django.db.models import Q, QuerySet

from allocator.model.base import from_json
from allocator.model.errors import InputError
from dra_web.database import chunks
from dra_web.history.differences import FieldChange, differences
from dra_web.inventory.loading import NODE
from dra_web.inventory.models import AFTER_FIRST, Attachment, Cluster, StoredObject, Topology
from dra_web.inventory.text_search import contains

NODE_FILE = "NodeFile"
MAX_FIELDS = 20

Verb = Literal["added", "changed", "removed"]


class Change(NamedTuple):
    kind: str
    key: str
    node: str
    old: int | None  # The id of a StoredObject or, for a node file, a Topology.
    new: int | None

    @property
    def verb(self) -> Verb:
        if self.old is None:
            return "added"
        return "removed" if self.new is None else "changed"


class ChangeDetail(NamedTuple):
    kind: str
    key: str
    node: str
    change: Verb
    differences: list[FieldChange]
    more_differences: bool


class _Additions(Sequence[Change]):
    """The changes since the empty cluster. They are all that it holds, so they are read a page at a time."""

    def __init__(self, objects: QuerySet[StoredObject], object_count: int, node_files: list[Change]) -> None:
        self._objects = objects.order_by("kind", "key").values_list("kind", "key", "node", "id")
        self._object_count = object_count
        self._node_files = node_files

    def __len__(self) -> int:
        return self._object_count + len(self._node_files)

    @overload
    def __getitem__(self, index: int) -> Change: ...
    @overload
    def __getitem__(self, index: slice) -> list[Change]: ...
    def __getitem__(self, index: int | slice) -> Change | list[Change]:
        if isinstance(index, int):
            return self[index : index + 1][0]
        start, stop, _step = index.indices(len(self))
        objects = [Change(kind, key, node, None, pk) for kind, key, node, pk in self._objects[start:stop]]
        return objects + self._node_files[max(0, start - self._object_count) : max(0, stop - self._object_count)]


def earlier_revision(cluster: Cluster, asked: int | None) -> int:
    """The one to compare with: the last that is kept, unless another is asked for. 0 is the empty cluster."""
    earlier = cluster.revisions.filter(number__lt=cluster.revision).values_list("number", flat=True)
    if asked is None:
        return earlier.first() or 0
    if asked and asked != cluster.revision and asked not in set(earlier):
        raise InputError(f"{asked} is not a kept revision before {cluster.revision}", field="since")
    return asked


def changes_between(
    cluster: Cluster, earlier: int, *, kind: str = "", verb: str = "", text: str = ""
) -> Sequence[Change]:
    """By kind and key. What came and went in between, or changed and changed back, is not among them."""

    def is_wanted(change: Change) -> bool:
        has_text = text.lower() in change.key.lower() or text == change.node
        return has_text and kind in ("", change.kind) and verb in ("", change.verb)

    if earlier:
        return list(filter(is_wanted, _changes(cluster.pk, cluster.created, earlier, cluster.revision)))
    if verb not in ("", "added") or "\0" in kind + text:
        return []
    objects = StoredObject.objects.at(cluster, cluster.revision)
    if kind:
        objects = objects.filter(kind=kind)
    if text:
        objects = objects.filter(contains("key", text) | Q(node=text))
    attached = _node_files(Attachment.objects.at(cluster, cluster.revision))
    node_files = sorted(Change(*identity, row.node, None, row.id) for identity, row in dict(attached).items())
    count = objects.count() if kind or text else _objects_by_kind(cluster).total()
    return _Additions(objects, count, list(filter(is_wanted, node_files)))


def count_changes(cluster: Cluster, earlier: int) -> tuple[Counter[str], Counter[str]]:
    """How many changes there are of each kind, and with each verb."""
    if earlier:
        changes = _changes(cluster.pk, cluster.created, earlier, cluster.revision)
        return Counter(change.kind for change in changes), Counter(change.verb for change in changes)
    kinds = _objects_by_kind(cluster)
    kinds[NODE_FILE] = len(changes_between(cluster, 0, kind=NODE_FILE))
    return +kinds, +Counter(added=kinds.total())


def _objects_by_kind(cluster: Cluster) -> Counter[str]:
    """The cluster's own counts, but without the nodes that are only implied."""
    nodes = StoredObject.objects.at(cluster, cluster.revision).filter(kind=NODE)
    return Counter(cluster.counts | {NODE: nodes.count()})


def with_differences(changes: Sequence[Change]) -> list[ChangeDetail]:
    """For one page of changes, since it reads the bodies of those that are on both sides."""
    fields = {
        change: list(islice(differences(from_json(before, dict), from_json(after, dict)), MAX_FIELDS + 1))
        for change, before, after in _bodies([change for change in changes if change.verb == "changed"])
    }
    details = []
    for change in changes:
        found = fields.get(change, [])
        details.append(
            ChangeDetail(change.kind, change.key, change.node, change.verb, found[:MAX_FIELDS], len(found) > MAX_FIELDS)
        )
    return details


class _Row(NamedTuple):
    id: int | None = None
    node: str = ""
    until: int | None = None


@lru_cache(maxsize=4)
def _changes(cluster_id: int, _created: datetime, earlier: int, later: int) -> list[Change]:
    """`_created` tells a cluster from one that had its id before a rollback."""
    old = _rows(Q(cluster=cluster_id, since__lte=earlier, until__gt=earlier, until__lte=later))
    begun = _rows(Q(AFTER_FIRST, cluster=cluster_id, since__gt=earlier, since__lte=later), alive_at=later)
    changes = []
    for identity in sorted(old.keys() | begun.keys()):
        before, after = old.get(identity, _Row()), begun.get(identity, _Row())
        changes.append(Change(*identity, after.node or before.node, before.id, after.id))
    changed_back: set[Change] = set()
    for some in chunks([change for change in changes if change.verb == "changed"]):
        changed_back.update(change for change, old_body, new_body in _bodies(some) if old_body == new_body)
    return [change for change in changes if change not in changed_back]


def _rows(condition: Q, alive_at: int = 0) -> dict[tuple[str, str], _Row]:
    """By kind and key. `until` is tested here, since in a query it leads SQLite to the index of all current rows."""
    objects = StoredObject.objects.filter(condition).order_by().values_list("kind", "key", "id", "node", "until")
    rows = [((kind, key), _Row(pk, node, until)) for kind, key, pk, node, until in objects]
    rows += _node_files(Attachment.objects.filter(condition))
    return {identity: row for identity, row in rows if row.until is None or row.until > alive_at}


def _node_files(attachments: QuerySet[Attachment]) -> list[tuple[tuple[str, str], _Row]]:
    attachments = attachments.select_related("topology").defer("topology__body")
    return [((NODE_FILE, str(each)), _Row(each.topology_id, each.node, each.until)) for each in attachments]


def _bodies(changes: Sequence[Change]) -> Iterator[tuple[Change, str, str]]:
    """Each change with its old and new JSON."""
    for model, is_file in ((StoredObject, False), (Topology, True)):
        of_model = [change for change in changes if (change.kind == NODE_FILE) == is_file]
        ids = [pk for change in of_model for pk in (change.old, change.new) if pk]
        bodies: dict[int | None, str] = dict(model.objects.filter(id__in=ids).order_by().values_list("id", "body"))
        yield from ((change, bodies.get(change.old, "{}"), bodies.get(change.new, "{}")) for change in of_model)
