"""Placing a group, and reporting on it and its members."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from allocator.model.causes import Cause, Outcome
from allocator.model.cluster import Cluster
from allocator.model.group_report import DomainResult
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE
from allocator.model.pods import Pod
from allocator.model.report import GroupResult, NodeGroupCause, Notice, PodCause, PodResult
from allocator.model.wording import listed
from allocator.readers.groups import read_groups
from allocator.scheduling.advice import Adviser
from allocator.scheduling.groups import arrival, causes
from allocator.scheduling.groups.assignment import find_assignment
from allocator.scheduling.groups.cycle import Cycle, Placement
from allocator.scheduling.groups.packing import Packing
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.site import Domain, Site
from allocator.scheduling.groups.survey import Shortfall, dropped, survey
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.options import DEFAULT_OPTIONS, Arriving, Options
from allocator.scheduling.queue import pending_pods
from allocator.scheduling.results import plain_cause
from allocator.scheduling.scheduler import Scheduler

_DOMAINS_IN_A_CAUSE = 16
DOMAINS_IN_A_REPORT = 20_000  # After these, each further group lists only as many as a cause does.


def pending_groups(cluster: Cluster) -> list[Group]:
    """The outermost groups that have pending pods, in the order in which they are tried."""
    return read_groups(cluster, pending_pods(cluster))


def take_turns(cluster: Cluster, pending: Sequence[Pod]) -> list[Pod | Group]:
    """The queue, with each group in the place of its first member."""
    group_of = {pod.key: group for group in read_groups(cluster, pending) for pod in group.members}
    turns: dict[Group | str, Pod | Group] = {}
    for pod in pending:
        turns.setdefault(group_of.get(pod.key) or pod.key, group_of.get(pod.key) or pod)
    return list(turns.values())


class GroupScheduler:
    def __init__(
        self, scheduler: Scheduler, options: Options = DEFAULT_OPTIONS, adviser: Adviser | None = None
    ) -> None:
        self._site = Site(scheduler)
        self._packing = Packing(self._site)
        self._options = options
        self._adviser = adviser
        self._arrival: Arriving = "together" if options.scheduling_gates == "until-complete" else options.arrival
        self._domains_left = DOMAINS_IN_A_REPORT

    def placer(self, group: Group) -> Placer:
        return Placer(self._site, self._packing, group)

    def place(self, group: Group) -> dict[str, str]:
        """The nodes that its pending members get, by pod. If it is refused there are none, and nothing is reserved."""
        scheduler = self._site.scheduler
        placement = arrival.planned(self.placer(group), self._as_it_arrives(group), self._arrival)
        for pod, node in placement.pods:
            scheduler.place(pod, scheduler.nodes.only[node])
        return placement.nodes

    def schedule(self, group: Group) -> tuple[list[PodResult], list[GroupResult]]:
        """Places it likewise, and reports on each pending member, on the group and on the groups within it."""
        scheduler = self._site.scheduler
        released = {pod.key: scheduler.displace(pod) for pod in group.members if pod.is_pending and pod.displaces}
        pods, groups = _Turn(self.placer(group), self._options, self._adviser).take(
            self._as_it_arrives(group), self._arrival
        )
        for result in pods:
            result.warnings += released.get(result.name, ())
        for each in groups:
            each.domains = each.domains[: max(self._domains_left, _DOMAINS_IN_A_CAUSE)]
            self._domains_left -= len(each.domains)
        return pods, groups

    def _as_it_arrives(self, group: Group) -> Group:
        return group if self._options.scheduling_gates == "as-written" else arrival.without_gates(group)


class _Turn:
    """One outermost group's turn in a run."""

    def __init__(self, placer: Placer, options: Options, adviser: Adviser | None) -> None:
        self._placer = placer
        self._scheduler = placer.scheduler
        self._options = options
        self._adviser = adviser
        self._placement = Placement()
        self._pods: dict[str, PodResult] = {}
        self._groups: list[GroupResult] = []

    def take(self, group: Group, way: Arriving) -> tuple[list[PodResult], list[GroupResult]]:
        placer, cycle = self._placer, self._placer.cycle(group)
        placement = self._placement = Placement() if _is_loose(group) else arrival.planned(placer, group, way)
        outcomes = arrival.arrivals(placer, group, {} if cycle.gated else {way: placement})
        fixes = arrival.arrival_fixes(placer, group, outcomes) if outcomes else []
        passed_over = dropped(cycle, placement.domains[group.key]) if placement else []
        for pod, node in placement.pods:
            self._pods[pod.key] = self._scheduler.schedule(pod, self._scheduler.nodes.only[node])
        result = self._report(group, cycle.within, "")
        result.arrivals = outcomes
        result.domains = result.domains or tuple(passed_over)
        result.fixes += fixes
        result.warnings += [*group.notices, *([arrival.arrival_warning(group, outcomes)] if outcomes else ())]
        pods = [self._pods[pod.key] for pod in group.members if pod.key in self._pods]
        for each in pods:
            each.group = group.key
            each.warnings += result.warnings
            each.fixes += fixes if each.cause else ()
        return pods, self._groups

    def _report(self, group: Group, within: NodeSet, parent: str) -> GroupResult:
        """The members that the cycle placed are on their nodes by now."""
        cycle = self._placer.cycle(group, within)
        result = GroupResult(group.key, group.source, "gang" if group.is_gang else "basic", group.fewest, parent=parent)
        self._groups.append(result)
        home = self._home(cycle)
        level = home.level if home else group.levels[-1]
        result.level, result.domain = level.name, home.name if home else ""
        if cause := _hindrance(cycle):
            self._refuse(cycle, result, cause.outcome, plain_cause(cause))
        elif home:
            self._report_members(cycle, home, result)
        elif cycle.queued:
            self._report_refusal(cycle, result)
        for pod in cycle.gated:
            self._pods[pod.key] = self._pods.get(pod.key) or self._scheduler.schedule(pod)
        if rival := self._placement.ties.get(group.key):
            message = f"{home} and {rival} score the same for {group.key}, and kube-scheduler picks one at random."
            result.warnings.append(Notice("domain_tie", message))
        self._sum_up(group, result)
        return result

    def _home(self, cycle: Cycle) -> Domain | None:
        """The domain of a group that is satisfied, or that needs none."""
        group = cycle.group
        if not (cycle.is_met_by(()) or _is_loose(group)):
            return None
        return next((domains[0] for level in group.levels if (domains := cycle.domains(level))), None)

    def _sum_up(self, group: Group, result: GroupResult) -> None:
        cycle = self._placer.cycle(group)
        result.members, result.nodes = cycle.size + len(cycle.gated), cycle.running
        left = [self._pods[pod.key] for pod in (*cycle.queued, *cycle.gated)]
        if left:
            result.outcome = left[0].outcome
            result.message = result.message or (left[0].cause.message if left[0].cause else "")

    def _report_members(self, cycle: Cycle, home: Domain, result: GroupResult) -> None:
        widest = next(iter(cycle.domains(cycle.group.levels[-1])), home)
        for child in cycle.group.children:
            self._report(child, widest.nodes, cycle.group.key)
        for pod in () if cycle.group.children else cycle.queued:
            outcome = self._pods[pod.key] = self._scheduler.schedule(pod, widest.nodes)
            if self._adviser and widest.level is ANYWHERE:
                self._adviser.advise(pod, outcome)
            if outcome.cause and outcome.outcome == "unschedulable" and widest.level.name:
                fits = len(cycle.running)
                lacking = self._scheduler.attempt(pod, widest.nodes).refusals()[0].cause.lacking
                short = DomainResult(widest.name, fits, True, lacking, outcome.cause.message)
                found = [Shortfall(widest, short, outcome.cause)]
                outcome.cause = _no_domain_fits(causes.Stranded, cycle, found, cycle.size)
                result.domains = (short,)

    def _report_refusal(self, cycle: Cycle, result: GroupResult) -> None:
        found = survey(self._placer, cycle)
        result.domains = tuple(each.result for each in found)
        for each in found:
            if each.cause and each.outcome in ("error", "undecided"):
                self._refuse(cycle, result, each.outcome, each.cause)
                return
        self._refuse(cycle, result, "unschedulable", _no_domain_fits(causes.NoDomainFits, cycle, found, cycle.least))
        result.assignment = find_assignment(self._placer, cycle, self._options.assignment_steps)
        if result.assignment.outcome == "found":
            result.warnings.append(_greedy_warning(cycle.group, result.assignment.nodes))
        if self._adviser and found:
            result.fixes = self._adviser.advise_group(self._placer, cycle, found)
        for pod in cycle.queued:
            self._pods[pod.key].fixes = list(result.fixes)

    def _refuse(self, cycle: Cycle, result: GroupResult, outcome: Outcome, cause: PodCause) -> None:
        result.message = cause.message
        for pod in cycle.queued:
            self._pods[pod.key] = PodResult(pod.key, outcome, cause=cause, warnings=self._scheduler.notices(pod))


