"""The limits that keep a pod waiting, and the maximums that would admit it."""

from collections import Counter
from functools import cache, partial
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
        self._plans: dict[tuple[int, ...], Outcome] = {}  # By maximums.
        self.pods = self._estimates_after(plan).keys()  # Those that more nodes would take.

    def cause(self, pod: str, companions: int) -> Cause:
        """`companions` is the size of its pod group, or 1. It plans again only while the workbench has runs left."""
        caps, outcome = self._caps, self._plan
        tries = 0
        while True:
            # After a few tries, ever longer strides keep a distant value within the budget.
            estimate = self._estimate(pod, outcome, caps).plus(2 ** max(0, tries - _EXACT_TRIES) - 1)
            raised = caps.raised_for(estimate.groups, estimate.counts)
            if raised == caps:
                return NewNodesTaken(group=listed(estimate.groups))
            replanned = self._plan_within(raised)
            if not replanned:
                estimate = self._with_forecast(estimate, outcome, pod)
                raised = caps.raised_for(estimate.groups, estimate.counts)
                return self._limit_reached(estimate, raised, companions, confirmed=False)
            if pod in replanned.placed:
                return self._limit_reached(estimate, raised, companions, confirmed=True)
            if pod not in self._estimates_after(replanned):
                return NewNodesTaken(group=listed(estimate.groups))
            caps, outcome, tries = raised, replanned, tries + 1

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
        search = self._search
        packed = sum(estimate.counts[group] - outcome.counts[group] for group in search.bench.fitting[pod])
        more = search.forecast.more_nodes(
            outcome, search.baseline, pod, fills_a_node=estimate.fills_a_node, doubt=_DOUBT
        )
        return estimate.plus(max(0, more - packed))

    def _pack(self, outcome: Outcome) -> dict[str, _Shortfall]:
        """By pod, limits aside. The groups that fewest limits stop go first, and of those the least wasteful."""
        packer, estimates = Packer(self._search.bench, outcome), {}
        groups, lifted = list(self._search.bench.templates.groups), self._caps.lifted()
        while groups:
            obstacles = {group: len(self._caps.broken_by(packer.counts + Counter([group]))) for group in groups}
            freest = [group for group in groups if obstacles[group] == min(obstacles.values())]
            chosen = packer.choose(lifted, freest, ["least-waste"])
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
        key = tuple(caps.maximums.values())
        if key not in self._plans:
            is_possible = all(caps.maximums[account] == account.limit.most for account in caps.built_in)
            if self._search.bench.runs_left <= 0 or not is_possible:
                return None
            self._plans[key] = self._search.grow(caps)
        return self._plans[key]

    def _limit_reached(self, estimate: _Shortfall, raised: Caps, companions: int, *, confirmed: bool) -> LimitReached:
        bindings = tuple(
            Binding(account.limit.name, account.limit.unit, most, raised.maximums[account])
            for account, most in self._caps.maximums.items()
            if raised.maximums[account] > most
        )
        nodes = max(1, sum(estimate.counts[group] - self._plan.counts[group] for group in estimate.groups))
        return LimitReached(
            request=bindings[0].name,
            wanted=bindings[0].needed,
            available=bindings[0].max,
            group=listed(estimate.groups),
            nodes_needed=nodes,
            for_others_too=nodes > companions,
            limits=bindings,
            confirmed=confirmed,
        )
