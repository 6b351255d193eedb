"""Iluvatar: one back end for each chip."""

from msgspec.structs import replace

from allocator.model.pods import Pod
from allocator.sharing.attempt import Amounts
from allocator.sharing.vendor import Vendor, filter_keys


class Iluvatar(Vendor):
    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        count = amounts.count or 0
        return replace(amounts, cores=100 * count) if count > 1 else amounts


VENDORS = [
    Iluvatar(
        name=chip,
        count=f"iluvatar.ai/{chip}-vgpu",
        memory=f"iluvatar.ai/{chip}.vMem",
        memory_unit=256,
        cores=f"iluvatar.ai/{chip}.vCore",
        register=f"hami.io/node-{chip}-register",
        allocated=f"hami.io/{chip}-devices-allocated",
        id_filters=(filter_keys("hami.io", f"{chip}-uuid", "no-use"),),
    )
    for chip in ("MR-V100", "MR-V50", "BI-V150", "BI-V100")
]
