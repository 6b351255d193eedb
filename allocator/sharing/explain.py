"""Words and figures for a refusal or a placement, worked out only for the node that is reported."""

import math

from msgspec.structs import replace

from allocator.model.report import CardChoice, CardScore, CardTaken
from allocator.sharing.cards import Card
from allocator.sharing.causes import CardsRefused, RefusedCard
from allocator.sharing.fit import Attempt


def refusal(at: Attempt) -> CardsRefused:
    left = zip(at.quota or (), ("MiB", "cores"), strict=False)
    quota = " and ".join(f"{max(amount, 0):,} {unit}" for amount, unit in left if amount != math.inf)
    cards = []
    for card, check in sorted(at.refused, key=lambda each: (each[0].used_memory - each[0].memory, each[0].index)):
        free = {
            "free_memory": max(card.memory - card.used_memory, 0),
            "free_cores": max(card.cores - card.used_cores, 0),
        }
        detail = check.detail.format(card=card, want=at.vendor.want(card, at), quota=quota, **free)
        cards.append(RefusedCard(card.id, card.index, check.reason, detail))
    return replace(at.cause(), cards=tuple(cards))


def choice(at: Attempt) -> CardChoice:
    verdicts = {card.id: check.reason for card, check in at.refused} | {card.id: "taken" for card in at.chosen}
    scores = [
        CardScore(c.id, c.index, c.numa, round(at.ask.score(c), 2), verdicts.get(c.id, "not needed")) for c in at.cards
    ]
    taken = []
    for card, share in zip(at.chosen, at.shares, strict=True):
        mig = "".join(f"{each.profile} at slot {each.start}" for each in share.instances)
        taken.append(CardTaken(card.id, card.index, card.model, share.memory, share.cores, mig))
    rival = next((card for card in at.cards if card.id not in verdicts), None)
    return CardChoice(tuple(taken), tuple(scores), at.policy.name, _tie_break(at, at.chosen[-1], rival))


def _tie_break(at: Attempt, card: Card, rival: Card | None) -> str:
    if rival is None or at.rule:
        return f"The rule here is that {at.rule}." if rival else "No other card would do."
    places = zip(at.policy.order, at.ask.place(card), at.ask.place(rival), strict=True)
    reason = next(
        (f"it has {key}" for key, ours, theirs in places if ours != theirs), "of equals, the last listed wins"
    )
    scores = f"{at.ask.score(card):.2f} against {at.ask.score(rival):.2f}"
    return f"Card {card.index} comes before card {rival.index} ({scores}): {reason}."
