"""Would kube-scheduler give up on this node, and would another order of the requests help?"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from allocator.dra.question import Question
from allocator.dra.search import relaxations
from allocator.dra.search.effort import TIMEOUT_SECONDS, Scan, scheduler_seconds
from allocator.dra.search.problem import Problem
from allocator.dra.search.solver import Aborted, Solution, Unsolved, solve
from allocator.model import bitset
from allocator.model.report import Notice
from allocator.model.wording import listed


def seconds(question: Question) -> float:
    """An estimate of what the scheduler's search costs on this node."""
    answer = question.answer
    if isinstance(answer, Aborted):
        return 0
    if answer is Unsolved.OUT_OF_BUDGET:
        return float("inf")  # It takes every step that we took, and many more.
    picks = answer.picks if isinstance(answer, Solution) else None
    return scheduler_seconds(question.problem, picks, _scan(question, range(len(question.requests))))


def _scan(question: Question, order: Iterable[int]) -> Scan:
    matching = [[offer.selection.matching for offer in question.requests[slot].offers] for slot in order]
    return Scan(question.layout.size, bitset.union(offer.held for _, offer in question.offers()), matching)


def times_out(question: Question) -> bool:
    return seconds(question) > TIMEOUT_SECONDS


def timeout_warning(question: Question) -> Notice | None:
    if not times_out(question):
        return None
    message = (
        f"These devices fit on {question.layout.node.name}, but kube-scheduler tries combinations one by one and "
        f"would pass its {TIMEOUT_SECONDS} s limit before it reached them, so the pod would not be placed there."
    )
    if order := _quicker_order(question):
        requests = [question.requests[slot] for slot in order]
        names = [offers[0].wish.request for _, offers in requests]
        if len(question.claims) > 1:
            names = [
                f"{name} (claim {question.names[claim]})" for name, (claim, _) in zip(names, requests, strict=True)
            ]
        message += f" Reorder the requests to avoid that: {listed(names, len(names))}."
    return Notice("scheduler_timeout", message)


def _quicker_order(question: Question) -> list[int] | None:
    for order in _likely_orders(question.problem):
        problem = relaxations.only_slots(question.problem, order)
        answer = solve(problem, question.steps // 10)
        if isinstance(answer, Solution) and scheduler_seconds(problem, answer.picks, _scan(question, order)) < 1:
            return order
    return None


def _likely_orders(problem: Problem) -> Iterator[list[int]]:
    """The requests with the least choice first, then the largest shares first, then simply backwards."""
    indices = range(len(problem.slots))
    options = [slot.options[0] for slot in problem.slots]
    for urgency in (
        [option.usable.bit_count() / max(option.count, 1) for option in options],
        [option.usable.bit_count() for option in options],
        [-max((sum(cost) for _, cost in option.costs), default=0) for option in options],
        [-index for index in indices],
    ):
        claims = [
            sorted(slots, key=urgency.__getitem__) for _, slots in groupby(indices, lambda i: problem.slots[i].claim)
        ]
        order = [slot for slots in sorted(claims, key=lambda slots: urgency[slots[0]]) for slot in slots]
        if order != list(indices):
            yield order
