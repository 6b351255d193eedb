"""The details of a cause that are worth working out only for the nodes that a report shows."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from allocator.dra import causes, clashes, faults
from allocator.dra.diagnosis import constraint_cause, covered_offers
from allocator.dra.funnel import funnels
from allocator.dra.layout import Layout
from allocator.dra.misses import explain_failure, explain_no_match
from allocator.dra.offers import Offer
from allocator.dra.question import Question
from allocator.dra.search import relaxations
from allocator.dra.timeouts import times_out
from allocator.model import bitset
from allocator.model.causes import Cause, Closeness
from allocator.model.quantity import Quantity
from allocator.model.selectors import untolerated
from allocator.model.wording import listed, short_name

_MOST_VALUES = 64


def explain(cause: Cause, question: Question, everywhere: Callable[[], Sequence[Layout]]) -> Cause:
    if isinstance(cause, faults.SelectorFails):
        return explain_failure(cause, _offer_of(cause.claim, cause.request, question).wish, question.layout)
    if not isinstance(cause, causes.DeviceCause):
        return cause
    if isinstance(cause, clashes.RequestsClash):
        cause = _explain_clash(cause, question)
    elif cause.request:
        cause = _explain_shortage(cause, question, everywhere)
    return replace(cause, funnels=funnels(question), times_out=cause.outcome != "undecided" and times_out(question))


def _offer_of(claim: str, request: str, question: Question) -> Offer:
    return next(offer for name, offer in question.offers() if (name, offer.wish.name) == (claim, request))


def _explain_shortage(
    cause: causes.DeviceCause, question: Question, everywhere: Callable[[], Sequence[Layout]]
) -> causes.DeviceCause:
    layout, offer = question.layout, _offer_of(cause.claim, cause.request, question)
    cause = replace(cause, conflict=(f"request {offer.wish.request}",))
    free = offer.selection.matching & ~offer.held
    if isinstance(cause, causes.NothingMatches):
        return explain_no_match(cause, offer.wish, layout, everywhere())
    if isinstance(cause, causes.Tainted):
        tainted = free & offer.selection.tainted & ~offer.selection.too_small
        present = [taint for taint, devices in layout.taints.items() if devices & tainted]
        taints = dict.fromkeys(replace(t, time_added=None) for t in untolerated(present, offer.wish.spec.tolerations))
        names = tuple(layout.locate(position)[1].name for position in bitset.members(tainted))
        return replace(cause, devices=names, taints=tuple(taints))
    if isinstance(cause, causes.CountersExhausted):
        return _with_short_counters(cause, question, free & offer.starved & ~offer.selection.tainted)
    if isinstance(cause, causes.CapacityExhausted):
        lacking = offer.selection.matching & offer.short_of_capacity
        return replace(
            cause, most=_most_capacity(question, offer, lacking, idle=cause.closeness == Closeness.TOO_SMALL)
        )
    return cause


def _with_short_counters(cause: causes.CountersExhausted, question: Question, starved: int) -> causes.CountersExhausted:
    layout, occupancy = question.layout, question.shelf.occupancy
    if starved & occupancy.overdrawn:
        return replace(cause, overdrawn=True)
    draws = {layout.counters.draws[position] for position in bitset.members(starved & layout.counters.drawing)}
    left = occupancy.left & ~layout.counters.guards
    fields = [field for pool in layout.pool_counters.values() for field in pool.fields]
    short = [field for field in fields if any(draw & field.bits > left & field.bits for draw in draws)]
    return replace(
        cause,
        counter_sets=tuple(sorted({field.counter_set for field in short})),
        counters=tuple(sorted({field.name for field in short})),
    )


def _most_capacity(question: Question, offer: Offer, devices: int, *, idle: bool) -> str:
    shares = {} if idle else question.shelf.occupancy.shares
    most: dict[str, Quantity] = {}
    for members, capacity in question.layout.capacity_groups(devices):
        for name in capacity.keys() & (dict(offer.wish.criteria.capacity) or capacity).keys():
            offered = capacity[name]
            used = min(shares[at][name] if at in shares else 0 for at in bitset.members(members))
            room = Quantity(offered.value.nanos - used, offered.value.binary)
            room = min(room, offered.largest_request) if idle else room
            most[name] = max(most.get(name, room), room)
    return listed([f"{amount} {short_name(name)}" for name, amount in sorted(most.items())])


def _smallest_conflict(question: Question, with_constraints: bool) -> tuple[list[int], list[int]]:
    """Slots and constraints that cannot all be met, of which none can be left out."""
    problem = question.problem
    slots = list(range(len(problem.slots)))
    constraints = list(range(len(problem.constraints))) if with_constraints else []
    variants = len(slots) + len(constraints)
    for kept in (constraints, slots):
        for member in kept[::-1]:
            place = kept.index(member)
            del kept[place]
            without_it = relaxations.only_slots(relaxations.only_constraints(problem, constraints), slots)
            if not question.is_impossible(without_it, one_of=variants):
                kept.insert(place, member)
    return slots, constraints


def _explain_clash(cause: clashes.RequestsClash, question: Question) -> clashes.RequestsClash:
    slots, constraints = _smallest_conflict(question, isinstance(cause, clashes.ConstraintUnmet))
    places = [question.constraints()[index] for index in constraints]
    rules = [str(question.claims[claim].constraints[place]) for claim, place in places]
    offers = [min(question.requests[slot].offers, key=lambda offer: offer.count) for slot in slots]
    conflict = (*(f"request {offer.wish.request}" for offer in offers), *rules)
    if constraints:
        unmet = [constraint_cause(question, index) for index in constraints]
        worst = min(range(len(unmet)), key=lambda place: unmet[place].available / unmet[place].wanted)
        also = (*rules[:worst], *rules[worst + 1 :])
        return replace(_with_values(unmet[worst], question, constraints[worst]), conflict=conflict, also=also)
    usable = bitset.union(offer.usable for slot in slots for offer in question.requests[slot].offers)
    return replace(
        cause,
        claim=question.names[question.requests[slots[-1]].claim],
        request=offers[-1].wish.name,
        wanted=sum(offer.count for offer in offers),
        available=usable.bit_count() if cause.available else 0,
        conflict=conflict,
        supplies=tuple(map(_supply, offers)),
    )


def _supply(offer: Offer, values: Sequence[int] = ()) -> clashes.Supply:
    by_value = tuple((offer.usable & value).bit_count() for value in values)
    return clashes.Supply(offer.wish.name, offer.wish.noun, offer.count, offer.usable.bit_count(), by_value)


def _with_values(cause: clashes.ConstraintUnmet, question: Question, constraint: int) -> clashes.ConstraintUnmet:
    offers = covered_offers(question, constraint)

    def served(devices: int) -> int:
        return sum(min(offer.count, (offer.usable & devices).bit_count()) for offer in offers)

    values = [(str(value), devices) for (_, value), devices in question.layout.by_value(cause.attribute).items()]
    best = sorted((value for value in values if served(value[1])), key=lambda value: -served(value[1]))[:_MOST_VALUES]
    supplies = tuple(_supply(offer, [devices for _, devices in best]) for offer in offers)
    return replace(cause, values=tuple(name for name, _ in best), supplies=supplies)
