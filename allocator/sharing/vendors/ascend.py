"""Huawei Ascend: one back end for each chip, split by template or in software."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.attempt import Amounts, Attempt
from allocator.sharing.cards import Card
from allocator.sharing.inventory import CardView
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import (
    SHORT,
    Vendor,
    filter_keys,
    grouped,
    largest_group_first,
    togetherness,
)

NETWORK = "NetworkID"


def _soft_split(annotations: Mapping[str, str]) -> bool:
    return annotations.get("huawei.com/vnpu-mode") == "hami-core"


def _allows_soft_split(node: Node) -> bool:
    return node.metadata.annotations.get("hami-vnpu-core") == "true"


@dataclass(frozen=True, eq=False, kw_only=True)
class Ascend(Vendor):
    templates: tuple[int, ...]  # MiB, the whole card last.

    def shown(self, card: CardView, node: Node) -> CardView:
        return replace(card, cores=100) if _allows_soft_split(node) else card

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        whole = self.templates[-1]
        memory = whole if amounts.memory is None else amounts.memory
        if not _soft_split(pod.metadata.annotations):
            if amounts.cores:
                raise InputError(f"{self.cores} needs the annotation huawei.com/vnpu-mode: hami-core")
            if memory > whole:
                raise InputError(f"{self.memory} is {memory:,}, and a card has {whole:,} MiB")
            memory = min(size for size in self.templates if size >= memory)
            if memory < whole and (amounts.count or 0) > 1:
                raise InputError("several devices must be whole cards")
        return replace(amounts, memory=memory)

    def prepare(self, attempt: Attempt) -> bool:
        if not _soft_split(attempt.policy.annotations):
            return True
        if not _allows_soft_split(attempt.node):
            attempt.rule = 'the pod\'s hami-core mode needs the node annotation hami-vnpu-core: "true"'
            return False
        attempt.cards = [replace(card, cores=100) for card in attempt.cards]
        return True


class Ascend910(Ascend):
    def collects(self, attempt: Attempt) -> bool:
        return attempt.demand.count > 1 and all(NETWORK in card.info for card in attempt.cards)

    def choose(self, attempt: Attempt) -> list[Card]:
        return largest_group_first(attempt, NETWORK)

    def has_bonus(self, policy: Policy) -> bool:
        return True

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        return 10 * togetherness(attempts, NETWORK)


class Ascend910C(Ascend910):
    """Two devices to a module, given out together."""

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        count = amounts.count or 0
        if count > 1 and count % 2:
            raise InputError(f"{self.count} must be 1 or even, not {count}")
        # A pod that names HAMi's scheduler may have been through here already, and its 2 been a 1.
        if count == 1 or (count == 2 and pod.spec.scheduler_name != "default-scheduler"):
            return replace(super().admit(replace(amounts, count=1), pod), count=2)
        return super().admit(amounts, pod)

    def collects(self, attempt: Attempt) -> bool:
        return attempt.demand.count > 1

    def choose(self, attempt: Attempt) -> list[Card]:
        if attempt.demand.count == 1:
            return attempt.passed
        attempt.rule = "only both devices of a module will do"
        pairs = [pair for pair in grouped(attempt.passed, lambda card: card.index // 2) if len(pair) == 2]
        return [card for pair in pairs[: attempt.demand.count // 2] for card in pair]

    def reasons(self, attempt: Attempt) -> dict[str, int]:
        return ({SHORT: 0} if attempt.demand.count > 1 else {}) | super().reasons(attempt)


_CHIPS: list[tuple[str, type[Ascend], tuple[int, ...]]] = [
    ("Ascend910A", Ascend910, (2184, 4369, 8738, 17476, 32768)),
    ("Ascend910B2", Ascend910, (8192, 16384, 32768, 65536)),
    ("Ascend910B3", Ascend910, (16384, 32768, 65536)),
    ("Ascend910B4", Ascend910, (8192, 16384, 32768)),
    ("Ascend910B4-1", Ascend910, (16384, 32768, 65536)),
    ("Ascend910C", Ascend910C, (16384, 32768, 65536)),
    ("Ascend310P", Ascend, (3072, 6144, 12288, 21527)),
]
VENDORS = [
    kind(
        name=chip,
        count=f"huawei.com/{chip}",
        memory=f"huawei.com/{chip}-memory",
        cores=f"huawei.com/{chip}-core",
        register=f"hami.io/node-register-{chip}",
        allocated=f"hami.io/{chip}-devices-allocated",
        id_filters=(filter_keys("hami.io", f"{chip}-uuid", "no-use"),),
        templates=templates,
    )
    for chip, kind, templates in _CHIPS
]
