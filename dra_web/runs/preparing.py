"""What a worker makes ready after a large import, so that no first request has to. Pages make what is missing."""

from django.db import connection
from django.db.models import F

from dra_web.inventory.loading import NODE
from dra_web.inventory.models import Cluster, Node, StoredObject
from dra_web.inventory.node_groups import default_grouping
from dra_web.inventory.prepared import read_prepared, write_prepared
from dra_web.lint.catalogues import prepare_devices

PREPARE_SECONDS = 2
LARGE_CLUSTER = 200  # Nodes. A smaller one is quick enough unprepared.
LARGE_IMPORT = 1000  # Objects. Whoever asks next catches up on smaller ones, such as a sync's.
_MOST_PREPARED = 10  # The newest. The cache would not hold them all.


def prepare_clusters() -> None:
    large = Cluster.objects.filter(**{f"counts__{NODE}__gt": LARGE_CLUSTER}).order_by("-updated")[:_MOST_PREPARED]
    for cluster in large:
        seen = read_prepared(cluster, "revision", int)
        if seen == cluster.revision:
            continue
        write_prepared(cluster, "revision", cluster.revision)  # First, so that other workers leave it to this one.
        imports = cluster.revisions.alias(size=F("added") + F("changed") + F("removed"))
        if seen is None or imports.filter(number__gt=seen, size__gte=LARGE_IMPORT).exists():
            _prepare(cluster)


def _prepare(cluster: Cluster) -> None:
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        # Autovacuum may be a minute away. Until then plans are poor, and no query can do with an index alone.
        tables = ", ".join(model._meta.db_table for model in (StoredObject, Node))
        connection.cursor().execute(f"VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false, PROCESS_TOAST false) {tables}")
    default_grouping(cluster)
    prepare_devices(cluster)
