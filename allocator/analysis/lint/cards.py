"""Faults in a cluster's use of HAMi."""

from collections.abc import Iterator

from allocator.analysis.container_order import fitting_order
from allocator.analysis.lint.faults import Fault
from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.sharing import CardResource
from allocator.sharing.node import CardGrant
from allocator.sharing.placement import overcommitment, traps
from allocator.sharing.pods import Need

_ERRORS = "card_overcommitted", "malformed_annotation", "card_request_refused"


def faults(cluster: Cluster) -> Iterator[Fault]:
    cards = CardResource(cluster)
    if not cards.in_use:
        return
    states = [cards.on(node) for node in cluster.nodes]
    found = [problem for state in states for problem in state.problems]
    for state in states:
        found += [(state.node, notice) for card in state.cards for notice in overcommitment(state.view(card))]
    models = {card.model for state in states for card in state.cards.values()}
    waiting: dict[tuple[Need, int], list[Notice]] = {}  # Each look at a pending pod may try every node.
    for pod in cluster.pods.values():
        need = None if pod.is_finished else cards.need(pod)
        if isinstance(need, Cause):
            found.append((pod, Notice(need.code, need.sentence(""))))
        elif need and pod.is_pending:
            key = need, id(pod.spec)
            if key not in waiting:
                waiting[key] = list(_pending_traps(cards, pod, need, models))
            found += [(pod, notice) for notice in waiting[key]]
        elif need:
            node = pod.spec.node_name
            found += [(pod, notice) for notice in _traps(cards, pod, need, node, cards.held(pod, node), set())]
    for owner, notice in found:
        yield Fault("error" if notice.code in _ERRORS else "warning", notice.code, owner, notice.message)


def _pending_traps(cards: CardResource, pod: Pod, need: Need, models: set[str]) -> Iterator[Notice]:
    node, grant = "", None
    if need[1:] or need[0].vendor.linked_sets:  # Otherwise no trap depends on the cards that it would get.
        node, grant = cards.best(need) or (node, grant)
    if not grant and (better := fitting_order(cards, pod)):
        order = ", ".join(container.name for container in better.spec.containers)
        yield Notice("container_order", f"HAMi refuses the pod, but would place it with its containers as {order}.")
    yield from _traps(cards, pod, need, node, grant, models)


def _traps(
    cards: CardResource, pod: Pod, need: Need, node: str, grant: CardGrant | None, models: set[str]
) -> Iterator[Notice]:
    for ask in need:
        ids = [share.card for share in grant.shares if share.container == ask.container] if grant else []
        yield from traps(pod, ask, [cards.on(node).cards[each] for each in ids if each in cards.on(node).cards], models)
