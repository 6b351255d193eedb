"""What is stored and what has yet to be, so that only real changes reach the database."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from dra_web.database import holds_nul
from dra_web.inventory.uploads import Upload
from dra_web.sync.watching import Entry, Objects


class _Waiting(NamedTuple):
    item: KubernetesObject
    digest: int


class Mirror:
    def __init__(self, stored: Iterable[tuple[str, str, str]]) -> None:
        """Takes the kind, key and body of each stored object."""
        self._stored: dict[str, dict[str, int]] = defaultdict(dict)  # Digests, by kind and key.
        for kind, key, body in stored:
            self._stored[kind][key] = hash(body)
        self._waiting: dict[tuple[str, str], _Waiting | None] = {}  # None for a deletion.
        self.unreadable: dict[tuple[str, str], str] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._waiting)

    def take(self, news: Objects) -> None:
        kind = news.resource.kind_name
        if news.is_complete:
            heard_of = {key for of_kind, key in (*self._waiting, *self.unreadable) if of_kind == kind}
            for key in (self._stored[kind].keys() | heard_of) - news.entries.keys():
                self._put(kind, key, None)
        for key, entry in news.entries.items():
            self._put(kind, key, entry)

    def _put(self, kind: str, key: str, entry: Entry) -> None:
        """An object that cannot be read stays as it was last stored: a claim's devices must not look free."""
        identity = kind, key
        self.unreadable.pop(identity, None)
        self._waiting.pop(identity, None)
        if entry is None:
            if key in self._stored[kind]:
                self._waiting[identity] = None
        elif isinstance(entry, InputError):
            self.unreadable[identity] = ": ".join(filter(None, (entry.field, entry.problem)))
        elif holds_nul(body := to_json(entry).decode()):
            self.unreadable[identity] = "a NUL character cannot be stored"
        elif hash(body) != self._stored[kind].get(key):
            self._waiting[identity] = _Waiting(entry, hash(body))

    def set_aside(self, error: InputError) -> bool:
        """Leaves out the object that an import refused. Returns whether it is one of those that wait."""
        if error.culprit is None or self._waiting.get(error.culprit) is None:
            return False
        self._put(*error.culprit, error)
        return True

    def upload(self) -> Upload:
        return Upload(
            objects=tuple(change.item for change in self._waiting.values() if change),
            deleted=tuple(identity for identity, change in self._waiting.items() if not change),
            is_live=True,
        )

    def mark_stored(self) -> None:
        for (kind, key), change in self._waiting.items():
            if change:
                self._stored[kind][key] = change.digest
            else:
                del self._stored[kind][key]
        self._waiting.clear()
