"""One pod's claims on one node as numbers, and the rules for taking one device.

A device is its position in the order that the scheduler tries devices. A *slot* is a request, and an *option* is one
of its alternatives.
"""

from operator import sub
from typing import NamedTuple

from msgspec import Struct

from allocator.model import bitset

Amounts = tuple[int, ...]  # One for each name of capacity that the node's shareable devices have.


class Option(Struct, frozen=True, gc=False):
    count: int
    usable: int  # The devices that it could take if it were the only request.
    failing: int = 0  # The devices on which its selectors raise an error, should the search look at them.
    listed: int | None = None  # For `All`: the devices that it must take.
    admin: bool = False
    constraints: tuple[int, ...] = ()
    costs: tuple[tuple[int, Amounts], ...] = ()  # Shareable devices, and what a share of each of them consumes.

    @property
    def may_raise(self) -> bool:
        return bool(self.failing or (self.listed and self.constraints))

    def cost_on(self, position: int) -> Amounts:
        return next(cost for devices, cost in self.costs if devices >> position & 1)


class Slot(Struct, frozen=True, gc=False):
    claim: int
    options: tuple[Option, ...]


class Constraint(Struct, frozen=True, gc=False):
    distinct: bool
    values: tuple[int, ...]  # For each value of the attribute, the devices that have it.


class Counters(Struct, frozen=True, cache_hash=True):
    """All of a node's counters side by side in one integer, each under a guard bit that an overdraft clears."""

    draws: tuple[int, ...] = ()  # By position.
    drawing: int = 0  # The devices that draw on any.
    guards: int = 0
    fields: tuple[int, ...] = ()  # The bits of each counter, its guard included.

    def after(self, left: int, draw: int) -> int | None:
        left -= draw
        return left if left & self.guards == self.guards else None


class Pick(NamedTuple):
    slot: int
    option: int
    position: int


class Scope(NamedTuple):
    """What a constraint still allows."""

    devices: int
    values: tuple[int, ...]


class State(Struct, frozen=True, gc=False):
    """Part of an assignment. States never change, so stepping back needs no undo."""

    left: int  # Of the counters.
    paid: int  # The shareable devices that have drawn their counters already.
    rooms: dict[int, Amounts]
    scopes: tuple[Scope, ...]
    taken: int = 0
    own: int = 0  # Taken for the present claim.
    size: int = 0  # Results in the present claim.
    picks: tuple[Pick, ...] = ()

    def closed_to(self, option: Option) -> int:
        return self.own if option.admin else self.taken

    def allowed(self, option: Option) -> int:
        devices = -1
        for constraint in option.constraints:
            devices &= self.scopes[constraint].devices
        return devices

    def candidates(self, option: Option) -> int:
        return option.usable & ~self.closed_to(option) & self.allowed(option)

    def at_new_claim(self) -> "State":
        return State(self.left, self.paid, self.rooms, self.scopes, self.taken, 0, 0, self.picks)


class Problem(Struct, frozen=True, gc=False):
    slots: tuple[Slot, ...]
    constraints: tuple[Constraint, ...] = ()
    counters: Counters = Counters()
    left: int = 0
    shareable: int = 0
    paid: int = 0
    rooms: tuple[tuple[int, Amounts], ...] = ()  # By position, for the shareable devices that some option can use.

    @property
    def may_raise(self) -> bool:
        return any(option.may_raise for slot in self.slots for option in slot.options)

    def start(self) -> State:
        scopes = tuple(Scope(bitset.union(constraint.values), constraint.values) for constraint in self.constraints)
        return State(self.left, self.paid, dict(self.rooms), scopes)

    def opens_claim(self, slot: int) -> bool:
        return slot == 0 or self.slots[slot].claim != self.slots[slot - 1].claim

    def counters_after(self, state: State, position: int) -> int | None:
        if (self.counters.drawing & ~state.paid) >> position & 1:
            return self.counters.after(state.left, self.counters.draws[position])
        return state.left

    def room_after(self, state: State, option: Option, position: int) -> Amounts | None:
        if not self.shareable >> position & 1:
            return ()
        room = tuple(map(sub, state.rooms[position], option.cost_on(position)))
        return room if min(room, default=0) >= 0 else None

    def take(self, state: State, pick: Pick) -> State | None:
        """The state after taking a candidate, or None if counters or capacity do not allow it."""
        slot, choice, position = pick
        left = self.counters_after(state, position)
        if left is None:
            return None
        option = self.slots[slot].options[choice]
        bit = exclusive = 1 << position
        paid, rooms, scopes = state.paid, state.rooms, state.scopes
        if self.shareable & bit:
            if (room := self.room_after(state, option, position)) is None:
                return None
            paid, rooms, exclusive = paid | bit, {**rooms, position: room}, 0
        for index in option.constraints:
            scope = scopes[index]
            if self.constraints[index].distinct:
                scope = Scope(scope.devices & ~bitset.union(v for v in scope.values if v & bit), scope.values)
            elif len(scope.values) > 1:
                common = tuple([value for value in scope.values if value & bit])
                scope = Scope(scope.devices & bitset.union(common), common)
            else:
                continue
            scopes = (*scopes[:index], scope, *scopes[index + 1 :])
        taken, own = state.taken | exclusive, state.own | exclusive
        return State(left, paid, rooms, scopes, taken, own, state.size + 1, (*state.picks, pick))
