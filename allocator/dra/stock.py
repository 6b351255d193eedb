"""Upper bounds on a node's free devices, found without laying the node out."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from operator import attrgetter

from allocator.cel import CompileError, compile_selector
from allocator.dra.ledger import Ledger
from allocator.dra.needs import DeviceNeed
from allocator.dra.pools import Pools
from allocator.dra.shelves import Shelves
from allocator.dra.wishes import ClaimWishes, Wish, WishBook
from allocator.model import bitset
from allocator.model.claims import ClaimSpec, DeviceClaim, DeviceRequest, ExactRequest
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.model.slices import ResourceSlice
from allocator.model.stock import UNLIMITED, StockDemand

_IS_SHAREABLE = attrgetter("allow_multiple_allocations")
_NAME = attrgetter("name")


class Stocks:
    def __init__(
        self, nodes: Mapping[str, Node], pools: Pools, ledger: Ledger, shelves: Shelves, gates: FeatureGates
    ) -> None:
        self._shelves = shelves
        self.nodes = nodes
        self.pools = pools
        self.ledger = ledger
        self.gates = gates
        self._stocks: dict[tuple[tuple[str, ...], str], DeviceStock] = {}
        self._shareable: dict[int, bool] = {}

    def demands(self, need: DeviceNeed, keys: Mapping[str, str], book: WishBook) -> Iterator[StockDemand]:
        """Only a request for a fixed number of devices, with no alternative, is sure to take that many."""
        for name, claim in zip(need.names, need.claims, strict=True):
            for wish, *alternatives in claim.requests:
                if not (alternatives or wish.wants_all or wish.spec.admin_access):
                    yield StockDemand(self._stock(wish), wish.spec.count, keys[name])
        for request in need.extended:
            for_one_device = DeviceRequest(request.name, ExactRequest(request.device_class))
            wishes = book.read(ClaimSpec(DeviceClaim((for_one_device,))))
            if isinstance(wishes, ClaimWishes):
                yield StockDemand(self._stock(wishes.requests[0][0], request.resource), request.amount)

    def has_shareable(self, item: ResourceSlice) -> bool:
        devices = item.spec.devices  # The cluster keeps it alive, so its id is its own.
        if (found := self._shareable.get(id(devices))) is None:
            found = self._shareable[id(devices)] = any(map(_IS_SHAREABLE, devices))
        return found

    def held_whole(self, item: ResourceSlice, node: str) -> set[str]:
        """The names of the devices of the slice's pool that no other claim can have."""
        pool = item.spec.driver, item.spec.pool.name
        if not item.spec.node_name:  # Pods on other nodes change this too.
            self._shelves.watch(node, pool)
        results = self.ledger.results(pool)
        return {result.device for result in results if result.share_id is None and not result.admin_access}

    def _stock(self, wish: Wish, resource: str = "") -> "DeviceStock":
        key = (wish.criteria.expressions, resource)
        if key not in self._stocks:
            self._stocks[key] = DeviceStock(self, f"{wish.noun}s", *key)
        return self._stocks[key]


class DeviceStock:
    """The devices that pass some selectors. Taints, counters and constraints only ever leave fewer."""

    def __init__(self, stocks: Stocks, name: str, expressions: tuple[str, ...], resource: str) -> None:
        self.name = name
        self._stocks = stocks
        self._expressions = expressions
        self._resource = resource  # An extended resource, which a device plugin serves on the nodes that list it.
        self._may_serve = cache(partial(_may_serve, expressions, stocks.gates))

    def glance(self, node: str) -> tuple[int, int]:
        """Counts every device of the drivers that the selectors do not rule out."""
        total = held = 0
        for item in self._slices(node):
            if self._stocks.has_shareable(item):
                return UNLIMITED, UNLIMITED
            total += len(item.spec.devices)
            if taken := self._stocks.held_whole(item, node):
                held += len(taken.intersection(map(_NAME, item.spec.devices)))
        return (UNLIMITED, UNLIMITED) if self._is_served_by_plugin(node) else (total, total - held)

    def free(self, node: str) -> int:
        if self._is_served_by_plugin(node):
            return UNLIMITED
        free = 0
        for item in self._slices(node):
            listing = self._stocks.pools.listing(item)
            matching, failing = listing.select(self._expressions)
            if failing or matching & listing.shareable:  # A selector that fails is for the simulation to report.
                return UNLIMITED
            if matching:
                taken = listing.positions.keys() & self._stocks.held_whole(item, node)
                free += (matching & ~bitset.from_members(listing.positions[name] for name in taken)).bit_count()
        return free

    def _is_served_by_plugin(self, node: str) -> bool:
        return bool(self._resource) and self._stocks.nodes[node].advertises(self._resource)

    def _slices(self, node: str) -> list[ResourceSlice]:
        slices = self._stocks.pools.slices_of(self._stocks.nodes[node])
        return [item for item in slices if self._may_serve(item.spec.driver)]


def _may_serve(expressions: tuple[str, ...], gates: FeatureGates, driver: str) -> bool:
    """False if the driver's name alone shows that none of its devices passes."""
    try:
        return not any(compile_selector(each, gates).rules_out(driver) for each in expressions)
    except CompileError:
        return True
