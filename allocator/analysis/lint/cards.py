"""Faults in a cluster's use of HAMi."""

from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from allocator.analysis.container_order import fitting_order
from allocator.analysis.lint.faults import Fault
from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.sharing import CardResource
from allocator.sharing.fit import Need
from allocator.sharing.node import CardGrant
from allocator.sharing.placement import overcommitment, traps

_ERRORS = "card_overcommitted", "malformed_annotation", "card_request_refused", "card_memory_unit"
_TEBIBYTE = 2**20  # MiB. No card has that much, and it is what 1Mi is read as.


def faults(cluster: Cluster) -> Iterator[Fault]:
    cards = CardResource(cluster)
    if not cards.in_use:
        return
    for subject, notice in chain(_node_notices(cluster, cards), _pod_notices(cluster, cards)):
        yield Fault("error" if notice.code in _ERRORS else "warning", notice.code, subject, notice.message)


def _node_notices(cluster: Cluster, cards: CardResource) -> Iterator[tuple[KubernetesObject, Notice]]:
    for state in map(cards.on, cluster.nodes):
        yield from state.problems
        for card in state.cards:
            yield from ((state.node, notice) for notice in overcommitment(state.view(card)))


def _pod_notices(cluster: Cluster, cards: CardResource) -> Iterator[tuple[Pod, Notice]]:
    models = {card.model for node in cluster.nodes for card in cards.on(node).cards.values()}
    known: dict[tuple[Need, int], list[Notice]] = {}  # Each look at a pending pod may try every node.
    for pod in cluster.pods.values():
        yield from ((pod, notice) for notice in _node_named(cards, pod))
        need = None if pod.is_finished else cards.need(pod)
        if not need:
            continue
        if isinstance(need, Cause):
            notices = [Notice(need.code, need.sentence(""))]
        elif pod.is_pending:
            key = need, id(pod.spec)
            if key not in known:
                known[key] = list(_pending_traps(cards, pod, need, models))
            notices = known[key]
        else:
            node = pod.spec.node_name
            notices = list(_traps(cards, pod, need, node, cards.held(pod, node), set()))
        yield from ((pod, notice) for notice in notices)


def _node_named(cards: CardResource, pod: Pod) -> Iterator[Notice]:
    """The webhook denies a manifest that asks for cards and bypasses the scheduler."""
    is_manifest = not pod.metadata.uid and pod.status.phase in ("", "Pending")
    if is_manifest and pod.spec.node_name in cards.cluster.nodes and not cards.held(pod, pod.spec.node_name):
        unbound = replace(pod, spec=replace(pod.spec, node_name=""))
        if cards.served(unbound):
            advice = "Use a nodeSelector on kubernetes.io/hostname instead."
            yield Notice("card_request_refused", f"HAMi denies a pod that asks for cards and sets nodeName. {advice}")


def _pending_traps(cards: CardResource, pod: Pod, need: Need, models: set[str]) -> Iterator[Notice]:
    for request in need:
        if request.demand.memory >= _TEBIBYTE:
            asked = f"Container {request.container} asks for {request.demand.memory:,} MiB of a card, which none has"
            yield Notice("card_memory_unit", f"{asked}. Check the unit of {request.vendor.resources['memory']}.")
    node, grant = "", None
    depends_on_its_cards = len(need) > 1 or need[0].vendor.linked_sets
    if depends_on_its_cards and (best := cards.best(need)):
        node, grant = best
    if not grant and (better := fitting_order(cards, pod)):
        order = ", ".join(container.name for container in better.spec.containers)
        yield Notice("container_order", f"HAMi refuses the pod, but would place it with its containers as {order}.")
    yield from _traps(cards, pod, need, node, grant, models)


def _traps(
    cards: CardResource, pod: Pod, need: Need, node: str, grant: CardGrant | None, models: set[str]
) -> Iterator[Notice]:
    """`grant` is what the pod has or would get on the node, and `models` those that it might get elsewhere."""
    shares = grant.shares if grant else ()
    on_node = cards.on(node).cards if shares else {}
    for request in need:
        ids = [share.card for share in shares if share.container == request.container]
        yield from traps(pod, request, [on_node[card] for card in ids if card in on_node], models)
