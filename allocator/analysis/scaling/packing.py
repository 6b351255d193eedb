"""Estimates, made by really placing the stranded pods on new nodes that are switched on one at a time."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.expanders import Offer, best_offer
from allocator.analysis.scaling.gangs import Gangs
from allocator.analysis.scaling.usage import load, waste
from allocator.analysis.scaling.workbench import Outcome, Workbench, pending_in
from allocator.model.base import to_json
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.scheduling import NodeSet
from allocator.scheduling.simulation import Turn

# An offer for more turns than this is judged on a sample, which ends once it has filled enough nodes with enough pods.
_MOST_TURNS_JUDGED = 100
_SAMPLE_NODES = 3
_SAMPLE_PODS = 30
_WHOLE_NODE = 0.9  # A pod that takes this share of a node needs an empty one.

_Step = tuple[list[str], list[str]]  # The nodes switched on for a turn, and its pods that were placed.
Served = dict[str, tuple[str, ...]]  # By pod, the groups that got nodes for it.


@dataclass
class Filling:
    """New nodes of one group, and the pods that were placed thanks to them."""

    nodes: list[str] = field(default_factory=list)
    nodes_by_then: dict[str, int] = field(default_factory=dict)  # By pod: how many of the nodes were on when it fitted.


class Packer:
    """It starts from the state in which the outcome left the workbench, and changes that state."""

    def __init__(self, bench: Workbench, outcome: Outcome) -> None:
        self._bench = bench
        self._scheduler = bench.scheduler
        self._gangs = Gangs(bench)
        self._stranded = [turn for turn in bench.turns if outcome.strands(turn)]
        self._fitting = [bench.fitting[pending_in(turn)[0].key] for turn in self._stranded]
        self._offers: dict[tuple[str, int, int], Offer | None] = {}  # By group, waiting pods and useful room.
        self._loads: dict[tuple[str, bytes], float] = {}
        self.counts = outcome.counts.copy()  # The new nodes that are on.
        self.whole_node_pods: set[str] = set()  # Those that were found to fill a node alone.

    def pack(self, caps: Caps, groups: Collection[str], chain: Sequence[str]) -> Served:
        """Takes the best offer until no group can place more within the caps. Returns the groups chosen, by pod."""
        served: Served = {}
        open_groups = list(groups)
        while group := self._choose(caps, open_groups, chain):
            filling = self.fill(group, caps.room(group, self.counts))
            served |= dict.fromkeys(filling.nodes_by_then, (group,))
            if not filling.nodes:
                open_groups.remove(group)
        for pods, combined in self.place_gangs_across(caps, groups):
            served |= dict.fromkeys(pods, combined)
        return served

    def _choose(self, caps: Caps, groups: Collection[str], chain: Sequence[str]) -> str | None:
        """The group with the best offer. One without a rival need make none."""
        rooms = {group: caps.room(group, self.counts) for group in groups}
        waiting = {group: turns for group in groups if rooms[group] and (turns := self._waiting(group))}
        if len(waiting) < 2:
            return next(iter(waiting), None)
        offers = []
        for group, turns in waiting.items():
            pods = sum(map(self._unplaced, turns))
            key = group, pods, min(rooms[group], pods)
            if key not in self._offers:
                self._offers[key] = self._offer(group, turns, rooms[group], "least-waste" in chain)
            if offer := self._offers[key]:
                offers.append(offer)
        return best_offer(offers, chain).group.name if offers else None

    def _waiting(self, group: str) -> list[Turn]:
        """The turns that still have a pod to place, and that the group's nodes might take."""
        pairs = zip(self._stranded, self._fitting, strict=True)
        return [turn for turn, groups in pairs if group in groups and self._unplaced(turn)]

    def fill(self, group: str, room: int) -> Filling:
        """Places the waiting pods first fit, in the scheduler's order, on at most `room` more nodes of the group."""
        filling = Filling()
        for nodes, pods in self._first_fit(group, self._waiting(group), room, filling):
            if nodes and len(nodes) == len(pods) and self._fills_a_node(group, pods[0], nodes[0]):
                self.whole_node_pods.update(pods)
        self.counts[group] += len(filling.nodes)
        return filling

    def _fills_a_node(self, group: str, pod: str, node: str) -> bool:
        """For a pod that is alone on the node. Pods with one spec are measured once."""
        key = group, to_json(self._bench.pods[pod].spec)
        if key not in self._loads:
            self._loads[key] = load(self._bench, [node])
        return self._loads[key] >= _WHOLE_NODE

    def _offer(self, group: str, turns: list[Turn], room: int, measure_waste: bool) -> Offer | None:
        """What `fill` would do. It changes nothing."""
        is_sampled = len(turns) > _MOST_TURNS_JUDGED
        order = Random(0).sample(turns, len(turns)) if is_sampled else turns
        filling, scale = Filling(), 1.0
        with self._scheduler.trial():
            nodes = pods = 0
            for seen, _ in enumerate(self._first_fit(group, order, room, filling)):
                if is_sampled and len(filling.nodes) > nodes >= _SAMPLE_NODES and pods >= _SAMPLE_PODS:
                    scale = min(len(turns) / seen, room / nodes)
                    break  # The node that has just been opened is no part of the sample.
                nodes, pods = len(filling.nodes), len(filling.nodes_by_then)
            if not nodes:
                return None
            wasted = waste(self._bench, filling.nodes[:nodes]) if measure_waste else 0
        return Offer(self._bench.templates.by_group[group].group, nodes * scale, pods * scale, wasted)

    def _first_fit(self, group: str, turns: Sequence[Turn], room: int, filling: Filling) -> Iterator[_Step]:
        """Adds to the filling, and yields what each turn added."""
        opened: NodeSet = 0
        refused: set[Hashable] = set()
        for turn in turns:
            self._bench.tick()
            start, left = self.counts[group] + len(filling.nodes), room - len(filling.nodes)
            offered = self._bench.spares(group, start, min(left, self._unplaced(turn)))
            if isinstance(turn, Group):
                nodes, pods = self._place_gang(turn, group, offered, refused)
            else:
                nodes, pods = self._place_pod(turn, opened, offered)
            opened |= self._scheduler.nodes.select(nodes)
            filling.nodes += nodes
            filling.nodes_by_then |= dict.fromkeys(pods, len(filling.nodes))
            yield nodes, pods

    def _unplaced(self, turn: Turn) -> int:
        return sum(not self._scheduler.locate(pod.key) for pod in pending_in(turn))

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

    def _place_gang(self, gang: Group, group: str, offered: list[str], refused: set[Hashable]) -> _Step:
        kind = self._gangs.kind_of(gang)
        if kind in refused:
            return [], []
        needed, placed = self._gangs.place(gang, {group: offered})
        if not placed:
            refused.add(kind)
        return needed[group], placed

    def place_gangs_across(self, caps: Caps, groups: Collection[str]) -> Iterator[tuple[list[str], tuple[str, ...]]]:
        """Places the gangs that need different kinds of node, or more nodes than one group has left.

        After each it yields its pods, and the groups that got nodes for it.
        """
        refused: set[Hashable] = set()
        for gang, fitting in zip(self._stranded, self._fitting, strict=True):
            size, usable = self._unplaced(gang), [group for group in groups if group in fitting]
            if not (isinstance(gang, Group) and size and len(usable) > 1):
                continue
            kind = self._gangs.kind_of(gang)
            if kind in refused:
                continue
            rooms = {group: min(size, caps.room(group, self.counts)) for group in usable}
            offered = {group: self._bench.spares(group, self.counts[group], room) for group, room in rooms.items()}
            with self._scheduler.trial() as trial:
                needed, placed = self._gangs.place(gang, offered)
                more = Counter({group: len(nodes) for group, nodes in needed.items() if nodes})
                if not placed or caps.broken_by(self.counts + more):
                    refused.add(kind)
                    continue
                trial.keep()
            self.counts += more
            yield placed, tuple(more)
