"""A cluster's devices, kept in the web process so that a selector can be tried at each keystroke."""

import threading
from collections.abc import Hashable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet

from allocator.analysis.selectors import Catalogue
from allocator.model import claims
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.readers import collector_paused
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, DeviceClass, Slice, StoredObject

SAMPLE_NODES = 100
_CLUSTERS_KEPT = 2


class Devices(NamedTuple):
    catalogue: Catalogue
    classes: Mapping[str, claims.DeviceClass]


_loaded: dict[Hashable, Devices] = {}  # By version, oldest first.
_loading = threading.Lock()  # Requests that arrive during a load wait for it, instead of each starting one.


def devices_of(cluster: Cluster) -> Devices:
    """Returns all devices. The first call on a large cluster takes a while."""
    version = _version(cluster, cluster.created, cluster.revision)
    if devices := _loaded.get(version):
        return devices
    with _loading:
        if version not in _loaded:
            if len(_loaded) == _CLUSTERS_KEPT:
                del _loaded[next(iter(_loaded))]
            _loaded[version] = _load(_rows(cluster))
        return _loaded[version]


def is_at_hand(cluster: Cluster) -> bool:
    """Returns whether `devices_of` would answer at once."""
    is_small = cluster.counts.get(Node.KIND, 0) <= 2 * SAMPLE_NODES
    return is_small or _version(cluster, cluster.created, cluster.revision) in _loaded


def sample_of(cluster: Cluster) -> Devices:
    """Returns the devices of the first nodes, and those that are local to no node."""
    return _sample(cluster, _version(cluster, cluster.created, cluster.revision))


@lru_cache(maxsize=_CLUSTERS_KEPT)
def _sample(cluster: Cluster, _version: Hashable) -> Devices:
    names = cluster.nodes.values_list("name", flat=True)[:SAMPLE_NODES]
    return _load(_rows(cluster).filter(node__in=["", *names]))


@lru_cache(maxsize=16)
def _version(cluster: Cluster, created: datetime, _revision: int) -> Hashable:
    """A changed object is a new row, so this stays the same over imports that leave slices and classes alone."""
    return cluster.pk, created, *_rows(cluster).aggregate(Count("id"), Max("id")).values()


def _rows(cluster: Cluster) -> QuerySet[StoredObject]:
    return StoredObject.objects.at(cluster, cluster.revision).filter(kind__in=[Slice.KIND, DeviceClass.KIND])


def _load(rows: QuerySet[StoredObject]) -> Devices:
    with collector_paused():
        objects, gates = EngineCluster(decode(rows)), FeatureGates()
        return Devices(Catalogue(objects.slices.values(), gates), objects.classes)
