"""Faults in a cluster's use of HAMi, and the order of containers that would fit."""

from collections.abc import Iterator
from itertools import islice, permutations

from msgspec.structs import replace

from allocator.model.causes import Cause
from allocator.model.findings import Finding
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.sharing.placement import overcommitment, traps
from allocator.sharing.resource import CardResource

MAX_ORDERS = 120
_ERRORS = "card_overcommitted", "malformed_annotation", "card_request_refused"


def findings(cards: CardResource) -> list[Finding]:
    states = [cards.on(node) for node in cards.cluster.nodes if cards.in_use]
    models = {card.model for state in states for card in state.cards.values()}
    found = [problem for state in states for problem in state.problems]
    found += [
        (state.node, each) for state in states for card in state.cards for each in overcommitment(state.view(card))
    ]
    found += [(pod, each) for pod in cards.cluster.pods.values() for each in _pod_traps(cards, pod, models)]
    return [
        Finding("error" if notice.code in _ERRORS else "warning", notice.code, name, notice.message)
        for name, notice in dict.fromkeys((f"{owner.KIND}/{owner.key}", notice) for owner, notice in found)
    ]


def _pod_traps(cards: CardResource, pod: Pod, models: set[str]) -> Iterator[Notice]:
    need, node = None if pod.is_finished else cards.need(pod), pod.spec.node_name
    if isinstance(need, Cause):
        yield Notice(need.code, need.sentence(""))
    elif need:
        node, grant = (cards.best(need) if pod.is_pending else None) or (node, cards.held(pod, node))
        if pod.is_pending and not grant and (better := fitting_order(cards, pod)):
            order = ", ".join(container.name for container in better.spec.containers)
            yield Notice("container_order", f"HAMi refuses the pod, but would place it with its containers as {order}.")
        for ask in need:
            ids = [share.card for share in grant.shares if share.container == ask.container] if grant else []
            given = [cards.on(node).cards[each] for each in ids if each in cards.on(node).cards]
            yield from traps(pod, ask, given, models if pod.is_pending else ())


def fitting_order(cards: CardResource, pod: Pod) -> Pod | None:
    """A refused pod with its app containers in an order that HAMi would place. Largest first is tried first."""
    need = cards.need(pod)
    demands = {ask.container: ask.demand for ask in need if not ask.init} if isinstance(need, tuple) else {}
    others = tuple(container for container in pod.spec.containers if container.name not in demands)
    asking = [container for container in pod.spec.containers if container.name in demands]
    asking.sort(key=lambda each: (-demands[each.name].percent, -demands[each.name].memory, -demands[each.name].cores))
    tried = {tuple(demands.values())}
    for order in islice(permutations(asking), MAX_ORDERS):
        if (shape := tuple(demands[each.name] for each in order)) not in tried:
            tried.add(shape)
            changed = replace(pod, spec=replace(pod.spec, containers=order + others))
            if isinstance(need := cards.need(changed), tuple) and cards.best(need):
                return changed
    return None
