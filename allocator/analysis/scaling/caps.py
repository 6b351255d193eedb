"""The maximums that new nodes must stay within."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from allocator.analysis.scaling.accounts import Account
from allocator.analysis.scaling.policy import MOST_NODES_OF_A_GROUP, Limit, Policy
from allocator.analysis.scaling.templates import Counts
from allocator.analysis.what_if.values import MOST_ADDED_NODES


@dataclass(frozen=True)
class Caps:
    maximums: Mapping[Account, int]
    built_in: frozenset[Account]  # Those that no policy can raise.

    @classmethod
    def of(cls, policy: Policy, limits: Iterable[Account]) -> "Caps":
        """The limits that have a maximum, each group's `max`, and the most nodes that any plan may add."""
        groups = policy.node_groups
        own = [_on_new_nodes(f"node group {g.name}", g.max, [g.name]) for g in groups if g.max is not None]
        built_in = [_on_new_nodes(f"one plan's nodes of {g.name}", MOST_NODES_OF_A_GROUP, [g.name]) for g in groups]
        built_in.append(_on_new_nodes("one plan's nodes", MOST_ADDED_NODES, [group.name for group in groups]))
        accounts = [*limits, *own, *built_in]
        return cls({each: each.limit.most for each in accounts if each.limit.most is not None}, frozenset(built_in))

    def room(self, group: str, counts: Counts) -> int:
        """How many more whole nodes the group may add to these."""
        rooms = [
            (most - account.after(counts)) // account.by_group[group]
            for account, most in self.maximums.items()
            if account.by_group.get(group)
        ]
        return max(0, min(rooms))

    def broken_by(self, counts: Counts) -> list[Account]:
        """A total that is over already stops only the nodes that would add to it."""
        return [account for account, most in self.maximums.items() if account.after(counts) > max(most, account.used)]

    def raised_for(self, groups: Collection[str], counts: Counter[str], extra: Counter[str] | None = None) -> "Caps":
        """With those that stop these groups raised just enough to allow the counts, and `extra` nodes on top."""
        in_the_way = [each for each in self.broken_by(counts) if any(map(each.by_group.get, groups))]
        allowed = counts + extra if extra else counts
        return replace(self, maximums={**self.maximums, **{each: each.after(allowed) for each in in_the_way}})

    def above(self, other: "Caps") -> list[Account]:
        return [account for account, most in self.maximums.items() if most > other.maximums[account]]

    def without_a_node(self, group: str, floor: "Caps") -> "Caps":
        """Each lowered by what a node of the group adds to it, but not below the floor's."""
        lower = {account: most - account.by_group.get(group, 0) for account, most in self.maximums.items()}
        return replace(self, maximums={account: max(most, floor.maximums[account]) for account, most in lower.items()})

    def lifted(self) -> "Caps":
        """Only the built-in ones, doubled so that a pod beyond them can be told so."""
        return replace(self, maximums={account: 2 * self.maximums[account] for account in self.built_in})


def _on_new_nodes(name: str, most: int, groups: Iterable[str]) -> Account:
    return Account(Limit(name=name, resource="nodes", max=most), by_group=dict.fromkeys(groups, 1))
