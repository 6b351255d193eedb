"""Counting copies for each resource on each node by itself, where the order of placing them cannot matter."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.filling import Filled
from allocator.analysis.capacity.values import MOST_ON_A_NODE
from allocator.model.causes import Cause, Closeness
from allocator.model.progress import Progress
from allocator.model.resource import SHARED, Comparing, Dividing, Grant
from allocator.scheduling import Scheduler
from allocator.scheduling.verdicts import Verdicts


class _Room(NamedTuple):
    fitting: int
    cause: Cause | None  # Why not one more. Without one, there is room for at least that many.


class _OrderMattersError(Exception):
    pass


def node_by_node(scheduler: Scheduler, copies: Copies, progress: Progress) -> Filled | None:
    """Gives what `one_by_one` would, and leaves the scheduler as it was. None if the order could matter."""
    attempt = scheduler.attempt(copies[0])
    if attempt.minds_neighbours or attempt.hopeless or copies.shared:
        return None
    # Those that divide come first, so that the others place no more copies than could fit.
    gauges = sorted((_Gauge(verdicts, copies) for verdicts in attempt.needs), key=lambda gauge: not gauge.divides)
    filled, total = Filled(), attempt.open.bit_count()
    for done, node in enumerate(scheduler.nodes.names_in(attempt.open)):
        progress(done, total)
        try:
            filled.counts[node], cause = _room_on(node, gauges)
        except _OrderMattersError:
            return None
        if cause:
            filled.stops[node] = cause
        else:
            filled.is_cut_short = True
    if not filled.counts.total():  # The scheduler knows best which nodes came closest.
        return None
    filled.stops = dict(sorted(filled.stops.items(), key=lambda stop: -stop[1].closeness))
    filled.note_refusals(scheduler, copies[0], scheduler.active & ~attempt.open)
    return filled


def _room_on(node: str, gauges: Sequence["_Gauge"]) -> _Room:
    """Of resources that run out together, the cause is that of the one which is farthest from fitting."""
    firsts = [None if gauge.divides else gauge.first(node) for gauge in gauges]
    for first in reversed(firsts):
        if isinstance(first, Cause) and first.closeness == Closeness.NO_SUCH_HARDWARE:
            return _Room(0, first)
    least = _Room(MOST_ON_A_NODE, None)
    for gauge, first in zip(gauges, firsts, strict=True):
        count, cause = gauge.room(node, first, least.fitting)
        if cause is None or count > least.fitting or (cause.outcome == "rejected" and count == least.fitting):
            continue
        if cause.outcome != "unschedulable":
            raise _OrderMattersError
        if least.cause is None or (count, cause.closeness) <= (least.fitting, least.cause.closeness):
            least = _Room(count, cause)
    return least


class _Gauge:
    """One resource's room for the copies. Like nodes are counted once."""

    def __init__(self, verdicts: Verdicts, copies: Copies) -> None:
        self._resource = resource = verdicts.resource
        self._need = verdicts.need
        self._copies = copies
        self.divides = resource.copies if isinstance(resource, Dividing) else None
        self._likeness = resource.likeness if isinstance(resource, Comparing) else None
        self._known: dict[Hashable, _Room] = {}

    def first(self, node: str) -> Grant | Cause:
        """The node's answer to the first copy."""
        answer: Grant | Cause = self._resource.fit(self._need, node)
        return answer

    def room(self, node: str, first: Grant | Cause | None, most: int) -> _Room:
        """Counted no further than just past `most`."""
        if self.divides:
            return _Room(*(self.divides(self._need, node) or (most + 1, None)))
        if isinstance(first, Cause):
            return _Room(0, first)
        likeness = self._likeness(self._need, node) if self._likeness else node
        if likeness is SHARED:
            raise _OrderMattersError
        known = self._known.get(likeness)
        if known is None or (known.cause is None and known.fitting <= most):
            known = self._known[likeness] = self._fill(node, first, most + 1)
        return known

    def _fill(self, node: str, answer: Grant | Cause | None, most: int) -> _Room:
        count = 0
        while count < most and isinstance(answer, Grant):
            self._resource.reserve(self._copies[count], node, answer)
            count += 1
            answer = self._resource.fit(self._need, node)
        for number in reversed(range(count)):
            self._resource.release(self._copies[number], node)
        return _Room(count, answer if isinstance(answer, Cause) else None)
