"""Finds rows by part of a name through trigram indexes, which migration 0002 makes.

PostgreSQL uses its pg_trgm indexes for `contains` by itself. SQLite's FTS5 tables have to be asked, with `may_hold`.
Triggers fill them, so a migration that rebuilds one of the indexed tables must make its triggers again.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection
from django.db.models import Model, Q, QuerySet
from django.db.models.functions import Collate, Lower
from django.db.models.lookups import Contains

from dra_web.inventory.models import Claim, Node, Pod, StoredObject, Topology

MAX_CANDIDATES = 500  # Where more rows hold the text, a scan soon has enough of them.
_LOWER_CASE_FIELDS = ("device_names", "device_ids")


class TextIndex(NamedTuple):
    table: str
    model: type[Model]
    key: str  # Candidates are looked up by this field, which follows the cluster in an ordinary index.

    def may_hold(self, words: Collection[str]) -> Q:
        """A filter that keeps every row whose text holds all the words, and few others if the words are rare."""
        trigrams = {word[start : start + 3] for word in words if word.isascii() for start in range(len(word) - 2)}
        if connection.vendor != "sqlite" or not trigrams:
            return Q()
        phrases = " ".join('"' + trigram.replace('"', '""') + '"' for trigram in trigrams)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT rowid FROM {self.table}(%s) LIMIT %s", [phrases, MAX_CANDIDATES + 1])
            ids = [row[0] for row in cursor.fetchall()]
        if len(ids) > MAX_CANDIDATES:
            return Q()
        return Q((f"{self.key}__in", self.model._base_manager.filter(id__in=ids).order_by().values(self.key)))


NODES_AND_DEVICES = TextIndex("node_text", Node, "name")
PLUGIN_DEVICE_FILES = TextIndex("topology_text", Topology, "id")
_KEYS = {Pod: TextIndex("pod_text", StoredObject, "key"), Claim: TextIndex("claim_text", StoredObject, "key")}


def contains(field: str, text: str) -> Q:
    """Like `icontains`, but it folds only ASCII letters on PostgreSQL too, which is several times quicker."""
    if connection.vendor == "postgresql":
        folded = text.encode().lower()
        # Text too short for a trigram takes a scan, of which folding the column would be a third.
        if len(text) < 3 and (field in _LOWER_CASE_FIELDS or folded == folded.upper()):
            return Q((f"{field}__contains", folded.decode()))
        return Q(Contains(Lower(Collate(field, "C")), folded.decode()))
    return Q((f"{field}__icontains", text))


def with_key_containing(objects: QuerySet[StoredObject], words: Collection[str]) -> QuerySet[StoredObject]:
    if index := _KEYS.get(objects.model):
        objects = objects.filter(index.may_hold(words))
    return objects.filter(*(contains("key", word) for word in words))
