"""A node's verdict on a question: a solution, or a cause that is quick to find."""

from operator import attrgetter
from typing import TypedDict

from msgspec.structs import replace

from allocator.cel import CompileError, compile_selector
from allocator.dra import causes, clashes, faults
from allocator.dra.offers import Offer
from allocator.dra.pools import Pools
from allocator.dra.question import Question
from allocator.dra.search import relaxations
from allocator.dra.search.solver import Aborted, Solution, Unsolved
from allocator.model import bitset
from allocator.model.causes import Cause, Closeness
from allocator.model.claims import MAX_RESULTS

_NEARNESS = attrgetter("nearness")


class _About(TypedDict):
    """The fields that every shortage has."""

    claim: str
    request: str
    noun: str
    wanted: int


def verdict(question: Question, pools: Pools) -> Solution | Cause:
    """Counts each request's devices first, and searches only if all have enough or an error could come sooner."""
    may_raise = False
    for claim, offer in question.offers():
        if offer.wish.wants_all and (error := _error_of_all(question, claim, offer, pools)):
            return error
        if offer.selection.failing or offer.wish.wants_all:
            may_raise = True
    short: list[int] = []  # The slots of which no alternative has enough devices.
    sizes = [0] * len(question.claims)  # The fewest results of each claim.
    for slot, (index, offers) in enumerate(question.requests):
        sizes[index] += min([offer.count for offer in offers], default=0)
        if not any(offer.has_enough for offer in offers):
            short.append(slot)
    if sizes and max(sizes) > MAX_RESULTS:
        return faults.TooManyResults(claim=question.names[sizes.index(max(sizes))], wanted=max(sizes))
    answer = question.answer if may_raise or not short else Unsolved.IMPOSSIBLE
    if isinstance(answer, Solution):
        return answer
    if isinstance(answer, Aborted):
        return _abort(question, answer)
    if answer is Unsolved.OUT_OF_BUDGET:
        return causes.OutOfBudget(wanted=sum(sizes))
    if short:
        return min((_closest_shortage(question, slot) for slot in short), key=_NEARNESS)
    return _clash(question, sum(sizes))


def _error_of_all(question: Question, claim: str, offer: Offer, pools: Pools) -> Cause | None:
    if pool := pools.unsettled(question.layout.pools):
        return faults.PoolUnsettled(claim=claim, request=offer.wish.name, pool=str(pool), problem=pool.problem)
    if offer.selection.failing:
        return _selector_error(question, claim, offer, bitset.lowest(offer.selection.failing))
    return None


def _abort(question: Question, aborted: Aborted) -> Cause:
    name, offer = question.offer_for(aborted.pick)
    if aborted.constraint is None:
        return _selector_error(question, name, offer, aborted.pick.position)
    claim, place = question.constraints()[aborted.constraint]
    attribute = question.claims[claim].constraints[place].attribute
    _, device = question.layout.locate(aborted.pick.position)
    return faults.AllBreaksConstraint(
        claim=name, request=offer.wish.name, constraint=place, attribute=attribute, device=device.name
    )


def _selector_error(question: Question, claim: str, offer: Offer, position: int) -> Cause:
    wish, layout = offer.wish, question.layout
    expressions = wish.criteria.expressions
    index = next(i for i in range(len(expressions)) if layout.select(expressions[: i + 1])[1] >> position & 1)
    segment, device = layout.locate(position)
    cause = faults.SelectorFails(
        claim=claim,
        request=wish.name,
        device_class=wish.device_class.name if index < len(wish.class_expressions) else "",
        expression=expressions[index],
        error="",
    )
    try:
        failure = compile_selector(cause.expression, layout.gates).failure(segment.listing.driver, device)
    except CompileError as error:
        return replace(cause, error=str(error))
    missing = f"{failure.domain}/{failure.key}" if failure.key else ""
    return replace(cause, error=str(failure), device=device.name, missing=missing)


def _closest_shortage(question: Question, slot: int) -> Cause:
    claim, offers = question.requests[slot]
    if len(offers) == 1:
        return _shortage(question, question.names[claim], offers[0])
    return max((_shortage(question, question.names[claim], offer) for offer in offers), key=_NEARNESS)


