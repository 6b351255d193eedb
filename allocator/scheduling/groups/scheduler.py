"""Placing a group on a scheduler, with or without a report."""

from allocator.model.groups import Group
from allocator.model.report import GroupResult, Notice, PodResult
from allocator.scheduling.advice import Adviser
from allocator.scheduling.groups import arrival
from allocator.scheduling.groups.packing import Packing
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.refusals import DOMAINS_IN_A_CAUSE, hindrance
from allocator.scheduling.groups.reporting import GroupReporter
from allocator.scheduling.groups.site import Site
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.options import DEFAULT_OPTIONS, Arriving, Options
from allocator.scheduling.scheduler import Scheduler

DOMAINS_IN_A_REPORT = 20_000  # After these, each further group lists only as many as a cause does.


class GroupScheduler:
    def __init__(
        self, scheduler: Scheduler, options: Options = DEFAULT_OPTIONS, adviser: Adviser | None = None
    ) -> None:
        self._scheduler = scheduler
        self._site = Site(scheduler)
        self._packing = Packing(self._site)
        self._options = options
        self._adviser = adviser
        self._arrival: Arriving = "together" if options.scheduling_gates == "until-complete" else options.arrival
        self._domains_left = DOMAINS_IN_A_REPORT

    def placer(self, group: Group) -> Placer:
        return Placer(self._site, self._packing, group)

    def place(self, group: Group) -> dict[str, str]:
        """Changes the scheduler just as `schedule` does. Returns the nodes that pending members got, by pod."""
        self._displace(group)
        placer, group = self.placer(group), self._as_it_arrives(group)
        cycle = placer.cycle(group)
        if not group.is_loose:
            placer.apply(arrival.planned(placer, group, self._arrival))
        self._place_the_rest(placer, group, self._scheduler.nodes.all)
        return {pod.key: located[1] for pod in cycle.queued if (located := self._scheduler.locate(pod.key))}

    def schedule(self, group: Group) -> tuple[list[PodResult], list[GroupResult]]:
        """Places it, and reports on each pending member, on the group and on the groups within it."""
        released = self._displace(group)
        reporter = GroupReporter(self.placer(group), self._options.assignment_steps, self._adviser)
        pods, groups = reporter.schedule(self._as_it_arrives(group), self._arrival)
        for result in pods:
            result.warnings += released.get(result.name, ())
        for each in groups:
            each.domains = each.domains[: max(self._domains_left, DOMAINS_IN_A_CAUSE)]
            self._domains_left -= len(each.domains)
        return pods, groups

    def _displace(self, group: Group) -> dict[str, list[Notice]]:
        return {pod.key: self._scheduler.displace(pod) for pod in group.members if pod.displaces and pod.is_pending}

    def _as_it_arrives(self, group: Group) -> Group:
        return group if self._options.scheduling_gates == "as-written" else arrival.without_gates(group)

    def _place_the_rest(self, placer: Placer, group: Group, within: NodeSet) -> None:
        """Once a group has its domain, each member that is left is tried there on its own."""
        cycle = placer.cycle(group, within)
        if not cycle.queued or hindrance(cycle) or (home := cycle.home()) is None:
            return
        nodes = cycle.widest_around(home).nodes
        for child in group.children:
            self._place_the_rest(placer, child, nodes)
        for pod in () if group.children else cycle.queued:
            self._scheduler.place(pod, nodes)
