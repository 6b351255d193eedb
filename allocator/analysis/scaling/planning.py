"""A whole plan."""

from collections import Counter
from collections.abc import Iterator

from allocator.analysis.scaling.accounts import Account, Accounts
from allocator.analysis.scaling.leftovers import LimitReached, explain
from allocator.analysis.scaling.live import scheduler_and_census
from allocator.analysis.scaling.plan import GroupUse, LimitUse, Plan
from allocator.analysis.scaling.policy import NodeGroup, Policy, ScaleOptions
from allocator.analysis.scaling.reading import screened_policy
from allocator.analysis.scaling.scale_down import ScaleDown
from allocator.analysis.scaling.search import Outcome, Search
from allocator.analysis.scaling.templates import Counts, Templates
from allocator.model.cluster import Cluster
from allocator.model.progress import Progress
from allocator.model.report import Notice
from allocator.model.wording import counted

_MOVES_FOR_A_SIMULATION = 300


def plan_scale_up(cluster: Cluster, options: ScaleOptions, progress: Progress | None = None) -> Plan:
    """Its pods are those of a simulation, with the same options, of the cluster with the new nodes.

    Raises InputError if the policy is faulty, or names a node or a class that is not there.
    """
    policy = screened_policy(options.policy or Policy())
    templates = Templates(cluster, policy)
    scheduler, census = scheduler_and_census(cluster, options)
    accounts = Accounts(templates, policy, census, options.gates)
    search = Search(templates, accounts, scheduler, options, progress)
    best = search.best(policy.expanders)
    pods = explain(search, best)
    scale_down = ScaleDown(templates, accounts, best)
    moves = policy.scale_down_moves
    scale_down.search(_MOVES_FOR_A_SIMULATION * search.allowance if moves is None else moves, search.tick)
    capped = (pod.cause for pod in pods if pod.cause and pod.cause.code == LimitReached.code)
    binding = {limit["name"] for cause in capped for limit in cause.details["limits"]}
    return Plan(
        add={group: best.counts[group] for group in templates.by_group if best.counts[group]},
        limits=[_limit_use(account, best.counts, account.limit.name in binding) for account in accounts.limits],
        node_groups=[_group_use(group, search, best) for group in policy.node_groups],
        uncovered=accounts.uncovered(best.counts),
        remove=scale_down.removable,
        kept=scale_down.kept,
        pending=len(pods),
        placed_before=len(search.baseline.placed),
        placed=len(best.placed),
        pods=pods,
        warnings=[*accounts.warnings, *_warnings(search, best, scale_down, options), *best.report.warnings],
    )


def _limit_use(account: Account, counts: Counts, binds: bool) -> LimitUse:
    limit = account.limit
    return LimitUse(
        name=limit.name,
        used=account.used,
        after=account.after(counts),
        max=limit.most,
        min=limit.least,
        unit=limit.unit,
        subject=limit.subject,
        sources=tuple(sorted(account.sources)),
        binds=binds,
    )


def _group_use(group: NodeGroup, search: Search, best: Outcome) -> GroupUse:
    nodes, pods_on = search.templates.names(group.name, best.counts[group.name]), Counter(best.placed.values())
    return GroupUse(
        name=group.name,
        like=group.like,
        max=group.max,
        nodes=tuple(nodes),
        pods=sum(pods_on[node] for node in nodes),
        each={a.limit.name: a.by_group[group.name] for a in search.accounts.limits if a.by_group.get(group.name)},
        price=None if group.price is None else round(group.price * len(nodes), 6),
    )


def _warnings(search: Search, best: Outcome, scale_down: ScaleDown, options: ScaleOptions) -> Iterator[Notice]:
    if best.counts.total() > search.packed.total():
        advice = " Most-allocated scoring may need fewer." * (options.scoring != "most-allocated")
        yield Notice(
            "spreading_costs_nodes",
            f"Packed tightly, the waiting pods need {counted(search.packed.total(), 'node')}. The plan has "
            f"{best.counts.total():,}, since the scheduler gives new nodes to the pods that come first.{advice}",
        )
    if scale_down.unexamined:
        yield Notice(
            "scale_down_incomplete",
            f"The search for nodes to remove left out the {counted(scale_down.unexamined, 'node')} with most pods. "
            "Raise the policy's scaleDownMoves to try more.",
        )
