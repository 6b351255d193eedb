"""Cards, and the shares of them that containers hold. Memory is in MiB."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, field
from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.pods import Pod
from allocator.sharing.inventory import CardHolding, MigInstance

MAX_AMOUNT = 2**31 - 1  # HAMi counts in 32 bits.
Amount = Annotated[int, Meta(ge=0, le=MAX_AMOUNT)]


class Placement(Value, frozen=True):
    start: Annotated[int, Meta(ge=0, le=63)] = 0
    size: Annotated[int, Meta(ge=1, le=64)] = 1

    def overlaps(self, other: MigInstance) -> bool:
        return self.start < other.start + other.size and other.start < self.start + self.size


class MigProfile(Value, frozen=True):
    name: str
    memory: Amount = field(default=0, name="memoryMB")
    cores: Amount = field(default=0, name="core")
    slice_count: Amount = 0
    placements: tuple[Placement, ...] = ()


class Card(Value, frozen=True, kw_only=True):
    """A card as its node registers it, in JSON, and then what is in use."""

    id: str
    index: Amount = 0
    slots: Amount = field(default=0, name="count")
    memory: Amount = field(default=0, name="devmem")
    cores: Amount = field(default=0, name="devcore")
    model: str = field(default="", name="type")
    numa: int = 0
    mode: str = ""
    healthy: bool = field(default=False, name="health")
    mig_profiles: tuple[MigProfile, ...] = ()
    info: dict[str, str | int | float | bool | list[object] | dict[str, object] | None] = field(
        default={}, name="custominfo"
    )

    cordoned: bool = False
    links: dict[str, int] = {}
    used_slots: int = 0
    used_memory: int = 0
    used_cores: int = 0
    instances: tuple[MigInstance, ...] = ()
    pods: tuple[Pod, ...] = ()

    def plus(self, slots: int, memory: int = 0, cores: int = 0, instances: tuple[MigInstance, ...] = ()) -> "Card":
        return replace(
            self,
            used_slots=self.used_slots + slots,
            used_memory=self.used_memory + memory,
            used_cores=self.used_cores + cores,
            instances=self.instances + instances,
        )


class Share(Value, frozen=True):
    """The part of one card that one container gets."""

    card: str
    memory: int
    cores: int
    container: str = ""
    init: bool = False
    instances: tuple[MigInstance, ...] = ()
    slots: int = 1  # As the pod's later containers see it. Other pods always see one.
    sets: dict[str, str] = {}  # What taking it changes in the card's `info`.


def holdings(pod: str, shares: Iterable[Share]) -> dict[str, CardHolding]:
    """By card, the larger of the sum over app containers and the peak over init containers."""
    held: dict[str, CardHolding] = {}
    for share in sorted(shares, key=lambda share: share.init):
        old = held.get(share.card) or CardHolding(pod, 0, 0, 0)
        if share.init:
            amounts = max(old.slots, 1), max(old.memory, share.memory), max(old.cores, share.cores)
        else:
            amounts = old.slots + 1, old.memory + share.memory, old.cores + share.cores
        held[share.card] = CardHolding(pod, *amounts, old.instances + share.instances)
    return held
