"""Cards, shares of them, and the annotations that list both. Memory is in MiB."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, TypeVar

import msgspec
from msgspec import Struct, field

from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.sharing.inventory import CardHolding, MigInstance

MAX_CARDS = 256
MAX_AMOUNT = 2**31 - 1  # HAMi counts in 32 bits.
Amount = Annotated[int, msgspec.Meta(ge=0, le=MAX_AMOUNT)]
T = TypeVar("T")
_COMMA_FIELDS = "id", "count", "devmem", "devcore", "type", "numa", "health", "index", "mode"
_ENTRY = re.compile(r"([^,\[]+)[^,]*,[^,]*,([0-9]{1,10}),([0-9]{1,10})(?:,.*)?")  # Old ids end in a [MIG slot].


class Profile(Struct):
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
    info: dict[str, str] | None = None  # What taking it changes in the card's own.


class Card(Struct, gc=False):
    """A card as its node registers it, and then what is in use."""

    id: str
    index: Amount = 0
    model: str = field(default="", name="type")
    slots: Amount = field(default=0, name="count")
    memory: Amount = field(default=0, name="devmem")
    cores: Amount = field(default=0, name="devcore")
    healthy: bool = field(default=False, name="health")
    numa: int = 0
    mode: str = ""
    profiles: tuple[Profile, ...] = field(default=(), name="migProfiles")
    info: dict[str, object] = field(default={}, name="custominfo")
    indexed: bool = True  # If not, HAMi takes its index as 0, and we show its place in the list.
    cordoned: bool = False
    links: dict[str, int] = {}
    used_slots: int = 0
    used_memory: int = 0
    used_cores: int = 0
    instances: tuple[MigInstance, ...] = ()
    holders: tuple[tuple[Pod, CardHolding], ...] = ()

    def add(self, part: Share | CardHolding) -> None:
        self.used_slots += part.slots
        self.used_memory += part.memory
        self.used_cores += part.cores
        self.instances += part.instances


def holdings(pod: str, shares: Iterable[Share]) -> dict[str, CardHolding]:
    """By card, the larger of the sum over app containers and the peak over init containers."""
    held: dict[str, CardHolding] = {}
    for share in sorted(shares, key=lambda share: share.init):
        old, join = held.get(share.card) or CardHolding(pod, 0, 0, 0), max if share.init else int.__add__
        amounts = join(old.slots, 1), join(old.memory, share.memory), join(old.cores, share.cores)
        held[share.card] = CardHolding(pod, *amounts, old.instances + share.instances)
    return held


def items_in(text: str, separator: str = ",") -> list[str]:
    return [word for part in text.split(separator) if (word := part.strip())]


def decode(annotations: Mapping[str, str], key: str, kind: type[T], default: T) -> T:
    try:
        return msgspec.json.decode(annotations[key], type=kind, strict=False) if annotations.get(key) else default
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(str(error), field=key) from None


def registered_cards(annotations: Mapping[str, str], key: str) -> list[Card]:
    """Reads both the JSON and the comma form."""
    if (text := annotations.get(key, "").lstrip())[:1] in "[{":
        return decode(annotations, key, list[Card], [])
    rows = [entry.split(",") for entry in items_in(text, ":")]
    if any(len(row) not in (7, 9) for row in rows):
        raise InputError("expected JSON, or id,count,devmem,devcore,type,numa,health[,index,mode]:", field=key)
    defaults = ({"mode": "hami-core", "index": place, "indexed": len(row) == 9} for place, row in enumerate(rows))
    cards = [card | dict(zip(_COMMA_FIELDS, row, strict=False)) for card, row in zip(defaults, rows, strict=True)]
    return decode({key: msgspec.json.encode(cards).decode()}, key, list[Card], [])


def allocated_shares(entries: str, key: str, container: str, init: bool) -> Iterable[Share]:
    for entry in items_in(entries, ":"):
        if not (fields := _ENTRY.fullmatch(entry)):
            raise InputError(f"{entry[:80]!r} is not id,type,memory,cores", field=key)
        yield Share(fields[1], int(fields[2]), int(fields[3]), container, init)
