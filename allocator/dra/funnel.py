"""How many of a node's devices are left for a request after each test."""

from collections.abc import Iterator
from typing import NamedTuple

from allocator.cel import CompileError, Selector, compile_selector
from allocator.dra.causes import Funnel, Stage
from allocator.dra.layout import Layout
from allocator.dra.offers import Offer
from allocator.dra.question import Question
from allocator.dra.wishes import Wish
from allocator.model import bitset
from allocator.model.wording import short_name


class Sieve(NamedTuple):
    test: str
    label: str
    left: int  # The devices that pass it and all before it.


def clauses(wish: Wish, layout: Layout) -> list[tuple[str, Selector]]:
    """The clauses of the request's own selectors, each with the expression that it is part of."""
    found = []
    for expression in wish.criteria.expressions[len(wish.class_expressions) :]:
        try:
            found += [(expression, clause) for clause in compile_selector(expression, layout.gates).clauses]
        except CompileError:
            break
    return found


def sieves(layout: Layout, offer: Offer) -> Iterator[Sieve]:
    """Tests that cannot apply to the devices that reach them are left out."""
    wish, selection = offer.wish, offer.selection
    yield Sieve("published", "Published for the node", (1 << layout.size) - 1 & ~layout.out_of_reach)
    passed = wish.class_expressions
    yield Sieve("class", f"Of class {wish.device_class.name}", layout.select(passed)[0])
    for _, clause in clauses(wish, layout):
        passed = (*passed, clause.expression)
        yield Sieve("selector", clause.text, layout.select(passed)[0])
    left = selection.matching
    if left & bitset.union(layout.taints.values()):
        yield Sieve("taints", "Taints tolerated", left := left & ~selection.tainted)
    yield Sieve("free", "Not allocated", left := left & ~offer.held)
    if selection.matching & layout.drawing:
        yield Sieve("counters", "Counters left", left := left & ~offer.starved)
    if wish.criteria.capacity or selection.matching & (layout.shareable | offer.short_of_capacity):
        yield Sieve("capacity", f"Room for {wish.asked_capacity or 'a share'}", left & ~offer.short_of_capacity)


def funnels(question: Question) -> tuple[Funnel, ...]:
    return tuple(
        Funnel(
            question.names[claim],
            offer.wish.name,
            max(offer.count, 1),
            (
                *(Stage(test, label, left.bit_count()) for test, label, left in sieves(question.layout, offer)),
                *_constraint_stages(question, claim, offer),
            ),
        )
        for claim, offers in question.requests
        for offer in offers
    )


def _constraint_stages(question: Question, claim: int, offer: Offer) -> Iterator[Stage]:
    most = offer.usable.bit_count()
    for place in offer.wish.constraints:
        constraint = question.claims[claim].constraints[place]
        name = short_name(constraint.attribute)
        counts = [(value & offer.usable).bit_count() for value in question.layout.values(constraint.attribute)]
        if constraint.match_attribute:
            yield Stage("constraint", f"Most under one {name}", most := min(most, max(counts, default=0)))
        else:
            yield Stage("constraint", f"With different {name}", most := min(most, sum(map(bool, counts))))
