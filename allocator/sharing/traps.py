"""Warnings about what HAMi does that its users would not expect."""

import re
from collections.abc import Iterable, Iterator

from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.sharing.cards import Card
from allocator.sharing.fit import Ask
from allocator.sharing.inventory import CardView


def request_traps(pod: Pod, ask: Ask, models: Iterable[str]) -> Iterator[Notice]:
    name, first = ask.vendor.name, (*pod.spec.init_containers, *pod.spec.containers)[0]
    if name == "NVIDIA" and not any(map(first.resources.effective_requests.get, ask.vendor.resources.values())):
        effect = "frees an app container's share when init ends" if pod.spec.init_containers else "shifts the others"
        message = (
            f"Container {first.name} comes first and has no card, so HAMi omits its allocation entry and {effect}."
        )
        yield Notice("allocation_entries_shift", message)
    for model in sorted(models):  # HAMi matches types by substring, so a name takes in the longer ones too.
        if re.search(rf"{re.escape(name)}(?<=\d)-\d+$", model):
            yield Notice("wrong_chip", f"Container {ask.container} asks for {name}, and HAMi also gives it {model}.")
        for key in ask.vendor.type_filter:
            for word in ask.policy.lists.get(key, ()):
                if wider := re.search(rf"{re.escape(word)}(?<=\d)\d+", model, re.IGNORECASE):
                    yield Notice("type_filter_too_wide", f"{key}: {word} also matches the {wider[0]} in {model}.")


def placement_traps(ask: Ask, cards: Iterable[Card]) -> Iterator[Notice]:
    if ask.vendor.linked_sets and (indexes := sorted(card.index for card in cards)) not in ask.vendor.linked_sets:
        message = f"Cards {', '.join(map(str, indexes))} lie across the wings with no links between them"
        yield Notice("cards_across_wings", f"{message}: HAMi takes wings from its sorted list, not from indexes.")


def overcommitment(card: CardView) -> Iterator[Notice]:
    for amount, unit in ("slots", "slots"), ("memory", "MiB"), ("cores", "cores"):
        if (used := sum(getattr(held, amount) for held in card.holdings)) > (total := getattr(card, amount)):
            pods = ", ".join(held.pod for held in card.holdings)
            yield Notice("card_overcommitted", f"Card {card.id} has {used:,} of {total:,} {unit} in use, by {pods}.")
