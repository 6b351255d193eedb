"""One outermost group's turn in a run, with the results of its members and of the groups within it."""

from allocator.model.causes import Outcome
from allocator.model.group_report import DomainResult
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE
from allocator.model.pods import Pod
from allocator.model.report import GroupResult, Notice, PodCause, PodResult
from allocator.model.wording import listed
from allocator.scheduling.advice import Adviser
from allocator.scheduling.groups import arrival, causes
from allocator.scheduling.groups.assignment import find_assignment
from allocator.scheduling.groups.cycle import Cycle, Placement
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.refusals import hindrance, no_domain_fits
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.groups.survey import Shortfall, dropped, survey
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.options import Arriving
from allocator.scheduling.results import plain_cause


class GroupReporter:
    def __init__(self, placer: Placer, assignment_steps: int, adviser: Adviser | None) -> None:
        self._placer = placer
        self._scheduler = placer.scheduler
        self._assignment_steps = assignment_steps
        self._adviser = adviser
        self._ties: dict[str, Domain] = {}
        self._pods: dict[str, PodResult] = {}
        self._groups: list[GroupResult] = []

    def schedule(self, group: Group, way: Arriving) -> tuple[list[PodResult], list[GroupResult]]:
        """Call it once. What needs the scheduler as the group found it is worked out before any member is placed."""
        placer, cycle = self._placer, self._placer.cycle(group)
        placement = Placement() if group.is_loose else arrival.planned(placer, group, way)
        arrivals = arrival.arrivals(placer, group, {} if cycle.gated else {way: placement})
        arrival_fixes = arrival.arrival_fixes(placer, group, arrivals) if arrivals else []
        too_small = dropped(cycle, placement.domains[group.key]) if placement else []

        self._ties = placement.ties
        for pod, node in placement.pods:
            self._pods[pod.key] = self._scheduler.schedule(pod, self._scheduler.nodes.only[node])
        result = self._report(group, cycle.within, parent="")
        result.arrivals = arrivals
        result.domains = result.domains or tuple(too_small)
        result.fixes += arrival_fixes
        result.warnings += group.notices
        if arrivals:
            result.warnings.append(arrival.arrival_warning(group, arrivals))

        members = [self._pods[pod.key] for pod in group.members if pod.key in self._pods]
        for member in members:
            member.group = group.key
            member.warnings += result.warnings
            if member.cause:
                member.fixes += arrival_fixes
        return members, self._groups

    def _report(self, group: Group, within: NodeSet, parent: str) -> GroupResult:
        """The members that the cycle placed are on their nodes by now."""
        cycle = self._placer.cycle(group, within)
        result = GroupResult(group.key, group.source, "gang" if group.is_gang else "basic", group.fewest, parent=parent)
        self._groups.append(result)
        home = cycle.home()
        result.level, result.domain = (home.level.name, home.name) if home else (group.levels[-1].name, "")
        if cause := hindrance(cycle):
            self._refuse(cycle, result, cause.outcome, plain_cause(cause))
        elif home:
            self._schedule_the_rest(cycle, cycle.widest_around(home), result)
        elif cycle.queued:
            self._report_refusal(cycle, result)
        for pod in cycle.gated:
            if pod.key not in self._pods:
                self._pods[pod.key] = self._scheduler.schedule(pod)
        if rival := self._ties.get(group.key):
            message = f"{home} and {rival} score the same for {group.key}, and kube-scheduler picks one at random."
            result.warnings.append(Notice("domain_tie", message))
        self._sum_up(group, result)
        return result

    def _sum_up(self, group: Group, result: GroupResult) -> None:
        """The group has the outcome of its first member that is not placed, if there is one."""
        cycle = self._placer.cycle(group)
        result.members, result.nodes = cycle.size + len(cycle.gated), cycle.running
        if unplaced := [*cycle.queued, *cycle.gated]:
            first = self._pods[unplaced[0].key]
            result.outcome = first.outcome
            result.message = result.message or (first.cause.message if first.cause else "")

    def _schedule_the_rest(self, cycle: Cycle, domain: Domain, result: GroupResult) -> None:
        """Once a group has its domain, each member that is left is tried there on its own."""
        for child in cycle.group.children:
            self._report(child, domain.nodes, cycle.group.key)
        for pod in () if cycle.group.children else cycle.queued:
            member = self._pods[pod.key] = self._scheduler.schedule(pod, domain.nodes)
            if self._adviser and domain.level is ANYWHERE:
                self._adviser.advise(pod, member)
            if member.cause and member.outcome == "unschedulable" and domain.level.name:
                shortfall = self._shortfall(pod, member.cause, domain, len(cycle.running))
                member.cause = no_domain_fits(causes.Stranded, cycle, [shortfall], cycle.size)
                result.domains = (shortfall.result,)

    def _shortfall(self, pod: Pod, cause: PodCause, domain: Domain, running: int) -> Shortfall:
        lacking = self._scheduler.attempt(pod, domain.nodes).refusals()[0].cause.lacking
        return Shortfall(domain, DomainResult(domain.name, running, True, lacking, cause.message), cause)

    def _report_refusal(self, cycle: Cycle, result: GroupResult) -> None:
        found = survey(self._placer, cycle)
        result.domains = tuple(each.result for each in found)
        unsettled = next((each for each in found if each.outcome in ("error", "undecided")), None)
        if unsettled and unsettled.cause:
            self._refuse(cycle, result, unsettled.outcome, unsettled.cause)
            if unsettled.outcome == "error":
                self._advise(cycle, result, [unsettled, *(each for each in found if each is not unsettled)])
            return
        self._refuse(cycle, result, "unschedulable", no_domain_fits(causes.NoDomainFits, cycle, found, cycle.least))
        result.assignment = find_assignment(self._placer, cycle, self._assignment_steps)
        if result.assignment.outcome == "found":
            result.warnings.append(_greedy_warning(cycle.group, result.assignment.nodes))
        self._advise(cycle, result, found)

    def _advise(self, cycle: Cycle, result: GroupResult, found: list[Shortfall]) -> None:
        if self._adviser and found:
            result.fixes = self._adviser.advise_group(self._placer, cycle, found)
            for pod in cycle.queued:
                self._pods[pod.key].fixes = list(result.fixes)

    def _refuse(self, cycle: Cycle, result: GroupResult, outcome: Outcome, cause: PodCause) -> None:
        result.message = cause.message
        for pod in cycle.queued:
            self._pods[pod.key] = PodResult(pod.key, outcome, cause=cause, warnings=self._scheduler.notices(pod))


def _greedy_warning(group: Group, nodes: dict[str, str]) -> Notice:
    shown = [f"{pod.partition('/')[2]} on {node}" for pod, node in nodes.items()]
    return Notice(
        "better_assignment",
        f"The scheduler places members one at a time and never goes back, so it refuses {group.key} although this "
        f"would fit: {listed(shown, 8)}.",
    )
