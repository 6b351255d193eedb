"""The limits that keep a pod waiting, and the maximums that would admit it."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache, partial, reduce
from operator import or_
from typing import NamedTuple

from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.causes import Binding, LimitReached, NewNodesTaken
from allocator.analysis.scaling.packing import Packer
from allocator.analysis.scaling.search import Search
from allocator.analysis.scaling.workbench import Outcome
from allocator.model.causes import Cause
from allocator.model.wording import listed

_EXACT_TRIES = 3
_DOUBT = 0.2  # The margin on a value that is not confirmed. One that is too low is of no use.
_WIDE_DOUBT = 0.5  # For a pod that needs a large piece of a node, which the pods ahead of it keep spreading over.


class _Shortfall(NamedTuple):
    """The new nodes that a pod and those ahead of it need, limits aside."""

    groups: tuple[str, ...]  # Those that get nodes for the pod: one, except for some gangs.
    counts: Counter[str]
    fills_a_node: bool

    def plus(self, nodes: int) -> "_Shortfall":
        return self._replace(counts=self.counts + Counter({self.groups[0]: nodes}))


class Shortfalls:
    """A value is confirmed by planning again with it, since the expanders may give the new room to other pods."""

    def __init__(self, search: Search, caps: Caps, plan: Outcome) -> None:
        self._search = search
        self._caps = caps
        self._plan = plan
        self._estimates_after = cache(lambda outcome: search.bench.after(outcome, partial(self._pack, outcome)))
        self._wanted_after = cache(self._all_wanted)
        self._plans: dict[tuple[int, ...], Outcome] = {}  # By maximums.
        self.pods = self._estimates_after(plan).keys()  # Those that more nodes would take.

    def causes(self, companions: Mapping[str, int]) -> dict[str, Cause]:
        """`companions` has the size of each pod's group, or 1. It plans again only while the workbench has runs left.

        Every pod's values are confirmed before any are lowered.
        """
        found = {pod: self._admission(pod) for pod in companions}
        return {pod: self._cause(pod, *found[pod], companions[pod]) for pod in companions}

    def _admission(self, pod: str) -> tuple[_Shortfall, Caps | None]:
        """The nodes that the pod needs, and the caps that admit it. None if no caps do."""
        caps, outcome = self._caps, self._plan
        tries = 0
        while True:
            # After a few tries, ever longer strides keep a distant value within the budget.
            estimate = self._estimate(pod, outcome, caps).plus(2 ** max(0, tries - _EXACT_TRIES) - 1)
            raised = caps.raised_for(estimate.groups, estimate.counts)
            if raised == caps:
                return estimate, None
            replanned = self._plan_within(raised)
            if not replanned:
                estimate = self._with_forecast(estimate, outcome, pod)
                return estimate, caps.raised_for(estimate.groups, estimate.counts, self._rival_nodes(estimate, outcome))
            if pod in replanned.placed:
                return estimate, raised
            if pod not in self._estimates_after(replanned):
                return estimate, None
            caps, outcome, tries = raised, replanned, tries + 1

    def _cause(self, pod: str, estimate: _Shortfall, raised: Caps | None, companions: int) -> Cause:
        if raised is None:
            return NewNodesTaken(group=listed(estimate.groups), scheduler_spreads=not self._search.scheduler_packs)
        more = Counter({group: estimate.counts[group] - self._plan.counts[group] for group in estimate.groups})
        if confirmed := pod in self._plans.get(_key(raised), self._plan).placed:
            raised = self._lowered(pod, raised)
            more = self._gained(pod, raised) or more
        bindings = tuple(
            Binding(account.limit.name, account.limit.unit, self._caps.maximums[account], raised.maximums[account])
            for account in raised.above(self._caps)
        )
        return LimitReached(
            request=bindings[0].name,
            wanted=bindings[0].needed,
            available=bindings[0].max,
            group=listed(list(more)),
            nodes_needed=max(1, more.total()),
            for_others_too=more.total() > companions,
            limits=bindings,
            confirmed=confirmed,
        )

    def _lowered(self, pod: str, caps: Caps) -> Caps:
        """Takes a node at a time off the caps while a plan still places the pod.

        An estimate adds to the plan's nodes, but a new plan may give those to the pod, if it is early in the queue.
        """
        for group in self._gained(pod, caps):
            while (lower := caps.without_a_node(group, self._caps)) not in (caps, self._caps):
                if pod not in (self._plan_within(lower) or self._plan).placed:
                    break
                caps = lower
        return caps

    def _gained(self, pod: str, caps: Caps) -> Counter[str]:
        """The nodes that the plan within these caps has more, in the pod's groups that were given more room."""
        raised, more = caps.above(self._caps), self._plans[_key(caps)].counts - self._plan.counts
        groups = [group for group in self._search.bench.templates.groups if group in self._search.bench.fitting[pod]]
        return +Counter({group: more[group] for group in groups if any(each.by_group.get(group) for each in raised)})

    def _estimate(self, pod: str, outcome: Outcome, caps: Caps) -> _Shortfall:
        """One within the caps is too low, since the search has tried the nodes that they allow."""
        estimate = self._estimates_after(outcome)[pod]
        group, counts = estimate.groups[0], estimate.counts
        room = caps.room(group, counts)
        if caps.raised_for(estimate.groups, counts) != caps or counts[group] + room >= len(outcome.results):
            return estimate
        spread = self._search.forecast.to_stay_empty(outcome, pod) - (counts[group] - outcome.counts[group])
        return estimate.plus(max(room + 1, spread if estimate.fills_a_node else 0))

    def _with_forecast(self, estimate: _Shortfall, outcome: Outcome, pod: str) -> _Shortfall:
        search, forecast = self._search, self._search.forecast
        packed = sum(estimate.counts[group] - outcome.counts[group] for group in search.bench.fitting[pod])
        more = None if estimate.fills_a_node else forecast.more_for_its_shape(outcome, pod)
        if more is None:
            more = forecast.more_nodes(outcome, search.baseline, pod, fills_a_node=estimate.fills_a_node)
        is_uncertain = forecast.is_passed_over(outcome, pod) and not estimate.fills_a_node
        more = forecast.with_margin(outcome, pod, max(more, packed), _WIDE_DOUBT if is_uncertain else _DOUBT)
        return estimate.plus(max(0, more - packed))

    def _rival_nodes(self, estimate: _Shortfall, outcome: Outcome) -> Counter[str]:
        """The further nodes that other groups want. The expanders may give them the room under a shared limit first."""
        wanted = self._wanted_after(outcome)
        rivals = (wanted - outcome.counts).keys() - estimate.groups
        return Counter({group: math.ceil(wanted[group] * (1 + _DOUBT)) - estimate.counts[group] for group in rivals})

    def _all_wanted(self, outcome: Outcome) -> Counter[str]:
        return reduce(or_, (each.counts for each in self._estimates_after(outcome).values()))

    def _pack(self, outcome: Outcome) -> dict[str, _Shortfall]:
        """By pod, limits aside. The groups that fewest limits stop go first, and of those the expanders' choice."""
        packer, estimates = Packer(self._search.bench, outcome), {}
        groups, lifted = list(self._search.bench.templates.groups), self._caps.lifted()
        while groups:
            obstacles = {group: len(self._caps.broken_by(packer.counts + Counter([group]))) for group in groups}
            freest = [group for group in groups if obstacles[group] == min(obstacles.values())]
            chosen = packer.choose(lifted, freest, self._search.chain)
            groups = [group for group in groups if group not in ([chosen] if chosen else freest)]
            if chosen:
                before = packer.counts.copy()
                for pod, count in packer.fill(chosen, lifted).items():
                    counts = before + Counter({chosen: count})
                    estimates[pod] = _Shortfall((chosen,), counts, pod in packer.whole_node_pods)
        for pods, combined in packer.place_gangs_across(lifted, self._search.bench.templates.groups):
            if combined:
                estimates |= dict.fromkeys(pods, _Shortfall(combined, packer.counts.copy(), fills_a_node=False))
        return estimates

    def _plan_within(self, caps: Caps) -> Outcome | None:
        """None if there is no time left, or no policy could have these caps. Trimming would keep its pods."""
        if (key := _key(caps)) not in self._plans:
            is_possible = all(caps.maximums[account] == account.limit.most for account in caps.built_in)
            if self._search.bench.runs_left <= 0 or not is_possible:
                return None
            self._plans[key] = self._search.grow(caps)
        return self._plans[key]


def _key(caps: Caps) -> tuple[int, ...]:
    return tuple(caps.maximums.values())
