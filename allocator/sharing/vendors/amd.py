"""AMD, whose cores are asked for in percent and held in compute units."""

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.pods import Pod
from allocator.sharing.attempt import Amounts, Attempt
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import (
    ACCESS,
    CORES,
    HEALTH,
    MEMORY,
    TYPE,
)
from allocator.sharing.vendor import (
    Vendor,
    filter_keys,
)


class Amd(Vendor):
    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        if amounts.cores is not None and not 1 <= amounts.cores <= 100:
            raise InputError(f"{self.cores} must be from 1 to 100, not {amounts.cores}")
        return amounts

    def want(self, card: Card, attempt: Attempt) -> Share:
        share = super().want(card, attempt)
        return replace(share, cores=max(card.cores * share.cores // 100, 1))


VENDORS = [
    Amd(
        name="AMD",
        count="amd.com/gpu",
        memory="amd.com/gpumem",
        cores="amd.com/gpucores",
        default_cores=100,
        limits_only=True,
        register="hami.io/node-amd-register",
        allocated="hami.io/amd-devices-allocated",
        id_filters=(filter_keys("amd.com", "gpu-uuid"),),
        type_filter=filter_keys("amd.com", "gputype"),
        checks=(HEALTH, TYPE, *ACCESS, MEMORY, CORES),
    )
]
