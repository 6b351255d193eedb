"""CPU, memory, pod count and the other resources that a node lists as allocatable."""

import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from allocator.model.causes import Cause, Closeness
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.model.resource import Grant
from allocator.model.stock import UNLIMITED, StockDemand
from allocator.model.wording import listed
from allocator.scheduling import scores
from allocator.scheduling.causes import Insufficient
from allocator.scheduling.options import Scoring
from allocator.scheduling.pod_index import pod_index
from allocator.scheduling.queue import Priorities
from allocator.scheduling.requests import Amounts, amount_of, amounts, pod_requests
from allocator.scheduling.resource_scores import resource_points

if TYPE_CHECKING:
    from allocator.scheduling.columns import Columns, Usage

# What NodeResourcesFit assumes of a container that states no request, when it scores.
ASSUMED = {"cpu": 100, "memory": 200 * 2**20}
_NANOS = attrgetter("nanos")
_GRANTS = tuple(Grant(points=points) for points in range(2 * scores.MAX_SCORE + 1))


class PlainNeed(NamedTuple):
    requests: tuple[tuple[str, int], ...]
    scored: tuple[int, int, int, int]  # CPU and memory as requested, then with the assumed requests.
    # These two matter, and are set, only where some pod is nominated to a node.
    priority: int = 0
    nominee: str = ""


@dataclass(slots=True)
class _Room:
    allocatable: Amounts
    free: Amounts
    pods: dict[str, PlainNeed] = field(default_factory=dict)
    usage: "Usage" = (0, 0, 0, 0, 0, 0)

    def count(self, need: PlainNeed, times: int) -> None:
        free = self.free
        for name, amount in need.requests:
            if name in free:
                free[name] -= times * amount
        cpu, memory, used_cpu, used_memory, scored_cpu, scored_memory = self.usage
        more_cpu, more_memory, more_scored_cpu, more_scored_memory = need.scored
        self.usage = (
            cpu,
            memory,
            used_cpu + times * more_cpu,
            used_memory + times * more_memory,
            scored_cpu + times * more_scored_cpu,
            scored_memory + times * more_scored_memory,
        )


@dataclass(frozen=True, slots=True, eq=False)
class _PlainStock:
    name: str
    is_optional: bool  # Whether a node that lists none of it may take the pod all the same.
    nodes: Mapping[str, Node]
    room: Callable[[str], _Room]

    def glance(self, node: str) -> tuple[int, int]:
        host = self.nodes[node]
        if host.advertises(self.name):
            total = amount_of(self.name, host.allocatable[self.name])
            return total, total
        return (UNLIMITED, UNLIMITED) if self.is_optional or not host.allocatable else (0, 0)

    def free(self, node: str) -> int:
        room = self.room(node)
        return room.free[self.name] if room.allocatable.get(self.name) else self.glance(node)[1]


class PlainResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(
        self,
        cluster: Cluster,
        bound: Mapping[str, Iterable[Pod]],
        scoring: Scoring,
        *,
        served_by_classes: Collection[str],
        served_by_extender: Callable[[Pod], Collection[str]],
    ) -> None:
        self._nodes = cluster.nodes
        self._has_capacities = any(node.allocatable for node in cluster.nodes.values())
        self._bound = bound
        self._packs = scoring == "most-allocated"
        self._columns: Columns | None = None
        self._served_by_classes = served_by_classes
        self._served_by_extender = served_by_extender
        self._priorities = Priorities(cluster)
        self._rooms: dict[str, _Room] = {}
        self._needs: dict[Hashable, PlainNeed] = {}
        self._stocks: dict[str, _PlainStock] = {}
        self._placed: set[str] = set()
        self._nominees: dict[str, list[Pod]] = {}
        for pod in pod_index(cluster).pending:
            if pod.status.nominated_node_name in self._nodes:
                self._nominees.setdefault(pod.status.nominated_node_name, []).append(pod)

    def need(self, pod: Pod) -> PlainNeed:
        need = self._requested(pod)
        if self._nominees:
            nominee = pod.key if pod.status.nominated_node_name else ""
            need = need._replace(priority=self._priorities.of(pod), nominee=nominee)
        return need

    def fit(self, need: PlainNeed, node: str) -> Grant | Cause:
        room = self._rooms.get(node) or self._open(node)
        free = self._free_for(need, node) if node in self._nominees else room.free
        for name, amount in need.requests:
            if amount > free.get(name, 0):
                if shortages := list(self._shortages(need, room, free)):
                    return min(shortages, key=attrgetter("nearness"))
                break
        return _GRANTS[int(resource_points(room.usage, need.scored, self._packs))]

    def survey(self, need: PlainNeed, nodes: Sequence[str]) -> scores.Levels | None:
        if self._nominees:
            return None
        if self._columns is None:
            from allocator.scheduling.columns import Columns  # Importing NumPy takes longer than most runs.

            self._columns = Columns(nodes, self._packs, lambda node: self._room(node).usage, self._free)
        return self._columns.levels(need.requests, need.scored)

    def explain(self, need: PlainNeed, node: str) -> Cause:
        cause = self.fit(need, node)
        assert isinstance(cause, Cause)
        return cause

    def copies(self, need: PlainNeed, node: str) -> tuple[int, Cause] | None:
        room = self._room(node)
        limited = {cause.request for cause in self._shortages(need, room, dict.fromkeys(room.free, 0))}
        counts = [max(room.free.get(name, 0), 0) // amount for name, amount in need.requests if name in limited]
        if not counts:
            return None
        after = _Room({}, room.free.copy())
        after.count(need, min(counts))
        return min(counts), min(self._shortages(need, room, after.free), key=attrgetter("nearness"))

    def demands(self, pod: Pod) -> Iterator[StockDemand]:
        for name, amount in self.need(pod).requests:
            if name not in self._stocks:
                is_optional = name == "pods" or name in self._served_by_classes
                self._stocks[name] = _PlainStock(name, is_optional, self._nodes, self._room)
            yield StockDemand(self._stocks[name], amount)

    def holders(self, need: PlainNeed, node: str) -> Collection[str]:
        room = self._room(node)
        short = {cause.request for cause in self._shortages(need, room, self._free_for(need, node))}
        names = short or {name for name, _ in need.requests}
        return [key for key, held in room.pods.items() if any(name in names for name, _ in held.requests)]

    def reserve(self, pod: Pod, node: str, grant: Grant) -> Collection[str]:
        self._admit(self._room(node), pod)
        self._placed.add(pod.key)
        return self._changed(pod, node)

    def held(self, pod: Pod, node: str) -> Grant | None:
        return _GRANTS[0] if pod.key in self._room(node).pods else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        room = self._room(node)
        if need := room.pods.pop(pod.key, None):
            room.count(need, -1)
        self._placed.discard(pod.key)
        return self._changed(pod, node)

    def record(self, pod: Pod, node: str, grant: Grant, result: PodResult) -> None:
        if self._room(node).allocatable:
            return
        # Where no node states its capacity, the question is plainly not about CPU or memory.
        doubtful = [
            name
            for name, _ in self.need(pod).requests
            if name not in self._served_by_classes and ("/" in name or (self._has_capacities and name != "pods"))
        ]
        if doubtful:
            message = f"The input gives no capacity for {node}, so it is assumed to have enough {listed(doubtful)}."
            result.warnings.append(Notice("capacity_unknown", message))

    def _requested(self, pod: Pod) -> PlainNeed:
        """Thousands of pods request the same, so the result is kept by what a pod of one container states."""
        spec, elsewhere = pod.spec, self._served_by_extender(pod)
        if len(spec.containers) != 1 or spec.init_containers or spec.resources or spec.overhead or elsewhere:
            return _plain_need(pod, elsewhere)
        stated = spec.containers[0].resources.effective_requests
        key = (*stated, *map(_NANOS, stated.values()))
        if (need := self._needs.get(key)) is None:
            need = self._needs[key] = _plain_need(pod, ())
        return need

    def _room(self, node: str) -> _Room:
        return self._rooms.get(node) or self._open(node)

    def _open(self, node: str) -> _Room:
        allocatable = amounts(self._nodes[node].allocatable)
        usage = allocatable.get("cpu", 0), allocatable.get("memory", 0), 0, 0, 0, 0
        room = self._rooms[node] = _Room(allocatable, allocatable.copy(), usage=usage)
        for pod in self._bound.get(node, ()):
            self._admit(room, pod)
        return room

    def _admit(self, room: _Room, pod: Pod) -> None:
        need = room.pods[pod.key] = self.need(pod)
        room.count(need, 1)

    def _free(self, node: str, name: str) -> int:
        """The most that `_shortages` lets pass."""
        room = self._room(node)
        is_served = name in self._served_by_classes and not room.allocatable.get(name)
        if is_served or not room.allocatable or (name == "pods" and name not in room.free):
            return sys.maxsize
        return room.free.get(name, 0)

    def _changed(self, pod: Pod, node: str) -> Collection[str]:
        """Returns the node that the pod is nominated to, if any, since that changes too."""
        if self._columns:
            self._columns.changed.add(node)
        return self._nominees.keys() & {pod.status.nominated_node_name} if self._nominees else ()

    def _free_for(self, need: PlainNeed, node: str) -> Amounts:
        """Room is kept for the pods nominated to a node, except from pods that outrank them."""
        room = _Room({}, self._room(node).free.copy())
        for pod in self._nominees.get(node, ()):
            if pod.key != need.nominee and pod.key not in self._placed and self._priorities.of(pod) >= need.priority:
                room.count(self.need(pod), 1)
        return room.free

    def _shortages(self, need: PlainNeed, room: _Room, free: Amounts) -> Iterator[Insufficient]:
        if not room.allocatable:
            return
        for name, amount in need.requests:
            if amount <= free.get(name, 0) or (name == "pods" and name not in free):
                continue
            total = room.allocatable.get(name, 0)
            if amount <= total:
                yield Insufficient(request=name, wanted=amount, available=max(free[name], 0))
            elif total:
                yield Insufficient(closeness=Closeness.TOO_SMALL, request=name, wanted=amount, available=total)
            elif name not in self._served_by_classes:
                yield Insufficient(closeness=Closeness.NO_SUCH_HARDWARE, request=name, wanted=amount)


def _plain_need(pod: Pod, served_elsewhere: Collection[str]) -> PlainNeed:
    requests = pod_requests(pod)
    containers = (*pod.spec.containers, *pod.spec.init_containers)
    all_state_both = all(container.resources.requests.keys() >= ASSUMED.keys() for container in containers)
    assumed = requests if all_state_both else pod_requests(pod, ASSUMED)
    wanted = [(name, amount) for name, amount in requests.items() if amount > 0 and name not in served_elsewhere]
    scored = (
        max(requests.get("cpu", 0), 0),
        max(requests.get("memory", 0), 0),
        max(assumed.get("cpu", 0), 0),
        max(assumed.get("memory", 0), 0),
    )
    return PlainNeed((*wanted, ("pods", 1)), scored)
