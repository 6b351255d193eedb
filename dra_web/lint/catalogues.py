"""A cluster's devices, kept in the web process so that a selector can be tried at each keystroke."""

import threading
from collections.abc import Hashable
from datetime import datetime
from functools import lru_cache

from django.db.models import Count, Max, QuerySet

from allocator.analysis.selectors import Catalogue, Contents, SelectorTrial, try_selector
from allocator.model.base import Value, from_json, to_json
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.gates import FeatureGates
from allocator.readers import collector_paused
from dra_web.database import chunks
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, DeviceClass, Slice, StoredObject
from dra_web.inventory.prepared import read_prepared, write_prepared

_CLUSTERS_KEPT = 2
# How many slices there are, and the revision of the newest. A changed slice is a new row, so it changes with any.
_Version = tuple[int, int | None]


class _Stamp(Value, frozen=True):
    revision: int = -1
    version: _Version | None = None

    def holds_for(self, cluster: Cluster) -> bool:
        return self.revision == cluster.revision or self.version == _version(cluster, cluster.created, cluster.revision)


class _Prepared(Value, frozen=True):
    stamp: _Stamp = _Stamp()
    contents: Contents = Contents()
    pools: bytes = b"{}"  # The version of each, as JSON that is decoded only when some have changed.
    renewals: int = 0  # Of pools, since all were read. What has gone leaves traces, and new ids are not noticed.


_loaded: dict[Hashable, tuple[_Stamp, Catalogue]] = {}  # Oldest first.
_loading = threading.Lock()  # Requests that arrive during a load wait for it, instead of each starting one.


def try_on(cluster: Cluster, expression: str, device_class: str = "") -> SelectorTrial:
    classes = EngineCluster(decode(_rows(cluster, DeviceClass.KIND))).classes if device_class else {}
    return try_selector(catalogue_of(cluster), classes, expression, device_class)


def catalogue_of(cluster: Cluster) -> Catalogue:
    """The first call on a large cluster takes a while, unless a worker has prepared it."""
    key = cluster.pk, cluster.created, bool(cluster.past)
    if catalogue := _at_hand(key, cluster):
        return catalogue
    with _loading:
        if not (catalogue := _at_hand(key, cluster)):
            prepared = prepare_devices(cluster)
            catalogue = Catalogue(prepared.contents, FeatureGates())
            _loaded.pop(key, None)
            _loaded[key] = prepared.stamp, catalogue
            if len(_loaded) > _CLUSTERS_KEPT:
                del _loaded[next(iter(_loaded))]
        return catalogue


def _at_hand(key: Hashable, cluster: Cluster) -> Catalogue | None:
    loaded = _loaded.get(key)
    return loaded[1] if loaded and loaded[0].holds_for(cluster) else None


@collector_paused()
def prepare_devices(cluster: Cluster) -> _Prepared:
    """Reads only the pools that differ from those of the revision that was last prepared."""
    prepared = read_prepared(cluster, "devices", _Prepared) or _Prepared()
    if not prepared.stamp.holds_for(cluster):
        prepared = _renewed(prepared, cluster)
        write_prepared(cluster, "devices", prepared)
    return prepared


def _renewed(earlier: _Prepared, cluster: Cluster) -> _Prepared:
    slices = _rows(cluster, Slice.KIND)
    rows = slices.values_list("pool").annotate(count=Count("*"), newest=Max("since"))
    pools = {pool: (count, since) for pool, count, since in rows}
    changed = {pool for pool, _ in pools.items() ^ from_json(earlier.pools, dict[str, _Version]).items()}
    renewals = earlier.renewals + len(changed)
    if 2 * renewals > len(pools):
        earlier, renewals, queries = _Prepared(), 0, [slices]
    else:
        queries = [slices.filter(pool__in=some) for some in chunks(changed)]
    contents = earlier.contents.renewed(EngineCluster(decode(*queries)).slices.values(), changed)
    stamp = _Stamp(cluster.revision, _version(cluster, cluster.created, cluster.revision))
    return _Prepared(stamp, contents, to_json(pools), renewals)


@lru_cache(maxsize=16)
def _version(cluster: Cluster, _created: datetime, _revision: int) -> _Version:
    found = _rows(cluster, Slice.KIND).aggregate(count=Count("*"), newest=Max("since"))
    return found["count"], found["newest"]


def _rows(cluster: Cluster, kind: str) -> QuerySet[StoredObject]:
    return StoredObject.objects.at(cluster, cluster.revision).filter(kind=kind).order_by()
