"""Which NUMA nodes `distribute-cpus-across-numa` chooses, found without trying every combination as kubelet does.

Nodes are known here by their position in kubelet's order. kubelet minimises the standard deviation of what stays
free. The mean is the same for every choice, so the sum of squares ranks them alike, and it adds up node by node.

The chosen nodes are the members, and each gives an equal share. Some of them, the givers, then give the remainder
round-robin, one group of CPUs at a time. A group is a core under `full-pcpus-only`, and otherwise one CPU.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from allocator.model.bitset import members

# Members so far, groups of the remainder given, and whether the last round of the round-robin is still going.
_State = tuple[int, int, bool]
# Lower is better: the change in the sum of squares, then kubelet's order of trial, which is by the members' bits,
# the number of givers and the givers' bits. Those three are negated, since kubelet tries the highest first.
_Rank = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Split:
    """A request divided among `width` nodes: a share from each, and a remainder of whole groups from some."""

    free: Sequence[int]
    count: int
    group: int
    width: int

    @property
    def share(self) -> int:
        return self.count // self.width // self.group * self.group

    @property
    def extra_groups(self) -> int:
        """The remainder."""
        return self.count // self.group % self.width

    def spare_groups(self, node: int) -> int:
        """Beyond its share; negative if it lacks even that."""
        return (self.free[node] - self.share) // self.group

    @property
    def roomiest(self) -> list[int]:
        """The `width` nodes with most free CPUs."""
        return sorted(range(len(self.free)), key=self.free.__getitem__, reverse=True)[: self.width]

    @property
    def is_feasible(self) -> bool:
        spare = [self.spare_groups(node) for node in self.roomiest]
        return spare[-1] >= 0 and sum(spare) >= self.extra_groups


@dataclass(frozen=True, slots=True)
class Choice:
    nodes: list[int]
    givers: list[int]  # Of the remainder, in turn.
    is_perfect: bool  # It leaves all nodes equally free, which ends kubelet's search.


def best_choice(split: Split) -> Choice:
    """The first choice, in kubelet's order, among those that leave the nodes best balanced."""
    free, extra, roomiest = split.free, split.extra_groups, split.roomiest
    last_giver = roomiest[extra - 1]
    if not extra or (split.spare_groups(last_giver) and free[roomiest[0]] - split.group < free[last_giver]):
        rank = _best_rank(split, sorted(roomiest), rounds=0)  # A second group from any node could only be worse.
    else:
        candidates = [node for node in range(len(free)) if split.spare_groups(node) >= 0]
        most_rounds = min(extra, split.spare_groups(roomiest[0]))
        ranks = (_best_rank(split, candidates, rounds) for rounds in range(most_rounds))
        rank = min(rank for rank in ranks if rank)
    assert rank, "a feasible split has a choice"
    change, nodes, _, givers = rank
    squares = sum(cpus * cpus for cpus in free) + change
    is_perfect = squares * len(free) == (sum(free) - split.count) ** 2
    return Choice(_positions(-nodes, len(free)), _positions(-givers, len(free)), is_perfect)


def _best_rank(split: Split, candidates: list[int], rounds: int) -> _Rank | None:
    """The best of the choices whose round-robin goes `rounds` times round in full, and then part of the way."""
    width, extra, share = split.width, split.extra_groups, split.share
    best: dict[_State, _Rank] = {(0, 0, True): (0, 0, 0, 0)}
    for seen, node in enumerate(candidates, 1):
        free = split.free[node]
        bit = 1 << (len(split.free) - 1 - node)
        spare = split.spare_groups(node) if extra else 0
        roles = {in_last_round: list(_roles(spare, rounds, in_last_round)) for in_last_round in (False, True)}
        fewest_members = width - (len(candidates) - seen)
        after = {state: rank for state, rank in best.items() if state[0] >= fewest_members}  # Without this node.
        for (chosen, given, in_last_round), (change, nodes, giver_count, givers) in best.items():
            if chosen == width:
                continue
            for is_giver, groups, round_goes_on in roles[in_last_round]:
                if given + groups > extra:
                    continue
                taken = share + groups * split.group
                squares = taken * (taken - 2 * free)  # (free - taken)**2 - free**2
                rank = (change + squares, nodes - bit, giver_count - is_giver, givers - bit * is_giver)
                state = (chosen + 1, given + groups, round_goes_on)
                if state not in after or rank < after[state]:
                    after[state] = rank
        best = after
    return min((rank for state, rank in best.items() if state[:2] == (width, extra)), default=None)


def _roles(spare: int, rounds: int, in_last_round: bool) -> Iterator[tuple[bool, int, bool]]:
    """For a member: whether it is among the givers, the groups it gives, and whether the last round goes past it."""
    yield False, 0, in_last_round
    if spare > rounds:
        yield True, rounds, False
        if in_last_round:
            yield True, rounds + 1, True
    elif spare:
        yield True, spare, in_last_round


def _positions(bits: int, length: int) -> list[int]:
    """The first position is the highest bit, so that the larger number is the combination tried earlier."""
    return sorted(length - 1 - bit for bit in members(bits))


def search_hangs(split: Split, choice: Choice) -> bool:
    """Whether kubelet's search meets givers that have enough CPUs for the remainder but too few whole groups."""
    extra, group = split.extra_groups, split.group
    if extra < 2 or sum(cpus % group for cpus in split.free if cpus >= split.share + group) < group:
        return False
    # A state: the next node, the members so far, their spare groups, the givers' groups and CPUs, and whether the
    # members so far are those of a perfect choice, past which the search does not go.
    pending = [(0, 0, 0, 0, 0, choice.is_perfect)]
    seen = set()
    while pending:
        node, chosen, spare, groups, cpus, at_end = state = pending.pop()
        if chosen == split.width and spare == extra and cpus >= extra * group:
            return True
        if not 0 < split.width - chosen <= len(split.free) - node or state in seen:
            continue
        seen.add(state)
        must_join = at_end and node in choice.nodes
        if not must_join:
            pending.append((node + 1, chosen, spare, groups, cpus, at_end))
        if (own := split.spare_groups(node)) >= 0:
            joined = (node + 1, chosen + 1, min(extra, spare + own))
            pending.append((*joined, groups, cpus, must_join))
            if 0 < own < extra - groups:
                pending.append((*joined, groups + own, cpus + split.free[node] - split.share, must_join))
    return False


def as_overwritten(split: Split, choice: Choice) -> Choice:
    """What kubelet really uses: it keeps its best combinations in Go slices that its search goes on writing to."""
    everyone = list(range(len(split.free)))
    nodes = _last_written(choice.nodes, everyone)
    if choice.is_perfect and nodes != choice.nodes:
        nodes = _successor(choice.nodes, len(everyone))
    able = [node for node in choice.nodes if split.spare_groups(node)]
    return Choice(nodes, _last_written(choice.givers, able), choice.is_perfect)


def _last_written(combination: list[int], among: list[int]) -> list[int]:
    """What the slice holds when the search ends: its later members are replaced by the last of `among`.

    A slice's array doubles as it grows, and only the members up to the one that last made it double are safe.
    """
    size = len(combination)
    safe = size
    if size > 2:
        capacity_before = 1 << ((size - 1).bit_length() - 1)
        safe = capacity_before + 1
    return combination[:safe] + among[len(among) - (size - safe) :]


def _successor(combination: list[int], total: int) -> list[int]:
    """The next combination in lexicographic order."""
    size = len(combination)
    moves = max(place for place, node in enumerate(combination) if node < total - size + place)
    return combination[:moves] + [combination[moves] + 1 + step for step in range(size - moves)]
