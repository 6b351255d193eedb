"""The best set of NUMA nodes of a given width, found without listing every set as kubelet does.

A set of nodes is a bit mask. kubelet merges hints by intersecting one mask from each resource's family of masks.
The search decides nodes from the highest down and tries leaving each out first, so it meets masks in rising order.
A node can be left out of the intersection if any one family can do without what the node holds: see slack.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from allocator.cpu.slack import Requirement, Slacks
from allocator.model.bitset import members, union

MAX_STEPS = 400_000  # For one decision: about a tenth of a second.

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

    def requirements(self, nodes: Sequence[int]) -> list[Requirement]:
        """One for each supply. The required nodes are one more, with nothing to spare."""
        found = [
            Requirement([supply.amounts[node] for node in nodes], supply.within(self.allowed) - supply.wanted)
            for supply in self.supplies
        ]
        if self.required or not found:
            found.append(Requirement([self.required >> node & 1 for node in nodes], 0))
        return found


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
    families: Sequence[Family],
    width: int,
    budget: MaskBudget,
    distances: Distances | None = None,
    rule: SocketRule | None = None,
) -> int | None:
    """Among the intersections of one set from each family that have this width: the closest, then the lowest."""
    if width == len(families) == 1 and not rule:  # By far the commonest question.
        return _best_node(families[0], distances)
    common = families[0].allowed
    for family in families:
        common &= family.allowed
    if not 0 < width <= common.bit_count() or not all(family.is_possible for family in families):
        return None
    if rule and distances and best_mask(families, width, budget, None, rule) is None:
        return None  # Found far sooner without distances, since more branches then look alike.
    return _Search(families, list(members(common)), budget, distances, rule).run(width)


def _best_node(family: Family, distances: Distances | None) -> int | None:
    nodes = [node for node in members(family.allowed) if not family.required & ~(1 << node)]
    for amounts, wanted in family.supplies:
        nodes = [node for node in nodes if amounts[node] >= wanted]
    if distances:
        nodes.sort(key=lambda node: distances[node][node])
    return 1 << nodes[0] if nodes else None


class _Search:
    """Branch and bound. A mask's cost is the sum of the distances between its nodes."""

    def __init__(
        self,
        families: Sequence[Family],
        nodes: list[int],
        budget: MaskBudget,
        distances: Distances | None,
        rule: SocketRule | None,
    ) -> None:
        self.nodes, self.budget, self.distances, self.rule = nodes, budget, distances, rule
        self.slacks = Slacks([family.requirements(nodes) for family in families], len(nodes))
        self.best: int | None = None
        self.best_cost = 0
        self.seen: dict[object, list[tuple[int, int]]] = {}  # Pairs of a cost and a slack, by state.
        self.nearest: dict[int, list[list[int]]] = {}

    def run(self, width: int) -> int | None:
        extra_costs = tuple(self.distances[node][node] for node in self.nodes) if self.distances else ()
        self._visit(len(self.nodes), width, 0, 0, extra_costs, [self.slacks.start])
        return self.best

    def _visit(
        self, undecided: int, slots: int, chosen: int, cost: int, extra_costs: tuple[int, ...], slacks: list[int]
    ) -> None:
        """Fills `slots` from the lowest `undecided` nodes. `extra_costs` holds what each would add to `cost`."""
        self.budget.steps -= 1 + len(extra_costs)
        if self.budget.is_spent:
            return
        if self.best is not None and cost + self._least_extra_cost(slots, extra_costs) >= self.best_cost:
            return
        socket_state = None
        if rule := self.rule:
            sockets = union(rule.sockets[node] for node in members(chosen))
            touched = sockets.bit_count()
            if touched > rule.wanted or (touched < rule.wanted and not undecided):
                return
            socket_state = touched, sockets & union(rule.sockets[node] for node in self.nodes[:undecided])
        viable = self.slacks.viable(slacks, undecided, undecided - slots)
        slacks = self._undominated((undecided, slots, extra_costs, socket_state), cost, viable)
        if not slacks:
            return
        if not undecided:
            self.best, self.best_cost = chosen, cost
            return
        last = undecided - 1
        if slots < undecided:
            self._visit(last, slots, chosen, cost, extra_costs[:last], self.slacks.without(slacks, last))
        if slots:
            node = self.nodes[last]
            if distances := self.distances:
                cost += extra_costs[last]
                lower = zip(extra_costs[:last], self.nodes, strict=False)
                extra_costs = tuple(extra + distances[node][other] + distances[other][node] for extra, other in lower)
            self._visit(last, slots - 1, chosen | 1 << node, cost, extra_costs, slacks)

    def _least_extra_cost(self, slots: int, extra_costs: tuple[int, ...]) -> int:
        """A lower bound on filling the slots: each node counts as if its nearest neighbours joined too."""
        if not (self.distances and slots):
            return 0
        undecided = len(extra_costs)
        if undecided not in self.nearest:
            self.nearest[undecided] = _nearest_sums(self.nodes[:undecided], self.distances)
        costs = [extra + sums[slots - 1] for extra, sums in zip(extra_costs, self.nearest[undecided], strict=True)]
        return sum(sorted(costs)[:slots])

    def _undominated(self, state: object, cost: int, slacks: list[int]) -> list[int]:
        """Drops those that a lower mask reached in the same state, with no more cost and no less slack."""
        earlier = self.seen.setdefault(state, [])
        guards = self.slacks.guards
        kept = []
        for slack in sorted(slacks, reverse=True):
            self.budget.steps -= 1 + len(earlier) // 8
            if not any(old_cost <= cost and (old_slack - slack) & guards == guards for old_cost, old_slack in earlier):
                earlier.append((cost, slack | guards))
                kept.append(slack)
        return kept


def _nearest_sums(nodes: list[int], distances: Distances) -> list[list[int]]:
    """For each node, the sum of its distances to its nearest 0, 1, 2... others."""
    rows = (sorted(distances[node][other] for other in nodes if other != node) for node in nodes)
    return [list(accumulate(row, initial=0)) for row in rows]


def distance_sum(nodes: int, distances: Distances | None) -> int:
    return sum(distances[a][b] for a in members(nodes) for b in members(nodes)) if distances else 0


def narrowest(families: Sequence[Family], budget: MaskBudget) -> int | None:
    """The lowest of the narrowest sets in any of the families."""
    found = [_narrowest_in(family, budget) for family in families if family.is_possible]
    return min(found, key=lambda nodes: (nodes.bit_count(), nodes), default=None)


def _narrowest_in(family: Family, budget: MaskBudget) -> int:
    fewest = [supply.fewest_nodes(family.allowed) or 1 for supply in family.supplies]
    for width in range(max(1, family.required.bit_count(), *fewest), family.allowed.bit_count()):
        if mask := best_mask([family], width, budget):
            return mask
    return family.allowed
