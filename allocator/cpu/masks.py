"""The best set of NUMA nodes of a given width, found without listing every set as kubelet does.

The search decides nodes from the highest down and tries leaving each out first, so it meets masks in rising order.
A node can be left out if a payer can do without what the node holds. What the payers can still do without is their
slack. All slacks are packed into one integer, so that one subtraction compares them all.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from allocator.model.bitset import members, union

MAX_STEPS = 400_000  # For one decision: about a tenth of a second.
_FIELD = 80  # Bits for one slack, of which the highest shows that it has not gone below zero.
_AMPLE = (1 << _FIELD - 1) - 1

Distances = tuple[tuple[int, ...], ...]  # Indexed by NUMA id twice.


class Supply(NamedTuple):
    """A request, and what each NUMA node has of it, by id."""

    amounts: tuple[int, ...]
    wanted: int

    def within(self, nodes: int) -> int:
        return sum(amount for node, amount in enumerate(self.amounts) if nodes >> node & 1)

    def fewest_nodes(self, among: int) -> int | None:
        amounts = sorted((self.amounts[node] for node in members(among)), reverse=True)
        return next((count for count, total in enumerate(accumulate(amounts), 1) if total >= self.wanted), None)


class Family(NamedTuple):
    """Every set of nodes that lies in `allowed`, contains `required` and serves each supply."""

    allowed: int
    supplies: tuple[Supply, ...] = ()
    required: int = 0

    def has(self, nodes: int) -> bool:
        if not nodes or nodes & ~self.allowed or self.required & ~nodes:
            return False
        return all(supply.within(nodes) >= supply.wanted for supply in self.supplies)

    @property
    def is_possible(self) -> bool:
        return self.has(self.allowed)


class SocketRule(NamedTuple):
    """The nodes must touch exactly `wanted` sockets."""

    sockets: tuple[int, ...]  # Those of each node, by id.
    wanted: int


@dataclass(slots=True)
class MaskBudget:
    steps: int = MAX_STEPS

    @property
    def is_spent(self) -> bool:
        return self.steps < 0


def best_mask(
    payers: Sequence[Family],
    width: int,
    budget: MaskBudget,
    distances: Distances | None = None,
    rule: SocketRule | None = None,
) -> int | None:
    """Among the intersections of one set from each family that have this width: the closest, then the lowest."""
    if width == len(payers) == 1 and not rule:  # By far the commonest question.
        return _best_node(payers[0], distances)
    common = payers[0].allowed
    for payer in payers:
        common &= payer.allowed
    if not 0 < width <= common.bit_count() or not all(payer.is_possible for payer in payers):
        return None
    if rule and distances and best_mask(payers, width, budget, None, rule) is None:
        return None  # Found far sooner without distances, since more branches then look alike.
    return _Search(payers, list(members(common)), budget, distances, rule).run(width)


def _best_node(family: Family, distances: Distances | None) -> int | None:
    nodes = [node for node in members(family.allowed) if not family.required & ~(1 << node)]
    for amounts, wanted in family.supplies:
        nodes = [node for node in nodes if amounts[node] >= wanted]
    if distances:
        nodes.sort(key=lambda node: distances[node][node])
    return 1 << nodes[0] if nodes else None


class _Search:
    def __init__(
        self,
        payers: Sequence[Family],
        nodes: list[int],
        budget: MaskBudget,
        distances: Distances | None,
        rule: SocketRule | None,
    ) -> None:
        self.nodes, self.budget, self.distances, self.rule = nodes, budget, distances, rule
        self.slack = _Slack(payers, nodes)
        self.best: int | None = None
        self.best_cost = 0
        self.seen: dict[object, list[tuple[int, int]]] = {}
        self.nearest: dict[int, list[list[int]]] = {}

    def run(self, width: int) -> int | None:
        links = tuple(self.distances[node][node] for node in self.nodes) if self.distances else ()
        self._visit(len(self.nodes), width, 0, 0, links, [self.slack.start])
        return self.best

    def _visit(self, left: int, slots: int, chosen: int, cost: int, links: tuple[int, ...], slacks: list[int]) -> None:
        """`left` nodes are undecided. `links` holds what each of them would add to `cost`, the sum of distances."""
        self.budget.steps -= 1 + len(links)
        if self.budget.is_spent or (self.best is not None and self._bound(slots, cost, links) >= self.best_cost):
            return
        sockets = union(self.rule.sockets[node] for node in members(chosen)) if self.rule else 0
        if self.rule and not (0 if left else self.rule.wanted) <= sockets.bit_count() <= self.rule.wanted:
            return
        place = (left, slots, links, self._socket_outlook(left, sockets))
        slacks = self._novel(place, cost, self.slack.viable(slacks, left, left - slots))
        if not slacks:
            return
        if not left:
            self.best, self.best_cost = chosen, cost
            return
        last = left - 1
        if slots < left:
            self._visit(last, slots, chosen, cost, links[:last], self.slack.without(slacks, last))
        if slots:
            node = self.nodes[last]
            if distances := self.distances:
                cost += links[last]
                lower = zip(links[:last], self.nodes, strict=False)
                links = tuple(link + distances[node][other] + distances[other][node] for link, other in lower)
            self._visit(last, slots - 1, chosen | 1 << node, cost, links, slacks)

    def _bound(self, slots: int, cost: int, links: tuple[int, ...]) -> int:
        """No way to fill the slots costs less: each node counts as if its nearest neighbours joined too."""
        if not (self.distances and slots):
            return cost
        if (nearest := self.nearest.get(len(links))) is None:
            nodes = self.nodes[: len(links)]
            rows = (sorted(self.distances[node][other] for other in nodes if other != node) for node in nodes)
            nearest = self.nearest[len(links)] = [list(accumulate(row, initial=0)) for row in rows]
        return cost + sum(sorted([link + near[slots - 1] for link, near in zip(links, nearest, strict=True)])[:slots])

    def _socket_outlook(self, left: int, sockets: int) -> tuple[int, int] | None:
        """All that matters of the sockets touched so far."""
        if self.rule is None:
            return None
        return sockets.bit_count(), sockets & union(self.rule.sockets[node] for node in self.nodes[:left])

    def _novel(self, place: object, cost: int, slacks: list[int]) -> list[int]:
        """Drops those that a lower mask matched at the same place, with no more cost and no less slack."""
        earlier, guards, novel = self.seen.setdefault(place, []), self.slack.guards, []
        for slack in sorted(slacks, reverse=True):
            self.budget.steps -= 1 + len(earlier) // 8
            if not any(paid <= cost and (had - slack) & guards == guards for paid, had in earlier):
                earlier.append((cost, slack | guards))
                novel.append(slack)
        return novel


class _Slack:
    def __init__(self, payers: Sequence[Family], nodes: list[int]) -> None:
        self.start = self.guards = self.ample = shift = 0
        self.prices: list[list[int]] = [[] for _ in nodes]  # For each node, what each payer would pay to drop it.
        self.fields: list[list[tuple[int, list[int]]]] = []
        self.totals: dict[int, list[list[tuple[int, list[int], list[int]]]]] = {}
        for payer in payers:
            rows = [
                ([supply.amounts[node] for node in nodes], supply.within(payer.allowed) - supply.wanted)
                for supply in payer.supplies
            ]
            if payer.required or not rows:
                rows.append(([payer.required >> node & 1 for node in nodes], 0))
            fields = []
            for amounts, slack in rows:
                fields.append((shift, amounts))
                self.start |= slack << shift
                self.ample |= _AMPLE << shift
                self.guards |= _AMPLE + 1 << shift
                shift += _FIELD
            self.fields.append(fields)
            for place, prices in enumerate(self.prices):
                prices.append(sum(amounts[place] << at for at, amounts in fields))

    def without(self, slacks: list[int], place: int) -> list[int]:
        if slacks[0] == self.ample:
            return slacks
        guards = self.guards
        rests = {(slack | guards) - price for slack in slacks for price in self.prices[place]}
        return [rest ^ guards for rest in rests if rest & guards == guards]

    def viable(self, slacks: list[int], left: int, drops: int) -> list[int]:
        """Those that might pay for `drops` of the lowest `left` nodes; `ample` alone if one pays for any such."""
        if slacks and (not drops or slacks[0] == self.ample):
            return [self.ample]
        kept = []
        for slack in slacks:
            at_best = at_worst = 0
            for fields in self._totals(left):
                most = fewest = left
                for shift, cheapest, dearest in fields:
                    own = slack >> shift & _AMPLE
                    most = min(most, bisect_right(cheapest, own))
                    fewest = min(fewest, bisect_right(dearest, own))
                at_best += most
                at_worst += fewest
            if at_worst >= drops:
                return [self.ample]
            if at_best >= drops:
                kept.append(slack)
        return kept

    def _totals(self, left: int) -> list[list[tuple[int, list[int], list[int]]]]:
        if left not in self.totals:
            rising = [[(shift, sorted(amounts[:left])) for shift, amounts in fields] for fields in self.fields]
            self.totals[left] = [
                [(shift, list(accumulate(amounts)), list(accumulate(amounts[::-1]))) for shift, amounts in fields]
                for fields in rising
            ]
        return self.totals[left]


def distance_sum(nodes: int, distances: Distances | None) -> int:
    return sum(distances[a][b] for a in members(nodes) for b in members(nodes)) if distances else 0


def narrowest(families: Sequence[Family], budget: MaskBudget) -> int | None:
    """The lowest of the narrowest sets in any of the families."""
    found = []
    for family in families:
        if family.is_possible:
            fewest = [supply.fewest_nodes(family.allowed) or 1 for supply in family.supplies]
            widths = range(max(1, family.required.bit_count(), *fewest), family.allowed.bit_count())
            found.append(next(filter(None, (best_mask([family], width, budget) for width in widths)), family.allowed))
    return min(found, key=lambda nodes: (nodes.bit_count(), nodes), default=None)
