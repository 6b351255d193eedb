"""Packing in which a bin may be split between several of its fillings.

Items that do not fit whole seldom fit that way either, so this refutes in milliseconds what filling bin by bin takes
seconds to. Where they do fit, the largest shares point to a whole packing.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from operator import add, mul, sub

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims.fillings import BinFillings, Filling, Fillings, Loads, Section
from allocator.dra.search.claims.programme import LikeBins, Programme, Share

_KEPT_PROOFS = 6
_MOST_COMBINATIONS = 20_000  # Of the fillings of a section's bins.
_MOST_JOINED = 1_000  # Of those that remain.


class FractionalPacking:
    def __init__(self, loads: Loads, fillings: Fillings, budget: Budget) -> None:
        self._loads = loads
        self._fillings = fillings
        self._budget = budget
        self._proofs: deque[list[float]] = deque(maxlen=_KEPT_PROOFS)  # The next question often fails as the last did.

    def shares(self, sections: Sequence[Section], load: int) -> list[Share] | None:
        """Those of a fractional packing, largest first. None only if there is no whole packing."""
        programme = Programme(self._loads, load, list(self._like_bins(sections, load)), self._budget)
        if any(map(programme.is_refuted_by, self._proofs)):
            return None
        proof, shares = programme.solve()
        if proof:
            self._proofs.appendleft(proof)
        return None if proof else shares

    def _like_bins(self, sections: Sequence[Section], load: int) -> Iterator[LikeBins]:
        """With the fillings to which nothing can be added, and that leave no more than the other bins could take."""
        copies = Counter(sections)
        lists = {section: self._fillings.of(section, load) for section in copies}
        sums = {key: [sum(most) for most in zip(*(each.most for each in lists[key]), strict=True)] for key in copies}
        most = {key: list(map(min, sums[key], self._fillings.limits(key))) for key in copies}
        total = [sum(map(mul, column, copies.values())) for column in zip(*most.values(), strict=True)]
        for section, count in copies.items():
            elsewhere, bins = list(map(sub, total, most[section])), lists[section]
            ample = [
                self._ample(section, each, load, map(add, elsewhere, map(sub, sums[section], each.most)))
                for each in bins
            ]
            if len(bins) > 1 and (joined := self._joined(section, ample, load, elsewhere)) is not None:
                yield LikeBins(section, range(len(bins)), count, joined)
                continue
            for place, (some, its) in enumerate(zip(ample, bins, strict=True)):
                full = [(taken, uses) for taken, uses in some if not (load - taken) & its.room_for(taken, uses)]
                yield LikeBins(section, [place], count, full)

    def _ample(self, section: Section, fillings: BinFillings, load: int, elsewhere: Iterable[int]) -> list[Filling]:
        """Those that take only from the load, and leave no more of any weight than fits elsewhere."""
        count_guards, guards = self._loads.counts.guards, self._loads.weights.guards
        offered, most = load | count_guards, self._loads.weights.capped(elsewhere)
        room, room_guards = section.room, section.shape.fields.guards
        self._budget.spend(8 + len(fillings.best_first) // 8)
        return [
            (taken, uses)
            for taken, uses in fillings.best_first
            if (rest := offered - taken) & count_guards == count_guards
            and (most - rest) & guards == guards
            and (room - uses) & room_guards == room_guards
        ]

    def _joined(
        self, section: Section, ample: list[list[Filling]], load: int, elsewhere: list[int]
    ) -> list[Filling] | None:
        """The fillings of a whole section, if there are few. Only they show how much common room must go to waste."""
        if prod(map(len, ample)) > _MOST_COMBINATIONS:
            return None
        self._budget.spend(prod(map(len, ample)) // 6)
        count_guards, room_guards = self._loads.counts.guards, section.shape.fields.guards
        left = {(load | count_guards, section.room)}
        for fillings, its in zip(ample, self._fillings.of(section, load), strict=True):
            left = {
                (rest, room - uses)
                for offered, room in left
                for taken, uses in fillings
                if (room - uses) & room_guards == room_guards
                and (rest := offered - taken) & count_guards == count_guards
                and not rest & its.room_for(taken, uses)
            }
        guards, most = self._loads.weights.guards, self._loads.weights.capped(elsewhere)
        found = {((load | count_guards) - rest, 0) for rest, _ in left if (most - rest) & guards == guards}
        return list(found) if len(found) <= _MOST_JOINED else None
