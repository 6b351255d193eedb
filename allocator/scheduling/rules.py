"""What a pod's node selector, node affinity and tolerations make of the nodes, whatever runs on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from allocator.model.bitset import union
from allocator.model.pods import NodeAffinity, Pod
from allocator.model.selectors import Requirement, Taint, Toleration, untolerated
from allocator.scheduling.causes import AffinityMismatch, Cordoned, NodeTainted, SelectorMismatch
from allocator.scheduling.nodes import NodeIndex, NodeSet, gather
from allocator.scheduling.refusals import Barrier
from allocator.scheduling.scores import (
    NODE_AFFINITY_WEIGHT,
    TAINT_WEIGHT,
    Levels,
    restricted,
    share_of_highest,
    summed,
)

_CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
_SIGNS = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}


@dataclass(frozen=True, slots=True)
class Rules:
    barriers: list[Barrier]
    selected: NodeSet
    tainted: NodeSet
    admitted: NodeSet  # Selected, and neither tainted nor cordoned.
    soft_taints: Levels
    preferences: Levels

    def scores(self, feasible: NodeSet) -> Iterator[Levels]:
        if len(self.soft_taints) > 1:
            yield share_of_highest(restricted(self.soft_taints, feasible), -TAINT_WEIGHT)
        if len(self.preferences) > 1:
            yield share_of_highest(restricted(self.preferences, feasible), NODE_AFFINITY_WEIGHT)


class NodeRules:
    def __init__(self, nodes: NodeIndex) -> None:
        self._nodes = nodes
        specs = [(node.spec, nodes.only[name]) for name, node in nodes.objects.items()]
        self._cordoned = union(node for spec, node in specs if spec.unschedulable)
        self._tainted = gather(
            (Taint(taint.key, taint.effect, taint.value), node) for spec, node in specs for taint in spec.taints
        )
        self._rules = lru_cache(maxsize=1024)(self._work_out)

    def of(self, pod: Pod) -> Rules:
        spec = pod.spec
        return self._rules(tuple(spec.node_selector.items()), spec.affinity.node_affinity, spec.tolerations)

    def _work_out(
        self, selector: tuple[tuple[str, str], ...], affinity: NodeAffinity, tolerations: tuple[Toleration, ...]
    ) -> Rules:
        everything = self._nodes.all
        unselected = list(self._unselected(selector, affinity))
        taints = untolerated(self._tainted, tolerations)
        tainted = [Barrier(NodeTainted(taint=str(taint)), self._tainted[taint]) for taint in taints if taint.blocks]
        cordon = Barrier(Cordoned(), self._cordoned if untolerated([_CORDON], tolerations) else 0)
        barriers = [*unselected, cordon, *tainted]
        soft_taints = ({1: self._tainted[taint]} for taint in taints if taint.effect == "PreferNoSchedule")
        preferences = ({term.weight: self._nodes.matching(term.preference)} for term in affinity.preferred)
        return Rules(
            barriers,
            selected=everything & ~closed(unselected),
            tainted=closed(tainted),
            admitted=everything & ~closed(barriers),
            soft_taints=summed({0: everything}, soft_taints),
            preferences=summed({0: everything}, preferences),
        )

    def _unselected(self, selector: tuple[tuple[str, str], ...], affinity: NodeAffinity) -> Iterator[Barrier]:
        nodes = self._nodes
        for label, value in selector:
            yield Barrier(
                SelectorMismatch(label=label, value=value), nodes.all ^ nodes.domains(label).nodes.get(value, 0)
            )
        if affinity.required:
            terms = affinity.required.node_selector_terms
            wording = " or ".join(spelled((*term.match_expressions, *term.match_fields)) for term in terms)
            yield Barrier(AffinityMismatch(terms=wording or "no node"), nodes.all ^ union(map(nodes.matching, terms)))


def closed(barriers: Iterable[Barrier]) -> NodeSet:
    return union(barrier.nodes for barrier in barriers)


def spelled(requirements: Iterable[Requirement]) -> str:
    """Much as `kubectl -l` takes them."""
    return ", ".join(map(_spelled, requirements))


def _spelled(requirement: Requirement) -> str:
    key, operator, values = requirement.key, requirement.operator, requirement.values
    if operator not in _SIGNS:
        return key if operator == "Exists" else f"!{key}"
    if len(values) == 1:
        return f"{key}{_SIGNS[operator]}{values[0]}"
    return f"{key} {operator.lower()} ({','.join(values)})"
