"""kube-scheduler's cycle for a group: one placement for each domain, filled greedily, and the best one taken."""

from collections.abc import Iterator
from itertools import islice

from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.scheduling.groups.ceilings import hopeful_nodes
from allocator.scheduling.groups.contest import Contest, Trials
from allocator.scheduling.groups.cycle import Cycle, Placement
from allocator.scheduling.groups.packing import Packing
from allocator.scheduling.groups.shapes import Shape, shapes_of
from allocator.scheduling.groups.site import NODES_ALWAYS_TRIED, Domain, Site
from allocator.scheduling.nodes import NodeSet


class Placer:
    """For one outermost group, the groups within it, and their variants with fewer members or other minimums."""

    def __init__(self, site: Site, packing: Packing, root: Group) -> None:
        self.site = site
        self.scheduler = site.scheduler
        self._packing = packing
        self._shapes = shapes_of(site.scheduler, root.members)

    def cycle(self, group: Group, within: NodeSet | None = None) -> Cycle:
        return Cycle(self.site, group, self._shapes, self.scheduler.nodes.all if within is None else within)

    def plan(self, cycle: Cycle) -> Placement:
        """What one cycle would place. A level that takes every member beats a narrower one that does not."""
        if not cycle.is_ready:
            return Placement()
        levels = [cycle.domains(level) for level in cycle.group.levels]
        trials = Trials(cycle, self.simulate)
        minimums = [cycle.size, cycle.least] if len(levels) > 1 and cycle.size > cycle.least else [cycle.least]
        for least in minimums:
            contest = Contest(cycle, least, trials, self._packing)
            for domains in levels:
                if placement := contest.winner(domains):
                    return placement
        return Placement()

    def settle(self, group: Group, within: NodeSet | None = None) -> Placement:
        """Places what one cycle would. Members left over may yet spill into a wider level, if it has one."""
        settled = Placement()
        while placement := self.plan(self.cycle(group, within)):
            self.apply(placement)
            settled.add(placement)
            if len(group.levels) == 1:
                break
        return settled

    def apply(self, placement: Placement) -> None:
        for pod, node in placement.pods:
            self.scheduler.place(pod, self.scheduler.nodes.only[node])

    def simulate(self, cycle: Cycle, domain: Domain) -> Placement:
        with self.scheduler.trial():
            return self.fill(cycle, domain)

    def fill(self, cycle: Cycle, domain: Domain) -> Placement:
        """Places each member that fits when its turn comes, whether or not they are enough."""
        placement = Placement()
        for child in cycle.group.children:
            placement.add(self.settle(child, domain.nodes))
        if cycle.group.pods:
            placement.pods += self._greedy(cycle, domain)
        placement.domains[cycle.group.key] = domain
        return placement

    def _greedy(self, cycle: Cycle, domain: Domain) -> Iterator[tuple[Pod, str]]:
        samples = {shape: self._sample(shape, domain, len(cycle.queued)) for shape in cycle.counts}
        stuck: set[Shape] = set()  # Those that found no node since the last one that did.
        for pod in cycle.queued:
            if (shape := self._shapes[pod.key]) in stuck:
                continue
            node = self.scheduler.place(pod, samples[shape])
            if node is None and (rest := self._sample(shape, domain, len(domain.names)) & ~samples[shape]):
                samples[shape] |= rest
                node = self.scheduler.place(pod, samples[shape])
            if node is None:
                stuck.add(shape)
            else:
                stuck.clear()
                yield pod, node

    def _sample(self, shape: Shape, domain: Domain, size: int) -> NodeSet:
        """In a large cluster, the first few nodes that pass the count of what is free."""
        if not self.site.is_large:
            return domain.nodes
        hopeful = hopeful_nodes(self.site, shape, domain)
        return self.scheduler.nodes.select(islice(hopeful, max(size, NODES_ALWAYS_TRIED)))