def _shortage(question: Question, claim: str, offer: Offer) -> Cause:
    """The first test after which too few devices are left."""
    wish, selection = offer.wish, offer.selection
    wanted = max(offer.count, 1)
    about = _About(claim=claim, request=wish.name, noun=wish.noun, wanted=wanted)
    matching = selection.matching.bit_count()
    suitable = offer.listed if wish.wants_all and offer.listed else selection.matching
    free = suitable & ~offer.held
    for pool in question.layout.unusable_pools if free.bit_count() < wanted else ():
        if any(part.listing.select(wish.criteria.expressions)[0] for part in pool.parts):
            return causes.PoolUnusable(**about, driver=pool.key[0], status=pool.status, problem=pool.problem)
    if not matching:
        of_class = bool(question.layout.select(wish.class_expressions)[0])
        closeness = Closeness.TOO_SMALL if of_class else Closeness.NO_SUCH_HARDWARE
        return causes.NothingMatches(
            **about, closeness=closeness, device_class=wish.device_class.name, of_class=of_class
        )
    if matching < wanted:
        return causes.NotEnoughFree(**about, closeness=Closeness.TOO_SMALL, available=matching, matching=matching)
    if (large_enough := (selection.matching & ~selection.too_small).bit_count()) < wanted:
        return causes.CapacityExhausted(
            **about, closeness=Closeness.TOO_SMALL, available=large_enough, free=matching, asked=wish.asked_capacity
        )
    suitable &= ~selection.too_small
    free &= suitable
    if free.bit_count() < wanted:
        return causes.NotEnoughFree(**about, available=free.bit_count(), matching=suitable.bit_count())
    untainted = free & ~selection.tainted
    if untainted.bit_count() < wanted:
        return causes.Tainted(**about, available=untainted.bit_count(), free=free.bit_count())
    payable = untainted & ~offer.starved
    if payable.bit_count() < wanted:
        return causes.CountersExhausted(**about, available=payable.bit_count(), free=untainted.bit_count())
    return causes.CapacityExhausted(
        **about,
        closeness=Closeness.BLOCKED,
        available=offer.usable.bit_count(),
        free=payable.bit_count(),
        asked=wish.asked_capacity,
    )


def _clash(question: Question, wanted: int) -> Cause:
    """Every request has enough devices. Lift one kind of rule after another to find the kind that is in the way."""
    problem = question.problem
    plain = relaxations.only_constraints(problem, ())
    if problem.constraints and not question.is_impossible(plain):
        return min((constraint_cause(question, index) for index in range(len(problem.constraints))), key=_NEARNESS)
    roomy = relaxations.without_capacity(plain)
    if problem.shareable and not question.is_impossible(roomy):
        return clashes.CapacityClash(wanted=wanted)
    if problem.counters.drawing and not question.is_impossible(relaxations.without_counters(roomy)):
        return clashes.CountersClash(wanted=wanted)
    usable = bitset.union(offer.usable for _, offer in question.offers())
    return clashes.RequestsClash(wanted=wanted, available=min(wanted - 1, usable.bit_count()))


def covered_offers(question: Question, constraint: int) -> list[Offer]:
    """Of each request that the constraint covers, the smallest alternative that has enough devices."""
    claim, place = question.constraints()[constraint]
    covered = (
        [offer for offer in offers if place in offer.wish.constraints and offer.has_enough]
        for its_claim, offers in question.requests
        if its_claim == claim
    )
    return [min(offers, key=lambda offer: offer.count) for offers in covered if offers]


def constraint_cause(question: Question, constraint: int) -> clashes.ConstraintUnmet:
    claim, place = question.constraints()[constraint]
    rule = question.problem.constraints[constraint]
    offers = covered_offers(question, constraint)
    demands = [(offer.usable, offer.count) for offer in offers]
    wanted = sum(count for _, count in demands) or 1
    if rule.distinct:
        usable = bitset.union(devices for devices, _ in demands)
        available = sum(1 for value in rule.values if value & usable)
    else:
        within = (
            sum([min(count, (devices & value).bit_count()) for devices, count in demands]) for value in rule.values
        )
        available = max(within, default=0)
    return clashes.ConstraintUnmet(
        claim=question.names[claim],
        request=offers[0].wish.name if offers else "",
        noun=offers[0].wish.noun if len(offers) == 1 else "device",
        wanted=wanted,
        available=min(available, wanted) if offers else wanted,
        constraint=place,
        attribute=question.claims[claim].constraints[place].attribute,
        distinct=rule.distinct,
    )
