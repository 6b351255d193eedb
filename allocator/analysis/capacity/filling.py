"""Two ways to fill a cluster with copies, which agree wherever the quick one applies."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.values import MOST_ON_A_NODE, MOST_ONE_BY_ONE
from allocator.model.causes import Cause
from allocator.model.progress import Progress
from allocator.model.resource import SHARED, Comparing, Dividing
from allocator.scheduling import NodeSet, Scheduler
from allocator.scheduling.verdicts import Verdicts

_Room = tuple[int, Cause | None]  # Without a cause, there is room for at least that many.


@dataclass
class Filled:
    counts: Counter[str] = field(default_factory=Counter)
    stops: dict[str, Cause] = field(default_factory=dict)  # What each node says to one more, closest first.
    if_steered: int | None = None
    is_cut_short: bool = False


def node_by_node(scheduler: Scheduler, copies: Copies, progress: Progress) -> Filled | None:
    """Each resource on each node by itself, and like ones once. None if the order of placing could matter."""
    attempt = scheduler.attempt(copies[0])
    if attempt.minds_neighbours or attempt.hopeless or copies.shared:
        return None
    gauges = sorted((_Gauge(verdicts, copies) for verdicts in attempt.needs), key=lambda gauge: not gauge.divides)
    filled = Filled()
    for done, node in enumerate(scheduler.nodes.names_in(attempt.open)):
        progress(done, attempt.open.bit_count())
        count, stop = MOST_ON_A_NODE, None
        for gauge in gauges:
            if (room := gauge.room(node, count)) is None:
                return None
            fitting, cause = room
            if cause is None or fitting > count or (cause.outcome == "rejected" and fitting == count):
                continue
            if cause.outcome != "unschedulable":
                return None
            if stop is None or (fitting, cause.closeness) <= (count, stop.closeness):
                count, stop = fitting, cause
        filled.counts[node] = count
        if stop:
            filled.stops[node] = stop
        filled.is_cut_short |= stop is None
    if not filled.counts.total():  # The scheduler knows best which nodes came closest.
        return None
    filled.stops = dict(sorted(filled.stops.items(), key=lambda each: -each[1].closeness))
    _note_refusals(filled, scheduler, copies, scheduler.active & ~attempt.open)
    return filled


class _Gauge:
    """One resource's room for the copies. It leaves the resource as it found it."""

    def __init__(self, verdicts: Verdicts, copies: Copies) -> None:
        self._resource = resource = verdicts.resource
        self._need = verdicts.need
        self._copies = copies
        self.divides = resource.copies if isinstance(resource, Dividing) else None
        self._likeness = resource.likeness if isinstance(resource, Comparing) else None
        self._known: dict[Hashable, _Room] = {}

    def room(self, node: str, most: int) -> _Room | None:
        """Counted no further than just past `most`. None if the node shares the resource with others."""
        if self.divides:
            return self.divides(self._need, node) or (most + 1, None)
        likeness = self._likeness(self._need, node) if self._likeness else node
        if likeness is SHARED:
            return None
        count, cause = self._known.get(likeness, (0, None))
        if cause is None and count <= most:
            self._known[likeness] = self._fill(node, most + 1)
        return self._known[likeness]

    def _fill(self, node: str, most: int) -> _Room:
        count, cause = 0, None
        while count < most and cause is None:
            answer = self._resource.fit(self._need, node)
            if isinstance(answer, Cause):
                cause = answer
            else:
                self._resource.reserve(self._copies[count], node, answer)
                count += 1
        for number in reversed(range(count)):
            self._resource.release(self._copies[number], node)
        return count, cause


def one_by_one(scheduler: Scheduler, copies: Copies, progress: Progress, scope: NodeSet) -> Filled:
    """A rejected copy ends the count, since the scheduler would send every later one to the same node."""
    filled, within, placed = Filled(), scope, 0
    while placed < MOST_ONE_BY_ONE:
        if node := scheduler.place(copies[placed], within):
            placed += 1
            filled.counts[node] += 1
            if filled.counts[node] == MOST_ON_A_NODE:
                within ^= scheduler.nodes.only[node]
            progress(placed, 0)
        else:
            break
    filled.is_cut_short = within != scope or placed == MOST_ONE_BY_ONE
    attempt = scheduler.attempt(copies[placed], within)
    _note_refusals(filled, scheduler, copies, within & ~attempt.feasible, placed)
    if attempt.choice and attempt.grants is None:
        for node in scheduler.nodes.names_in(attempt.feasible):
            filled.stops[node] = scheduler.verdict(copies[placed], node) or attempt.refusals()[0].cause
        steered = _steered(scheduler, copies, placed, within, progress)
        filled.if_steered = steered if steered > placed else None
    return filled


def _steered(scheduler: Scheduler, copies: Copies, placed: int, within: NodeSet, progress: Progress) -> int:
    while placed < MOST_ONE_BY_ONE and scheduler.place(
        copies[placed], scheduler.attempt(copies[placed], within).admitting
    ):
        placed += 1
        progress(placed, 0)
    return placed


def _note_refusals(filled: Filled, scheduler: Scheduler, copies: Copies, nodes: NodeSet, placed: int = 0) -> None:
    for refusal in scheduler.attempt(copies[placed], nodes).refusals() if nodes else ():
        for node in scheduler.nodes.names_in(refusal.nodes):
            filled.stops[node] = refusal.refuser.cause_on(node)
