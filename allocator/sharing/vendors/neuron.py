"""AWS Neuron, whose cores are a bit mask and whose devices go in unbroken runs."""

from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import ACCESS, CORES, HEALTH, IDLE
from allocator.sharing.fit import Demand, Fitting
from allocator.sharing.inventory import CardView
from allocator.sharing.vendor import Given, Vendor, filter_keys, names

FREE_CORES = CORES._replace(
    detail="has fewer than {want.cores} of its {card.slots} cores free",
    refuses=lambda card, at: card.cores.bit_count() - card.used_cores.bit_count() < at.want.cores,
)


class Neuron(Vendor):
    name, allocated, checks = "AWSNeuron", "hami.io/aws-neuron-devices-allocated", (HEALTH, *ACCESS, FREE_CORES)
    resources = names("aws.amazon.com", count="neuron", cores="neuroncore")
    id_filters, takes_checked_cards = [filter_keys("aws.amazon.com", "neuron-uuid")], False

    def cards(self, node: Node) -> list[Card]:
        cores = min(self.capacity(node, "cores") // (self.capacity(node) or 1), 31)
        return self.like_cards(node, self.name, self.capacity(node), slots=cores, memory=0, cores=2**cores - 1)

    def shown(self, card: CardView, node: Node) -> CardView:
        holdings = tuple(replace(held, cores=held.cores.bit_count()) for held in card.holdings)
        return replace(card, cores=card.cores.bit_count(), holdings=holdings)

    def admit(self, given: Given, pod: Pod) -> None:
        if "count" not in given and (cores := given.get("cores", 0)) > 1 and cores % 2:
            raise InputError(f"{self.resources['cores']} must be 1 or even, not {cores}")

    def demand(self, given: Given) -> Demand:
        cores = 2 * given.get("count", 0) or given.get("cores", 0)
        return Demand((cores + 1) // 2, cores=min(cores, 2))

    def choose(self, at: Fitting) -> list[Card]:
        if (count := at.count) == 1:
            return at.walk(1)
        anywhere = "inf" in at.node.labels.get("node.kubernetes.io/instance-type", "").lower()
        at.fail("NumaNotFit", f"the devices must be {'an' if anywhere else '4, 8 or 16 in an aligned,'} unbroken run")
        idle = at.walk(checks=(HEALTH, IDLE))
        # HAMi finds the run in its sorted list, and then reads the places as indexes.
        usable, by_index = [card in idle for card in reversed(at.cards)], sorted(at.cards, key=lambda card: card.index)
        starts = range(0, len(usable) - count + 1, 1 if anywhere else count) if anywhere or count in (4, 8, 16) else ()
        return next((by_index[start : start + count] for start in starts if all(usable[start : start + count])), [])

    def take(self, card: Card, at: Fitting) -> Share:
        free = card.cores & ~card.used_cores
        return replace(self.want(card, at), cores=free & -free if at.demand.cores == 1 else card.cores)


VENDORS = [Neuron()]
