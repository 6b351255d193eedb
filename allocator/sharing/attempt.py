"""What a pod asks for, and the state of fitting one of its containers on one node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from allocator.model.base import Value
from allocator.model.causes import Closeness
from allocator.model.nodes import Node
from allocator.model.resource import Grant
from allocator.sharing.cards import Card, Share
from allocator.sharing.policy import Policy

if TYPE_CHECKING:
    from allocator.sharing.vendor import Vendor


class Amounts(Value, frozen=True):
    """A container's amounts of one vendor's resources, as written. None is not given."""

    count: int | None = None
    memory: int | None = None
    cores: int | None = None
    percent: int | None = None


class Demand(Value, frozen=True):
    """A number of cards and what is wanted of each. Memory in MiB beats a percentage."""

    count: int
    memory: int = 0
    cores: int = 0
    percent: int = 0


class Check(NamedTuple):
    reason: str
    refuses: Callable[[Card, Share, "Attempt"], object]
    detail: str  # A format of `card`, `want`, `free_memory`, `free_cores` and `quota` that follows the card's name.
    closeness: Closeness = Closeness.OCCUPIED
    applies: Callable[["Vendor", Policy], object] = lambda *_: True


class Ask(Value, frozen=True):
    """What one container asks of one vendor."""

    container: str
    init: bool
    vendor: "Vendor"
    demand: Demand


class Need(Value, frozen=True, cache_hash=True):
    asks: tuple[Ask, ...]
    policy: Policy
    namespace: str  # Empty unless it has a quota on cards.


@dataclass(slots=True)
class Attempt:
    ask: Ask
    demand: Demand
    policy: Policy
    node: Node
    cards: Sequence[Card]  # The vendor's, best first.
    earlier: Sequence[Share]  # What the vendor gave earlier containers; init and app containers do not see each other.
    quota: tuple[float, float] | None  # The memory and cores that the namespace has left.
    passed: list[Card] = field(default_factory=list)
    refused: list[tuple[Card, Check]] = field(default_factory=list)
    chosen: list[Card] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)
    numa: int | None = None
    rule: str = ""  # Words for a vendor's rule that picked the cards, or ruled them all out.


@dataclass(frozen=True, slots=True, kw_only=True)
class CardGrant(Grant):
    shares: tuple[Share, ...]
    attempts: Sequence[Attempt] = field(default=(), compare=False)  # How they were chosen; none for a running pod.
