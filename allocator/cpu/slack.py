"""What each family of NUMA masks can still do without, while a search leaves nodes out.

A slack is one integer with a field for every requirement of every family. The highest bit of a field is a guard: it is
set before a subtraction, and is lost if the field goes below zero. So one subtraction checks all requirements.
Nodes are known here by their position in the search.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

_FIELD_BITS = 80
_GUARD = 1 << (_FIELD_BITS - 1)
_FIELD_MAX = _GUARD - 1


class Requirement(NamedTuple):
    amounts: list[int]  # What each node gives towards it.
    spare: int  # How much of that may be left out.


class _Field(NamedTuple):
    shift: int
    amounts: list[int]


class _Sums(NamedTuple):
    """Running totals of a field's amounts."""

    shift: int
    smallest_first: list[int]
    largest_first: list[int]


class Slacks:
    """Any family may be the one to leave a node out, so a search carries a list of the slacks that it could have."""

    def __init__(self, families: Sequence[Sequence[Requirement]], node_count: int) -> None:
        self.start = self.guards = 0
        self._unlimited = 0  # Stands for any slack that allows all the drops still to come.
        self._fields: list[list[_Field]] = []  # By family.
        self._sums: dict[int, list[list[_Sums]]] = {}
        shift = 0
        for requirements in families:
            self._fields.append([])
            for amounts, spare in requirements:
                self._fields[-1].append(_Field(shift, amounts))
                self.start |= spare << shift
                self.guards |= _GUARD << shift
                self._unlimited |= _FIELD_MAX << shift
                shift += _FIELD_BITS
        self._losses = [self._losses_without(node) for node in range(node_count)]

    def _losses_without(self, node: int) -> list[int]:
        """For each family, the slack that it would lose."""
        return [sum(amounts[node] << shift for shift, amounts in fields) for fields in self._fields]

    def without(self, slacks: list[int], node: int) -> list[int]:
        """What remains of each slack after one family, whichever can, leaves the node out."""
        if slacks[0] == self._unlimited:
            return slacks
        guards = self.guards
        remaining = {(slack | guards) - loss for slack in slacks for loss in self._losses[node]}
        return [slack ^ guards for slack in remaining if slack & guards == guards]

    def viable(self, slacks: list[int], undecided: int, drops: int) -> list[int]:
        """Those that might allow leaving out `drops` of the lowest `undecided` nodes."""
        if slacks and (not drops or slacks[0] == self._unlimited):
            return [self._unlimited]
        kept = []
        for slack in slacks:
            drops_at_best = drops_at_worst = 0
            for family in self._running_sums(undecided):
                most = fewest = undecided
                for shift, smallest_first, largest_first in family:
                    spare = slack >> shift & _FIELD_MAX
                    most = min(most, bisect_right(smallest_first, spare))
                    fewest = min(fewest, bisect_right(largest_first, spare))
                drops_at_best += most
                drops_at_worst += fewest
            if drops_at_worst >= drops:
                return [self._unlimited]
            if drops_at_best >= drops:
                kept.append(slack)
        return kept

    def _running_sums(self, undecided: int) -> list[list[_Sums]]:
        if undecided not in self._sums:
            self._sums[undecided] = [[_sums_of(field, undecided) for field in fields] for fields in self._fields]
        return self._sums[undecided]


def _sums_of(field: _Field, undecided: int) -> _Sums:
    amounts = sorted(field.amounts[:undecided])
    return _Sums(field.shift, list(accumulate(amounts)), list(accumulate(reversed(amounts))))
