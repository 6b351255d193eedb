"""How full a node is, in few enough numbers to store for every node of a large cluster."""

from allocator.analysis.device_types import Kind, Source
from allocator.analysis.device_types.terms import Terms
from allocator.model.base import Value


class TypeUsage(Value, frozen=True, omit_defaults=False):
    """One device type, in pieces of hardware: half a card is 0.5. The four amounts add up to the total."""

    type: str
    kind: Kind
    sources: tuple[Source, ...]
    total: int
    used: float = 0
    free: float = 0  # What a request could still get, after taints, counters and sharing.
    stranded: float = 0  # Held by nobody, but out of reach because of how the rest of its card is used.
    unavailable: float = 0  # Tainted, unhealthy, in a pool that is not complete, or on a node that takes no pods.
    whole_free: int = 0  # The part of `free` that is untouched pieces.

    @property
    def out_of_reach(self) -> float:
        return self.stranded + self.unavailable


class Amount(Value, frozen=True, omit_defaults=False):
    used: int = 0
    total: int = 0  # 0 when the node does not say.

    @property
    def free(self) -> int:
        return max(0, self.total - self.used)


class NodeSummary(Value, frozen=True, omit_defaults=False):
    types: tuple[TypeUsage, ...] = ()  # GPUs first.
    cpu: Amount = Amount()  # Requested and allocatable millicores.
    memory: Amount = Amount()  # Bytes.
    pods: Amount = Amount()
    schedulable: bool = True  # False when cordoned or not ready.
    broken_pools: int = 0  # Incomplete or invalid.


class FleetSummary(Value, frozen=True):
    nodes: dict[str, NodeSummary]
    shared: tuple[TypeUsage, ...] = ()  # Devices that are local to no node, counted once.
    types: tuple[TypeUsage, ...] = ()  # The whole cluster, those included.
    terms: dict[str, Terms] = {}  # What the devices of each node are searched by.
