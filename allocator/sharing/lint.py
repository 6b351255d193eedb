"""Faults in a cluster's use of HAMi, and the order of containers that would fit."""

from collections.abc import Iterator
from itertools import islice, permutations

from msgspec.structs import replace

from allocator.model.causes import Cause
from allocator.model.findings import Finding
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.sharing.node import CardGrant
from allocator.sharing.resource import CardResource
from allocator.sharing.traps import overcommitment, placement_traps, request_traps

MAX_ORDERS = 120
_ERRORS = "card_overcommitted", "malformed_annotation", "card_request_refused"


def findings(cards: CardResource) -> list[Finding]:
    found = []
    states = [cards.on(node) for node in cards.cluster.nodes if cards.in_use]
    for state in states:
        found += [
            (owner, Notice("malformed_annotation", f"{text.capitalize()[0]}{text[1:]}."))
            for owner, text in state.problems
        ]
        found += [(state.node, notice) for card in state.cards for notice in overcommitment(state.view(card))]
    models = {card.model for state in states for card in state.cards.values()}
    for pod in cards.cluster.pods.values():
        found += [(pod, notice) for notice in _pod_traps(cards, pod, models) if not pod.is_finished]
    return [
        Finding("error" if notice.code in _ERRORS else "warning", notice.code, f"{kind}/{key}", notice.message)
        for kind, key, notice in dict.fromkeys((owner.KIND, owner.key, notice) for owner, notice in found)
    ]


def _pod_traps(cards: CardResource, pod: Pod, models: set[str]) -> Iterator[Notice]:
    need, node = cards.need(pod), pod.spec.node_name
    if isinstance(need, Cause):
        yield Notice(need.code, need.sentence(""))
    elif need:
        grant = cards.held(pod, node) if node in cards.cluster.nodes else None
        if pod.is_pending and (best := _best(cards, pod)):
            node, grant = best
        elif pod.is_pending and (better := fitting_order(cards, pod)):
            order = ", ".join(container.name for container in better.spec.containers)
            yield Notice("container_order", f"HAMi refuses the pod, but would place it with its containers as {order}.")
        for ask in need:
            shares = [share for share in grant.shares if share.container == ask.container] if grant else []
            given = [card for share in shares if (card := cards.on(node).cards.get(share.card))]
            yield from request_traps(pod, ask, models if pod.is_pending else {card.model for card in given})
            yield from placement_traps(ask, given) if given else ()


def _best(cards: CardResource, pod: Pod) -> tuple[str, CardGrant] | None:
    if not isinstance(need := cards.need(pod), tuple):
        return None
    ranked = cards.best_first(need)
    fits = (
        (node, grant) for node in ranked or cards.cluster.nodes if isinstance(grant := cards.fit(need, node), CardGrant)
    )
    return max(islice(fits, 1) if ranked else fits, key=lambda each: each[1].rank, default=None)


def fitting_order(cards: CardResource, pod: Pod) -> Pod | None:
    """A refused pod with its app containers in an order whose cards fit on some node, if there is one."""
    if not isinstance(need := cards.need(pod), tuple):
        return None
    demands = {ask.container: ask.demand for ask in need if not ask.init}
    others = tuple(container for container in pod.spec.containers if container.name not in demands)
    asking = [container for container in pod.spec.containers if container.name in demands]
    asking.sort(key=lambda each: (-demands[each.name].percent, -demands[each.name].memory, -demands[each.name].cores))
    orders = {tuple(demands[each.name] for each in order): order for order in islice(permutations(asking), MAX_ORDERS)}
    orders.pop(tuple(demands.values()), None)
    pods = (replace(pod, spec=replace(pod.spec, containers=order + others)) for order in orders.values())
    return next((changed for changed in pods if _best(cards, changed)), None)
