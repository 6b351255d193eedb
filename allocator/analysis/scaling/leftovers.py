"""Why a pod still waits after the plan, and what would admit it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from allocator.analysis.scaling.accounts import Account, Accounts
from allocator.analysis.scaling.plan import amount_in
from allocator.analysis.scaling.policy import MOST_NODES_OF_A_GROUP, Unit
from allocator.analysis.scaling.search import Outcome, Search
from allocator.analysis.scaling.templates import Counts
from allocator.analysis.scaling.workbench import Turn, Workbench, members_of
from allocator.model.base import Value
from allocator.model.causes import Cause
from allocator.model.groups import Group
from allocator.model.report import NodeGroupCause, PodCause, PodResult
from allocator.model.wording import counted, listed
from allocator.scheduling import Refusal
from allocator.scheduling.refusals import distance
from allocator.scheduling.results import plain_cause

_GROUPS_SHOWN = 8
_Wish = tuple[str, Counter[str]]


class Binding(Value, frozen=True, omit_defaults=False):
    name: str
    unit: Unit
    max: int
    needed: int  # The maximum that admits the pod, and those ahead of it.

    @property
    def allowance(self) -> str:
        return amount_in(self.unit, self.max) if self.unit == "bytes" else counted(self.max, self.unit[:-1])


class LimitReached(Cause, frozen=True, kw_only=True):
    """`request`, `available` and `wanted` are the name, the maximum and the needed value of the first limit."""

    code = "limit_reached"
    group: str
    nodes_needed: int  # Of the group, beyond the plan.
    for_others_too: bool = False
    limits: tuple[Binding, ...]
    confirmed: bool  # Whether a simulation with those nodes placed the pod. If not, they are an estimate.

    def sentence(self, node: str) -> str:
        nodes = f"{'' if self.confirmed else 'about '}{counted(self.nodes_needed, 'more node')} of {self.group}"
        nodes += " for it and the pods ahead of it" * self.for_others_too
        caps = [f"{each.name} allows {each.allowance}" for each in self.limits]
        values = listed([amount_in(each.unit, each.needed) for each in self.limits], len(caps))
        maximums = f"A maximum of {values}" if len(caps) == 1 else f"Maximums of {values}"
        return f"Needs {nodes}, but {listed(caps, len(caps))}. {maximums} would admit it."


class Scattered(Cause, frozen=True, kw_only=True):
    code = "new_nodes_taken"
    group: str

    def sentence(self, node: str) -> str:
        return (
            f"An empty node of {self.group} would take it, but the scheduler spreads the pods ahead of it over the new "
            "nodes. Plan again once those pods run, or with most-allocated scoring."
        )


def explain(search: Search, outcome: Outcome) -> list[PodResult]:
    """The outcome's pods, with causes that speak of node groups and limits."""
    results = outcome.report.pods
    if len(outcome.placed) == len(results) or not search.templates.by_group:
        return results
    by_name = {result.name: result for result in results}
    causes: dict[str, PodCause] = {}
    bench = search.workbench(outcome, outcome.counts)
    with bench.after(outcome.counts, results) as turns:
        wishes = dict(_wishes(bench, search.accounts, turns))
        settled = {*outcome.placed, *wishes}
        hopeless = [pod for turn in turns for pod in members_of(turn) if pod.key not in settled]
        sizes = {pod.key: len(turn.members) for turn in turns if isinstance(turn, Group) for pod in turn.members}
        told: dict[int, PodCause] = {}
        for pod, refusals in bench.refusals(hopeless):
            own = by_name[pod.key].cause
            refused = {group: refusal for group, refusal in refusals.items() if refusal}
            if own is None or any(not refusal.node for refusal in refused.values()):
                continue  # No node could change its answer.
            if len(refused) == len(refusals):
                causes[pod.key] = told[id(refusals)] = told.get(id(refusals)) or _no_template_fits(refused)
            elif pod.key in sizes:
                causes[pod.key] = replace(own, message=f"{own.message} No number of new nodes would place the group.")
    causes |= _limit_causes(search, outcome, wishes, sizes)
    return [replace(each, cause=causes[each.name]) if each.name in causes else each for each in results]


