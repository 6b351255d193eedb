"""Count a cluster's hardware by type, each piece once."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Literal

from allocator.analysis.device_types.hardware import Hardware, card_hardware, pool_hardware
from allocator.analysis.device_types.naming import folded, own_attribute, vendor_domain
from allocator.analysis.device_types.plugins import plugin_hardware
from allocator.cel import CompileError, EvaluationError, compile_selector
from allocator.dra import DeviceResource, extended_resource_classes
from allocator.dra.inventory import DeviceView, PoolView, SliceView
from allocator.dra.reach import SlicesByNode
from allocator.model.base import Value
from allocator.model.cards import CardView
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device
from allocator.sharing import CardResource


class DeviceType(Value, frozen=True, kw_only=True):
    """Names some hardware. Every field that is set must hold."""

    type: str = ""  # A default name, as the cluster page shows it.
    driver: str = ""
    attribute: str = ""
    value: str = ""  # Of the attribute; any value if empty.
    device_class: str = ""
    cel: str = ""
    count: Literal["cards", "instances"] = "cards"  # Instances are published devices, so each partition is one.


class NodeHardware(Value, frozen=True):
    pools: Sequence[PoolView]
    cards: Sequence[CardView]
    local: list[Hardware]  # What would leave the cluster with the node.


class Census:
    def __init__(self, cluster: Cluster, gates: FeatureGates | None = None, live: Sequence[object] = ()) -> None:
        """`live` is a scheduler's resources, to see the hardware as it stands there."""
        self._cluster = cluster
        self._gates = gates or FeatureGates()
        self._live = live
        self._slices = SlicesByNode(cluster.slices.values())
        cards = next((resource for resource in live if isinstance(resource, CardResource)), None)
        self._cards = cards or CardResource(cluster)
        self._classes = extended_resource_classes(cluster, self._gates)
        self._stand_ins: dict[str, tuple[Sequence[PoolView], list[Hardware]]] = {}

    @cached_property
    def _devices(self) -> DeviceResource:
        live = next((resource for resource in self._live if isinstance(resource, DeviceResource)), None)
        return live or DeviceResource(self._cluster, self._gates)

    def node(self, name: str, counted: Iterable[Hardware] = (), like: str = "") -> NodeHardware:
        """Cards that show in several ways count by one: slices before HAMi's annotations before capacity.

        `counted` is the hardware of slices that were left out of the cluster. The pools of the node `like` stand in
        for this node's own.
        """
        node = self._cluster.nodes[name]
        pools, of_pools = self._published_once(like) if like else self._published(name)
        cards = self._cards.inventory(name)
        local = [*counted, *of_pools]
        if cards:
            published = {folded(piece.type) for piece in local}
            local += [piece for piece in map(card_hardware, cards) if folded(piece.type) not in published]
        local += [piece for piece in plugin_hardware(node) if not self._is_among(piece, local)]
        return NodeHardware(pools, cards, local)

    def _published(self, name: str) -> tuple[Sequence[PoolView], list[Hardware]]:
        pools = self._devices.inventory(name) if self._slices.reaching(self._cluster.nodes[name]) else ()
        return pools, local_hardware(pools)

    def _published_once(self, name: str) -> tuple[Sequence[PoolView], list[Hardware]]:
        if name not in self._stand_ins:
            self._stand_ins[name] = self._published(name)
        return self._stand_ins[name]

    def expected(self, node: NodeHardware, model: NodeHardware) -> list[Hardware]:
        """A node's hardware, or its template's for as long as a driver has yet to publish its pools."""
        drivers = {pool.driver for pool in model.pools}
        late = {driver for driver in drivers if _complete_pools(node, driver) < _complete_pools(model, driver)}
        published = [piece for piece in model.local if piece.driver in late]
        kept = [piece for piece in node.local if piece.driver not in late and not self._is_among(piece, published)]
        offered = {piece.resources for piece in kept}
        plugins = [piece for piece in model.local if piece.resources and piece.resources not in offered]
        return kept + published + [piece for piece in plugins if not self._is_among(piece, kept)]

    def count(self, device_type: DeviceType, hardware: Iterable[Hardware]) -> int:
        """Tainted and unhealthy hardware counts too: it is still paid for."""
        return sum(map(self.measure(device_type), hardware))

    def _is_among(self, offered: Hardware, hardware: list[Hardware]) -> bool:
        """Whether an extended resource stands for cards that are known in a better way."""
        if offered.source != "extended":
            return False
        vendor = vendor_domain(offered.name)
        for piece in hardware:
            if piece.card and vendor_domain(piece.card.resource) == vendor:
                return True
            if piece.kind == offered.kind and vendor_domain(piece.driver) == vendor:
                return True
        classes = [self._classes[name] for name in offered.resources if name in self._classes]
        return any(self.count(DeviceType(device_class=name), hardware) for name in classes)

    def measure(self, wanted: DeviceType) -> Callable[[Hardware], int]:
        """How much of the type a piece is. Raises InputError for a class or an expression that cannot be used."""
        matches = self._matcher(wanted)

        def measure(piece: Hardware) -> int:
            if wanted.type and folded(wanted.type) != folded(piece.type):
                return 0
            if piece.source != "dra":
                # The same model counts whichever way a node offers it, so moving a group to DRA changes no total.
                is_any = not (wanted.driver or wanted.attribute)
                by_name = folded(wanted.value) == folded(piece.type) if wanted.value else is_any
                return piece.count if by_name and not (wanted.device_class or wanted.cel) else 0
            if wanted.driver not in ("", piece.driver):
                return 0
            found = (matches(piece.driver, view.device) for view in piece.devices)
            return sum(found) if wanted.count == "instances" else piece.count * any(found)

        return measure

    def _matcher(self, wanted: DeviceType) -> Callable[[str, Device], bool]:
        try:
            selectors = [compile_selector(expression, self._gates) for expression in self._expressions(wanted)]
        except CompileError as error:
            raise InputError(str(error), subject=wanted.device_class, field="cel") from error

        def matches(driver: str, device: Device) -> bool:
            if wanted.attribute:
                found = own_attribute(driver, device, wanted.attribute)
                if found is None or wanted.value not in ("", str(found)):
                    return False
            try:
                return all(selector.matches(driver, device) for selector in selectors)
            except EvaluationError:  # A device without the attributes that a type reads is of another type.
                return False

        return matches

    def _expressions(self, wanted: DeviceType) -> list[str]:
        expressions = [wanted.cel] if wanted.cel else []
        if wanted.device_class:
            if wanted.device_class not in self._cluster.classes:
                raise InputError(f"there is no DeviceClass {wanted.device_class}", field="deviceClass")
            selectors = self._cluster.classes[wanted.device_class].spec.selectors
            expressions += [selector.cel.expression for selector in selectors if selector.cel]
        return expressions


