"""What differs between two revisions, at a cost that follows the number of changes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple

from django.db.models import Q

from allocator.model.base import Value, from_json, to_json
from allocator.model.errors import InputError
from dra_web.database import chunks
from dra_web.inventory.models import AFTER_FIRST, Attachment, Cluster, StoredObject, Topology

NODE_FILE = "NodeFile"
MOST_FIELDS = 20
_LONGEST_VALUE = 200

Verb = Literal["added", "changed", "removed"]


class Change(NamedTuple):
    kind: str
    key: str
    node: str
    old: int | None  # The id of a StoredObject or, for a node file, a Topology.
    new: int | None

    @property
    def verb(self) -> Verb:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


class FieldChange(Value, frozen=True, omit_defaults=False):
    """A value is JSON, cut short if it is long, or null where the field is absent."""

    path: str
    before: str | None
    after: str | None


class Described(Value, frozen=True, omit_defaults=False):
    kind: str
    key: str
    node: str
    change: Verb
    differences: tuple[FieldChange, ...] = ()
    more_differences: bool = False


def earlier_revision(cluster: Cluster, asked: int | None) -> int:
    """The one to compare with: the last that is kept, unless another is asked for. 0 is the empty cluster."""
    earlier = cluster.revisions.filter(number__lt=cluster.revision).values_list("number", flat=True)
    if asked is None:
        return earlier.first() or 0
    if asked and asked != cluster.revision and asked not in set(earlier):
        raise InputError(f"{asked} is not a kept revision before {cluster.revision}", field="since")
    return asked


def changes_between(cluster: Cluster, earlier: int, *, kind: str = "", verb: str = "", text: str = "") -> list[Change]:
    """By kind and key. What came and went in between, or changed and changed back, is not among them."""
    return [
        change
        for change in _changes(cluster.pk, cluster.created, earlier, cluster.revision)
        if kind in ("", change.kind) and verb in ("", change.verb)
        if text.lower() in change.key.lower() or text == change.node
    ]


@lru_cache(maxsize=4)
def _changes(cluster: int, _created: object, earlier: int, later: int) -> list[Change]:
    ended = Q(cluster=cluster, since__lte=earlier, until__gt=earlier, until__lte=later)
    # `until` is tested in Python: asked of SQLite, it leads to the index of all current rows.
    begun = Q(cluster=cluster, since__gt=earlier, since__lte=later) & (AFTER_FIRST if earlier else Q())
    old, new = _rows(ended, earlier), _rows(begun, later)
    found = []
    for identity in sorted(old.keys() | new.keys()):
        (old_id, old_node), (new_id, new_node) = (side.get(identity, (None, "")) for side in (old, new))
        found.append(Change(*identity, new_node or old_node, old_id, new_id))
    alike: set[Change] = set()
    for some in chunks([change for change in found if change.verb == "changed"]):
        alike.update(change for change, before, after in _bodies(some) if before == after)
    return [change for change in found if change not in alike]


def _rows(condition: Q, revision: int) -> dict[tuple[str, str], tuple[int | None, str]]:
    objects = StoredObject.objects.filter(condition).order_by().values_list("kind", "key", "id", "node", "until")
    rows = list(objects)
    attachments = Attachment.objects.filter(condition).select_related("topology").defer("topology__body")
    rows += [(NODE_FILE, str(each), each.topology_id, each.node, each.until) for each in attachments]
    return {(kind, key): (pk, node) for kind, key, pk, node, until in rows if until is None or until > revision}


def _bodies(changes: Sequence[Change]) -> Iterator[tuple[Change, str, str]]:
    for model, is_file in ((StoredObject, False), (Topology, True)):
        of_model = [change for change in changes if (change.kind == NODE_FILE) == is_file]
        ids = [pk for change in of_model for pk in (change.old, change.new) if pk]
        bodies: dict[int | None, str] = dict(model.objects.filter(id__in=ids).order_by().values_list("id", "body"))
        yield from ((change, bodies.get(change.old, "{}"), bodies.get(change.new, "{}")) for change in of_model)


def described(changes: Sequence[Change]) -> list[Described]:
    """With the fields that differ. It is meant for one page of them."""
    fields = {
        change: tuple(islice(_differences("", from_json(before, dict), from_json(after, dict)), MOST_FIELDS + 1))
        for change, before, after in _bodies([change for change in changes if change.verb == "changed"])
    }
    return [
        Described(change.kind, change.key, change.node, change.verb, found[:MOST_FIELDS], len(found) > MOST_FIELDS)
        for change in changes
        for found in [fields.get(change, ())]
    ]


def _differences(path: str, before: Any, after: Any) -> Iterator[FieldChange]:
    if before == after:
        return
    old, new = _parts(before), _parts(after)
    if old is None or new is None or not (old or new):
        yield FieldChange(path.lstrip("."), _shown(before), _shown(after))
    elif old == new:
        yield FieldChange(f"{path.lstrip('.')} (order)", *(_shown([s[1:-1] for s in side]) for side in (old, new)))
    else:
        for step in old | new:
            # An entry of a list that came or went is one change, not one for each of its fields.
            if step.startswith("[") and not (step in old and step in new):
                yield FieldChange(path.lstrip(".") + step, _shown(old.get(step)), _shown(new.get(step)))
            else:
                yield from _differences(path + step, old.get(step), new.get(step))


def _parts(value: Any) -> dict[str, Any] | None:
    """Each with its step of a path. Entries that have names go by those, so that one more does not shift the rest."""
    if value is None or isinstance(value, dict):
        return {f".{key}": part for key, part in (value or {}).items()}
    if not (isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value)):
        return None
    names = [entry.get("name") or entry.get("type") for entry in value]
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return {f"[{name if is_named else index}]": value[index] for index, name in enumerate(names)}


def _shown(value: Any) -> str | None:
    text = to_json(value).decode()
    return None if value is None else text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
