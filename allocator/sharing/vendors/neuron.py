"""AWS Neuron, whose cores are a bit mask and whose devices go in unbroken runs."""

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.attempt import Amounts, Attempt, Check, Demand
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import (
    ACCESS,
    CORES,
    HEALTH,
    IDLE,
)
from allocator.sharing.inventory import CardView
from allocator.sharing.policy import Policy
from allocator.sharing.vendor import Vendor, capacity, filter_keys

FREE_CORES = CORES._replace(
    refuses=lambda card, want, _: card.cores.bit_count() - card.used_cores.bit_count() < want.cores,
    detail="has fewer than {want.cores} of its {card.slots} cores free",
)
_MAX_CORES = 16


class Neuron(Vendor):
    def cards(self, node: Node) -> list[Card]:
        devices = capacity(node, self.count)
        cores = min(capacity(node, self.cores) // (devices or 1), _MAX_CORES)
        return self.like_cards(node, self.name, devices, slots=cores, memory=0, cores=2**cores - 1)

    def shown(self, card: CardView, node: Node) -> CardView:
        holdings = tuple(replace(held, cores=held.cores.bit_count()) for held in card.holdings)
        return replace(card, cores=card.cores.bit_count(), holdings=holdings)

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        if amounts.count is None and amounts.cores and amounts.cores > 1 and amounts.cores % 2:
            raise InputError(f"{self.cores} must be 1 or even, not {amounts.cores}")
        return amounts

    def demand(self, amounts: Amounts) -> Demand:
        cores = 2 * amounts.count if amounts.count else amounts.cores or 0
        return Demand((cores + 1) // 2, cores=min(cores, 2))

    def checks_for(self, demand: Demand, policy: Policy) -> tuple[Check, ...]:
        return (HEALTH, IDLE) if demand.count > 1 else super().checks_for(demand, policy)

    def collects(self, attempt: Attempt) -> bool:
        return attempt.demand.count > 1

    def choose(self, attempt: Attempt) -> list[Card]:
        count = attempt.demand.count
        if count == 1:
            return attempt.passed
        anywhere = "inf" in attempt.node.labels.get("node.kubernetes.io/instance-type", "").lower()
        attempt.rule = f"the devices must be {'an' if anywhere else '4, 8 or 16 in an aligned,'} unbroken run"
        idle = {card.id for card in attempt.passed}
        usable = [card.id in idle for card in reversed(attempt.cards)]
        starts = range(0, len(usable) - count + 1, 1 if anywhere else count) if anywhere or count in (4, 8, 16) else ()
        # HAMi finds the run in its sorted list and then reads the places as indexes.
        by_index = sorted(attempt.cards, key=lambda card: card.index)
        return next((by_index[start : start + count] for start in starts if all(usable[start : start + count])), [])

    def reasons(self, attempt: Attempt) -> dict[str, int]:
        return {"NumaNotFit": 1} if attempt.demand.count > 1 else super().reasons(attempt)

    def take(self, card: Card, attempt: Attempt) -> Share:
        free = card.cores & ~card.used_cores
        return replace(self.want(card, attempt), cores=free & -free if attempt.demand.cores == 1 else card.cores)


VENDORS = [
    Neuron(
        name="AWSNeuron",
        count="aws.amazon.com/neuron",
        cores="aws.amazon.com/neuroncore",
        allocated="hami.io/aws-neuron-devices-allocated",
        id_filters=(filter_keys("aws.amazon.com", "neuron-uuid"),),
        checks=(HEALTH, *ACCESS, FREE_CORES),
    )
]
