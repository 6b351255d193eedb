"""Bin packing that fills one bin at a time, and only in ways that leave no room for another item.

Items of one type are counted, not told apart, and so are like bins. What is found out about the items and the bins that
are left then holds for the whole search.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims.fillings import BinFillings, Filling, Fillings, Loads, Section

Packed = list[int]  # The load that each section takes.


class GaveUpError(Exception):
    """The steps allowed for one attempt did not settle it."""


@dataclass(eq=False, slots=True)
class _Step:
    """A bin, with all those that follow it."""

    section: Section
    place: int  # Of the bin in the section.
    fillings: BinFillings
    sections_are_alike: bool  # This one and all that follow.
    most: list[int]  # Of each weight, in this bin and those that follow.
    most_after: int  # The same without this bin, packed, with guards.
    following: "_Step | None"
    known: dict[tuple[int, int, int], Filling | None] = field(default_factory=dict)  # The one that works, if any.


class BinCompletion:
    def __init__(self, loads: Loads, fillings: Fillings, budget: Budget) -> None:
        self._loads = loads
        self._fillings = fillings
        self._budget = budget
        self._steps: dict[tuple[Section, tuple[BinFillings, ...], _Step | None], _Step] = {}
        self._steps_left = 0.0

    def pack(self, sections: Sequence[Section], load: int, offered: int, steps: float) -> Packed | None:
        """None if there is no packing. `offered` covers the load, and those of related calls.

        It gives up after so many steps, but keeps what it has found out for the next call.
        """
        packed = [0] * len(sections)
        if not load:
            return packed
        step, self._steps_left = self._chain(sections, offered), steps
        if step is None or not self._fill(step, load, 0, 0):
            return None
        places: dict[Section, list[int]] = {}
        for at, section in enumerate(sections):
            places.setdefault(section, []).append(at)
        room = owed = 0
        while step and load:
            if step.place == 0:
                at, (room, owed) = places[step.section].pop(), self._opening(step, load)
            filling = step.known[load, room, owed]
            assert filling is not None
            taken, uses = filling
            packed[at] += taken
            step, load, room = step.following, load - taken, room - uses
            owed = 0 if taken & owed else owed
        return packed

    def _chain(self, sections: Sequence[Section], offered: int) -> _Step | None:
        """Sections of one shape stay together. Those with many alike go last, so that what is known of them recurs."""
        self._budget.spend(3 * len(sections))
        copies = Counter(sections)
        shapes = Counter(section.shape for section in sections)
        ranks = {shape: (count, place) for place, (shape, count) in enumerate(shapes.items())}
        fillings = {section: self._fillings.of(section, offered) for section in copies}
        choices = {section: sum(len(each.best_first) - 1 for each in fillings[section]) for section in copies}
        step = None
        for section in sorted(copies, key=lambda each: (ranks[each.shape], copies[each], choices[each]), reverse=True):
            for _ in range(copies[section] if choices[section] else 0):
                key = section, fillings[section], step
                step = self._steps.get(key) or self._steps.setdefault(key, self._first_step(*key))
        return step

    def _opening(self, step: _Step, load: int) -> tuple[int, int]:
        # Of like sections, this may as well be the one that gets the most urgent item.
        return step.section.room, self._loads.counts.lowest_nonzero(load) if step.sections_are_alike else 0

    def _fill(self, step: _Step, load: int, room: int, owed: int) -> bool:
        """`owed` is the count field of a type of which this section must still take an item, or 0."""
        counts, shape = self._loads.counts, step.section.shape
        if step.place == 0:
            room, owed = self._opening(step, load)
        key = load, room, owed
        if key in step.known:
            return step.known[key] is not None
        if self._steps_left < 0:
            raise GaveUpError
        steps = 4 + len(step.fillings.best_first) // 12
        self._steps_left -= steps
        self._budget.spend(steps)
        count_guards, weight_guards, room_guards = counts.guards, self._loads.weights.guards, shape.fields.guards
        offered, most_after, is_last = load | count_guards, step.most_after, step.place == len(shape.bins) - 1
        for taken, uses in step.fillings.best_first:
            rest = offered - taken
            if rest & count_guards != count_guards or (most_after - rest) & weight_guards != weight_guards:
                continue
            still_owed = 0 if taken & owed else owed
            if (room - uses) & room_guards != room_guards or (still_owed and is_last):
                continue
            if rest & step.fillings.room_for(taken, uses):
                continue
            rest ^= count_guards
            if not rest or (step.following and self._fill(step.following, rest, room - uses, still_owed)):
                step.known[key] = taken, uses
                return True
        step.known[key] = None
        return False

    def _first_step(self, section: Section, fillings: Sequence[BinFillings], following: _Step | None) -> _Step:
        """The steps for a section's bins, put before those that follow."""
        totals, fields = self._loads.totals, self._loads.weights
        self._budget.spend(len(fillings) * (4 + len(totals)))
        are_alike = following is None or (following.sections_are_alike and following.section == section)
        later = following.most if following else [0] * len(totals)
        limits = [
            min(total, more + limit)
            for total, more, limit in zip(totals, later, self._fillings.limits(section), strict=True)
        ]
        step, most = following, later
        for place in reversed(range(len(fillings))):
            most_after = fields.pack(most) | fields.guards
            most = [min(sum(both), limit) for *both, limit in zip(most, fillings[place].most, limits, strict=True)]
            step = _Step(section, place, fillings[place], are_alike, most, most_after, step)
        assert step is not None
        return step
