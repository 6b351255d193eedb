"""One claim put to one node: the devices that it takes, those that it passes over, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from allocator.dra import DeviceResource
from allocator.dra.funnel import sieves
from allocator.dra.ordering import Ordering
from allocator.dra.question import Question
from allocator.dra.search.problem import Pick, State
from allocator.dra.search.solver import Solution
from allocator.model import bitset
from allocator.model.causes import Cause
from allocator.model.claims import ClaimSpec, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.meta import Metadata
from allocator.model.pods import Pod, PodClaim, PodSpec

_NAME = "traced claim"  # No real one has a space in its name.
_REASONS = {"taints": "tainted", "free": "allocated", "counters": "out of counters", "capacity": "too little capacity"}
_PAST_THE_SIEVES = 1000


class Mark(NamedTuple):
    """What the search did with a device."""

    taken: bool
    why: str = ""


class Trace(NamedTuple):
    marks: dict[tuple[str, str, str], Mark]  # By driver, pool and device.
    failure: str = ""  # Why the claim does not fit.

    @property
    def taken(self) -> list[str]:
        return [device for (_, _, device), mark in self.marks.items() if mark.taken]

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return Counter(mark.why for mark in self.marks.values() if not mark.taken).most_common()


class _Miss(NamedTuple):
    depth: int  # How many tests the devices passed first.
    why: str
    devices: int


def trace_claim(cluster: Cluster, node: str, spec: ClaimSpec, ordering: Ordering) -> Trace:
    devices = DeviceResource(cluster, FeatureGates(), ordering=ordering)
    devices.define(ResourceClaim(metadata=Metadata(_NAME), spec=spec))
    need = devices.need(Pod(metadata=Metadata(_NAME), spec=PodSpec(resource_claims=(PodClaim("claim", _NAME),))))
    assert need is not None
    if isinstance(need, Cause):
        return Trace({}, need.sentence(""))
    question, grant = devices.question(need, node), devices.fit(need, node)
    assert isinstance(question, Question)  # Only an allocated claim is tied to nodes.
    if isinstance(grant, Cause):
        return Trace(_marks(question, (), ordering), devices.explain(need, node).sentence(node))
    assert isinstance(question.answer, Solution)
    return Trace(_marks(question, ordering.refine(question, question.answer).picks, ordering))


def _marks(question: Question, picks: Sequence[Pick], ordering: Ordering) -> dict[tuple[str, str, str], Mark]:
    """A device that several requests pass over gets the reason of the one that it came closest to serving."""
    marks = {pick.position: Mark(True, f"for {question.offer_for(pick)[1].wish.name}") for pick in picks}
    marked = bitset.from_members(marks)
    for _, why, devices in sorted(_misses(question, picks, ordering), key=lambda miss: -miss.depth):
        marks |= dict.fromkeys(bitset.members(devices & ~marked), Mark(False, why))
        marked |= devices
    located = ((question.layout.locate(position), mark) for position, mark in marks.items())
    return {(*segment.pool.key, device.name): mark for (segment, device), mark in located}


def _misses(question: Question, picks: Sequence[Pick], ordering: Ordering) -> Iterator[_Miss]:
    several = len(question.offers()) > 1
    state = question.problem.start()
    for slot, (_, offers) in enumerate(question.requests):
        own = [pick for pick in picks if pick.slot == slot]
        for choice, offer in enumerate(offers[: own[0].option + 1] if own else offers):
            is_granted = bool(own) and choice == own[0].option
            stops_early = is_granted and not (ordering.follows_occupancy or offer.wish.wants_all)
            reached = (2 << own[-1].position) - 1 if stops_early else -1
            misses = list(_sieved(question, slot, choice))
            if is_granted:
                misses += _skipped(question, state, own, ordering)
            else:
                misses.append(_Miss(_PAST_THE_SIEVES - 1, "suits, but the request cannot be met", offer.usable))
            prefix = f"{offer.wish.name}: " if several else ""
            yield from (_Miss(depth, prefix + why, devices & reached) for depth, why, devices in misses)
        for pick in own:
            state = question.problem.take(state, pick) or state


def _sieved(question: Question, slot: int, choice: int) -> Iterator[_Miss]:
    """Pools that have no device of the request's class are left unmarked."""
    layout, offer = question.layout, question.requests[slot].offers[choice]
    published, *tests = sieves(layout, offer)
    pools = {pool for start, listing, _, pool in layout.segments if tests[0].left >> start & listing.everything}
    left = published.left & sum(each.listing.everything << each.start for each in layout.segments if each.pool in pools)
    yield _Miss(len(tests), "a selector raises an error on it", left & offer.selection.failing)
    for depth, (test, label, passing) in enumerate(tests):
        why = {"class": f"not of class {offer.wish.device_class.name}", "selector": f"fails {label}"} | _REASONS
        yield _Miss(depth, why.get(test, f"not {label.lower()}"), left & ~passing)
        left &= passing


def _skipped(question: Question, state: State, own: list[Pick], ordering: Ordering) -> Iterator[_Miss]:
    """The usable devices, each judged as things stood when the search came to it."""
    problem = question.problem
    option = problem.slots[own[0].slot].options[own[0].option]
    ahead = option.usable
    for pick in own:
        passed = ahead if ordering.follows_occupancy else ahead & (1 << pick.position) - 1
        allowed = passed & state.allowed(option)
        short = bitset.from_members(
            position
            for position in bitset.members(allowed & (problem.counters.drawing | problem.shareable))
            if problem.take(state, pick._replace(position=position)) is None
        )
        yield _Miss(_PAST_THE_SIEVES, "breaks a constraint", passed & ~allowed)
        yield _Miss(_PAST_THE_SIEVES, "no room beside the devices taken", short)
        why = "fits, but less well" if ordering.follows_occupancy else "leaves no way to meet the rest of the claim"
        yield _Miss(_PAST_THE_SIEVES, why, allowed & ~short)
        ahead &= ~passed
        state = problem.take(state, pick) or state
