"""Moore Threads, whose memory and cores are totals over a container's cards."""

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.attempt import Amounts, Demand
from allocator.sharing.cards import Card
from allocator.sharing.checks import (
    ACCESS,
    HEALTH,
    ROOM,
    SAME_CARD,
)
from allocator.sharing.vendor import (
    Vendor,
    filter_keys,
)

CARD_CORES = 16
SIZES = (2, 4, 8, 16, 32, 64, 96)


class Mthreads(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return self.cards_by_cores(node, "mthreads", CARD_CORES)

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        if amounts.count and (amounts.count > 1 or amounts.memory is None):
            return replace(amounts, memory=SIZES[-1] * amounts.count, cores=CARD_CORES * amounts.count)
        if amounts.count and amounts.memory not in SIZES:
            raise InputError(f"{self.memory} must be one of {', '.join(map(str, SIZES))}, not {amounts.memory}")
        return amounts

    def demand(self, amounts: Amounts) -> Demand:
        total = super().demand(amounts)
        return replace(total, memory=total.memory // (total.count or 1), cores=total.cores // (total.count or 1))


VENDORS = [
    Mthreads(
        name="Mthreads",
        count="mthreads.com/vgpu",
        memory="mthreads.com/sgpu-memory",
        memory_unit=512,
        cores="mthreads.com/sgpu-core",
        allocated="hami.io/mthreads-vgpu-devices-allocated",
        id_filters=(filter_keys("mthreads.ai"),),
        checks=(HEALTH, *ACCESS, *ROOM, SAME_CARD),
    )
]
