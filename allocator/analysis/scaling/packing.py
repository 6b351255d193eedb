"""Estimates, made by really placing the stranded pods on new nodes that are switched on one at a time."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.expanders import Offer, best_offer
from allocator.analysis.scaling.gangs import Gangs
from allocator.analysis.scaling.usage import load, waste
from allocator.analysis.scaling.workbench import Groups, Outcome, Workbench
from allocator.model.base import to_json
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.scheduling import NodeSet
from allocator.scheduling.simulation import Turn, pending_in

# An offer for more turns than this is judged on a sample, which ends once it has filled enough nodes with enough pods.
_MOST_TURNS_JUDGED = 100
_SAMPLE_NODES = 3
_SAMPLE_PODS = 30
_WHOLE_NODE = 0.9  # A pod that takes this share of a node needs an empty one.

_Step = tuple[list[str], list[str]]  # The nodes switched on for a turn, and its pods that were placed.
Served = dict[str, tuple[str, ...]]  # By pod, the groups that got nodes for it.


@dataclass(slots=True)
class _Waiting:
    """A stranded pod or gang."""

    turn: Turn
    groups: Groups  # Those whose nodes might take it.
    unplaced: int  # Pods.


class Packer:
    """It starts from the state in which the outcome left the workbench, and changes that state."""

    def __init__(self, bench: Workbench, outcome: Outcome) -> None:
        self._bench = bench
        self._scheduler = bench.scheduler
        self._gangs = Gangs(bench)
        self._waiting = []
        for turn in bench.stranded_turns(outcome):
            pods = [pod.key for pod in pending_in(turn) if pod.key not in outcome.placed]
            self._waiting.append(_Waiting(turn, bench.fitting[pods[0]], len(pods)))
        self._offers: dict[tuple[str, int, int], Offer | None] = {}  # By group, waiting pods and useful room.
        self._loads: dict[tuple[str, bytes], float] = {}
        self.counts = outcome.counts.copy()  # The new nodes that are on.
        self.whole_node_pods: set[str] = set()  # Those that were found to fill a node alone.

    def pack(self, caps: Caps, groups: Collection[str], chain: Sequence[str]) -> Served:
        """Takes the best offer until no group can place more within the caps. Returns the groups chosen, by pod."""
        served: Served = {}
        open_groups = list(groups)
        while group := self.choose(caps, open_groups, chain):
            placed = self.fill(group, caps)
            served |= dict.fromkeys(placed, (group,))
            if not any(placed.values()):
                open_groups.remove(group)
        for pods, combined in self.place_gangs_across(caps, groups):
            served |= dict.fromkeys(pods, combined)
        return served

    def choose(self, caps: Caps, groups: Collection[str], chain: Sequence[str]) -> str | None:
        """The group with the best offer. One without a rival need make none."""
        rooms = {group: caps.room(group, self.counts) for group in groups}
        queues = {group: self._queue(group) for group in groups if rooms[group]}
        rivals = [group for group, queue in queues.items() if queue]
        if len(rivals) < 2:
            return rivals[0] if rivals else None
        offers = []
        for group in rivals:
            pods = sum(each.unplaced for each in queues[group])
            key = group, pods, min(rooms[group], pods)
            if key not in self._offers:
                self._offers[key] = self._offer(group, queues[group], rooms[group], "least-waste" in chain)
            if offer := self._offers[key]:
                offers.append(offer)
        return best_offer(offers, chain).group.name if offers else None

    def _queue(self, group: str) -> list[_Waiting]:
        return [each for each in self._waiting if each.unplaced and group in each.groups]

    def fill(self, group: str, caps: Caps) -> dict[str, int]:
        """Places the waiting pods first fit, in the scheduler's order, on as many more nodes as the caps allow.

        Returns the pods placed, each with the number of those nodes that it and the pods ahead of it took.
        """
        placed: dict[str, int] = {}
        queue, added = self._queue(group), 0
        steps = self._first_fit(group, queue, caps.room(group, self.counts))
        for waiting, (nodes, pods) in zip(queue, steps, strict=True):
            waiting.unplaced -= len(pods)
            added += len(nodes)
            placed |= dict.fromkeys(pods, added)
            if nodes and len(nodes) == len(pods) and self._fills_a_node(group, pods[0], nodes[0]):
                self.whole_node_pods.update(pods)
        self.counts[group] += added
        return placed

    def _fills_a_node(self, group: str, pod: str, node: str) -> bool:
        """For a pod that is alone on the node. Pods with one spec are measured once."""
        key = group, to_json(self._bench.pods[pod].spec)
        if key not in self._loads:
            self._loads[key] = load(self._bench, [node])
        return self._loads[key] >= _WHOLE_NODE

    def _offer(self, group: str, queue: list[_Waiting], room: int, measure_waste: bool) -> Offer | None:
        """What `fill` would do. It changes nothing."""
        is_sampled = len(queue) > _MOST_TURNS_JUDGED
        order = Random(0).sample(queue, len(queue)) if is_sampled else queue
        nodes: list[str] = []
        pods, scale = 0, 1.0
        with self._scheduler.trial():
            for seen, (opened, placed) in enumerate(self._first_fit(group, order, room)):
                if is_sampled and opened and len(nodes) >= _SAMPLE_NODES and pods >= _SAMPLE_PODS:
                    scale = min(len(queue) / seen, room / len(nodes))
                    break  # The node that has just been opened is no part of the sample.
                nodes += opened
                pods += len(placed)
            if not nodes:
                return None
            wasted = waste(self._bench, nodes) if measure_waste else 0
        return Offer(self._bench.templates.groups[group], len(nodes) * scale, pods * scale, wasted)

    def _first_fit(self, group: str, queue: Sequence[_Waiting], room: int) -> Iterator[_Step]:
        """Yields a step for each of the queue."""
        opened: NodeSet = 0
        refused: set[Hashable] = set()
        for waiting in queue:
            self._bench.tick()
            added = opened.bit_count()
            offered = self._bench.spares(group, self.counts[group] + added, min(room - added, waiting.unplaced))
            if isinstance(waiting.turn, Group):
                needed, pods = self._gangs.place(waiting.turn, {group: offered}, refused)
                nodes = needed[group]
            else:
                nodes, pods = self._place_pod(waiting.turn, opened, offered)
            opened |= self._scheduler.nodes.select(nodes)
            yield nodes, pods

    def _place_pod(self, pod: Pod, opened: NodeSet, offered: list[str]) -> _Step:
        scheduler, only = self._scheduler, self._scheduler.nodes.only
        if opened and (fitting := scheduler.attempt(pod, opened).admitting):
            scheduler.place(pod, only[scheduler.nodes.first(fitting)])
            return [], [pod.key]
        for node in offered:
            with scheduler.trial() as trial:
                scheduler.switch(node, True)
                if scheduler.place(pod, only[node]):
                    trial.keep()
                    return [node], [pod.key]
        return [], []

    def place_gangs_across(self, caps: Caps, groups: Collection[str]) -> Iterator[tuple[list[str], tuple[str, ...]]]:
        """Places the gangs that need different kinds of node, or more nodes than one group has left.

        After each it yields its pods, and the groups that got nodes for it.
        """
        refused: set[Hashable] = set()
        for waiting in self._waiting:
            gang, size = waiting.turn, waiting.unplaced
            usable = [group for group in groups if group in waiting.groups]
            if not (isinstance(gang, Group) and size and len(usable) > 1):
                continue
            rooms = {group: min(size, caps.room(group, self.counts)) for group in usable}
            offered = {group: self._bench.spares(group, self.counts[group], room) for group, room in rooms.items()}
            with self._scheduler.trial() as trial:
                needed, placed = self._gangs.place(gang, offered, refused)
                more = Counter({group: len(nodes) for group, nodes in needed.items() if nodes})
                if not placed or caps.broken_by(self.counts + more):
                    refused.add(self._gangs.kind_of(gang))
                    continue
                trial.keep()
            self.counts += more
            yield placed, tuple(more)
