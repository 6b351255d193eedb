"""A plan, as the command line, the API and the pages all show it."""

import msgspec

from allocator.analysis.scaling.policy import Unit
from allocator.model.base import Value
from allocator.model.report import MODELLED, Notice, PodResult
from allocator.model.wording import counted


def amount_in(unit: str, amount: int) -> str:
    """Memory is rounded up to a whole unit, so that what is shown is valid as a maximum and admits the amount."""
    if unit != "bytes":
        return f"{amount:,}"
    return f"{-(-amount // 2**20)}Mi" if 0 < amount < 2**30 else f"{-(-amount // 2**30)}Gi"


class LimitUse(Value, frozen=True, kw_only=True, omit_defaults=False):
    name: str
    used: int
    after: int
    max: int | None
    min: int | None
    unit: Unit
    subject: str
    sources: tuple[str, ...]  # How its devices were known: `dra`, `hami` or `extended`.
    binds: bool  # Whether it keeps a pod waiting.

    @property
    def planned(self) -> int:
        return self.after - self.used


class GroupUse(Value, frozen=True, kw_only=True, omit_defaults=False):
    name: str
    like: str
    max: int | None
    nodes: tuple[str, ...]  # The new ones.
    pods: int  # Placed on those.
    each: dict[str, int]  # What one node adds to each limit.
    price: float | None  # Of all its new nodes.


class Uncovered(Value, frozen=True, kw_only=True, omit_defaults=False):
    """Hardware of one type that no limit's maximum counts."""

    type: str
    used: int
    after: int
    nodes: int  # That have any, afterwards.


class Removable(Value, frozen=True, kw_only=True, omit_defaults=False):
    node: str
    group: str
    moves: dict[str, str]  # Where each of its pods would go.
    unmanaged: tuple[str, ...]  # Those of them that no controller would make again.


class Plan(msgspec.Struct, rename="camel", kw_only=True):
    add: dict[str, int]  # Nodes, for the groups that get any.
    limits: list[LimitUse]
    node_groups: list[GroupUse]
    uncovered: list[Uncovered]
    remove: list[Removable]  # All of them can go together.
    kept: dict[str, list[str]]  # By limit, the nodes that could go but for its minimum.
    pending: int
    placed_before: int  # Without new nodes.
    placed: int
    pods: list[PodResult]
    warnings: list[Notice]
    modelled: str = MODELLED

    @property
    def headline(self) -> str:
        nodes = ", ".join(f"{count:,} of {group}" for group, count in self.add.items())
        action = f"Add {counted(sum(self.add.values()), 'node')}: {nodes}." if self.add else "Add no nodes."
        if not self.pending:
            return f"{action} Nothing is pending."
        before = f", against {self.placed_before or 'none'} without them" if self.add else ""
        return f"{action} {self.placed:,} of {counted(self.pending, 'pending pod')} placed{before}."
