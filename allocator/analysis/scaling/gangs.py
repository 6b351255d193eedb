"""The fewest new nodes on which a pod group is placed."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.scheduling import Attempt, Options, Scheduler
from allocator.scheduling.groups import GroupScheduler

Placed = dict[str, str]  # Nodes by pod.


def shape_of(attempt: Attempt) -> Hashable:
    """Equal for pods to which every node gives the same answer."""
    spec = attempt.pod.spec
    rules = tuple(spec.node_selector.items()), spec.affinity.node_affinity, spec.tolerations
    return attempt.pod.key if attempt.minds_neighbours else (rules, attempt.hopeless, *attempt.needs)


class Gangs:
    def __init__(self, scheduler: Scheduler, options: Options, tick: Callable[[], None]) -> None:
        self._scheduler = scheduler
        self._groups = GroupScheduler(scheduler, options)
        self._tick = tick
        self._kinds: dict[Group, Hashable] = {}
        self._last_counts: dict[Hashable, int] = {}

    def kind_of(self, group: Group) -> Hashable:
        """Equal for groups that would be placed alike, if none of their members is on a node."""
        if group not in self._kinds:
            shapes = tuple(shape_of(self._scheduler.attempt(pod)) for pod in group.pods)
            levels = tuple(level.name if level.domains is None else level for level in group.levels)
            claims = [key for pod in group.pods for key in pod.claim_keys]
            is_gated = any(pod.spec.scheduling_gates for pod in group.pods)
            is_peculiar = group.children or is_gated or len(claims) > len(set(claims))
            self._kinds[group] = group if is_peculiar else (levels, group.fewest, shapes)
        return self._kinds[group] if len(self._waiting(group)) == len(group.members) else group

    def place(self, group: Group, closed: Sequence[list[str]]) -> tuple[list[list[str]], Placed]:
        """Switches on the start of each list of nodes, no more than it takes. A group that is refused gets none."""
        size, kind = len(self._waiting(group)), self.kind_of(group)
        lists = [nodes[:size] for nodes in closed]
        guess = self._last_counts.get(kind, 0) if len(lists) == 1 else 0
        if 0 < guess <= len(lists[0]) and self._placed_with(group, lists, 0, guess - 1) < size:
            with self._scheduler.trial() as trial:
                if len(placed := self._place_on(group, [lists[0][:guess]])) == size:
                    trial.keep()
                    return [lists[0][:guess]], placed
        if not (most := self._placed_with(group, lists, 0, size)):
            return [[] for _ in lists], {}
        for place, nodes in reversed(list(enumerate(lists))):
            del nodes[bisect_left(range(len(nodes)), most, key=partial(self._placed_with, group, lists, place)) :]
        self._last_counts[kind] = len(lists[0])
        return lists, self._place_on(group, lists)

    def _waiting(self, group: Group) -> list[Pod]:
        return [pod for pod in group.members if pod.is_pending and not self._scheduler.locate(pod.key)]

    def _placed_with(self, group: Group, lists: Sequence[list[str]], place: int, count: int) -> int:
        with self._scheduler.trial():
            return len(self._place_on(group, [*lists[:place], lists[place][:count], *lists[place + 1 :]]))

    def _place_on(self, group: Group, lists: Sequence[list[str]]) -> Placed:
        self._tick()
        for node in (node for nodes in lists for node in nodes):
            self._scheduler.switch(node, True)
        return self._groups.place(group)
