"""Huawei Ascend: one back end for each chip, split by template or in software."""

from collections import Counter

from msgspec.structs import replace

from allocator.model.cards import Card, CardView
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.readers.hami.formats import Amounts, filter_keys
from allocator.sharing.causes import SHORT
from allocator.sharing.fit import Fitting
from allocator.sharing.grouping import Grouped, grouped
from allocator.sharing.vendor import names

MODE, NODE_MODE = "huawei.com/vnpu-mode", "hami-vnpu-core"


def _splits_in_software(node: Node) -> bool:
    return node.metadata.annotations.get(NODE_MODE) == "true"


class Ascend(Grouped):
    memory_comes_first = True
    weight = 10

    def __init__(self, chip: str, *templates: int) -> None:
        self.name, self.templates = chip, templates  # MiB, the whole card last.
        self.label = "NetworkID" if "910" in chip else ""  # Only those have networks.
        self.resources = names("huawei.com", count=chip, memory=f"{chip}-memory", cores=f"{chip}-core")
        self.register, self.allocated = f"hami.io/node-register-{chip}", f"hami.io/{chip}-devices-allocated"
        self.id_filters = [filter_keys("hami.io", f"{chip}-uuid", "no-use")]

    def view(self, card: Card, node: Node) -> CardView:
        return super().view(replace(card, cores=100) if _splits_in_software(node) else card, node)

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        memory = amounts.setdefault("memory", whole := self.templates[-1])
        if pod.metadata.annotations.get(MODE) != "hami-core":
            if amounts.get("cores") or memory > whole:
                raise InputError(f"asking for cores, or for over {whole:,} MiB, needs {MODE}: hami-core")
            amounts["memory"] = min(size for size in self.templates if size >= memory)
            if amounts["memory"] < whole and amounts.get("count", 0) > 1:
                raise InputError("several devices must be whole cards")

    def choose(self, fit: Fitting) -> list[Card]:
        if fit.policy.get(MODE) == "hami-core":
            if not _splits_in_software(fit.node):
                return fit.fail("ModeNotFit", f'hami-core mode needs the node annotation {NODE_MODE}: "true"')
            fit.candidates = [card if card.cores == 100 else replace(card, cores=100) for card in fit.cards]
        return super().choose(fit)


class Ascend910C(Ascend):
    def admit(self, amounts: Amounts, pod: Pod) -> None:
        if (count := amounts.get("count", 0)) > 1 and count % 2:
            raise InputError(f"{self.resources['count']} must be 1 or even, not {count}")
        if count == 2 and pod.spec.scheduler_name != "default-scheduler":  # It may be a 1, admitted already.
            amounts["count"] = 1
        super().admit(amounts, pod)
        amounts["count"] = count + count % 2

    def several(self, fit: Fitting) -> list[Card]:
        pairs = [pair for pair in grouped(fit.walk(), lambda card: card.index // 2) if len(pair) == 2]
        fit.rule = "only both devices of a module will do"
        fit.reasons = {**Counter(check.reason for _, check in fit.refused), SHORT: 2 * len(pairs)}
        return [card for pair in pairs[: fit.count // 2] for card in pair]


VENDORS = [
    Ascend("Ascend910A", 2184, 4369, 8738, 17476, 32768),
    Ascend("Ascend910B2", 8192, 16384, 32768, 65536),
    Ascend("Ascend910B4", 8192, 16384, 32768),
    *(Ascend(chip, 16384, 32768, 65536) for chip in ("Ascend910B3", "Ascend910B4-1")),
    Ascend910C("Ascend910C", 16384, 32768, 65536),
    Ascend("Ascend310P", 3072, 6144, 12288, 21527),
]
