"""Filling a cluster with copies of a pod, one after another."""

from collections import Counter
from dataclasses import dataclass, field

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.values import MOST_ON_A_NODE, MOST_ONE_BY_ONE
from allocator.model.causes import Cause
from allocator.model.pods import Pod
from allocator.model.progress import Progress
from allocator.scheduling import NodeSet, Scheduler


@dataclass
class Filled:
    counts: Counter[str] = field(default_factory=Counter)
    stops: dict[str, Cause] = field(default_factory=dict)  # What each node says to one more, closest first.
    if_steered: int | None = None
    is_cut_short: bool = False

    def note_refusals(self, scheduler: Scheduler, pod: Pod, nodes: NodeSet) -> None:
        for refusal in scheduler.attempt(pod, nodes).refusals() if nodes else ():
            for node in scheduler.nodes.names_in(refusal.nodes):
                self.stops[node] = refusal.refuser.cause_on(node)


def one_by_one(scheduler: Scheduler, copies: Copies, progress: Progress, scope: NodeSet) -> Filled:
    """A rejected copy ends the count, since the scheduler would send every later one to the same node."""
    filled, within, placed = Filled(), scope, 0
    while placed < MOST_ONE_BY_ONE and (node := scheduler.place(copies[placed], within)):
        placed += 1
        filled.counts[node] += 1
        if filled.counts[node] == MOST_ON_A_NODE:
            within ^= scheduler.nodes.only[node]
        progress(placed, 0)
    filled.is_cut_short = within != scope or placed == MOST_ONE_BY_ONE
    attempt = scheduler.attempt(copies[placed], within)
    filled.note_refusals(scheduler, copies[placed], within & ~attempt.feasible)
    if attempt.choice and attempt.grants is None:
        for node in scheduler.nodes.names_in(attempt.feasible):
            filled.stops[node] = scheduler.verdict(copies[placed], node) or attempt.refusals()[0].cause
        steered = _count_if_steered(scheduler, copies, placed, within, progress)
        filled.if_steered = steered if steered > placed else None
    return filled


def _count_if_steered(scheduler: Scheduler, copies: Copies, placed: int, within: NodeSet, progress: Progress) -> int:
    """Goes on placing copies, but only on nodes whose kubelet admits them."""
    while placed < MOST_ONE_BY_ONE:
        admitting = scheduler.attempt(copies[placed], within).admitting
        if not scheduler.place(copies[placed], admitting):
            break
        placed += 1
        progress(placed, 0)
    return placed
