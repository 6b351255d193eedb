"""Bin packing that fills one bin at a time, and only in ways that leave no room for another item.

Items of one type are counted, not told apart, and so are like bins. What is found out about the items and the bins that
are left then holds for the whole search.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from allocator.dra.search.budget import Budget
from allocator.dra.search.claims.fillings import BinFillings, Filling, Fillings, Loads, Section
from allocator.model import bitset


@dataclass(eq=False, slots=True)
class _Step:
    """A bin, with all those that follow it."""

    section: Section
    place: int  # Of the bin in the section.
    fillings: list[Filling]
    sections_are_alike: bool  # This one and all that follow.
    most: list[int]  # Of each weight, in this bin and those that follow.
    most_after: int  # The same without this bin, packed, with guards.
    following: "_Step | None"
    known: dict[tuple[int, int, int], bool] = field(default_factory=dict)


class BinCompletion:
    def __init__(self, types: Sequence[tuple[int, Sequence[int]]], budget: Budget) -> None:
        """`types` has, for each type, the most items of it and the weights of one; the most urgent first."""
        self._budget = budget
        self._loads = Loads(types)
        self._fillings = Fillings(self._loads, budget)
        self._steps: dict[tuple[Section, tuple[BinFillings, ...], _Step | None], _Step] = {}
        self.loads = self._loads.of_one  # Of one item of each type. They add up.

    def fits(self, stages: Sequence[Sequence[int]], offered: int, sections: Sequence[Section]) -> bool:
        """Whether some load of every stage does. `offered` covers them all.

        Sections of one shape stay together. Those with many alike go last, so that what is known about them recurs.
        """
        if not offered:
            return True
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
        return step is not None and all(any(self._fill(step, load, 0, 0) for load in loads) for loads in stages)

    def _fill(self, step: _Step, load: int, room: int, owed: int) -> bool:
        """`owed` is the count field of a type of which this section must still take an item, or 0."""
        counts, shape = self._loads.counts, step.section.shape
        if step.place == 0:
            # Of like sections, this may as well be the one that gets the most urgent item.
            room, owed = step.section.room, counts.lowest_nonzero(load) if step.sections_are_alike else 0
        key = load, room, owed
        if (known := step.known.get(key)) is not None:
            return known
        self._budget.spend(4 + len(step.fillings) // 12)
        count_guards, weight_guards, room_guards = counts.guards, self._loads.weights.guards, shape.fields.guards
        offered, most_after, is_last = load | count_guards, step.most_after, step.place == len(shape.bins) - 1
        fits = False
        for taken, uses, leaves_room_for in step.fillings:
            rest = offered - taken
            if rest & count_guards != count_guards or (most_after - rest) & weight_guards != weight_guards:
                continue
            still_owed = 0 if taken & owed else owed
            if rest & leaves_room_for or (room - uses) & room_guards != room_guards or (still_owed and is_last):
                continue
            rest ^= count_guards
            if not rest or (step.following and self._fill(step.following, rest, room - uses, still_owed)):
                fits = True
                break
        step.known[key] = fits
        return fits

    def _first_step(self, section: Section, fillings: Sequence[BinFillings], following: _Step | None) -> _Step:
        """The steps for a section's bins, put before those that follow."""
        totals, fields = self._loads.totals, self._loads.weights
        self._budget.spend(len(fillings) * (4 + len(totals)))
        are_alike = following is None or (following.sections_are_alike and following.section == section)
        later = following.most if following else [0] * len(totals)
        limits = [
            min(total, more + limit) for total, more, limit in zip(totals, later, self._limits(section), strict=True)
        ]
        step, most = following, later
        for place in reversed(range(len(fillings))):
            most_after = fields.pack(most) | fields.guards
            most = [min(sum(both), limit) for *both, limit in zip(most, fillings[place].most, limits, strict=True)]
            step = _Step(section, place, fillings[place].best_first, are_alike, most, most_after, step)
        assert step is not None
        return step

    def _limits(self, section: Section) -> list[int]:
        """The most of each weight that the common room allows a section's bins between them."""
        limits, shape = list(self._loads.totals), section.shape
        entries = [entry for each in shape.bins for entry in each.entries]
        common = bitset.union(each.common for each in shape.bins)
        for axis, room in enumerate(shape.fields.unpack(section.room)):
            if not common & shape.fields.unit(axis):
                continue
            self._budget.spend(len(entries) * len(limits) // 4)
            uses = [(self._loads.weights_of[entry.type], shape.fields.get(entry.uses, axis)) for entry in entries]
            for index, limit in enumerate(limits):
                if all(use for weights, use in uses if weights[index]):  # Then the weight cannot be had without it.
                    most = max((room * weights[index] // use for weights, use in uses if use), default=0)
                    limits[index] = min(limit, most)
        return limits
