"""The vendors that differ from the common fit in little but their names."""

from collections.abc import Sequence

from msgspec.structs import replace

from allocator.model.cards import Card, Share
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.readers.hami.formats import Amounts, filter_keys
from allocator.sharing.checks import ACCESS, CORES, HEALTH, MEMORY, MUTEX, QUOTA, ROOM, SAME_CARD, TYPE
from allocator.sharing.fit import Check, Demand, Fitting
from allocator.sharing.grouping import Grouped
from allocator.sharing.vendor import Vendor, names


class Hygon(Vendor):
    name = "DCU"
    resources = names("hygon.com", count="dcunum", memory="dcumem", cores="dcucores")
    type_filters = [filter_keys("hygon.com", "dcutype")]
    default_cores = 100


class Iluvatar(Vendor):
    memory_unit = 256

    def __init__(self, chip: str) -> None:
        self.name = chip
        self.resources = names("iluvatar.ai", count=f"{chip}-vgpu", memory=f"{chip}.vMem", cores=f"{chip}.vCore")
        self.register, self.allocated = f"hami.io/node-{chip}-register", f"hami.io/{chip}-devices-allocated"
        self.id_filters = [filter_keys("hami.io", f"{chip}-uuid", "no-use")]

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        if amounts.get("count", 0) > 1:
            amounts["cores"] = 100 * amounts["count"]


class Amd(Vendor):
    name = "AMD"
    resources = names("amd.com", count="gpu", memory="gpumem", cores="gpucores")
    id_filters = [filter_keys("amd.com", "gpu-uuid")]
    type_filters = [filter_keys("amd.com", "gputype")]
    admitted = {"cores": range(1, 101)}
    default_cores = 100
    limits_only = True
    checks = HEALTH, TYPE, *ACCESS, MEMORY, CORES
    memory_comes_first = True

    def want(self, card: Card, fit: Fitting) -> Share:
        return replace(super().want(card, fit), cores=max(card.cores * fit.demand.cores // 100, 1))  # Compute units.


class Cambricon(Vendor):
    name = "MLU"
    resources = names("cambricon.com", count="vmlu", memory="mlu.smlu.vmemory", cores="mlu.smlu.vcore")
    allocated = "hami.io/cambricon-mlu-devices-allocated"
    template = Card("cambricon-mlu", name, slots=100, memory=0, cores=100)
    memory_unit = 256
    default_cores = 100
    checks = HEALTH, *ACCESS, QUOTA, *ROOM


class Mthreads(Vendor):
    name = "Mthreads"
    resources = names("mthreads.com", count="vgpu", memory="sgpu-memory", cores="sgpu-core")
    allocated = "hami.io/mthreads-vgpu-devices-allocated"
    template = Card("mthreads", name, slots=100, memory=0, cores=16)
    id_filters = [filter_keys("mthreads.ai")]
    memory_unit = 512
    checks = HEALTH, *ACCESS, *ROOM, SAME_CARD

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        if (count := amounts.get("count", 0)) > 1 or "memory" not in amounts:
            amounts.update(memory=96 * self.memory_unit * count, cores=16 * count)
        elif count and amounts["memory"] // self.memory_unit not in (sizes := (2, 4, 8, 16, 32, 64, 96)):
            raise InputError(f"{self.resources['memory']} must be one of {sizes}")

    def demand(self, amounts: Amounts) -> Demand:
        total, count = super().demand(amounts), amounts.get("count") or 1
        return replace(total, memory=total.memory // count, cores=total.cores // count)


class Biren(Vendor):
    name = "Biren"
    resources = names("birentech.com", count="gpu")
    allocated = "hami.io/Biren-devices-allocated"
    checks: Sequence[Check] = HEALTH, *ACCESS

    def cards(self, node: Node) -> list[Card]:
        return [replace(card, cores=100) for card in super().cards(node)]

    def want(self, card: Card, fit: Fitting) -> Share:
        return replace(super().want(card, fit), memory=0)


def _aic(card: Card) -> object | None:
    """The physical card of a die."""
    return card.info.get("AIC") if card.info.get("DeviceStrategy") == "die" else None


def _other_die_in_use(card: Card, fit: Fitting) -> bool:
    siblings = (die for die in fit.cards if die.info.get("AIC") == _aic(card))
    return fit.policy.mutex and _aic(card) is not None and any(die.used_slots for die in siblings)


class Vastai(Biren, Grouped):
    name = "Vastai"
    resources = names("vastaitech.com", count="va")
    register = "hami.io/node-va-register"
    allocated = "hami.io/Vastai-devices-allocated"
    checks = *Biren.checks, Check(MUTEX.reason, "is a die of a card in use", _other_die_in_use)
    label = "AIC"
    group = staticmethod(_aic)


VENDORS = [Hygon(), Amd(), Cambricon(), Mthreads(), Biren(), Vastai()]
VENDORS += map(Iluvatar, ("MR-V100", "MR-V50", "BI-V150", "BI-V100"))