def _wishes(bench: Workbench, accounts: Accounts, turns: Sequence[Turn]) -> Iterator[tuple[str, _Wish]]:
    """For each pod that nodes without limits would take: their group, and the counts up to and including its node."""
    fitting = bench.fitting(turns)
    while fitting:
        group = min(fitting, key=lambda name: len(accounts.broken_by(bench.counts + Counter([name]))))
        before = bench.counts.copy()
        offer = bench.offer(group, fitting.pop(group), MOST_NODES_OF_A_GROUP)
        yield from ((key, (group, before + Counter({group: count}))) for key, count in offer.nodes_by_then.items())
        if fitting:
            bench.accept(offer)


def _limit_causes(
    search: Search, outcome: Outcome, wishes: dict[str, _Wish], sizes: dict[str, int]
) -> dict[str, PodCause]:
    """`sizes` has the size of each member's pod group."""
    trials = _Trials(search)
    known: dict[Cause, PodCause] = {}
    causes = {}
    for key, (group, estimate) in wishes.items():
        confirmed = trials.admitting(key, group, estimate)
        counts = confirmed or _allowing_for_spreading(search, outcome, key, group, estimate)
        cause: Cause = Scattered(group=group)
        if broken := search.accounts.broken_by(counts):
            own = [account for account in broken if account.by_group.get(group)]
            bindings = tuple(_binding(account, counts) for account in own or broken)
            cause = LimitReached(
                request=bindings[0].name,
                wanted=bindings[0].needed,
                available=bindings[0].max,
                group=group,
                nodes_needed=counts[group] - outcome.counts[group],
                for_others_too=counts[group] - outcome.counts[group] > sizes.get(key, 1),
                limits=bindings,
                confirmed=confirmed is not None,
            )
        causes[key] = known[cause] = known.get(cause) or plain_cause(cause)
    return causes


def _allowing_for_spreading(
    search: Search, outcome: Outcome, pod: str, group: str, estimate: Counter[str]
) -> Counter[str]:
    """An estimate within the limits is too low, since the search has tried all the nodes that they allow."""
    room = search.accounts.room(group, estimate)
    if search.accounts.broken_by(estimate) or estimate[group] + room >= len(outcome.report.pods):
        return estimate
    return estimate + Counter({group: max(room + 1, outcome.nodes_taken_before(pod))})


class _Trials:
    """Simulations beyond the limits, as many as the size of the cluster allows."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._placed: dict[frozenset[tuple[str, int]], set[str]] = {}

    def admitting(self, pod: str, group: str, counts: Counter[str]) -> Counter[str] | None:
        """The counts, with as many more of the group as it takes to place the pod."""
        for _ in range(len(self._search.baseline.report.pods)):
            if (key := frozenset(counts.items())) not in self._placed:
                if len(self._placed) + 1 >= self._search.allowance:
                    return None
                self._placed[key] = set(self._search.simulate(counts).placed)
            if pod in self._placed[key]:
                return counts
            counts = counts + Counter([group])
        return None


def _binding(account: Account, counts: Counts) -> Binding:
    limit = account.limit
    return Binding(limit.name, limit.unit, limit.most or 0, account.after(counts))


def _no_template_fits(refusals: dict[str, Refusal]) -> PodCause:
    closest = sorted(refusals.items(), key=lambda each: distance(each[1]))[:_GROUPS_SHOWN]
    others = []
    for place, (group, refusal) in enumerate(closest):
        # Explained, a selector that matches nothing would speak of the whole cluster and not of the template.
        is_worth_explaining = not place and refusal.cause.code != "selector_matches_nothing"
        cause = refusal.explain() if is_worth_explaining else refusal.cause
        message = cause.sentence(f"a new {group} node").replace(". a new ", ". A new ")
        others.append(
            NodeGroupCause(
                code=cause.code,
                message=message[0].upper() + message[1:],
                nodes=(group,),
                node_count=1,
                request=cause.request,
                wanted=cause.wanted,
                available=cause.available,
            )
        )
    first = others[0]
    return PodCause(
        code="no_template_fits",
        message=f"It fits no node group. {first.message}",
        request=first.request,
        wanted=first.wanted,
        available=first.available,
        others=tuple(others),
    )
