"""Words and figures for a refusal or a placement, worked out only for the node that is reported."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from allocator.model.pods import Pod
from allocator.model.report import CardChoice, CardScore, CardTaken, Notice
from allocator.sharing.attempt import Ask, Attempt, Check
from allocator.sharing.cards import Card
from allocator.sharing.causes import RefusedCard
from allocator.sharing.fit import card_score, walk
from allocator.sharing.inventory import CardView
from allocator.sharing.needs import containers
from allocator.sharing.policy import Policy


def refused_cards(attempt: Attempt) -> tuple[RefusedCard, ...]:
    """Those that came closest first."""
    refused = sorted(attempt.refused, key=lambda each: (-each[1].closeness, each[0].used_memory - each[0].memory))
    return tuple(
        RefusedCard(card.id, card.index, check.reason, _detail(card, check, attempt)) for card, check in refused
    )


def _detail(card: Card, check: Check, attempt: Attempt) -> str:
    left = zip(attempt.quota or (), ("MiB", "cores"), strict=False)
    return check.detail.format(
        card=card,
        want=attempt.ask.vendor.want(card, attempt),
        free_memory=max(card.memory - card.used_memory, 0),
        free_cores=max(card.cores - card.used_cores, 0),
        quota=" and ".join(f"{max(amount, 0):,} {unit}" for amount, unit in left if amount != math.inf),
    )


def choice(attempt: Attempt) -> CardChoice:
    everyone = replace(attempt, passed=[], refused=[], numa=None, quota=None)
    walk(everyone, to_the_end=True)
    verdicts = {card.id: "not needed" for card in attempt.cards}
    verdicts |= {card.id: check.reason for card, check in (*everyone.refused, *attempt.refused)}
    verdicts |= {card.id: "not needed" for card in everyone.passed} | {card.id: "taken" for card in attempt.chosen}
    scores = {card.id: card_score(card, attempt.ask, attempt.policy) for card in attempt.cards}
    taken = []
    for card, share in zip(attempt.chosen, attempt.shares, strict=True):
        mig = "".join(f"{each.profile} at slot {each.start}" for each in share.instances)
        taken.append(CardTaken(card.id, card.index, card.model, share.memory, share.cores, mig))
    considered = [CardScore(c.id, c.index, c.numa, round(scores[c.id], 2), verdicts[c.id]) for c in attempt.cards]
    rival = next((card for card in attempt.cards if verdicts[card.id] == "not needed"), None)
    return CardChoice(tuple(taken), tuple(considered), attempt.policy.name, _tie_break(attempt, rival, scores))


def _tie_break(attempt: Attempt, rival: Card | None, scores: dict[str, float]) -> str:
    if rival is None:
        return "No other card would do."
    if attempt.rule:
        return f"{attempt.rule[0].upper()}{attempt.rule[1:]}."
    card, policy = attempt.chosen[-1], attempt.policy
    ours, theirs = scores[card.id], scores[rival.id]
    places = zip(policy.keys, policy.place(card, ours), policy.place(rival, theirs), strict=True)
    reason = next((f"it has {key}" for key, one, other in places if one != other), "HAMi tries the last listed first")
    figures = f"both score {ours:.2f}" if ours == theirs else f"scores {ours:.2f} and {theirs:.2f}"
    return f"Card {card.index} comes before card {rival.index} because {reason} ({figures})."


def model_doubts(ask: Ask, policy: Policy, models: Iterable[str]) -> Iterator[Notice]:
    """HAMi matches types by substring, so a name also takes in the longer names that start with it."""
    name, keys = ask.vendor.name, ask.vendor.type_filter
    for model in sorted(models):
        if re.search(rf"{re.escape(name)}-[0-9]+$", model) and name[-1].isdigit():
            yield Notice("wrong_chip", f"Container {ask.container} asks for {name}, and HAMi also gives it {model}.")
        for key in keys:
            for word in policy.lists.get(key, ()):
                if word[-1].isdigit() and (wider := re.search(rf"{re.escape(word)}[0-9]+", model, re.IGNORECASE)):
                    yield Notice("type_filter_too_wide", f"{key}: {word} also matches the {wider[0]} in {model}.")


def shift_doubts(pod: Pod, asks: Iterable[Ask]) -> Iterator[Notice]:
    asking = {ask.container for ask in asks if ask.vendor.name == "NVIDIA"}
    first, init = next(containers(pod))
    if asking and first.name not in asking:
        effect = "frees an app container's share when the init containers exit" if init else "shifts the shares"
        message = (
            f"Container {first.name} comes first and has no card, so HAMi leaves its entry out of the allocation "
            f"and {effect}. Put the containers with cards first."
        )
        yield Notice("allocation_entries_shift", message)


def overcommitment(card: CardView) -> Iterator[Notice]:
    totals = ("slots", "slots", card.slots), ("memory", "MiB", card.memory), ("cores", "cores", card.cores)
    over = [
        f"{used:,} of {total:,} {unit}"
        for name, unit, total in totals
        if (used := sum(getattr(held, name) for held in card.holdings)) > total
    ]
    if over:
        pods = ", ".join(held.pod for held in card.holdings)
        yield Notice("card_overcommitted", f"Card {card.index} ({card.id}) has {' and '.join(over)} in use, by {pods}.")
