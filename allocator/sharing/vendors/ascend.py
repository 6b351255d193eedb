"""Huawei Ascend: one back end for each chip, split by template or in software."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.cards import Card
from allocator.sharing.causes import SHORT
from allocator.sharing.fit import Ask, Fitting
from allocator.sharing.inventory import CardView
from allocator.sharing.vendor import Given, Vendor, filter_keys, grouped, largest_group_first, names, togetherness

MODE, NODE_MODE, NETWORK = "huawei.com/vnpu-mode", "hami-vnpu-core", "NetworkID"


class Ascend(Vendor):
    memory_comes_first = True

    def __init__(self, chip: str, *templates: int) -> None:
        self.name, self.templates = chip, templates  # MiB, the whole card last.
        self.resources = names("huawei.com", count=chip, memory=f"{chip}-memory", cores=f"{chip}-core")
        self.register, self.allocated = f"hami.io/node-register-{chip}", f"hami.io/{chip}-devices-allocated"
        self.id_filters = [filter_keys("hami.io", f"{chip}-uuid", "no-use")]

    def shown(self, card: CardView, node: Node) -> CardView:
        return replace(card, cores=100) if node.metadata.annotations.get(NODE_MODE) == "true" else card

    def admit(self, given: Given, pod: Pod) -> None:
        memory = given.setdefault("memory", whole := self.templates[-1])
        if pod.metadata.annotations.get(MODE) != "hami-core":
            if given.get("cores") or memory > whole:
                raise InputError(f"asking for cores, or for over {whole:,} MiB, needs {MODE}: hami-core")
            given["memory"] = min(size for size in self.templates if size >= memory)
            if given["memory"] < whole and given.get("count", 0) > 1:
                raise InputError("several devices must be whole cards")

    def choose(self, at: Fitting) -> list[Card]:
        if at.policy.get(MODE) == "hami-core":
            if at.node.metadata.annotations.get(NODE_MODE) != "true":
                return at.fail("ModeNotFit", f'hami-core mode needs the node annotation {NODE_MODE}: "true"')
            at.cards = [card if card.cores == 100 else replace(card, cores=100) for card in at.cards]
        return self.several(at) if at.count > 1 else at.walk(1)

    def several(self, at: Fitting) -> list[Card]:
        return at.walk(at.count)


class Ascend910(Ascend):
    def several(self, at: Fitting) -> list[Card]:
        return largest_group_first(at, NETWORK) if all(NETWORK in c.info for c in at.cards) else at.walk(at.count)

    def bonus(self, attempts: Sequence[Fitting], before: Sequence[Card]) -> float:
        return 10 * togetherness(attempts, NETWORK)

    def bonus_range(self, ask: Ask, cards: Sequence[Card]) -> tuple[float, float]:
        networks, count = {str(card.info.get(NETWORK)) for card in cards} or {"None"}, ask.demand.count
        return 0 if "None" in networks else 10 * -(-count // len(networks)) / count, 10 * (networks != {"None"})


class Ascend910C(Ascend910):
    def admit(self, given: Given, pod: Pod) -> None:
        if (count := given.get("count", 0)) > 1 and count % 2:
            raise InputError(f"{self.resources['count']} must be 1 or even, not {count}")
        if count == 2 and pod.spec.scheduler_name != "default-scheduler":  # It may be a 1, admitted already.
            given["count"] = 1
        super().admit(given, pod)
        given["count"] = count + count % 2

    def several(self, at: Fitting) -> list[Card]:
        pairs = [pair for pair in grouped(at.walk(), lambda card: card.index // 2) if len(pair) == 2]
        at.rule = "only both devices of a module will do"
        at.reasons = {**Counter(check.reason for _, check in at.refused), SHORT: 2 * len(pairs)}
        return [card for pair in pairs[: at.count // 2] for card in pair]


VENDORS = [
    Ascend910("Ascend910A", 2184, 4369, 8738, 17476, 32768),
    Ascend910("Ascend910B2", 8192, 16384, 32768, 65536),
    Ascend910("Ascend910B4", 8192, 16384, 32768),
    *(Ascend910(chip, 16384, 32768, 65536) for chip in ("Ascend910B3", "Ascend910B4-1")),
    Ascend910C("Ascend910C", 16384, 32768, 65536),
    Ascend("Ascend310P", 3072, 6144, 12288, 21527),
]
