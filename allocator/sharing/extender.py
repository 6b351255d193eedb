"""HAMi's verdicts across a cluster."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.sharing.attempt import Attempt, CardGrant, Need
from allocator.sharing.causes import CardCause, CardsRefused, NodeUnregistered
from allocator.sharing.explain import choice, model_doubts, overcommitment, refused_cards, shift_doubts
from allocator.sharing.fit import fit
from allocator.sharing.ledger import Ledger
from allocator.sharing.needs import containers, need_of, vendors_of

_UNSCHEDULED = frozenset({"nvidia.com/priority"})  # HAMi's, but no part of any fit.


class Extender:
    def __init__(self, cluster: Cluster, pods_by_node: dict[str, list[Pod]]) -> None:
        self._nodes = cluster.nodes
        self.ledger = Ledger(cluster, pods_by_node)

    @cached_property
    def _scores(self) -> dict[str, float]:
        return {node: self.ledger[node].state.score for node in self._nodes if self.ledger[node].cards}

    def served(self, pod: Pod) -> frozenset[str]:
        names = [vendor.resources for container, _ in containers(pod) for vendor in vendors_of(container)]
        return _UNSCHEDULED.union(*names) if names else frozenset()

    def need(self, pod: Pod) -> Need | CardCause | None:
        return need_of(pod, pod.namespace if pod.namespace in self.ledger.limits else "")

    def best_first(self, need: Need) -> Iterator[str] | None:
        if any(ask.vendor.has_bonus(need.policy) for ask in need.asks):
            return None
        return iter(sorted(self._scores, key=self._scores.__getitem__, reverse=need.policy.for_nodes != "spread"))

    def fit(self, need: Need, node: str) -> CardGrant | CardCause:
        account = self.ledger[node]
        if not account.cards:
            return NodeUnregistered(problem=next((text for _, text in account.problems), ""))
        return fit(need, account.state, self.ledger.quota_left, [])

    def explain(self, need: Need, node: str) -> CardCause:
        cause = self.fit(need, node)
        if isinstance(cause, CardGrant):
            raise ValueError(f"the pod fits on {node}")
        if isinstance(cause, CardsRefused):
            attempts: list[Attempt] = []
            fit(need, self.ledger[node].state, self.ledger.quota_left, attempts)
            return replace(cause, cards=refused_cards(attempts[-1]))
        return cause

    def holders(self, need: Need, node: str) -> Collection[str]:
        state = self.ledger[node].state
        return {pod.key: None for ask in need.asks for card in state.best_first(ask, need.policy) for pod in card.pods}

    def change(self, pod: Pod, node: str, grant: CardGrant | None) -> Collection[str]:
        touches_quota = self.ledger.change(pod, node, grant)
        if "_scores" in vars(self) and node in self._scores:
            self._scores[node] = self.ledger[node].state.score
        return [other for other in self._nodes if other != node] if touches_quota else ()

    def record(self, pod: Pod, node: str, grant: CardGrant, result: PodResult) -> None:
        for attempt in grant.attempts:
            name = attempt.ask.container
            result.cards[f"{name} ({attempt.ask.vendor.name})" if name in result.cards else name] = choice(attempt)
        account = self.ledger[node]
        result.warnings += doubts(pod, grant.attempts)
        for card in dict.fromkeys(share.card for share in grant.shares):
            result.warnings += overcommitment(account.view(card))
        result.warnings += [
            Notice("malformed_annotation", f"{of.KIND} {of.key}: {text}.") for of, text in account.problems
        ]


def doubts(pod: Pod, attempts: Sequence[Attempt]) -> list[Notice]:
    found = list(shift_doubts(pod, [attempt.ask for attempt in attempts]))
    for attempt in attempts:
        found += model_doubts(attempt.ask, attempt.policy, {card.model for card in attempt.chosen})
        found += attempt.ask.vendor.doubts(attempt.chosen)
    return list(dict.fromkeys(found))
