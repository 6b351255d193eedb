"""ResourceSlices written again, so that an unmodified scheduler follows a static ordering."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from allocator.dra.ordering import Ordering, random_order_notice
from allocator.dra.ordering.cutting import Recut, recut
from allocator.dra.pools import PoolKey, Pools
from allocator.model.base import to_json, to_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.meta import KubernetesObject
from allocator.model.report import Notice
from allocator.model.slices import ResourceSlice, SliceSpec
from allocator.model.wording import listed
from allocator.readers import ObjectDecoder
from allocator.readers.documents import parse

Plain = dict[str, Any]
_KEPT_METADATA = ("labels", "annotations", "ownerReferences")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"  # It would describe the old slice.


class VerbatimDecoder(ObjectDecoder):
    """Keeps the JSON of each slice, since the model drops unknown fields and defaults, and respells quantities."""

    def __init__(self) -> None:
        super().__init__()
        self._specs: dict[int, tuple[SliceSpec, bytes]] = {}  # By identity: a slice may have no name yet.

    def decode(self, model: type[KubernetesObject], json: bytes | Raw) -> KubernetesObject:
        item = super().decode(model, json)
        if isinstance(item, ResourceSlice):
            self._specs[id(item.spec)] = item.spec, bytes(json)
        return item

    def slices_of(self, cluster: Cluster) -> dict[str, bytes]:
        """Those that it read itself."""
        return {name: read[1] for name, item in cluster.slices.items() if (read := self._specs.get(id(item.spec)))}


class Export(NamedTuple):
    pools: list[Recut]
    warnings: list[Notice]

    def items(self, verbatim: Mapping[str, bytes] | None = None) -> Iterator[Plain]:
        """The slices, made a pool at a time. Those that are not in `verbatim` are written from the model."""
        for pool in self.pools:
            yield from _items(pool, verbatim or {})

    def manifest(self, verbatim: Mapping[str, bytes] | None = None) -> Plain:
        """A List of them all."""
        return {"apiVersion": "v1", "kind": "List", "items": list(self.items(verbatim))}


def export_slices(cluster: Cluster, ordering: Ordering, *, node: str = "", driver: str = "") -> Export:
    """Of every pool, or of those that reach one node or belong to one driver."""
    if ordering.not_exportable:
        raise InputError(f"{ordering.name} cannot be exported: {ordering.not_exportable}", field="order")
    if node and node not in cluster.nodes:
        raise InputError(f"there is no node called {node[:300]!r}", field="node")
    ordering.check(cluster.slices.values())
    nodes = [cluster.nodes[node]] if node else list(cluster.nodes.values())
    slices = [item for item in cluster.slices.values() if driver in ("", item.spec.driver)]
    if node:
        reaching = {pool.key for pool in Pools(cluster, FeatureGates()).of(nodes[0])}
        slices = [item for item in slices if _pool_of(item) in reaching]
    if not slices:
        raise InputError(_nothing_to_export(cluster, node, driver))
    if any(ordering.pool_key([item]) for item in slices):
        _refuse_moved_pools(cluster, ordering, {_pool_of(item) for item in slices})
    pools = list(recut(_with_counts(slices), ordering))
    warnings = [
        Notice("pool_unchanged", f"Pool {'/'.join(_pool_of(pool.originals[0]))} is left as it is: {pool.obstacle}.")
        for pool in pools
        if pool.obstacle
    ]
    if notice := random_order_notice(nodes):
        warnings.append(notice)
    return Export(pools, warnings)


def _nothing_to_export(cluster: Cluster, node: str, driver: str) -> str:
    drivers = sorted({item.spec.driver for item in cluster.slices.values()})
    of_driver = f" of {driver[:300]}" if driver else ""
    for_node = f" for {node}" if node else ""
    hint = f"; the drivers are {listed(drivers, 8)}" if drivers and driver and driver not in drivers else ""
    return f"there are no ResourceSlices{of_driver}{for_node}{hint}"


def _pool_of(item: ResourceSlice) -> PoolKey:
    return item.spec.driver, item.spec.pool.name


def _refuse_moved_pools(cluster: Cluster, ordering: Ordering, exported: set[PoolKey]) -> None:
    """Renaming a pool would orphan its allocations, so an export cannot change the order of pools."""
    ours, theirs = Pools(cluster, FeatureGates(), ordering), Pools(cluster, FeatureGates())
    for node in cluster.nodes.values():
        wanted, real = ([pool.key for pool in pools.of(node) if pool.key in exported] for pools in (ours, theirs))
        for first, second in zip(wanted, real, strict=True):
            if first != second:
                raise InputError(
                    f"{ordering.name} puts pool {'/'.join(first)} before {'/'.join(second)} on {node.name}, but the "
                    "scheduler tries pools by name; only their driver can rename them",
                    field="order",
                )


def _with_counts(slices: list[ResourceSlice]) -> Iterator[ResourceSlice]:
    """A list that was written to be cut need not say how many slices its pool has."""
    counts = Counter((_pool_of(item), item.spec.pool.generation) for item in slices)
    for item in slices:
        pool = item.spec.pool
        counted = replace(pool, resource_slice_count=counts[_pool_of(item), pool.generation])
        yield item if pool.resource_slice_count else replace(item, spec=replace(item.spec, pool=counted))


def _items(pool: Recut, verbatim: Mapping[str, bytes]) -> Iterable[Plain]:
    plain = {item.name: parse(verbatim.get(item.name) or to_json(item)) for item in pool.originals}
    if pool.obstacle:
        return [_item(name, source, source["spec"]) for name, source in plain.items()]
    newest = [plain[item.name]["spec"] for item in sorted(pool.originals, key=lambda item: item.spec.pool.generation)]
    devices = {each["name"]: each for spec in newest for each in spec.get("devices", ())}
    counter_sets = {each["name"]: each for spec in newest for each in spec.get("sharedCounters", ())}
    items = []
    for source, made in pool.cuts:
        old = plain[source.name]["spec"]
        spec = {key: value for key, value in old.items() if key not in ("devices", "sharedCounters")}
        spec["pool"] = old["pool"] | to_plain(made.spec.pool)
        if made.spec.shared_counters:
            spec["sharedCounters"] = [counter_sets[each.name] for each in made.spec.shared_counters]
        if made.spec.devices:
            spec["devices"] = [devices[each.name] for each in made.spec.devices]
        items.append(_item(made.name, plain[source.name], spec))
    return items


def _item(name: str, source: Plain, spec: Plain) -> Plain:
    old = source["metadata"]
    old.get("annotations", {}).pop(_LAST_APPLIED, None)
    metadata = {"name": name} | {key: old[key] for key in _KEPT_METADATA if old.get(key)}
    return {"apiVersion": ResourceSlice.API_VERSION, "kind": ResourceSlice.KIND, "metadata": metadata, "spec": spec}
