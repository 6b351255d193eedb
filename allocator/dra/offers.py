"""What a node can offer each request, and from that the problem for the search."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from allocator.dra.capacity import consumption
from allocator.dra.layout import Layout
from allocator.dra.ledger import Results
from allocator.dra.occupancy import Occupancy
from allocator.dra.search.problem import Amounts, Constraint, Option, Problem, Slot
from allocator.dra.wishes import ClaimWishes, Criteria, Wish
from allocator.model import bitset
from allocator.model.selectors import untolerated

_MAX_REMEMBERED = 256


class Selection(NamedTuple):
    """How a node's devices suit a request, whoever holds them."""

    matching: int
    failing: int
    tainted: int = 0
    too_small: int = 0
    costs: tuple[tuple[int, Amounts], ...] = ()


class Offer(Struct, frozen=True, gc=False):
    """The same at one moment. Each set after the selection holds the devices that it rules out."""

    wish: Wish
    selection: Selection
    held: int
    starved: int
    short_of_capacity: int

    @property
    def usable(self) -> int:
        return self.selection.matching & ~(self.held | self.selection.tainted | self.starved | self.short_of_capacity)

    @property
    def listed(self) -> int:
        """What a request for all devices must get."""
        return self.selection.matching & ~self.short_of_capacity

    @property
    def count(self) -> int:
        return self.listed.bit_count() if self.wish.wants_all else self.wish.spec.count

    @property
    def has_enough(self) -> bool:
        return 0 < self.count <= self.usable.bit_count()


class Request(NamedTuple):
    claim: int
    offers: tuple[Offer, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    """Stands for a pod's claims on any of the layouts that they cannot tell apart. `VerdictCache` makes these."""

    devices: int  # Those that any request selects.


class Shelf:
    """One node's devices, with what is allocated of them at one moment."""

    def __init__(self, layout: Layout, results: Results, earlier: "Shelf | None" = None) -> None:
        """What depends on the layout alone is shared with an `earlier` shelf of it."""
        self.layout = layout
        self.results = results
        self.settings: dict[Hashable, Setting | None] = earlier.settings if earlier else {}  # By a pod's claims.
        self._selections: dict[Criteria, Selection] = earlier._selections if earlier else {}
        self._occupancy: Occupancy | None = None

    @property
    def occupancy(self) -> Occupancy:
        if self._occupancy is None:
            self._occupancy = Occupancy(self.layout, self.results)
        return self._occupancy

    def selection(self, criteria: Criteria) -> Selection:
        if (found := self._selections.get(criteria)) is None:
            if len(self._selections) >= _MAX_REMEMBERED:
                self._selections.clear()
            found = self._selections[criteria] = self._select(criteria)
        return found

    def _select(self, criteria: Criteria) -> Selection:
        layout = self.layout
        matching, failing = layout.select(criteria.expressions)
        if not matching:
            return Selection(0, failing)
        tainted = bitset.union(layout.taints[taint] for taint in untolerated(layout.taints, criteria.tolerations))
        measured = matching if criteria.capacity else matching & (layout.shareable | layout.with_policy)
        too_small = 0
        costs: dict[Amounts, int] = {}
        for devices, capacity in layout.capacity_groups(measured if layout.gates.consumable_capacity else 0):
            if (amounts := consumption(dict(criteria.capacity), capacity)) is None:
                too_small |= devices
            elif devices & layout.shareable:
                cost = tuple(amounts[name].nanos if name in amounts else 0 for name in layout.shared_capacity_names)
                costs[cost] = costs.get(cost, 0) | devices & layout.shareable
        return Selection(matching, failing, tainted, too_small, tuple((group, cost) for cost, group in costs.items()))

    def offer(self, wish: Wish) -> Offer:
        selection = self.selection(wish.criteria)
        if not (selection.matching or selection.failing):
            return Offer(wish, selection, 0, 0, 0)
        occupancy = self.occupancy
        short = selection.too_small
        for devices, capacity, room in occupancy.partly_used if occupancy.shares else ():
            if devices & selection.matching:
                amounts = consumption(dict(wish.criteria.capacity), capacity)
                if amounts is None or any(amount.nanos > room[name] for name, amount in amounts.items()):
                    short |= devices
        return Offer(wish, selection, 0 if wish.spec.admin_access else occupancy.held, occupancy.starved, short)

    def requests(self, claims: Sequence[ClaimWishes]) -> list[Request]:
        return [
            Request(index, tuple([self.offer(wish) for wish in wishes]))
            for index, claim in enumerate(claims)
            for wishes in claim.requests
        ]

    def problem(self, claims: Sequence[ClaimWishes], requests: Sequence[Request]) -> Problem:
        layout, occupancy = self.layout, self.occupancy
        constraints: list[Constraint] = []
        first_constraint = []
        for claim in claims:
            first_constraint.append(len(constraints))
            constraints += [
                Constraint(not each.match_attribute, layout.values(each.attribute)) for each in claim.constraints
            ]
        slots = tuple(
            [
                Slot(claim, tuple([_option(offer, first_constraint[claim]) for offer in offers]))
                for claim, offers in requests
            ]
        )
        shareable = layout.shareable and layout.shareable & bitset.union(o.usable for s in slots for o in s.options)
        rooms = occupancy.rooms(shareable) if shareable else ()
        return Problem(slots, tuple(constraints), layout.counters, occupancy.left, shareable, occupancy.paid, rooms)


def _option(offer: Offer, first_constraint: int) -> Option:
    wish = offer.wish
    return Option(
        count=offer.count,
        usable=offer.usable,
        failing=offer.selection.failing & ~offer.held,
        listed=offer.listed if wish.wants_all else None,
        admin=bool(wish.spec.admin_access),
        constraints=tuple([first_constraint + index for index in wish.constraints]),
        costs=offer.selection.costs,
    )
