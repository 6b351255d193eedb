"""Topology spread constraints, and the spreading that a controller's pods get by default."""

import math
from collections.abc import Iterator, Sequence

from allocator.model.levels import HOSTNAME
from allocator.model.pods import Pod, SpreadConstraint
from allocator.model.selectors import LabelSelector, Requirement
from allocator.scheduling.causes import TooSkewed, TopologyLabelMissing
from allocator.scheduling.census import NOTHING, OWNER, Census, PodSelector, Tally, labels_of, requirements_of
from allocator.scheduling.nodes import NodeSet, gather
from allocator.scheduling.refusals import Barrier
from allocator.scheduling.rules import Rules
from allocator.scheduling.scores import MAX_SCORE, SPREAD_WEIGHT, Levels, rescored, summed

_DEFAULTS = tuple(
    SpreadConstraint(max_skew, key, "ScheduleAnyway", LabelSelector(), match_label_keys=(OWNER,))
    for key, max_skew in ((HOSTNAME, 3), ("topology.kubernetes.io/zone", 5))
)


class Spread:
    def __init__(self, census: Census) -> None:
        self._census = census
        self._nodes = census.nodes

    def barriers(self, pod: Pod, rules: Rules, active: NodeSet) -> Iterator[Barrier]:
        constraints = _stated(pod, "DoNotSchedule")
        labelled = self._nodes.labelled(constraint.topology_key for constraint in constraints)
        for constraint in constraints:
            key, max_skew = constraint.topology_key, constraint.max_skew
            eligible = _eligible(constraint, rules, labelled)
            selector = _selector(constraint, pod)
            tally = self._census.tally((selector,), key, eligible)
            yield Barrier(TopologyLabelMissing(topology_key=key), self._nodes.all ^ tally.domains.labelled)
            added = self._census.matches(selector, pod) - _fewest(tally, eligible & active, constraint.min_domains)
            for count, nodes in tally.levels.items():
                if count + added > max_skew:
                    cause = TooSkewed(topology_key=key, wanted=count + added, available=max_skew)
                    yield Barrier(cause, nodes, tally.pods_around)

    def scores(self, pod: Pod, rules: Rules, feasible: NodeSet) -> Levels:
        constraints: Sequence[SpreadConstraint]
        if pod.spec.topology_spread_constraints:
            constraints = _stated(pod, "ScheduleAnyway")
            labelled = self._nodes.labelled(constraint.topology_key for constraint in constraints)
        else:
            constraints = _DEFAULTS if OWNER in labels_of(pod) else ()
            labelled = self._nodes.all
        scored = feasible & labelled
        if not (constraints and scored):
            return {}
        terms = (self._crowding(c, pod, _eligible(c, rules, labelled), scored) for c in constraints)
        raw = gather((math.floor(total + 0.5), nodes) for total, nodes in summed({0.0: scored}, terms).items())
        lowest, highest = min(raw), max(raw)

        def score(crowding: int) -> int:
            return SPREAD_WEIGHT * (MAX_SCORE * (highest + lowest - crowding) // highest if highest else MAX_SCORE)

        return gather([*rescored(raw, score).items(), (0, feasible ^ scored)])

    def _crowding(
        self, constraint: SpreadConstraint, pod: Pod, eligible: NodeSet, scored: NodeSet
    ) -> dict[float, NodeSet]:
        tally = self._census.tally((_selector(constraint, pod),), constraint.topology_key, eligible)
        if constraint.topology_key == HOSTNAME:
            domains = scored.bit_count()
        else:  # The nodes without the label count as one more domain.
            domains = tally.domains.count_among(scored) + bool(scored & ~tally.domains.labelled)
        weight = math.log(domains + 2)
        return {count * weight + (constraint.max_skew - 1): nodes for count, nodes in tally.levels.items()}


def _stated(pod: Pod, when_unsatisfiable: str) -> list[SpreadConstraint]:
    return [c for c in pod.spec.topology_spread_constraints if c.when_unsatisfiable == when_unsatisfiable]


def _eligible(constraint: SpreadConstraint, rules: Rules, labelled: NodeSet) -> NodeSet:
    nodes = labelled & rules.selected if constraint.node_affinity_policy == "Honor" else labelled
    return nodes & ~rules.tainted if constraint.node_taints_policy == "Honor" else nodes


def _selector(constraint: SpreadConstraint, pod: Pod) -> PodSelector:
    labels = labels_of(pod)
    requirements = (
        *(requirements_of(constraint.label_selector) if constraint.label_selector else NOTHING),
        *(Requirement(key, "In", (labels[key],)) for key in constraint.match_label_keys if key in labels),
    )
    # Here, unlike in affinity terms, an empty selector counts no pod.
    return PodSelector(requirements or NOTHING, (pod.namespace,), skips_terminating=True)


def _fewest(tally: Tally, eligible: NodeSet, min_domains: int) -> int:
    if min_domains > 1 and tally.domains.count_among(eligible) < min_domains:
        return 0
    return min((count for count, nodes in tally.levels.items() if nodes & eligible), default=0)
