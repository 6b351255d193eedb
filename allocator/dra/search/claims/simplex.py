"""The first phase of the revised simplex method, for a few dozen rows and columns that the caller supplies.

It is plain Python because loading NumPy or a solver takes longer than most searches.
"""

from collections.abc import Sequence
from operator import mul
from typing import Generic, TypeVar

from allocator.dra.search.budget import Budget

TOLERANCE = 1e-7
_NOISE = 1e-11
_LEAST_AMOUNT = 0.01  # Of a column that is worth reporting.

Column = Sequence[tuple[int, int]]  # Rows, which may repeat, with amounts.
Name = TypeVar("Name")


class Simplex(Generic[Name]):
    """Looks for amounts of columns that reach the target of each row with a penalty, and pass that of no other."""

    def __init__(self, targets: Sequence[float], penalties: Sequence[float], budget: Budget) -> None:
        budget.spend(len(targets) ** 2 // 16)
        self._budget = budget
        self._slack_signs = [-1 if penalty else 1 for penalty in penalties]
        self._inverse = [[float(row == other) for other in range(len(targets))] for row in range(len(targets))]
        self._basis: list[Name | None] = [None] * len(targets)
        self._amounts = list(targets)  # Of the columns in the basis.
        self.duals = list(penalties)
        self.shortfall: float = sum(map(mul, targets, penalties))  # Each unit that is missing costs its row's penalty.

    def solution(self) -> list[tuple[float, Name]]:
        pairs = zip(self._amounts, self._basis, strict=True)
        return [(amount, name) for amount, name in pairs if name is not None and amount > _LEAST_AMOUNT]

    def improve(self, candidates: dict[Name, Column]) -> bool:
        """Brings in slacks and the best candidates while they lower the shortfall. False if it can get no further."""
        has_improved = False
        while self.shortfall > TOLERANCE:
            self._budget.spend(3 + len(candidates) // 2)
            gains = list(map(mul, self.duals, self._slack_signs))
            row = gains.index(max(gains))
            name: Name | None = None
            column: Column = [(row, self._slack_signs[row])]
            if gains[row] <= TOLERANCE and candidates:
                name = max(candidates, key=lambda each: self._gain(candidates[each]))
                column = candidates.pop(name)
            if self._gain(column) <= TOLERANCE or not self._enter(name, column):
                break
            has_improved = True
        return has_improved

    def _gain(self, column: Column) -> float:
        duals = self.duals
        return sum([duals[row] * amount for row, amount in column])

    def _enter(self, name: Name | None, column: Column) -> bool:
        """False if rounding errors have left no column that could give way."""
        amounts, gain = self._amounts, self._gain(column)
        parts = [self._inverse[row] if by == 1 else [by * each for each in self._inverse[row]] for row, by in column]
        rates = [(at, rate) for at, rate in enumerate(map(sum, zip(*parts, strict=True))) if abs(rate) > TOLERANCE]
        self._budget.spend(6 + len(amounts) // 3 + len(amounts) * len(rates) // 64)
        ratios = [(amounts[at] / rate, at, rate) for at, rate in rates if rate > 0]
        if not ratios:
            return False
        _, leaving, pivot = min(ratios)
        for vector in (*self._inverse, amounts):
            if abs(factor := vector[leaving] / pivot) > _NOISE:
                for at, rate in rates:
                    vector[at] -= factor * rate
            vector[leaving] = factor
        self.duals = [dual - gain * vector[leaving] for dual, vector in zip(self.duals, self._inverse, strict=True)]
        self.shortfall -= gain * amounts[leaving]
        self._basis[leaving] = name
        return True
