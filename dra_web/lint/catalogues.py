"""A cluster's devices, kept in the web process so that a selector can be tried at each keystroke."""

import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet

from allocator.analysis.selectors import Catalogue
from allocator.dra.pools import Pools
from allocator.model import claims
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.gates import FeatureGates
from allocator.readers import collector_paused
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, DeviceClass, Slice, StoredObject

_loading = threading.Lock()  # Keystrokes that arrive during a load wait for it, instead of each starting one.


class Devices(NamedTuple):
    catalogue: Catalogue
    classes: Mapping[str, claims.DeviceClass]


def devices_of(cluster: Cluster) -> Devices:
    version = _version(cluster, cluster.created, cluster.revision)
    with _loading:
        return _loaded(cluster, cluster.created, version)


@lru_cache(maxsize=16)
def _version(cluster: Cluster, _created: object, _revision: int) -> tuple[int | None, ...]:
    """A changed object is a new row, so this stays the same over imports that leave slices and classes alone."""
    return tuple(_rows(cluster).aggregate(Count("id"), Max("id")).values())


def _rows(cluster: Cluster) -> QuerySet[StoredObject]:
    return StoredObject.objects.at(cluster, cluster.revision).filter(kind__in=[Slice.KIND, DeviceClass.KIND])


@lru_cache(maxsize=2)
def _loaded(cluster: Cluster, _created: object, _version: object) -> Devices:
    with collector_paused():
        objects, gates = EngineCluster(decode(_rows(cluster))), FeatureGates()
        return Devices(Catalogue(Pools(objects, gates).published(), gates), objects.classes)
