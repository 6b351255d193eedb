"""Hygon DCU."""

from allocator.sharing.vendor import Vendor, filter_keys

VENDORS = [
    Vendor(
        name="DCU",
        count="hygon.com/dcunum",
        memory="hygon.com/dcumem",
        cores="hygon.com/dcucores",
        default_cores=100,
        register="hami.io/node-dcu-register",
        allocated="hami.io/dcu-devices-allocated",
        id_filters=(filter_keys("hygon.com"),),
        type_filter=filter_keys("hygon.com", "dcutype"),
    )
]
