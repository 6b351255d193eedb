"""Why a pod does not fit, as a value. Each kind of cause is a subclass, which is the one place that words it."""

from abc import abstractmethod
from collections.abc import Hashable
from enum import IntEnum
from typing import ClassVar, Literal

from allocator.model.base import Value

Outcome = Literal["placed", "unschedulable", "rejected", "error", "waiting", "undecided"]


class Closeness(IntEnum):
    """How near a node came to taking a pod. A pod's cause is that of the nodes that came closest."""

    EXCLUDED = 0  # The pod's own rules, a taint or a cordon leave the node out.
    NO_SUCH_HARDWARE = 1
    TOO_SMALL = 2  # It would not fit even if the node were empty.
    OCCUPIED = 3
    BLOCKED = 4  # Enough is free, but tainted or short of counters or capacity.
    MISALIGNED = 5  # Enough is usable, but not in the arrangement that is asked for.


class Cause(Value, frozen=True, kw_only=True):
    """Names no node, so that like nodes give equal causes and can be grouped by them."""

    code: ClassVar[str]
    outcome: ClassVar[Outcome] = "unschedulable"

    closeness: Closeness = Closeness.OCCUPIED
    request: str = ""  # The DRA request, resource name or container that could not be served.
    wanted: int = 0
    available: int = 0

    @property
    def likeness(self) -> Hashable:
        """Nodes whose causes agree in this form one group."""
        return self

    @property
    def nearness(self) -> tuple[int, float]:
        """Orders the shortages of one node, the worst first. Only for a cause that wants some amount."""
        return self.closeness, self.available / self.wanted

    @property
    def lacking(self) -> str:
        """What ran out or stood in the way, in a word or two."""
        return self.code.replace("_", " ")

    @abstractmethod
    def sentence(self, node: str) -> str:
        """Plain words with the numbers. `node` is empty when no node could change the answer."""
