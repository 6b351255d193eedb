"""The fewest new nodes on which a pod group is placed."""

from bisect import bisect_left
from collections.abc import Hashable, Mapping
from functools import partial

from allocator.analysis.scaling.workbench import Workbench, shape_of
from allocator.model.groups import Group
from allocator.scheduling.groups import GroupScheduler
from allocator.scheduling.simulation import pending_in

NewNodes = Mapping[str, list[str]]  # By node group.


class Gangs:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._scheduler = bench.scheduler
        self._groups = GroupScheduler(bench.scheduler, bench.options)
        self._kinds: dict[Group, Hashable] = {}
        self._last_counts: dict[Hashable, int] = {}  # By kind: the nodes that the last such gang took.

    def kind_of(self, gang: Group) -> Hashable:
        """Equal for gangs that would be placed alike."""
        claims = [key for pod in gang.pods for key in pod.claim_keys]
        is_gated = any(pod.spec.scheduling_gates for pod in gang.pods)
        if gang.children or is_gated or len(claims) > len(set(claims)) or self._waiting(gang) < len(gang.members):
            return gang
        if gang not in self._kinds:
            shapes = tuple(shape_of(self._scheduler.attempt(pod)) for pod in gang.pods)
            levels = tuple(level.name if level.domains is None else level for level in gang.levels)
            self._kinds[gang] = levels, gang.fewest, shapes
        return self._kinds[gang]

    def place(self, gang: Group, offered: NewNodes, refused: set[Hashable]) -> tuple[NewNodes, list[str]]:
        """Places it on the fewest of the nodes, taken from the start of each list. Returns those, and the pods.

        `refused` collects the kinds of gang that found no place, which are not tried again.
        """
        kind = self.kind_of(gang)
        last_count = self._last_counts.get(kind, 0) if len(offered) == 1 and kind not in refused else 0
        if last_count and (taken := self._place_like_the_last(gang, offered, last_count)):
            return taken
        most = 0 if kind in refused else self._count_placed(gang, offered)
        if not most:
            refused.add(kind)
            return {group: [] for group in offered}, []
        needed = dict(offered)
        for group, nodes in reversed(list(offered.items())):
            count = bisect_left(range(len(nodes)), most, key=partial(self._count_with_first, gang, needed, group))
            needed[group] = nodes[:count]
        self._last_counts[kind] = sum(map(len, needed.values()))
        return needed, self._place_on(gang, needed)

    def _place_like_the_last(self, gang: Group, offered: NewNodes, count: int) -> tuple[NewNodes, list[str]] | None:
        """Like gangs tend to need equally many nodes, which takes two tries to confirm instead of a bisection."""
        [(group, nodes)] = offered.items()
        size = self._waiting(gang)
        if count > len(nodes) or self._count_with_first(gang, offered, group, count - 1) == size:
            return None
        needed = {group: nodes[:count]}
        with self._scheduler.trial() as trial:
            placed = self._place_on(gang, needed)
            if len(placed) < size:
                return None
            trial.keep()
        return needed, placed

    def _waiting(self, gang: Group) -> int:
        return sum(not self._scheduler.locate(pod.key) for pod in pending_in(gang))

    def _count_with_first(self, gang: Group, offered: NewNodes, group: str, count: int) -> int:
        return self._count_placed(gang, {**offered, group: offered[group][:count]})

    def _count_placed(self, gang: Group, offered: NewNodes) -> int:
        with self._scheduler.trial():
            return len(self._place_on(gang, offered))

    def _place_on(self, gang: Group, offered: NewNodes) -> list[str]:
        self._bench.tick()
        for nodes in offered.values():
            for node in nodes:
                self._scheduler.switch(node, True)
        return list(self._groups.place(gang))
