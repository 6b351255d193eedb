"""What is reported of a placement: the cards' scores, the tie-break, and what HAMi's users would not expect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile

from allocator.model.cards import Card, CardView
from allocator.model.pods import Pod
from allocator.model.report import CardChoice, CardScore, CardTaken, Notice
from allocator.sharing.fit import Fitting, Request
from allocator.sharing.scores import measures, preferences


def choice(fit: Fitting) -> CardChoice:
    verdicts = {card.id: check.reason for card, check in fit.refused} | {card.id: "taken" for card in fit.chosen}
    scores, taken = [], []
    for card in fit.cards:
        verdict = verdicts.get(card.id, "not needed")
        scores.append(CardScore(card.id, card.index, card.numa, round(fit.request.score(card), 2), verdict))
    for card, share in zip(fit.chosen, fit.shares, strict=True):
        mig = "".join(f"{each.profile} at slot {each.start}" for each in share.instances)
        taken.append(CardTaken(card.id, card.index, card.model, share.memory, share.cores, mig))
    rival = next((card for card in fit.cards if card.id not in verdicts), None)
    last = next(card for card in fit.cards if card.id == taken[-1].id)
    return CardChoice(tuple(taken), tuple(scores), fit.policy.name, _tie_break(fit, last, rival))


def _tie_break(fit: Fitting, card: Card, rival: Card | None) -> str:
    if rival is None or fit.rule:
        return f"The rule here is that {fit.rule}." if rival else "No other card would do."
    score, rivals_score = fit.request.score(card), fit.request.score(rival)
    ours, theirs = measures(card, score), measures(rival, rivals_score)
    edge = next((key for key in preferences(fit.policy) if ours[key] != theirs[key]), "the later place in HAMi's list")
    scores = f"{score:.2f} against {rivals_score:.2f}"
    return f"Card {card.index} comes before card {rival.index} (scores {scores}) because it has {edge}."


def traps(pod: Pod, request: Request, given: Sequence[Card], other_models: Iterable[str] = ()) -> Iterator[Notice]:
    """About one container, the cards that it was given, and the models that it might be."""
    name, models = request.vendor.name, sorted({*other_models, *(card.model for card in given)})
    if any(model != name and name.lower() in model.lower() for model in models):  # It files empty entries by model.
        yield from _shifted_entries(pod, request)
    for model in models:  # HAMi matches types by substring.
        if re.search(rf"{re.escape(name)}(?<=\d)-\d+$", model):
            yield Notice("wrong_chip", f"Container {request.container} asks for {name}, and may be given {model}.")
        for key in chain(*request.vendor.type_filters):
            for word in request.policy.filters.get(key, ()):
                if wider := re.search(rf"{re.escape(word)}(?<=\d)\d+", model, re.IGNORECASE):
                    yield Notice("type_filter_too_wide", f"{key}: {word} also matches the {wider[0]} in {model}.")
    indexes = sorted(card.index for card in given)
    if given[1:] and request.vendor.linked_sets and indexes not in request.vendor.linked_sets:
        message = f"Cards {', '.join(map(str, indexes))} lie across the wings with no links between them"
        yield Notice("cards_across_wings", f"{message}: HAMi takes wings from its sorted list, not from indexes.")


def _shifted_entries(pod: Pod, request: Request) -> Iterator[Notice]:
    before = takewhile(lambda each: each.name != request.container, (*pod.spec.init_containers, *pod.spec.containers))
    if bare := next((each for each in before if not request.vendor.is_asked_by(each)), None):
        frees = bare in pod.spec.init_containers and not request.init
        effect = "frees an app container's share when init ends" if frees else "shifts the later ones"
        message = f"Container {bare.name} has no card and comes before one that has, so HAMi omits its allocation entry"
        yield Notice("allocation_entries_shift", f"{message} and {effect}.")


def overcommitment(card: CardView) -> Iterator[Notice]:
    if card.mig_slots:  # Hardware keeps MIG instances apart.
        return
    for amount, unit in ("slots", "slots"), ("memory", "MiB"), ("cores", "cores"):
        if (used := sum(getattr(held, amount) for held in card.holdings)) > (total := getattr(card, amount)):
            pods = ", ".join(held.pod for held in card.holdings)
            yield Notice("card_overcommitted", f"Card {card.id} has {used:,} of {total:,} {unit} in use, by {pods}.")
