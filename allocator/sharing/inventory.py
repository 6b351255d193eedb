"""A node's cards with who holds what, for pages and lint. Memory is in MiB."""

from allocator.model.base import Value


class MigInstance(Value, frozen=True):
    profile: str = ""
    start: int = 0
    size: int = 1


class CardHolding(Value, frozen=True):
    pod: str
    slots: int
    memory: int
    cores: int
    instances: tuple[MigInstance, ...] = ()


class CardView(Value, frozen=True, kw_only=True):
    """The holdings add up to more than the totals on an overcommitted card."""

    id: str
    vendor: str
    resource: str = ""  # The name by which a pod asks for a number of these cards.
    model: str
    index: int
    numa: int
    healthy: bool
    cordoned: bool
    slots: int
    memory: int  # 0 where the vendor does not share memory out.
    cores: int
    mig_slots: int = 0  # The width of the row that MIG instances lie in; 0 unless the card is in MIG mode.
    holdings: tuple[CardHolding, ...] = ()
