"""The fewest pods whose release lets a refused group into one domain."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

from allocator.analysis.fixes.release import Keys, Released, pared, released
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE
from allocator.model.pods import Pod
from allocator.scheduling.groups.ceilings import equipped_nodes
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.shapes import Shape
from allocator.scheduling.groups.site import Domain

_PLACEMENTS = 600  # That one group may spend on shortening its list.
_NODES_COMPARED = 8


def group_release(placer: Placer, cycle: Cycle, domain: Domain) -> Released | None:
    return _Search(placer, cycle, domain).run()


def fits_in(placer: Placer, group: Group, domain: Domain) -> bool:
    return bool(placer.plan(placer.cycle(replace(group, levels=(ANYWHERE,)), domain.nodes)))


def could_fit_if_empty(cycle: Cycle, domain: Domain) -> bool:
    most = 0
    for shape, count in cycle.counts.items():
        nodes = islice(equipped_nodes(cycle.site, shape, domain), count)
        most += min(count, sum(_most_if_empty(cycle, shape, node) for node in nodes))
    return len(cycle.running) + most >= cycle.least


def _most_if_empty(cycle: Cycle, shape: Shape, node: str) -> int:
    return min(cycle.site.figures(stock.glance)[node][0] // amount for stock, amount in shape.demands.items())


class _Search:
    def __init__(self, placer: Placer, cycle: Cycle, domain: Domain) -> None:
        self._placer = placer
        self._scheduler = placer.scheduler
        self._cycle = cycle
        self._domain = domain
        self._members = {pod.key for pod in cycle.group.members}
        self._trials = _PLACEMENTS // len(cycle.queued)
        self._equipped = {shape: list(equipped_nodes(cycle.site, shape, domain)) for shape in cycle.counts}

    def run(self) -> Released | None:
        nodes = dict.fromkeys(node for nodes in self._equipped.values() for node in nodes)
        everyone = tuple(key for node in nodes for key in self._strangers(node))
        keys = self._member_by_member()
        if len(keys) > self._trials:
            keys = self._pared_node_by_node(keys)
        if not (keys and self._is_enough(keys)):
            keys = everyone  # The greedy pass went another way, or the pods in the way are on other nodes.
            if not keys or len(keys) > self._trials or not self._is_enough(keys):
                return None
        if len(keys) <= self._trials:
            keys = pared(self._scheduler, keys, lambda: self._is_enough(()))
        keys, fewest = self._shortest(keys, everyone)
        return Released(tuple(sorted(keys)), fewest)

    def _pared_node_by_node(self, keys: Keys) -> Keys:
        """For a list too long to try the whole group without each pod.

        Like members need only that the nodes' room adds up. Where no node holds two, the list has nothing to spare.
        """
        cycle, shape = self._cycle, self._cycle.uniform
        by_node: dict[str, Keys] = {}
        for pod, node in filter(None, map(self._scheduler.locate, keys)):
            by_node[node] = (*by_node.get(node, ()), pod.key)
        if shape is None or all(_most_if_empty(cycle, shape, node) < 2 for node in by_node):
            return keys
        rooms = Counter(self._placer.simulate(cycle, self._domain).nodes.values())
        for node, leaving in by_node.items():
            rooms[node] = self._room(node, leaving)
        spare = len(cycle.running) + rooms.total() - cycle.least
        for node, leaving in by_node.items():
            for key in leaving:
                others = tuple(other for other in by_node[node] if other != key)
                if (loss := rooms[node] - self._room(node, others)) <= spare:
                    by_node[node] = others
                    rooms[node] -= loss
                    spare -= loss
        return tuple(key for leaving in by_node.values() for key in leaving)

    def _room(self, node: str, leaving: Keys) -> int:
        """How many members the node takes without those pods."""
        scheduler, count = self._scheduler, 0
        with released(scheduler, leaving):
            while count < len(self._cycle.queued) and scheduler.place(
                self._cycle.queued[count], scheduler.nodes.only[node]
            ):
                count += 1
        return count

    def _member_by_member(self) -> Keys:
        """Gives each member that is left the node where the fewest pods must leave."""
        cycle, scheduler = self._cycle, self._scheduler
        keys: list[str] = []
        with scheduler.trial():
            placed = [pod for pod, _ in self._placer.fill(cycle, self._domain).pods]
            left = [pod for pod in cycle.queued if not scheduler.locate(pod.key)]
            for shape in sorted(cycle.counts, key=lambda shape: list(shape.demands.values())):
                offers = self._offers(self._equipped[shape], [pod for pod in left if cycle.shapes[pod.key] is shape])
                while not cycle.is_met_by(placed) and (offer := next(offers, None)):
                    member, leaving = offer
                    placed.append(member)
                    keys += leaving
        return tuple(keys)

    def _offers(self, nodes: list[str], pods: list[Pod]) -> Iterator[tuple[Pod, Keys]]:
        """Places pods of one shape, and gives each with the pods released for it.

        Nodes with few pods are looked at first, and only a few at a time.
        """
        scheduler = self._scheduler
        unseen = iter(sorted(nodes, key=lambda node: len(scheduler.pods_on(node))))
        costs: dict[str, Keys] = {}
        for pod in pods:
            while len(costs) < _NODES_COMPARED and (node := next(unseen, None)):
                if (keys := self._cost(pod, node)) is not None:
                    costs[node] = keys
            if not costs:
                return
            node = min(costs, key=lambda each: len(costs[each]))
            leaving = tuple(filter(scheduler.locate, costs.pop(node)))
            for key in leaving:
                scheduler.release(key)
            if scheduler.place(pod, scheduler.nodes.only[node]):
                yield pod, leaving
                if pod is not pods[-1] and (keys := self._cost(pods[-1], node)) is not None:
                    costs[node] = keys

    def _cost(self, pod: Pod, node: str) -> Keys | None:
        """The pods to release so that the node takes the member; None if no list does."""
        scheduler = self._scheduler

        def fits() -> bool:
            return scheduler.attempt(pod, scheduler.nodes.only[node]).grants is not None

        if fits():
            return ()
        strangers = self._strangers(node)
        with released(scheduler, strangers):
            if not fits():
                return None
        return pared(scheduler, strangers, fits)

    def _strangers(self, node: str) -> Keys:
        pods = self._scheduler.pods_on(node)
        return tuple(pod.key for pod in pods if pod.key not in self._members and not belongs_to_node(pod))

    def _shortest(self, keys: Keys, everyone: Keys) -> tuple[Keys, bool]:
        """Tries every shorter list for as long as the budget lasts, and says whether it did last."""
        shorter = (each for size in range(1, len(keys)) for each in combinations(everyone, size))
        budget = max(self._trials, 0)
        lists = list(islice(shorter, budget + 1))
        if len(lists) > budget:
            return keys, False
        return next(filter(self._is_enough, lists), keys), True

    def _is_enough(self, keys: Keys) -> bool:
        self._trials -= 1
        with released(self._scheduler, keys):
            return fits_in(self._placer, self._cycle.group, self._domain)
