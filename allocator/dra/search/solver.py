"""The entry to the search."""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache, partial
from typing import NamedTuple

from allocator.dra.search.budget import Budget, OutOfBudgetError
from allocator.dra.search.descent import AbortedError, NeedsBacktrackingError, first_fit, first_solution
from allocator.dra.search.problem import Pick, Problem


class Solution(NamedTuple):
    picks: tuple[Pick, ...]


class Aborted(NamedTuple):
    pick: Pick
    constraint: int | None  # None if it was a selector that failed.


class Unsolved(Enum):
    IMPOSSIBLE = auto()
    OUT_OF_BUDGET = auto()


Answer = Solution | Aborted | Unsolved


def solve(problem: Problem, steps: int) -> Answer:
    """What kube-scheduler's search would end in, given all the time it needs."""
    try:
        return _answer(partial(first_fit, problem))
    except NeedsBacktrackingError:
        return _solve_with_lookahead(problem, steps)


@lru_cache(maxsize=1024)  # Explanations pose the same variants of a problem again and again.
def _solve_with_lookahead(problem: Problem, steps: int) -> Answer:
    return _answer(partial(first_solution, problem, Budget(steps)))


def _answer(search: Callable[[], tuple[Pick, ...] | None]) -> Answer:
    try:
        picks = search()
    except OutOfBudgetError:
        return Unsolved.OUT_OF_BUDGET
    except AbortedError as error:
        return Aborted(error.pick, error.constraint)
    return Unsolved.IMPOSSIBLE if picks is None else Solution(picks)
