"""DRA devices behind the protocol that every kind of resource shares."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from msgspec.structs import replace

from allocator.dra import extended
from allocator.dra.causes import DeviceCause
from allocator.dra.explanation import explain
from allocator.dra.faults import AllocatedElsewhere
from allocator.dra.inventory import PoolView
from allocator.dra.kept_work import kept_work
from allocator.dra.ledger import Ledger
from allocator.dra.needs import DeviceNeed, Needs, claim_keys
from allocator.dra.offers import Shelf
from allocator.dra.ordering import KUBERNETES, Ordering
from allocator.dra.pools import Pools
from allocator.dra.question import Question
from allocator.dra.results import allocation
from allocator.dra.search.budget import DEFAULT_STEPS
from allocator.dra.search.solver import Solution
from allocator.dra.shelves import Shelves
from allocator.dra.stock import Stocks
from allocator.dra.timeouts import timeout_warning
from allocator.dra.views import pool_views
from allocator.dra.wishes import ClaimWishes
from allocator.model import bitset
from allocator.model.causes import Cause, Closeness
from allocator.model.claims import Allocation, ResourceClaim, ResourceClaimTemplate
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.model.resource import SHARED, Grant
from allocator.model.stock import StockDemand
from allocator.model.wording import listed


@dataclass(frozen=True, slots=True, kw_only=True)
class DeviceGrant(Grant):
    """Either a solution, which suits any pod with that need, or the claims that one pod holds."""

    solved: tuple[Question, Solution] | None = None
    claims: dict[str, Allocation] = field(default_factory=dict)


class DeviceResource:
    decided_by_kubelet: ClassVar[bool] = False

    def __init__(
        self,
        cluster: Cluster,
        gates: FeatureGates,
        *,
        steps: int = DEFAULT_STEPS,
        ordering: Ordering = KUBERNETES,
        served_elsewhere: Callable[[Pod], Collection[str]] = lambda pod: (),
        bound: Mapping[str, Sequence[Pod]] | None = None,
    ) -> None:
        """`steps` is the budget of one search. `served_elsewhere` gives a pod's extended resources to leave alone."""
        self._nodes = cluster.nodes
        self._gates = gates
        self._steps = steps
        self._ordering = ordering
        self._pools = Pools(cluster, gates, ordering)
        self._ledger = Ledger(cluster, bound)
        kept = kept_work(cluster, gates)
        self._needs = Needs(cluster, kept.book, self._ledger, served_elsewhere)
        self._verdicts = kept.verdicts
        self._shelves = Shelves(cluster, gates, self._pools, self._ledger, kept.starts)
        self._stocks = Stocks(cluster.nodes, self._pools, self._ledger, self._shelves, gates)

    def define(self, item: ResourceClaim | ResourceClaimTemplate) -> None:
        """Makes an unallocated claim or a template known that the cluster does not hold."""
        self._needs.define(item)

    def shelf(self, node: str) -> Shelf:
        return self._shelves.of(node)

    def inventory(self, node: str) -> tuple[PoolView, ...]:
        return pool_views(self.shelf(node), self._ledger)

    def need(self, pod: Pod) -> DeviceNeed | Cause | None:
        return self._needs.of(pod)

    def demands(self, pod: Pod) -> Iterable[StockDemand]:
        need = self.need(pod)
        return self._stocks.demands(need, claim_keys(pod), self._needs.book) if isinstance(need, DeviceNeed) else ()

    def question(self, need: DeviceNeed, node: str) -> Question | Cause:
        shelf = self._shelves.of(node)
        for name, selector in need.tied:
            if not selector.matches(node, shelf.layout.node.labels):
                return AllocatedElsewhere(claim=name)
        if need.extended and (spec := extended.extended_claim(need.extended, shelf.layout.node)):
            wishes = self._needs.book.read(spec)
            assert isinstance(wishes, ClaimWishes)  # Plain counts of classes that exist.
            return Question(shelf, (*need.names, extended.CLAIM_NAME), (*need.claims, wishes), self._steps)
        return Question(shelf, need.names, need.claims, self._steps)

    def fit(self, need: DeviceNeed, node: str) -> DeviceGrant | Cause:
        question = self.question(need, node)
        if isinstance(question, Cause):
            return question
        answer = self._verdicts.verdict(question, self._pools)
        if isinstance(answer, Cause):
            return answer
        return DeviceGrant(score=answer.score, solved=(question, answer.solution))

    def explain(self, need: DeviceNeed, node: str) -> Cause:
        question = self.question(need, node)
        if isinstance(question, Cause):
            return question
        cause = self._verdicts.verdict(question, self._pools)
        assert isinstance(cause, Cause)
        cause = explain(cause, question, lambda: [self.shelf(name).layout for name in self._nodes])
        if isinstance(cause, DeviceCause) and cause.closeness >= Closeness.OCCUPIED:
            return replace(cause, abandoned=tuple(filter(self._ledger.is_abandoned, self._claims_in_the_way(question))))
        return cause

    def likeness(self, need: DeviceNeed, node: str) -> Hashable:
        question = self.question(need, node)
        if isinstance(question, Cause):
            return question
        layout, offers = question.layout, [offer for _, offer in question.offers()]
        wanted = bitset.union(offer.selection.matching for offer in offers)
        for start, listing, _, pool in layout.segments:
            is_local = not pool.elsewhere and all(part.source.spec.node_name for part in pool.parts)
            if not is_local and wanted >> start & listing.everything:
                return SHARED
        if self._ordering.follows_occupancy:  # It looks at more than the problem holds.
            return node
        # The second part tells apart nodes that refuse the next copy for different reasons.
        return question.problem, tuple((offer.selection, offer.held, offer.starved) for offer in offers)

    def holders(self, need: DeviceNeed, node: str) -> Collection[str]:
        question = self.question(need, node)
        if isinstance(question, Cause):
            return ()
        claims = self._claims_in_the_way(question)
        return list(dict.fromkeys(pod for claim in claims for pod in self._ledger.pods_of(claim)))

    def _claims_in_the_way(self, question: Question) -> list[str]:
        wanted = bitset.union(offer.selection.matching for _, offer in question.offers())
        return list(dict.fromkeys(question.shelf.occupancy.claims_in_the_way(wanted, self._ledger)))

    def reserve(self, pod: Pod, node: str, grant: DeviceGrant) -> Collection[str]:
        claims = grant.claims
        if grant.solved:
            question, first = grant.solved
            question.answer = first  # It may have come from a like node, and `record` need not search again.
            solution = self._ordering.refine(question, first)
            keys = self._keys(pod)
            claims = self._ledger.allocations(keys.values())
            for name, claim, choices in zip(question.names, question.claims, question.choices(solution), strict=True):
                claims[keys[name]] = allocation(keys[name], claim, choices, question.layout)
        return self._shelves.invalidate(self._ledger.reserve(pod.key, claims))

    def held(self, pod: Pod, node: str) -> DeviceGrant | None:
        claims = self._ledger.claims_of(pod.key)
        return DeviceGrant(claims=claims) if claims else None

    def release(self, pod: Pod, node: str) -> Collection[str]:
        return self._shelves.invalidate(self._ledger.release(pod.key))

    def record(self, pod: Pod, node: str, grant: DeviceGrant, result: PodResult) -> None:
        held = self._ledger.claims_of(pod.key)
        result.claims = {name: held[key] for name, key in self._keys(pod).items() if key in held}
        if grant.solved and (warning := timeout_warning(grant.solved[0])):
            result.warnings.append(warning)
        results = [each for claim in result.claims.values() for each in claim.devices.results]
        if conditions := list(dict.fromkeys(name for each in results for name in each.binding_conditions)):
            message = f"The pod is bound only once the driver reports {listed(conditions)} for its devices."
            result.warnings.append(Notice("binding_conditions", message))

    @staticmethod
    def _keys(pod: Pod) -> dict[str, str]:
        return {extended.CLAIM_NAME: f"{pod.key}/{extended.CLAIM_NAME}"} | claim_keys(pod)