class SharedHardware:
    """Collects the devices that are local to no node, however many nodes see them."""

    def __init__(self) -> None:
        self._pools: dict[tuple[str, str], tuple[PoolView, dict[str, DeviceView]]] = {}
        self._last_seen: dict[str, SliceView] = {}

    def add(self, pools: Iterable[PoolView]) -> None:
        for pool in pools:
            for piece in pool.slices:
                if not piece.node_local and self._last_seen.get(piece.name) is not piece:
                    self._last_seen[piece.name] = piece
                    _, views = self._pools.setdefault((pool.driver, pool.name), (pool, {}))
                    views.update((view.device.name, view) for view in piece.devices if not view.device.node_name)

    def hardware(self) -> list[Hardware]:
        return [piece for pool, views in self._pools.values() for piece in pool_hardware(pool, views.values())]


def local_hardware(pools: Iterable[PoolView]) -> list[Hardware]:
    return [piece for pool in pools for piece in pool_hardware(pool, _local_devices(pool))]


def _local_devices(pool: PoolView) -> list[DeviceView]:
    views: list[DeviceView] = []
    for piece in pool.slices:
        if piece.node_local:
            views += piece.devices
        else:
            views += [view for view in piece.devices if view.device.node_name]
    return views


def _complete_pools(node: NodeHardware, driver: str) -> int:
    """How many of a driver's pools are complete. One with no slice count, as in Cluster API's templates, is."""
    pools = (pool for pool in node.pools if pool.driver == driver and _local_devices(pool))
    return sum(pool.status == "complete" or not pool.expected_slices for pool in pools)
