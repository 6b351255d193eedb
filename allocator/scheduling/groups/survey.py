"""How each domain falls short of a group: how many members fit, and what ran out."""

import heapq
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from allocator.model.causes import Outcome
from allocator.model.group_report import DomainResult
from allocator.model.pods import Pod
from allocator.model.report import PodCause
from allocator.scheduling.groups.ceilings import ceiling, equipped_nodes
from allocator.scheduling.groups.contest import Trials
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.results import pod_cause

_NODES_SIMULATED = 64  # In a large cluster, beyond those that it takes to find the closest domain.
_NODES_HEARD = 16  # In a domain of a large cluster, for the cause of the member that is left.


class _Stage(IntEnum):
    """How closely a domain has been looked at. Of two with the same bound, the one known better is taken first."""

    SIMULATED = 0
    COUNTED = 1
    GLANCED = 2


class _Obstacle(NamedTuple):
    short: str = ""
    cause: PodCause | None = None
    outcome: Outcome = "unschedulable"


class Shortfall(NamedTuple):
    domain: Domain
    result: DomainResult
    cause: PodCause | None = None  # Of the first member that found no node.
    outcome: Outcome = "unschedulable"  # That member's.


def survey(placer: Placer, cycle: Cycle) -> list[Shortfall]:
    """Every domain of the widest level, closest first. In a large cluster the farther ones have only a bound."""
    domains = cycle.domains(cycle.group.levels[-1])
    found = [_bounded(cycle, domain, closely=False) for domain in domains]
    queue = [(-each.result.fits, _Stage.GLANCED, place) for place, each in enumerate(found)]
    heapq.heapify(queue)
    trials = Trials(cycle, placer.simulate)
    has_closest, spent = False, 0
    while queue:
        is_spent = cycle.site.is_large and spent >= _NODES_SIMULATED
        if has_closest and is_spent:
            break
        _, stage, place = heapq.heappop(queue)
        domain = domains[place]
        if stage == _Stage.SIMULATED:
            has_closest = True
            continue
        if stage == _Stage.GLANCED:
            found[place], stage = _bounded(cycle, domain, closely=True), _Stage.COUNTED
        elif is_spent:  # Count the members, but leave the cause for the closest domain alone.
            fits = len(cycle.running) + len(trials.pods(domain))
            found[place], stage = (
                Shortfall(domain, replace(found[place].result, fits=fits, exact=True)),
                _Stage.SIMULATED,
            )
        else:
            found[place], stage = _simulated(placer, cycle, found[place]), _Stage.SIMULATED
        if has_closest or stage == _Stage.SIMULATED:
            spent += len(domain.names)
        heapq.heappush(queue, (-found[place].result.fits, stage, place))
    found.sort(key=_closeness)
    if found and found[0].cause is None:
        found[0] = _simulated(placer, cycle, found[0])
    return found


def dropped(cycle: Cycle, chosen: Domain) -> list[DomainResult]:
    """For a group that is placed: the domains of its narrowest level that the early test finds too small."""
    closely = not cycle.site.is_large
    results = (_bounded(cycle, each, closely).result for each in cycle.domains(cycle.group.levels[0]))
    short = [each for each in results if each.fits < cycle.size and each.name != chosen.name]
    return sorted(short, key=lambda each: -each.fits)


def _closeness(found: Shortfall) -> tuple[int, bool, bool, float]:
    """Of domains that take equally many, one whose hardware is merely in use is the closer."""
    cause = found.cause
    is_in_use = bool(cause and cause.holders)
    share = cause.available / cause.wanted if cause and cause.wanted else 0
    return -found.result.fits, not found.result.exact, not is_in_use, -share


def _bounded(cycle: Cycle, domain: Domain, closely: bool) -> Shortfall:
    members, short = ceiling(cycle, domain, closely=closely)
    return Shortfall(domain, DomainResult(domain.name, members, members == len(cycle.running), short))


def _simulated(placer: Placer, cycle: Cycle, bound: Shortfall) -> Shortfall:
    domain = bound.domain
    with placer.scheduler.trial():
        nodes = placer.fill(cycle, domain).nodes
        left = [pod for pod in cycle.queued if pod.key not in nodes]
        short, cause, outcome = _obstacle(placer, cycle, domain, left) if left else _Obstacle()
    fits = len(cycle.running) + len(nodes)
    result = DomainResult(domain.name, fits, True, short, cause.message if cause else "")
    return Shortfall(domain, result, cause, outcome)


def _obstacle(placer: Placer, cycle: Cycle, domain: Domain, left: list[Pod]) -> _Obstacle:
    """What stops the first inner group that is not satisfied, or else the first member that is left."""
    for child in cycle.group.children:
        inner = placer.cycle(child, domain.nodes)
        found = survey(placer, inner) if inner.queued and not inner.is_met_by(()) else []
        if found and found[0].cause:
            closest, result, cause, outcome = found[0].domain, found[0].result, found[0].cause, found[0].outcome
            lead = f"{child.key} needs {inner.least:,}, and {closest} takes {result.fits:,}."
            return _Obstacle(result.short, replace(cause, message=f"{lead} {cause.message}"), outcome)
    scheduler, nodes = placer.scheduler, domain.nodes
    if cycle.site.is_large and len(domain.names) > _NODES_HEARD:
        equipped = list(islice(equipped_nodes(cycle.site, cycle.shapes[left[0].key], domain), _NODES_HEARD))
        nodes = scheduler.nodes.select(equipped or domain.names[:_NODES_HEARD])
    refusals = scheduler.attempt(left[0], nodes).refusals()
    if not refusals:  # Members placed after it have made a place for it.
        return _Obstacle()
    return _Obstacle(refusals[0].cause.lacking, pod_cause(refusals, 0, scheduler.nodes), refusals[0].cause.outcome)
