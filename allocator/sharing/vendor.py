"""A vendor is data, and a subclass overrides only the steps in which it differs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from allocator.model.nodes import Node
from allocator.model.pods import Container, Pod
from allocator.model.report import Notice
from allocator.sharing.annotations import MAX_CARDS, registered_cards
from allocator.sharing.attempt import Amounts, Attempt, Check, Demand
from allocator.sharing.cards import Card, Share
from allocator.sharing.checks import ACCESS, HEALTH, ROOM, TYPE
from allocator.sharing.inventory import CardView
from allocator.sharing.policy import Policy

SHORT = "AllocatedCardsInsufficientRequest"


@dataclass(frozen=True, eq=False, kw_only=True)
class Vendor:
    name: str  # HAMi's type word: a card is this vendor's if its type contains it.
    count: str  # This and the next three are resource names.
    memory: str = ""
    cores: str = ""
    percent: str = ""
    register: str = ""  # The node annotation that lists the cards.
    allocated: str  # The pod annotation that lists what it holds.
    memory_unit: int = 1  # MiB.
    default_cores: int = 0
    limits_only: bool = False
    id_filters: tuple[tuple[str, str], ...] = ()  # Pod annotations: the ids to use, and those to avoid.
    type_filter: tuple[str, ...] = ()
    checks: tuple[Check, ...] = (HEALTH, TYPE, *ACCESS, *ROOM)

    @cached_property
    def resources(self) -> frozenset[str]:
        return frozenset({self.count, self.memory, self.cores, self.percent} - {""})

    def cards(self, node: Node) -> list[Card]:
        return registered_cards(node.metadata.annotations, self.register)

    def like_cards(self, node: Node, word: str, number: int, *, slots: int, memory: int, cores: int) -> list[Card]:
        """Cards that a node states only by its capacity."""
        if not number:
            return []
        card = Card(id="", model=self.name, slots=slots, memory=memory, cores=cores, healthy=True)
        # One past the limit is enough to be refused.
        return [replace(card, id=f"{node.name}-{word}-{i}", index=i) for i in range(min(number, MAX_CARDS + 1))]

    def cards_by_cores(self, node: Node, word: str, card_cores: int) -> list[Card]:
        """A card for each so many cores of the node's capacity, with an equal share of its memory."""
        cores = capacity(node, self.cores)
        memory = capacity(node, self.memory) * self.memory_unit * card_cores // (cores or 1)
        return self.like_cards(node, word, -(-cores // card_cores), slots=100, memory=memory, cores=card_cores)

    def shown(self, card: CardView, node: Node) -> CardView:
        """The card in units that add up."""
        return card

    def read(self, container: Container) -> Amounts:
        given = container.resources.limits
        if not self.limits_only:
            given = container.resources.requests | given
        names = self.count, self.memory, self.cores, self.percent
        return Amounts(*(given[name].value if name in given else None for name in names))

    def admit(self, amounts: Amounts, pod: Pod) -> Amounts:
        """Apply the webhook's defaults, or raise InputError with its refusal. A second pass changes nothing."""
        return amounts

    def demand(self, amounts: Amounts) -> Demand:
        memory = (amounts.memory or 0) * self.memory_unit
        cores = self.default_cores if amounts.cores is None else amounts.cores
        return Demand(amounts.count or 0, memory, cores, amounts.percent or (0 if memory else 100))

    def checks_for(self, demand: Demand, policy: Policy) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.applies(self, policy))

    def repeats(self, card: Card, policy: Policy) -> bool:
        """Whether the card may serve several of one container's devices."""
        return False

    def prepare(self, attempt: Attempt) -> bool:
        """Whether the node can serve this kind of request at all. If not, `attempt.rule` says why."""
        return True

    def want(self, card: Card, attempt: Attempt) -> Share:
        """What the checks look for on this card."""
        ask, demand = attempt.ask, attempt.demand
        memory = demand.memory or card.memory * demand.percent // 100
        return Share(card.id, memory, demand.cores if demand.cores < 100 else 100, ask.container, ask.init)

    def collects(self, attempt: Attempt) -> bool:
        """Whether `choose` must see every card that passes, rather than the first that suffice."""
        return False

    def choose(self, attempt: Attempt) -> list[Card]:
        """Pick among the cards that passed. Too few is a failure."""
        return attempt.passed[: attempt.demand.count]

    def reasons(self, attempt: Attempt) -> dict[str, int]:
        counts: dict[str, int] = {}
        for _, check in attempt.refused:
            counts[check.reason] = counts.get(check.reason, 0) + 1
        return counts | {SHORT: len(attempt.chosen)} if attempt.chosen else counts

    def take(self, card: Card, attempt: Attempt) -> Share:
        """What is recorded for a chosen card."""
        return self.want(card, attempt)

    def charge(self, card: Card, share: Share) -> Card:
        """The card as the pod's later containers find it."""
        return card.plus(share.slots, share.memory, share.cores, share.instances)

    def has_bonus(self, policy: Policy) -> bool:
        return False

    def bonus(self, attempts: Sequence[Attempt], before: Sequence[Card]) -> float:
        """What to add to the node's score, given what each container chose and the cards before this pod."""
        return 0

    def doubts(self, cards: Sequence[Card]) -> Iterator[Notice]:
        """Warnings about the cards that one container got."""
        return iter(())


def filter_keys(domain: str, subject: str = "gpuuuid", avoid: str = "nouse") -> tuple[str, str]:
    return f"{domain}/use-{subject}", f"{domain}/{avoid}-{subject}"


def capacity(node: Node, resource: str) -> int:
    amount = node.status.capacity.get(resource)
    return max(amount.value, 0) if amount else 0


def grouped(cards: Iterable[Card], key: Callable[[Card], object]) -> list[list[Card]]:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(str(key(card)), []).append(card)
    return list(groups.values())


def largest_group_first(attempt: Attempt, label: str) -> list[Card]:
    if len(attempt.passed) <= attempt.demand.count:
        return attempt.passed
    attempt.rule = f"cards come from the {label} with most left"
    groups = sorted(grouped(attempt.passed, lambda card: card.info.get(label)), key=len, reverse=True)
    return [card for group in groups for card in group][: attempt.demand.count]


def togetherness(attempts: Sequence[Attempt], label: str) -> float:
    """The share of each container's cards in its commonest group, summed; 0 if any card is in none."""
    if any(label not in card.info for attempt in attempts for card in attempt.chosen):
        return 0
    sizes = (Counter(str(card.info[label]) for card in attempt.chosen) for attempt in attempts)
    return sum(max(size.values()) / size.total() for size in sizes)
