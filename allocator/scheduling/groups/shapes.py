"""A group's members sorted into shapes, which nodes cannot tell apart."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from allocator.model.base import to_json
from allocator.model.pods import Pod
from allocator.model.resource import SHARED, Comparing, Dividing
from allocator.model.stock import Stock, Stocked
from allocator.scheduling.attempt import Attempt
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.scheduler import Scheduler
from allocator.scheduling.verdicts import Verdicts


@dataclass(frozen=True, eq=False)
class Shape:
    allowed: NodeSet
    demands: dict[Stock, int]  # Devices first.
    needs: list[Verdicts]
    is_independent: bool  # Whether one member bears on another only by using things up.

    def likeness(self, node: str) -> Hashable | None:
        """Equal for nodes that have room for equally many, wherever the others go. None if that cannot be told."""
        parts: list[Hashable] = []
        for verdicts in self.needs:
            resource = verdicts.resource
            if isinstance(resource, Dividing):
                parts.append((copies := resource.copies(verdicts.need, node)) and copies[0])
            elif isinstance(resource, Comparing) and not resource.decided_by_kubelet:
                parts.append(resource.likeness(verdicts.need, node))
            else:
                return None
        return None if SHARED in parts else tuple(parts)


def shapes_of(scheduler: Scheduler, members: Sequence[Pod]) -> dict[str, Shape]:
    """By the key of each pending member."""
    attempts = [scheduler.attempt(pod) for pod in members if pod.is_pending]
    users = Counter(key for pod in members for key in set(pod.claim_keys))
    has_rules = any(attempt.minds_neighbours for attempt in attempts)
    known: dict[Hashable, Shape] = {}
    shapes = {}
    for attempt in attempts:
        pod = attempt.pod
        shared = tuple(key for key in pod.claim_keys if users[key] > 1)
        demands = _demands(attempt, shared)
        spec = pod.spec
        rules = (pod.metadata.labels, spec.affinity, spec.topology_spread_constraints) if has_rules else ()
        nominated = pod.status.nominated_node_name
        key = (attempt.allowed, *attempt.needs, *demands.items(), shared, to_json(rules), nominated)
        if key not in known:
            known[key] = Shape(attempt.allowed, demands, attempt.needs, not (has_rules or shared or nominated))
        shapes[pod.key] = known[key]
    return shapes


def _demands(attempt: Attempt, shared: tuple[str, ...]) -> dict[Stock, int]:
    """A claim that members share is left out, since all but one of them get it for nothing."""
    demands: dict[Stock, int] = {}
    for verdicts in reversed(attempt.needs):
        resource = verdicts.resource
        for stock, amount, claim in resource.demands(attempt.pod) if isinstance(resource, Stocked) else ():
            if amount > 0 and claim not in shared:
                demands[stock] = demands.get(stock, 0) + amount
    return demands
