"""Cambricon MLU."""

from allocator.model.nodes import Node
from allocator.sharing.cards import Card
from allocator.sharing.checks import ACCESS, HEALTH, QUOTA, ROOM
from allocator.sharing.vendor import (
    Vendor,
    filter_keys,
)


class Cambricon(Vendor):
    def cards(self, node: Node) -> list[Card]:
        return self.cards_by_cores(node, "cambricon-mlu", 100)


VENDORS = [
    Cambricon(
        name="MLU",
        count="cambricon.com/vmlu",
        memory="cambricon.com/mlu.smlu.vmemory",
        memory_unit=256,
        cores="cambricon.com/mlu.smlu.vcore",
        default_cores=100,
        allocated="hami.io/cambricon-mlu-devices-allocated",
        id_filters=(filter_keys("cambricon.com"),),
        checks=(HEALTH, *ACCESS, QUOTA, *ROOM),
    )
]
