"""The accelerators that HAMi shares out, and the parts of them that pods hold. Memory is in MiB."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.pods import Pod

MAX_CARDS = 256  # Of one vendor on one node.
MAX_AMOUNT = 2**31 - 1  # HAMi counts in 32 bits.
Amount = Annotated[int, Meta(ge=0, le=MAX_AMOUNT)]


class MigInstance(Value, frozen=True):
    profile: str = ""
    start: int = 0
    size: int = 1

    def overlaps(self, other: "MigInstance") -> bool:
        return self.start < other.start + other.size and other.start < self.start + self.size


class Profile(Value, frozen=True):
    """A fixed size into which a card can be cut."""

    name: str
    memory: Amount = field(default=0, name="memoryMB")
    cores: Amount = field(default=0, name="core")
    slices: Amount = field(default=0, name="sliceCount")
    placements: tuple[MigInstance, ...] = ()


class Share(Struct, gc=False):
    """The part of one card that one container gets."""

    card: str
    memory: int
    cores: int
    container: str = ""
    init: bool = False
    instances: tuple[MigInstance, ...] = ()
    slots: int = 1  # As the pod's later containers see it. Other pods always see one.
    info: dict[str, str] | None = None  # What taking it changes in the card's `info`.


class CardHolding(Value, frozen=True):
    """All that one pod holds of one card."""

    pod: str
    slots: int
    memory: int
    cores: int
    instances: tuple[MigInstance, ...] = ()


class CardView(Value, frozen=True, kw_only=True):
    """A card as pages and the API show it. The holdings add up to more than the totals if it is overcommitted."""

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


class Card(Struct, frozen=True, gc=False):
    """A card as its node registers it, and then what is in use."""

    id: str
    model: str
    slots: int
    memory: int
    cores: int
    index: int = 0
    indexed: bool = True  # If not, HAMi takes its index as 0, and `index` is its place in the list.
    healthy: bool = True
    cordoned: bool = False
    numa: int = 0
    mode: str = ""
    profiles: tuple[Profile, ...] = ()
    links: dict[str, int] = {}  # The strength of its link to each other card, by id.
    info: dict[str, object] = {}  # The vendor's own fields.
    used_slots: int = 0
    used_memory: int = 0
    used_cores: int = 0
    instances: tuple[MigInstance, ...] = ()
    holders: tuple[tuple[Pod, CardHolding], ...] = ()

    @property
    def free_memory(self) -> int:
        return max(self.memory - self.used_memory, 0)

    @property
    def free_cores(self) -> int:
        return max(self.cores - self.used_cores, 0)

    def plus(self, part: Share | CardHolding, info: dict[str, str] | None = None) -> "Card":
        return replace(
            self,
            used_slots=self.used_slots + part.slots,
            used_memory=self.used_memory + part.memory,
            used_cores=self.used_cores + part.cores,
            instances=self.instances + part.instances,
            info={**self.info, **info} if info else self.info,
        )

    def held_by(self, pod: Pod, shares: list[Share]) -> "Card":
        """The card with one more holder, given that pod's shares of it."""
        held = holdings(pod.key, shares)[self.id]
        healthy = self.healthy and bool(held.instances) == (self.mode == "mig")  # HAMi shuns a mode that is in doubt.
        return replace(self.plus(held, shares[-1].info), holders=(*self.holders, (pod, held)), healthy=healthy)

    def view(self, vendor: str, resource: str) -> CardView:
        ends = [place.start + place.size for profile in self.profiles for place in profile.placements]
        return CardView(
            id=self.id,
            vendor=vendor,
            resource=resource,
            model=self.model,
            index=self.index,
            numa=self.numa,
            healthy=self.healthy,
            cordoned=self.cordoned,
            slots=self.slots,
            memory=self.memory,
            cores=self.cores,
            mig_slots=max(ends, default=0) if self.mode == "mig" else 0,
            holdings=tuple(held for _, held in self.holders),
        )


def holdings(pod: str, shares: Iterable[Share]) -> dict[str, CardHolding]:
    """By card, the larger of the sum over app containers and the peak over init containers."""
    held: dict[str, CardHolding] = {}
    for share in sorted(shares, key=lambda share: share.init):
        old = held.get(share.card) or CardHolding(pod, 0, 0, 0)
        join = max if share.init else int.__add__
        amounts = join(old.slots, 1), join(old.memory, share.memory), join(old.cores, share.cores)
        held[share.card] = CardHolding(pod, *amounts, old.instances + share.instances)
    return held
