"""The ways to settle one packing, from the cheapest on.

Filling bin by bin is quickest for most, and is given a short try. Then the last packing is repaired. Then a fractional
packing either refutes the load or is rounded, in turns with ever longer tries, of which the last is exhaustive.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from operator import add

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims.completion import BinCompletion, GaveUpError, Packed
from allocator.dra.search.claims.fillings import Fillings, Loads, Section
from allocator.dra.search.claims.fractional import FractionalPacking
from allocator.dra.search.claims.programme import Share

# In steps of the budget. A fractional packing takes a few thousand.
_REPAIR_TRY, _SHORT_TRY, _LONG_TRY = 400, 1_000, 4_000


class Strategy:
    def __init__(self, loads: Loads, budget: Budget) -> None:
        self._loads = loads
        self._budget = budget
        fillings = Fillings(loads, budget)
        self._completion = BinCompletion(loads, fillings, budget)
        self._fractional = FractionalPacking(loads, fillings, budget)
        self._last: list[tuple[Section, int]] = []  # The last packing that was found.

    def fits(self, sections: Sequence[Section], load: int, offered: int) -> bool:
        """`offered` covers the load, and those of related calls."""
        try:
            packed = self._completion.pack(sections, load, offered, _SHORT_TRY)
        except GaveUpError:
            packed = self._repaired(sections, load, offered) or self._guided(sections, load, offered)
        if packed is not None:
            self._last = list(zip(sections, packed, strict=True))
        return packed is not None

    def _repaired(self, sections: Sequence[Section], load: int, offered: int) -> Packed | None:
        """The last packing, with the changed sections packed anew, and then ever more. None proves nothing."""
        kept: dict[int, int] = {}
        for section, its_load in self._last:
            at = next((at for at, each in enumerate(sections) if each == section and at not in kept), None)
            if at is not None and self._loads.counts.covers(load, its_load):
                kept[at] = its_load
                load -= its_load
        self._budget.spend(2 * len(sections))
        with suppress(GaveUpError):
            while kept:
                rest = [section for at, section in enumerate(sections) if at not in kept]
                if (packed := self._completion.pack(rest, load, offered, _REPAIR_TRY)) is not None:
                    loads = iter(packed)
                    return [kept[at] if at in kept else next(loads) for at in range(len(sections))]
                for at in sorted(kept, key=lambda at: self._loads.weights.get(kept[at], 0))[:2]:  # The least urgent.
                    load += kept.pop(at)
        return None

    def _guided(self, sections: Sequence[Section], load: int, offered: int) -> Packed | None:
        shares = self._fractional.shares(sections, load)
        if shares is None:
            return None
        for turn in range(len(shares)):
            if packed := self._rounded(list(sections), load, offered, shares[turn:]):
                return packed
            with suppress(GaveUpError):
                return self._completion.pack(sections, load, offered, _LONG_TRY * 1.25**turn)
        return self._completion.pack(sections, load, offered, math.inf)

    def _rounded(self, sections: list[Section], load: int, offered: int, shares: list[Share] | None) -> Packed | None:
        """Gives bins the fillings of the largest shares, until the rest is easy. None proves nothing."""
        given = [0] * len(sections)
        while shares:
            before = list(sections)
            for rank, (amount, bins, (taken, uses)) in enumerate(shares):
                like = [at for at, section in enumerate(before) if section == bins.section]
                still_open = [at for at in like if any(sections[at].yields[place] for place in bins.places)]
                for at in still_open[: int(amount + 0.01) or int(rank == 0)]:
                    shape, room, yields = sections[at]
                    if self._loads.counts.covers(load, taken) and shape.fields.covers(room, uses):
                        closed = tuple(0 if place in bins.places else each for place, each in enumerate(yields))
                        sections[at] = Section(shape, room - uses, closed)
                        given[at] += taken
                        load -= taken
            try:
                packed = self._completion.pack(sections, load, offered, _SHORT_TRY)
            except GaveUpError:
                shares = self._fractional.shares(sections, load)
            else:
                return packed and list(map(add, given, packed))
        return None
