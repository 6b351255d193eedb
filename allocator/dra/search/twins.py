"""Devices that no request can tell apart, so that a dead end for one is a dead end for all."""

from allocator.dra.search.problem import Problem, State
from allocator.model import bitset


class Twins:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        options = [option for slot in problem.slots for option in slot.options]
        self._distinctions = {
            problem.shareable,
            problem.counters.drawing,
            *(devices for option in options for devices in (option.usable, option.failing, option.listed or 0)),
            *(devices for option in options for devices, _ in option.costs),
            *(value for constraint in problem.constraints for value in constraint.values),
        }
        # Whether such a request ends in an error or a dead end depends on the order of its devices.
        self._unique = bitset.union(option.listed or 0 for option in options if option.constraints)
        self._unique |= problem.shareable & problem.counters.drawing
        self._classes: list[int] = []

    def of(self, state: State, position: int) -> int:
        bit = 1 << position
        if self._unique & bit:
            return bit
        twins = self._class_of(bit) & (state.taken if state.taken & bit else ~state.taken)
        if self._problem.shareable & bit:
            room = state.rooms[position]
            return twins & bitset.from_members(other for other, its_room in state.rooms.items() if its_room == room)
        return twins

    def _class_of(self, bit: int) -> int:
        if known := next((twins for twins in self._classes if twins & bit), 0):
            return known
        twins = ~self._unique
        for devices in self._distinctions:
            twins &= devices if devices & bit else ~devices
        counters = self._problem.counters
        if counters.drawing & bit:
            draw = counters.draws[bitset.lowest(bit)]
            twins = bitset.from_members(other for other in bitset.members(twins) if counters.draws[other] == draw)
        self._classes.append(twins)
        return twins
