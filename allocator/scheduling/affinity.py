"""Pod affinity and anti-affinity, of the pod being placed and of the pods already there."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from allocator.model.pods import Pod, PodAffinity, PodTerm
from allocator.model.selectors import Requirement
from allocator.scheduling.causes import AffinityUnmet, AntiAffinity, Shunned, TopologyLabelMissing
from allocator.scheduling.census import NOTHING, Census, Label, PodSelector, Tally, index_labels, requirements_of
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.refusals import Barrier
from allocator.scheduling.rules import spelled
from allocator.scheduling.scores import MAX_SCORE, POD_AFFINITY_WEIGHT, Levels, rescored, summed

_NONE = PodAffinity()
_REQUIRED_AFFINITY_WEIGHT = 1  # A running pod's required affinity draws matching pods to it.


class _Term(NamedTuple):
    selector: PodSelector
    topology_key: str


class _Stance(NamedTuple):
    """What running pods feel about newcomers that match a term."""

    term: _Term
    weight: int | None  # None forbids them.


class PodAffinities:
    def __init__(self, census: Census) -> None:
        self._census = census
        self._nodes = census.nodes
        self._holding: dict[_Stance, Tally] = {}
        self._stances: dict[Label, list[_Stance]] = {}

    def count(self, pod: Pod, node: str, present: bool) -> None:
        if not _has_terms(pod):
            return
        affinity = pod.spec.affinity
        weights = _preferences(pod)
        for term in affinity.pod_affinity.required:
            weights[_term(term, pod)] += _REQUIRED_AFFINITY_WEIGHT
        forbidden = {_Stance(_term(term, pod), None) for term in affinity.pod_anti_affinity.required}
        for stance in (*forbidden, *(_Stance(term, weight) for term, weight in weights.items())):
            if stance not in self._holding:
                self._holding[stance] = Tally(self._nodes.domains(stance.term.topology_key))
                for label in self._census.anchors(stance.term.selector):
                    self._stances.setdefault(label, []).append(stance)
            self._holding[stance].count(pod.key, node, present)

    def barriers(self, pod: Pod) -> Iterator[Barrier]:
        affinity = pod.spec.affinity
        if affinity.pod_affinity.required:
            yield from self._unaccompanied(pod, [_term(term, pod) for term in affinity.pod_affinity.required])
        for term in affinity.pod_anti_affinity.required:
            avoided = _term(term, pod)
            yield _barrier(AntiAffinity, avoided, self._tally(avoided))
        for stance in self._stances_on(pod):
            if stance.weight is None:
                yield _barrier(Shunned, stance.term, self._holding[stance])

    def scores(self, pod: Pod, feasible: NodeSet) -> Levels:
        weighted = [(stance.weight, self._holding[stance]) for stance in self._stances_on(pod) if stance.weight]
        if _has_terms(pod):
            weighted += [(weight, self._tally(term)) for term, weight in _preferences(pod).items() if weight]
        if not weighted:
            return {}
        terms = ({weight * count: nodes for count, nodes in tally.levels.items()} for weight, tally in weighted)
        raw = summed({0: feasible}, terms)
        lowest = min(raw)
        span = max(raw) - lowest or 1
        return rescored(raw, lambda score: POD_AFFINITY_WEIGHT * int(MAX_SCORE * ((score - lowest) / span)))

    def _tally(self, term: _Term) -> Tally:
        return self._census.tally((term.selector,), term.topology_key, self._nodes.all)

    def _stances_on(self, pod: Pod) -> list[_Stance]:
        if not self._stances:
            return []
        filed = (stance for label in index_labels(pod) for stance in self._stances.get(label, ()))
        return [stance for stance in filed if self._census.matches(stance.term.selector, pod)]

    def _unaccompanied(self, pod: Pod, terms: list[_Term]) -> Iterator[Barrier]:
        """Only a pod that matches all the terms is company. The first of a group that wants its own kind needs none."""
        selectors = tuple(term.selector for term in terms)
        tallies = {key: self._census.tally(selectors, key, self._nodes.all) for _, key in terms}
        is_first = not any(tally.occupied for tally in tallies.values()) and all(
            self._census.matches(selector, pod) for selector in selectors
        )
        wording = _wording(*selectors)
        for key, tally in tallies.items():
            yield Barrier(TopologyLabelMissing(topology_key=key), self._nodes.all ^ tally.domains.labelled)
            if not is_first:
                yield Barrier(AffinityUnmet(topology_key=key, selector=wording), tally.levels.get(0, 0))


def _has_terms(pod: Pod) -> bool:
    return pod.spec.affinity.pod_affinity != _NONE or pod.spec.affinity.pod_anti_affinity != _NONE


def _preferences(pod: Pod) -> Counter[_Term]:
    weights: Counter[_Term] = Counter()
    for sign, side in ((1, pod.spec.affinity.pod_affinity), (-1, pod.spec.affinity.pod_anti_affinity)):
        for preferred in side.preferred:
            weights[_term(preferred.pod_affinity_term, pod)] += sign * preferred.weight
    return weights


def _term(term: PodTerm, owner: Pod) -> _Term:
    labels = owner.metadata.labels
    requirements = (
        *(requirements_of(term.label_selector) if term.label_selector else NOTHING),
        *(Requirement(key, "In", (labels[key],)) for key in term.match_label_keys if key in labels),
        *(Requirement(key, "NotIn", (labels[key],)) for key in term.mismatch_label_keys if key in labels),
    )
    if term.namespace_selector:
        selector = PodSelector(requirements, term.namespaces, requirements_of(term.namespace_selector))
    else:
        selector = PodSelector(requirements, term.namespaces or (owner.namespace,))
    return _Term(selector, term.topology_key)


def _barrier(kind: type[AntiAffinity], term: _Term, tally: Tally) -> Barrier:
    cause = kind(topology_key=term.topology_key, selector=_wording(term.selector))
    return Barrier(cause, tally.occupied, tally.pods_around)


def _wording(*selectors: PodSelector) -> str:
    return spelled(dict.fromkeys(rule for selector in selectors for rule in selector.requirements)) or "any labels"