def _is_loose(group: Group) -> bool:
    """Whether its members are placed just as if they were in no group."""
    return group.levels == (ANYWHERE,) and group.fewest == 1 and not group.children


def _hindrance(cycle: Cycle) -> Cause | None:
    """What keeps the queued members from being tried at all."""
    group = cycle.group
    if not cycle.queued:
        return None
    if group.missing:
        return causes.GroupMissing(group=group.key, subject=group.missing)
    if group.fault:
        return causes.GroupInvalid(group=group.key, problem=group.fault)
    if not cycle.is_met_by(cycle.queued):
        return causes.GangIncomplete(group=group.key, wanted=group.fewest, available=cycle.size, gated=len(cycle.gated))
    if cycle.running and not cycle.domains(level := group.levels[-1]):
        problem = f"the members that already run are not all in one {level.noun or 'flavor'}"
        return causes.GroupInvalid(group=group.key, problem=problem)
    return None


def _no_domain_fits(kind: type[causes.NoDomainFits], cycle: Cycle, found: list[Shortfall], wanted: int) -> PodCause:
    level = cycle.group.levels[-1]
    about: dict[str, Any] = {"group": cycle.group.key, "level": level.name, "noun": level.noun, "wanted": wanted}
    if not found:
        return plain_cause(kind(**about))
    domain, result, cause, _ = found[0]
    closest = tuple(each.result for each in found[:_DOMAINS_IN_A_CAUSE])
    about |= {"closest": str(domain), "available": result.fits, "finding": result.message, "request": result.short}
    told = plain_cause(kind(**about, domains=closest, domain_count=len(found)))
    if cause is None:
        return told
    first = NodeGroupCause(**{name: getattr(cause, name) for name in NodeGroupCause.__struct_fields__})
    unplaced = {pod.key for pod in cycle.queued}  # Some of them were in the way, but only during the simulation.
    holders = tuple(key for key in cause.holders if key not in unplaced)
    return replace(told, nodes=cause.nodes, node_count=cause.node_count, holders=holders, others=(first, *cause.others))


def _greedy_warning(group: Group, nodes: dict[str, str]) -> Notice:
    shown = [f"{pod.partition('/')[2]} on {node}" for pod, node in nodes.items()]
    return Notice(
        "better_assignment",
        f"The scheduler places members one at a time and never goes back, so it refuses {group.key} although this "
        f"would fit: {listed(shown, 8)}.",
    )
