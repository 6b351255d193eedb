"""Enflame: whole cards, and cards cut into profiles (DRS)."""

import math
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from allocator.model.base import Value
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.annotations import decode
from allocator.sharing.attempt import Amounts, Attempt, Demand
from allocator.sharing.cards import Amount, Card, MigProfile, Share
from allocator.sharing.checks import (
    ACCESS,
    CORES,
    HEALTH,
    IDLE,
    MEMORY,
)
from allocator.sharing.vendor import (
    Vendor,
    capacity,
    filter_keys,
)

_BY_SIZE = -1  # HAMi marks a request for memory or cores with this percentage, which then shows in the scores.


class Gcu(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return self.like_cards(node, "GCU", capacity(node, self.count), slots=1, memory=100, cores=100)


class _Device(Value, frozen=True):
    index: Amount
    capacity: Amount


class _Registered(Value, frozen=True):
    devices: tuple[_Device, ...] = ()
    profiles: dict[str, str] = {}


def _profiles(names: Iterable[str]) -> list[MigProfile]:
    """Smallest first."""
    found = (re.fullmatch(r"([1-9][0-9]{0,3})g\.([1-9][0-9]{0,3})gb", name.strip().lower()) for name in names)
    sizes = sorted((int(match[1]), int(match[2]), match[0]) for match in found if match)
    return [MigProfile(name, gb * 1024, math.ceil(100 * slices / sizes[-1][0]), slices) for slices, gb, name in sizes]


def _profile(profiles: Sequence[MigProfile], demand: Demand) -> MigProfile | None:
    if demand.percent != _BY_SIZE:
        return next((profile for profile in profiles if profile.slice_count == demand.memory), None)
    in_gb = bool(profiles) and demand.memory * 1024 <= 2 * profiles[-1].memory
    memory = demand.memory * 1024 if in_gb else demand.memory
    return next((profile for profile in profiles if profile.memory >= memory and profile.cores >= demand.cores), None)


class Drs(Vendor):
    def cards(self, node: Node) -> list[Card]:
        found = decode(node.metadata.annotations, self.register, _Registered, _Registered())
        profiles = tuple(_profiles(found.profiles))
        if found.devices and not profiles:
            raise InputError("no profile is named like 3g.20gb", field=self.register)
        return [
            Card(
                id=f"{node.name}-enflame-drs-{device.index}",
                index=device.index,
                model=self.name,
                slots=device.capacity,
                memory=max(profile.memory for profile in profiles),
                cores=100,
                healthy=True,
                mig_profiles=profiles,
            )
            for device in found.devices
        ]

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        if amounts.count == 0 or (
            not amounts.count and (0 in (amounts.memory, amounts.cores) or (amounts.cores or 0) > 100)
        ):
            raise InputError(f"slices and memory must be over 0, and {self.cores} from 1 to 100")
        return amounts

    def demand(self, amounts: Amounts) -> Demand:
        if amounts.count:
            return Demand(1, memory=amounts.count)  # HAMi scores slices as if they were MiB.
        return Demand(1, amounts.memory or 0, amounts.cores or 0, _BY_SIZE)

    def prepare(self, attempt: Attempt) -> bool:
        profiles = attempt.cards[0].mig_profiles
        if profile := _profile(profiles, attempt.demand):
            attempt.demand = Demand(1, profile.memory, profile.cores)
        else:
            attempt.rule = f"none of the profiles {', '.join(each.name for each in profiles)} matches the request"
        return profile is not None

    def take(self, card: Card, attempt: Attempt) -> Share:
        profile = _profile(card.mig_profiles, attempt.ask.demand)
        return replace(self.want(card, attempt), slots=profile.slice_count if profile else 1)


VENDORS = [
    Gcu(
        name="GCU",
        count="enflame.com/gcu",
        default_cores=100,
        allocated="hami.io/enflame-gcu-devices-allocated",
        checks=(HEALTH, IDLE),
    ),
    Drs(
        name="Enflame",
        count="enflame.com/drs-gcu",
        memory="enflame.com/gcu-memory",
        cores="enflame.com/gcu-core",
        register="enflame.com/gcu-drs-capacity",
        allocated="hami.io/enflame-vgpu-devices-allocated",
        id_filters=(filter_keys("enflame.com"),),
        checks=(HEALTH, *ACCESS, MEMORY, CORES),
    ),
]
