"""A search for some way to place a group that the greedy pass refuses. A step is one try of a pod on a node."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from allocator.model.group_report import Assignment
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.scheduling.groups.ceilings import ceiling, hopeful_nodes
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.shapes import Shape
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.nodes import NodeSet

_MOST_GROUPS = 100  # The search through a composite group recurses once for each group in it.

Then = Callable[[], bool]  # Tries to place the rest, given what is placed so far.
Move = tuple[Shape, str]


class _OutOfStepsError(Exception):
    pass


def find_assignment(placer: Placer, cycle: Cycle, budget: int) -> Assignment:
    """Nodes on which the group would be satisfied, or that there are none, if the budget lasts. It changes nothing."""
    search = _Search(placer, budget)
    try:
        if sum(1 for _ in cycle.group.tree()) > _MOST_GROUPS:
            raise _OutOfStepsError
        with placer.scheduler.trial():
            is_found = search.group(cycle.group, cycle.within, lambda: bool(search.nodes), is_root=True)
    except _OutOfStepsError:
        return Assignment("out_of_budget", search.steps, budget)
    return Assignment("found" if is_found else "none", search.steps, budget, search.nodes if is_found else {})


class _Search:
    """On success the pods stay placed; on failure all is as it was."""

    def __init__(self, placer: Placer, budget: int) -> None:
        self._placer = placer
        self._scheduler = placer.scheduler
        self._budget = budget
        self.steps = 0
        self.nodes: dict[str, str] = {}

    def group(self, group: Group, within: NodeSet, then: Then, is_root: bool = False) -> bool:
        """Tries each way to satisfy the group until `then` succeeds too."""
        cycle = self._placer.cycle(group, within)
        if not is_root and cycle.is_met_by(()) and then():
            return True
        if not cycle.is_ready:
            return False
        for domain in cycle.domains(group.levels[-1]):
            if any(ceiling(cycle, domain, closely=closely).members < cycle.least for closely in (False, True)):
                continue
            if group.children:
                is_placed = self._children(group.children, domain, lambda: self._is_met(cycle) and then())
            elif is_root and self._greedy_is_best(cycle, domain):
                is_placed = False
            else:
                is_placed = any(self._pods(cycle, domain, then, any_order) for any_order in (False, True))
            if is_placed:
                return True
        return False

    def _is_met(self, cycle: Cycle) -> bool:
        return cycle.group.is_satisfied_by({*cycle.running, *self.nodes})

    def _greedy_is_best(self, cycle: Cycle, domain: Domain) -> bool:
        shape = cycle.uniform
        return shape is not None and None not in map(shape.likeness, hopeful_nodes(cycle.site, shape, domain))

    def _children(self, children: Sequence[Group], domain: Domain, then: Then) -> bool:
        if not children:
            return then()

        def rest() -> bool:
            return self._children(children[1:], domain, then)

        self._spend()
        return self.group(children[0], domain.nodes, rest) or (not children[0].is_required and rest())

    def _pods(self, cycle: Cycle, domain: Domain, then: Then, any_order: bool) -> bool:
        """Depth first. The order matters where pods attract each other, or one takes the device that another needs."""
        waiting: dict[Shape, list[Pod]] = {}
        for pod in reversed(cycle.queued):
            waiting.setdefault(cycle.shapes[pod.key], []).append(pod)
        if any_order and len(waiting) == 1:
            return False
        scopes = {shape: self._scheduler.nodes.select(hopeful_nodes(cycle.site, shape, domain)) for shape in waiting}
        needed = cycle.least - len(cycle.running)
        path: list[tuple[Move, Pod]] = []
        seen: set[Hashable] = set()
        choices = [self._moves(waiting, scopes, needed, any_order)]
        while choices:
            if (move := next(choices[-1], None)) is None:
                choices.pop()
                if path:
                    (shape, _), pod = path.pop()
                    self._scheduler.release(pod.key)
                    del self.nodes[pod.key]
                    waiting[shape].append(pod)
                continue
            shape, node = move
            state = _state([*(each for each, _ in path), move])
            self._spend()
            if state in seen or not self._scheduler.place(waiting[shape][-1], self._scheduler.nodes.only[node]):
                continue
            seen.add(state)
            path.append((move, waiting[shape].pop()))
            self.nodes[path[-1][1].key] = node
            if len(path) >= needed and then():
                return True
            choices.append(self._moves(waiting, scopes, needed - len(path), any_order))
        return False

    def _moves(
        self, waiting: dict[Shape, list[Pod]], scopes: dict[Shape, NodeSet], needed: int, any_order: bool
    ) -> Iterator[Move]:
        """The shape with the fewest nodes to go to comes first, and of those the largest."""
        attempts = {shape: self._scheduler.attempt(pods[-1], scopes[shape]) for shape, pods in waiting.items() if pods}
        open_to = {shape: nodes for shape, attempt in attempts.items() if (nodes := attempt.admitting)}
        if sum(len(waiting[shape]) for shape in attempts if shape in open_to or not shape.is_independent) < needed:
            return iter(())
        shapes = sorted(open_to, key=lambda each: (open_to[each].bit_count(), [-n for n in each.demands.values()]))
        names_in = self._scheduler.nodes.names_in
        return ((shape, node) for shape in (shapes if any_order else shapes[:1]) for node in names_in(open_to[shape]))

    def _spend(self) -> None:
        if self.steps >= self._budget:
            raise _OutOfStepsError
        self.steps += 1


def _state(moves: list[Move]) -> Hashable:
    """The same for any order of moves that fills each node in the same order."""
    filled: Counter[str] = Counter()
    places = []
    for shape, node in moves:
        filled[node] += 1
        places.append((node, filled[node], shape))
    return frozenset(places)
