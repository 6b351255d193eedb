"""The places on a node where some requests that are matched together could go, and what they would use there."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

from allocator.dra.search.budget import Budget
from allocator.dra.search.demands import SlotDemand, matched
from allocator.dra.search.problem import Amounts, Problem, Scope, State
from allocator.model import bitset

_MOST_PLACEMENTS = 256


class Placement(NamedTuple):
    whole: tuple[tuple[int, int], ...]  # Sets of plain devices, and how many of each set it takes.
    shares: tuple[tuple[int, Amounts], ...]  # Positions of shareable devices, and what it consumes of each.
    partitions: tuple[tuple[int, int], ...]  # Kinds of partition, as the devices of that kind on all cards, and counts.
    card: int  # The devices of the card that those partitions are on.
    home: int  # The narrowest part of the node that it is tied to: a card, a shared device or an attribute's value.
    excludes: tuple[tuple[int, int], ...] = ()  # Rules that keep items apart, each with a value that it uses up.

    @property
    def devices(self) -> int:
        shared = bitset.from_members(position for position, _ in self.shares)
        values = bitset.union(value for _, value in self.excludes)
        return self.card | shared | values | bitset.union(devices for devices, _ in self.whole)


ItemType = tuple[Placement, ...]  # Items that have the same placements are interchangeable.


class _UnsupportedError(Exception):
    """The requests use devices in a way that a `Placement` cannot describe."""


class Placements:
    def __init__(self, problem: Problem, cards: Sequence[int], budget: Budget) -> None:
        """`cards` are the sets of devices that draw on the same counters."""
        self._problem = problem
        self.cards = cards
        self.partitioned = bitset.union(cards)
        self._budget = budget
        self._first_scopes = problem.start().scopes
        self._rules = _distinct_rules(problem)

    def open_rules(self, slots: Iterable[int], state: State, demands: Mapping[int, SlotDemand]) -> dict[int, list[int]]:
        """For each rule in `excludes`, the devices that are still open to each like constraint on these slots."""
        found: dict[int, dict[int, int]] = {}
        for slot in slots if self._rules else ():
            for index in (index for option in self._problem.slots[slot].options for index in option.constraints):
                if index in self._rules:
                    found.setdefault(self._rules[index], {})[index] = state.scopes[index].devices
            if ~slot in self._rules:
                found.setdefault(self._rules[~slot], {})[~slot] = demands[slot].devices if slot in demands else -1
        return {rule: list(each.values()) for rule, each in found.items()}

    def of(self, demands: Sequence[SlotDemand], scopes: Sequence[Scope] = ()) -> ItemType | None:
        """One for each choice of alternatives and of matched values. None if they cannot be listed."""
        try:
            found = list(islice(self._all(demands, scopes or self._first_scopes), _MOST_PLACEMENTS + 1))
        except _UnsupportedError:
            return None
        return tuple(dict.fromkeys(found)) if len(found) <= _MOST_PLACEMENTS else None

    def of_one(self, demand: SlotDemand) -> ItemType:
        """For one of the partitions, or one of the shares, that it wants."""
        if not demand.option.usable & self.partitioned:
            return tuple(self._within([demand._replace(wanted=1)], [demand.devices], 0)) if demand.devices else ()
        one = ((demand.option.usable & self.partitioned, 1),)
        self._budget.spend(len(self.cards))
        return tuple(Placement((), (), one, card, card) for card in self.cards if card & demand.devices)

    def kept_apart(self, slot: int, demand: SlotDemand) -> ItemType | None:
        """The same under the demand's distinct constraints. None if one of them tells a card's partitions apart."""
        rules = [(index, self._problem.constraints[index]) for index in demand.option.constraints]
        values = [(self._rules[index], value) for index, rule in rules if rule.distinct for value in rule.values]
        if ~slot in self._rules:
            values = [(self._rules[~slot], 1 << position) for position in bitset.members(demand.devices)]
        found = []
        for placement in self.of_one(demand):
            devices = placement.home & demand.devices
            excludes = tuple((index, value) for index, value in values if value & devices)
            if any(devices & ~value for _, value in excludes):
                return None
            found.append(placement._replace(excludes=excludes))
        return tuple(found)

    def _all(self, demands: Sequence[SlotDemand], scopes: Sequence[Scope]) -> Iterator[Placement]:
        for chosen in product(*(demand.choices or (demand,) for demand in demands)):
            rules = [(scopes[index].values, places) for index, places in matched(self._problem, chosen).items()]
            for sets, value in self._confined(chosen, [demand.devices for demand in chosen], rules, 0):
                yield from self._within(chosen, sets, value)

    def _confined(
        self,
        demands: Sequence[SlotDemand],
        sets: list[int],
        rules: list[tuple[tuple[int, ...], list[int]]],
        narrowest: int,
    ) -> Iterator[tuple[list[int], int]]:
        """For each choice of a value for every rule, the devices left to each demand and the narrowest value."""
        if not rules:
            yield sets, narrowest
            return
        values, places = rules[0]
        self._budget.spend(2 + len(values))
        for value in values:
            if all((sets[place] & value).bit_count() >= demands[place].wanted for place in places):
                left = [devices & value if place in places else devices for place, devices in enumerate(sets)]
                home = min(narrowest or value, value, key=int.bit_count)
                yield from self._confined(demands, left, rules[1:], home)

    def _within(self, demands: Sequence[SlotDemand], sets: list[int], value: int) -> Iterator[Placement]:
        whole, partitions, share_choices = [], [], []
        on_cards, shareable = 0, self._problem.shareable
        for demand, devices in zip(demands, sets, strict=True):
            if not devices & (shareable | self.partitioned):
                whole.append((devices, demand.wanted))
            elif not devices & ~self.partitioned:
                partitions.append((demand.option.usable & self.partitioned, demand.wanted))
                on_cards |= devices
            elif not devices & ~shareable:
                costs = [(position, demand.option.cost_on(position)) for position in bitset.members(devices)]
                share_choices.append(list(islice(combinations(costs, demand.wanted), _MOST_PLACEMENTS + 1)))
            else:
                raise _UnsupportedError
        cards = [card for card in self.cards if card & on_cards] if on_cards else [0]
        if len(cards) > 1 and sum(count for _, count in partitions) > 1:
            raise _UnsupportedError
        for card, chosen in product(cards, islice(product(*share_choices), _MOST_PLACEMENTS + 1)):
            self._budget.spend(6)
            shares = tuple(sorted(share for each in chosen for share in each))
            home = card or (1 << shares[0][0] if shares else value)
            yield Placement(tuple(sorted(whole)), shares, tuple(sorted(partitions)), card, home)


def _distinct_rules(problem: Problem) -> dict[int, int]:
    """For each distinct constraint, the first that is like it: the same attribute, over one like request.

    The items of n such requests need not be told apart, since they can be dealt out if no value has more than n.
    A request for several shares with no constraint has the rule `~slot`, which keeps them on distinct devices.
    """
    covered = Counter(index for slot in problem.slots for option in slot.options for index in option.constraints)
    first: dict[Hashable, int] = {}
    rules = {}
    for position, slot in enumerate(problem.slots):
        for option in slot.options:
            request = option.count, option.usable, option.costs
            if option.count > 1 and option.costs and not option.constraints and len(slot.options) == 1:
                rules[~position] = first.setdefault(request, ~position)
            for index in option.constraints:
                if (rule := problem.constraints[index]).distinct:
                    is_alone = covered[index] == len(option.constraints) == 1
                    rules[index] = first.setdefault((rule, request) if is_alone else index, index)
    return rules
