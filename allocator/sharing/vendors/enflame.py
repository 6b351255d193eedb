"""Enflame: whole cards, and cards cut into profiles (DRS)."""

import math
import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.cards import Amount, Card, Profile, Share, decode
from allocator.sharing.checks import ACCESS, CORES, HEALTH, IDLE, MEMORY
from allocator.sharing.fit import Demand, Fitting
from allocator.sharing.vendor import Given, Vendor, filter_keys, names

_BY_SIZE = -1  # HAMi marks a request for memory or cores with this percentage, which then shows in the scores.


class Gcu(Vendor):
    name, allocated, resources = "GCU", "hami.io/enflame-gcu-devices-allocated", names("enflame.com", count="gcu")
    default_cores, checks = 100, (HEALTH, IDLE)

    def cards(self, node: Node) -> list[Card]:
        return self.like_cards(node, "GCU", self.capacity(node), slots=1, memory=100, cores=100)


class _Device(Struct):
    index: Amount
    capacity: Amount


class _Registered(Struct):
    devices: tuple[_Device, ...] = ()
    profiles: dict[str, str] = {}


def _profile(profiles: Sequence[Profile], demand: Demand) -> Profile | None:
    if demand.percent != _BY_SIZE:
        return next((profile for profile in profiles if profile.slices == demand.memory), None)
    memory = demand.memory * 1024 if profiles and demand.memory * 1024 <= 2 * profiles[-1].memory else demand.memory
    return next((profile for profile in profiles if profile.memory >= memory and profile.cores >= demand.cores), None)


class Drs(Vendor):
    name, register, allocated = "Enflame", "enflame.com/gcu-drs-capacity", "hami.io/enflame-vgpu-devices-allocated"
    resources = names("enflame.com", count="drs-gcu", memory="gcu-memory", cores="gcu-core")
    id_filters, checks = [filter_keys("enflame.com")], (HEALTH, *ACCESS, MEMORY, CORES)

    def cards(self, node: Node) -> list[Card]:
        found = decode(node.metadata.annotations, self.register, _Registered, _Registered())
        named = filter(None, (re.fullmatch(r"([1-9]\d{0,3})g\.(\d{1,4})gb", name.lower()) for name in found.profiles))
        sizes = sorted((int(name[1]), int(name[2]) * 1024, name[0]) for name in named)
        profiles = tuple(Profile(name, mib, math.ceil(100 * n / sizes[-1][0]), n) for n, mib, name in sizes)
        memory = max((profile.memory for profile in profiles), default=0)
        card = Card("", model=self.name, memory=memory, cores=100, healthy=True, profiles=profiles)
        prefix = f"{node.name}-enflame-drs"
        return [replace(card, id=f"{prefix}-{d.index}", index=d.index, slots=d.capacity) for d in found.devices]

    def admit(self, given: Given, pod: Pod) -> None:
        if 0 in given.values() or given.get("cores", 0) > 100:
            raise InputError(f"slices and memory must be over 0, and {self.resources['cores']} from 1 to 100")

    def demand(self, given: Given) -> Demand:
        by_size = Demand(1, given.get("memory", 0), given.get("cores", 0), _BY_SIZE)
        return Demand(1, memory=given["count"]) if given.get("count") else by_size  # HAMi scores slices as MiB.

    def choose(self, at: Fitting) -> list[Card]:
        if not (profile := _profile(profiles := at.cards[0].profiles, at.demand)):
            return at.fail("ModeNotFit", f"no profile matches, of [{', '.join(each.name for each in profiles)}]")
        at.demand = Demand(1, profile.memory, profile.cores)
        return at.walk(1)

    def take(self, card: Card, at: Fitting) -> Share:
        profile = _profile(card.profiles, at.ask.demand)
        return replace(self.want(card, at), slots=profile.slices if profile else 1)


VENDORS = [Gcu(), Drs()]
