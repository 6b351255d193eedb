"""The linear programme that asks for amounts of fillings which cover a load.

If there are none, it ends with a price for each type at which the items are worth more than all the bins can hold.
That sum is checked afresh, so the rounding errors of the simplex method can cost time but never a solution.
"""

from collections.abc import Sequence
from heapq import nlargest
from operator import add, itemgetter, mul
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims.fillings import Filling, Loads, Section
from allocator.dra.search.claims.simplex import TOLERANCE, Column, Simplex

_MOST_ROWS = 160  # A pivot costs their square.
_CANDIDATES = 12  # Fillings that are tried between two looks at all of them.
_MARGIN = 1e-6  # Far above the rounding error of a sum of prices.


class LikeBins(NamedTuple):
    """One bin, or all bins together, of each of some like sections."""

    section: Section
    places: Sequence[int]  # Of the bins in the section.
    copies: int
    fillings: list[Filling]


class Share(NamedTuple):
    amount: float  # How many of the bins get the filling.
    bins: LikeBins
    filling: Filling


class Programme:
    """It has a row for each type, then one for each set of like bins, then one for each field of a common room.

    The dual value of a row is the *price* of an item, or the *rent* of a bin or of a unit of room.
    """

    def __init__(self, loads: Loads, load: int, bins: Sequence[LikeBins], budget: Budget) -> None:
        self._loads = loads
        self._bins = bins = [each for each in bins if each.fillings]
        self._budget = budget
        self._size = sum(8 + len(each.fillings) for each in bins)
        budget.spend(self._size)
        self._wanted = loads.counts.unpack(load)
        self._rows = {type_: row for row, type_ in enumerate(t for t, count in enumerate(self._wanted) if count)}
        self._targets = [*filter(None, self._wanted), *(each.copies for each in bins)]
        self._first_room = len(self._targets)
        self._room_rows: dict[tuple[Section, int], int] = {}
        self._uses = [{uses: self._room_column(each, uses) for uses in {u for _, u in each.fillings}} for each in bins]
        # These pick the prices of a filling's items. The last price is 0, and makes the result a tuple in any case.
        self._pickers = [[itemgetter(-1, -1, *loads.items(taken)) for taken, _ in each.fillings] for each in bins]

    def is_refuted_by(self, prices: list[float]) -> bool:
        rents = [0.0] * len(self._targets)
        return self._exceeds(prices, rents, self._values(prices, rents))

    def solve(self) -> tuple[list[float] | None, list[Share]]:
        """Prices that prove it impossible, or else the shares that it found, largest first."""
        types, rows = len(self._rows), len(self._targets)
        if rows > _MOST_ROWS:
            return None, []
        # Loosening each row by a different trifle avoids ties, in which the method can stall.
        trifles = [(1 + row * 0.618 % 1) * (-1e-5 if row < types else 1e-5) for row in range(rows)]
        urgencies = [self._loads.weights_of[type_][0] for type_ in self._rows]
        penalties = [0.1 + urgency / (max(urgencies) or 1) for urgency in urgencies] + [0] * (rows - types)
        simplex: Simplex[tuple[int, int]] = Simplex(list(map(add, self._targets, trifles)), penalties, self._budget)
        while simplex.shortfall > TOLERANCE:
            prices = [0.0] * (len(self._wanted) + 1)
            for type_, row in self._rows.items():
                prices[type_] = max(simplex.duals[row], 0)
            rents = [max(-dual, 0) for dual in simplex.duals]
            values = self._values(prices, rents)
            if self._exceeds(prices, rents, values):
                return prices, []
            if not simplex.improve(self._candidates(values, rents)):
                break
        chosen = sorted(simplex.solution(), reverse=True)
        return None, [Share(amount, self._bins[at], self._bins[at].fillings[index]) for amount, (at, index) in chosen]

    def _room_column(self, bins: LikeBins, uses: int) -> Column:
        fields, column = bins.section.shape.fields, []
        for axis, amount in enumerate(fields.unpack(uses) if uses else ()):
            if amount:
                row = self._room_rows.setdefault((bins.section, axis), len(self._targets))
                if row == len(self._targets):
                    self._targets.append(bins.copies * fields.get(bins.section.room, axis))
                column.append((row, amount))
        return column

    def _values(self, prices: list[float], rents: list[float]) -> list[list[float]]:
        """Of each filling: the prices of its items, less the rent of the common room that it uses."""
        self._budget.spend(self._size // 4)
        values = []
        for bins, pickers, columns in zip(self._bins, self._pickers, self._uses, strict=True):
            worth = [sum(pick(prices)) for pick in pickers]
            if any(columns):
                rent = {uses: sum([rents[row] * amount for row, amount in each]) for uses, each in columns.items()}
                worth = [value - rent[uses] for value, (_, uses) in zip(worth, bins.fillings, strict=True)]
            values.append(worth)
        return values

    def _exceeds(self, prices: list[float], rents: list[float], values: list[list[float]]) -> bool:
        held = sum(bins.copies * max(0, *worth) for bins, worth in zip(self._bins, values, strict=True))
        held += sum(map(mul, rents[self._first_room :], self._targets[self._first_room :]))
        return bool(sum(map(mul, prices, self._wanted)) > (held + _MARGIN) * (1 + _MARGIN))

    def _candidates(self, values: list[list[float]], rents: list[float]) -> dict[tuple[int, int], Column]:
        """The fillings that are worth the most above their bin's rent, by the index of the bins and of the filling."""
        found: dict[tuple[int, int], Column] = {}
        for at, (bins, worth) in enumerate(zip(self._bins, values, strict=True)):
            row = len(self._rows) + at
            for index in nlargest(1 + _CANDIDATES // len(values), range(len(worth)), key=worth.__getitem__):
                if worth[index] > rents[row] + TOLERANCE:
                    taken, uses = bins.fillings[index]
                    items = [(self._rows[type_], 1) for type_ in self._loads.items(taken)]
                    found[at, index] = [*items, (row, 1), *self._uses[at][uses]]
        self._budget.spend(3 * len(found) + self._size // 16)
        return found
