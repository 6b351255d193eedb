"""The accelerators that HAMi shares out, and the parts of them that pods hold. Memory is in MiB."""

from collections.abc import Iterable

from msgspec import Struct

from allocator.model.base import Value
from allocator.model.pods import Pod

MAX_CARDS = 256  # Of one vendor on one node.
MAX_AMOUNT = 2**31 - 1  # HAMi counts in 32 bits.


class MigInstance(Value, frozen=True):
    profile: str = ""
    start: int = 0
    size: int = 1

    def overlaps(self, other: "MigInstance") -> bool:
        return self.start < other.start + other.size and other.start < self.start + self.size


class Profile(Value, frozen=True):
    """A fixed size into which a card can be cut."""

    name: str
    memory: int
    cores: int
    slices: int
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


class Card(Struct, gc=False):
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
    def totals(self) -> tuple[int, int, int]:
        return self.slots, self.cores, self.memory

    @property
    def used(self) -> tuple[int, int, int]:
        return self.used_slots, self.used_cores, self.used_memory

    @property
    def free_memory(self) -> int:
        return self.memory - self.used_memory

    @property
    def free_cores(self) -> int:
        return self.cores - self.used_cores

    def add(self, part: Share | CardHolding) -> None:
        self.used_slots += part.slots
        self.used_memory += part.memory
        self.used_cores += part.cores
        self.instances += part.instances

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
