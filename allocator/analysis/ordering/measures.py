"""What a run's allocations cost, and what they leave whole. Only DRA devices count: no ordering touches the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from allocator.analysis.device_types import Hardware, SharedHardware
from allocator.analysis.device_types.census import local_hardware
from allocator.analysis.device_types.hardware import pool_hardware
from allocator.analysis.device_types.naming import kind_of
from allocator.analysis.occupancy.shares import IDLE, main_capacity, portions, shares_of
from allocator.dra import DeviceResource
from allocator.dra.layout import Layout
from allocator.dra.needs import claim_keys
from allocator.dra.offers import Offer, Selection
from allocator.dra.ordering import parse_ordering
from allocator.dra.ordering.wholes import Wholes
from allocator.dra.question import Question
from allocator.dra.resource import DeviceGrant
from allocator.dra.search.effort import TIMEOUT_SECONDS
from allocator.dra.timeouts import seconds
from allocator.model import bitset
from allocator.model.base import Value
from allocator.model.causes import Cause
from allocator.model.claims import DeviceResult
from allocator.model.cluster import Cluster
from allocator.model.report import PodResult
from allocator.scheduling import Options, pending_pods

_CARD_KINDS = ("gpu", "other")


class Measures(Value, frozen=True, omit_defaults=False):
    oversized: float  # Cards' worth that pods got beyond the smallest device on their node that suited them.
    stranded: float  # Cards' worth that nobody holds and no request can reach.
    whole_cards: int
    whole_numa_nodes: int
    whole_cores: int
    devices_examined: int  # On the nodes chosen, by each request until it had its devices.
    backtracking_seconds: float  # An estimate of what kube-scheduler spends there on choices that it takes back.

    @property
    def wasted(self) -> float:
        return self.oversized + self.stranded


def measure(cluster: Cluster, options: Options, results: Sequence[PodResult]) -> Measures:
    """Replays the placements."""
    ordering = parse_ordering(options.order)
    devices = DeviceResource(cluster, options.gates, steps=options.search_steps, ordering=ordering)
    pods, excess = {pod.key: pod for pod in pending_pods(cluster)}, _Excess(devices)
    oversized, examined, backtracking = 0.0, 0, 0.0
    for result in results:
        if not (result.claims and result.node):
            continue
        pod = pods[result.name]
        need, keys = devices.need(pod), claim_keys(pod)
        question = None if need is None or isinstance(need, Cause) else devices.question(need, result.node)
        if isinstance(question, Question):
            backtracking += min(seconds(question), TIMEOUT_SECONDS)
            for offer, taken in _granted(question, result):
                oversized += excess.of(question.layout, offer.selection, taken)
                examined += question.layout.size if ordering.follows_occupancy else taken.bit_length()
        claims = {keys.get(name, f"{pod.key}/{name}"): allocation for name, allocation in result.claims.items()}
        devices.reserve(pod, result.node, DeviceGrant(claims=claims))
    shares = [shares_of(piece) for piece in _cards(devices, cluster.nodes)]
    stranded = sum(max(0, 1 - sum(each)) for each in shares)
    whole = _whole_parts(devices, cluster.nodes)
    return Measures(
        oversized=round(oversized, 3),
        stranded=round(stranded, 3),
        whole_cards=shares.count(IDLE),
        whole_numa_nodes=whole["numa"],
        whole_cores=whole["core"],
        devices_examined=examined,
        backtracking_seconds=round(backtracking, 6),
    )


def _granted(question: Question, result: PodResult) -> Iterator[tuple[Offer, int]]:
    for claim, offer in question.offers():
        results = result.claims[claim].devices.results if claim in result.claims else ()
        if taken := [_position(question.layout, each) for each in results if each.request == offer.wish.name]:
            yield offer, bitset.from_members(taken)


def _position(layout: Layout, result: DeviceResult) -> int:
    return next(
        start + listing.positions[result.device]
        for start, listing, _, pool in layout.segments
        if pool.key == (result.driver, result.pool) and result.device in listing.positions
    )


class _Excess:
    """Sizes are compared by memory, or else by the share of a card. A share of a device is never too large."""

    def __init__(self, devices: DeviceResource) -> None:
        self._devices = devices
        self._portions: dict[Layout, dict[tuple[str, str, str], float]] = {}

    def of(self, layout: Layout, selection: Selection, taken: int) -> float:
        taken &= ~layout.shareable
        if not any(each.capacity or each.consumes_counters for _, each in map(layout.locate, bitset.members(taken))):
            return 0
        suitable = selection.matching & ~selection.too_small & ~selection.tainted | taken
        found = {position: layout.locate(position) for position in bitset.members(suitable)}
        known = self._portions_on(layout)
        portion = {at: known.get((*segment.pool.key, device.name), 0) for at, (segment, device) in found.items()}
        sizes: dict[int, float] = {
            at: device.capacity[name].value.nanos
            for at, (_, device) in found.items()
            if (name := main_capacity(device))
        }
        sizes = sizes if len(sizes) == len(found) else portion
        smallest = min(sizes.values())
        return sum(portion[at] * (1 - smallest / sizes[at]) for at in bitset.members(taken) if sizes[at])

    def _portions_on(self, layout: Layout) -> dict[tuple[str, str, str], float]:
        if layout not in self._portions:
            known = self._portions[layout] = {}
            for pool in self._devices.inventory(layout.node.name):
                views = [view for piece in pool.slices for view in piece.devices]
                for card in pool_hardware(pool, views) if kind_of(pool.driver) in _CARD_KINDS else ():
                    parts = [view.device for view in card.devices]
                    for device, portion in zip(parts, portions(card, parts), strict=True):
                        known[pool.driver, pool.name, device.name] = portion
        return self._portions[layout]


def _cards(devices: DeviceResource, nodes: Iterable[str]) -> Iterator[Hardware]:
    shared = SharedHardware()
    for node in nodes:
        pools = [pool for pool in devices.inventory(node) if kind_of(pool.driver) in _CARD_KINDS]
        shared.add(pools)
        yield from local_hardware(pools)
    yield from shared.hardware()


def _whole_parts(devices: DeviceResource, nodes: Iterable[str]) -> Counter[str]:
    """By level, the parts of machines of which no device is held."""
    wholes, counts = Wholes(), Counter[str]()
    for shelf in map(devices.shelf, nodes):
        for level, parts in wholes.of(shelf.layout).items():
            counts[level] += sum(not part & shelf.occupancy.busy for part in parts)
    return counts
