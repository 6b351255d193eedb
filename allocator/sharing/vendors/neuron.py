"""AWS Neuron, whose cores are a bit mask and whose devices go in unbroken runs."""

from msgspec.structs import replace

from allocator.model.cards import Card, CardView, Share
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.readers.hami.formats import Amounts, filter_keys
from allocator.readers.hami.nodes import capacity, like_cards
from allocator.sharing.checks import ACCESS, CORES, HEALTH, IDLE
from allocator.sharing.fit import Check, Demand, Fitting
from allocator.sharing.vendor import Vendor, names

FREE_CORES = Check(
    CORES.reason,
    "has fewer than {want.cores} of its {card.slots} cores free",
    lambda card, fit: card.cores.bit_count() - card.used_cores.bit_count() < fit.want.cores,
)


class Neuron(Vendor):
    name = "AWSNeuron"
    resources = names("aws.amazon.com", count="neuron", cores="neuroncore")
    allocated = "hami.io/aws-neuron-devices-allocated"
    id_filters = [filter_keys("aws.amazon.com", "neuron-uuid")]
    checks = ()  # A run may hold a device that is in use, so no check holds for every choice.

    def cards(self, node: Node) -> list[Card]:
        devices = capacity(node, self.resources["count"])
        cores = min(capacity(node, self.resources["cores"]) // (devices or 1), 31)
        return like_cards(node, Card(self.name, self.name, slots=cores, memory=0, cores=2**cores - 1), devices)

    def view(self, card: Card, node: Node) -> CardView:
        holdings = tuple(replace(held, cores=held.cores.bit_count()) for _, held in card.holders)
        return replace(super().view(card, node), cores=card.slots, holdings=holdings)

    def admit(self, amounts: Amounts, pod: Pod) -> None:
        if "count" not in amounts and (cores := amounts.get("cores", 0)) > 1 and cores % 2:
            raise InputError(f"{self.resources['cores']} must be 1 or even, not {cores}")

    def demand(self, amounts: Amounts) -> Demand:
        cores = 2 * amounts.get("count", 0) or amounts.get("cores", 0)
        return Demand((cores + 1) // 2, cores=min(cores, 2))

    def choose(self, fit: Fitting) -> list[Card]:
        if (count := fit.count) == 1:
            return fit.walk(1, checks=(HEALTH, *ACCESS, FREE_CORES))
        anywhere = "inf" in fit.node.labels.get("node.kubernetes.io/instance-type", "").lower()
        fit.fail("NumaNotFit", f"the devices must be {'an' if anywhere else '4, 8 or 16 in an aligned,'} unbroken run")
        idle = fit.walk(checks=(HEALTH, IDLE))
        # HAMi finds the run in its sorted list, and then reads the places as indexes.
        usable = [card in idle for card in reversed(fit.cards)]
        by_index = sorted(fit.cards, key=lambda card: card.index)
        if not anywhere and count not in (4, 8, 16):
            return []
        starts = range(0, len(usable) - count + 1, 1 if anywhere else count)
        return next((by_index[start : start + count] for start in starts if all(usable[start : start + count])), [])

    def take(self, card: Card, fit: Fitting) -> Share:
        free = card.cores & ~card.used_cores
        lowest_free = free & -free
        return replace(self.want(card, fit), cores=lowest_free if fit.demand.cores == 1 else card.cores)


VENDORS = [Neuron()]
