"""The question of capacity, and its answer."""

import msgspec

from allocator.model.base import Value
from allocator.model.levels import noun_of
from allocator.model.report import MODELLED, Notice
from allocator.model.wording import counted, listed
from allocator.scheduling import Options

MOST_ON_A_NODE = 1_000
MOST_ONE_BY_ONE = 150_000  # The pods that Kubernetes supports in a cluster.


class CapacityOptions(Options, frozen=True, kw_only=True):
    pod: str  # The shape, as namespace/name. It may be running or pending.
    by: str = ""  # The node label to add up by. By default a rack label, or else the zone.
    share_claims: bool = False  # Whether the copies share a named claim even if no other pod uses it now.


class Limit(Value, frozen=True, kw_only=True, omit_defaults=False):
    """Nodes on which the same thing stops the next copy."""

    code: str
    resource: str  # The resource, request or container, if the cause names one.
    message: str  # For the first of the nodes, once it is full.
    copies: int
    nodes: tuple[str, ...]

    @property
    def node_count(self) -> int:
        return len(self.nodes)


class LargestGang(Value, frozen=True):
    size: int
    level: str
    domains: tuple[str, ...]  # Each of them takes it.

    @property
    def sentence(self) -> str:
        level, pods = noun_of(self.level), counted(self.size, "pod")
        return f"The largest gang that fits in one {level} has {pods}: {listed(self.domains)}."


class Capacity(msgspec.Struct, rename="camel"):
    pod: str
    count: int
    nodes: dict[str, int]  # Those that take any.
    by: str = ""
    domains: dict[str, int] = {}  # By the value of that label; "" for the nodes that lack it.
    gang: LargestGang | None = None
    limits: list[Limit] = []  # Those that stop the most copies first.
    at_least: bool = False  # Whether counting stopped at a limit of ours.
    if_steered: int | None = None  # Set if more would fit, were the copies kept off the nodes that reject them.
    warnings: list[Notice] = []
    modelled: str = MODELLED

    @property
    def headline(self) -> str:
        if not self.count:
            return f"No more pods like {self.pod} fit."
        pods = f"{'At least ' * self.at_least}{counted(self.count, 'more pod')}"
        return f"{pods} like {self.pod} {'fits' if self.count == 1 else 'fit'}, on {counted(len(self.nodes), 'node')}."
