"""One pod's claims put to one node, and the node's answer."""

from functools import cached_property

from allocator.dra.offers import Offer, Request, Shelf
from allocator.dra.results import Choice
from allocator.dra.search.problem import Pick, Problem
from allocator.dra.search.solver import Answer, Solution, Unsolved, solve
from allocator.dra.wishes import ClaimWishes


class Question:
    def __init__(self, shelf: Shelf, names: tuple[str, ...], claims: tuple[ClaimWishes, ...], steps: int) -> None:
        self.shelf = shelf
        self.layout = shelf.layout
        self.names = names  # The pod's name for each claim.
        self.claims = claims
        self.steps = steps

    @cached_property
    def requests(self) -> list[Request]:
        return self.shelf.requests(self.claims)

    @cached_property
    def problem(self) -> Problem:
        return self.shelf.problem(self.claims, self.requests)

    @cached_property
    def answer(self) -> Answer:
        return solve(self.problem, self.steps)

    def offers(self) -> list[tuple[str, Offer]]:
        """Every alternative of every request, with the name of its claim."""
        return [(self.names[claim], offer) for claim, offers in self.requests for offer in offers]

    def offer_for(self, pick: Pick) -> tuple[str, Offer]:
        claim, offers = self.requests[pick.slot]
        return self.names[claim], offers[pick.option]

    def constraints(self) -> list[tuple[int, int]]:
        """For each constraint of the problem, its claim and its place in that claim."""
        return [(index, place) for index, claim in enumerate(self.claims) for place in range(len(claim.constraints))]

    def choices(self, solution: Solution) -> list[list[Choice]]:
        by_claim: list[list[Choice]] = [[] for _ in self.claims]
        for slot, option, position in solution.picks:
            claim, offers = self.requests[slot]
            by_claim[claim].append((offers[option].wish, position))
        return by_claim

    def is_impossible(self, variant: Problem, one_of: int = 1) -> bool:
        """A variant only serves to explain, so it gets a tenth of the budget, and many get a quarter between them."""
        return solve(variant, self.steps // max(10, 4 * one_of)) is Unsolved.IMPOSSIBLE
