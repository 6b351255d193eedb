"""The vendors that differ from the common fit in little but their names."""

from collections.abc import Sequence

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import ACCESS, CORES, HEALTH, MEMORY, MUTEX, QUOTA, ROOM, SAME_CARD, TYPE
from allocator.sharing.fit import Check, Demand, Fitting
from allocator.sharing.vendor import Given, Vendor, filter_keys, largest_group_first, names, togetherness


class Hygon(Vendor):
    name, register, allocated = "DCU", "hami.io/node-dcu-register", "hami.io/dcu-devices-allocated"
    resources, default_cores = names("hygon.com", count="dcunum", memory="dcumem", cores="dcucores"), 100
    id_filters, type_filter = [filter_keys("hygon.com")], filter_keys("hygon.com", "dcutype")


class Iluvatar(Vendor):
    def __init__(self, chip: str) -> None:
        self.name, self.memory_unit = chip, 256
        self.resources = names("iluvatar.ai", count=f"{chip}-vgpu", memory=f"{chip}.vMem", cores=f"{chip}.vCore")
        self.register, self.allocated = f"hami.io/node-{chip}-register", f"hami.io/{chip}-devices-allocated"
        self.id_filters = [filter_keys("hami.io", f"{chip}-uuid", "no-use")]

    def admit(self, given: Given, pod: Pod) -> None:
        if given.get("count", 0) > 1:
            given["cores"] = 100 * given["count"]


class Amd(Vendor):
    name, register, allocated = "AMD", "hami.io/node-amd-register", "hami.io/amd-devices-allocated"
    resources, default_cores = names("amd.com", count="gpu", memory="gpumem", cores="gpucores"), 100
    id_filters, type_filter = [filter_keys("amd.com", "gpu-uuid")], filter_keys("amd.com", "gputype")
    checks, limits_only = (HEALTH, TYPE, *ACCESS, MEMORY, CORES), True

    def admit(self, given: Given, pod: Pod) -> None:
        if not 1 <= given.get("cores", 100) <= 100:
            raise InputError(f"{self.resources['cores']} must be from 1 to 100, not {given['cores']}")

    def want(self, card: Card, at: Fitting) -> Share:
        return replace(super().want(card, at), cores=max(card.cores * at.demand.cores // 100, 1))  # Compute units.


class Cambricon(Vendor):
    name, allocated, id_filters = "MLU", "hami.io/cambricon-mlu-devices-allocated", [filter_keys("cambricon.com")]
    resources = names("cambricon.com", count="vmlu", memory="mlu.smlu.vmemory", cores="mlu.smlu.vcore")
    memory_unit, default_cores, checks = 256, 100, (HEALTH, *ACCESS, QUOTA, *ROOM)

    def cards(self, node: Node) -> list[Card]:
        return _cards_by_cores(self, node, "cambricon-mlu", 100)


class Mthreads(Vendor):
    name, allocated, id_filters = "Mthreads", "hami.io/mthreads-vgpu-devices-allocated", [filter_keys("mthreads.ai")]
    resources = names("mthreads.com", count="vgpu", memory="sgpu-memory", cores="sgpu-core")
    memory_unit, checks = 512, (HEALTH, *ACCESS, *ROOM, SAME_CARD)

    def cards(self, node: Node) -> list[Card]:
        return _cards_by_cores(self, node, "mthreads", 16)

    def admit(self, given: Given, pod: Pod) -> None:
        if (count := given.get("count", 0)) > 1 or "memory" not in given:
            given.update(memory=96 * self.memory_unit * count, cores=16 * count)
        elif count and given["memory"] // self.memory_unit not in (sizes := (2, 4, 8, 16, 32, 64, 96)):
            raise InputError(f"{self.resources['memory']} must be one of {sizes}")

    def demand(self, given: Given) -> Demand:
        total, count = super().demand(given), given.get("count") or 1
        return replace(total, memory=total.memory // count, cores=total.cores // count)


def _cards_by_cores(vendor: Vendor, node: Node, word: str, card_cores: int) -> list[Card]:
    cores = vendor.capacity(node, "cores")
    memory = vendor.capacity(node, "memory") * vendor.memory_unit * card_cores // (cores or 1)
    return vendor.like_cards(node, word, -(-cores // card_cores), slots=100, memory=memory, cores=card_cores)


class Biren(Vendor):
    name, register, allocated = "Biren", "hami.io/node-biren-register", "hami.io/Biren-devices-allocated"
    resources, id_filters = names("birentech.com", count="gpu"), [filter_keys("birentech.com")]
    checks: Sequence[Check] = HEALTH, *ACCESS

    def cards(self, node: Node) -> list[Card]:
        return [replace(card, cores=100) for card in super().cards(node)]

    def want(self, card: Card, at: Fitting) -> Share:
        return replace(super().want(card, at), memory=0)


def _is_die(card: Card) -> bool:
    return card.info.get("DeviceStrategy") == "die" and "AIC" in card.info


def _other_die_in_use(card: Card, at: Fitting) -> bool:
    return _is_die(card) and any(die.used_slots for die in at.cards if die.info.get("AIC") == card.info["AIC"])


class Vastai(Biren):
    name, register, allocated = "Vastai", "hami.io/node-va-register", "hami.io/Vastai-devices-allocated"
    resources, id_filters = names("vastaitech.com", count="va"), [filter_keys("vastaitech.com")]
    checks = *Biren.checks, MUTEX._replace(detail="is a die of a card in use", refuses=_other_die_in_use)

    def choose(self, at: Fitting) -> list[Card]:
        return largest_group_first(at, "AIC") if at.count > 1 and _is_die(at.cards[-1]) else at.walk(at.count)

    def bonus(self, attempts: Sequence[Fitting], before: Sequence[Card]) -> float:
        return togetherness(attempts, "AIC") if all(_is_die(card) for at in attempts for card in at.chosen) else 0


VENDORS = [Hygon(), Amd(), Cambricon(), Mthreads(), Biren(), Vastai()]
VENDORS += map(Iluvatar, ("MR-V100", "MR-V50", "BI-V150", "BI-V100"))
