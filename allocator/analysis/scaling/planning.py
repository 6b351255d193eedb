"""A whole plan, from the policy to the report.

`templates` makes each group's nodes, and the `workbench` simulates the queue with any number of them. `accounts` totals
the limits, from which `caps` says how many nodes may be added. `search` finds the counts, with estimates from `packing`
and `forecast`, and `trimming` lowers them, with one from `draining`. `leftovers` and `shortfalls` say why pods still
wait, and `scale_down` which nodes could go.
"""

from collections import Counter
from collections.abc import Iterator

from allocator.analysis.scaling.accounts import Account, Accounts
from allocator.analysis.scaling.caps import Caps
from allocator.analysis.scaling.causes import LimitReached
from allocator.analysis.scaling.leftovers import explain
from allocator.analysis.scaling.plan import GroupUse, LimitUse, Plan
from allocator.analysis.scaling.policy import NodeGroup, Policy, ScaleOptions
from allocator.analysis.scaling.reading import screened_policy
from allocator.analysis.scaling.scale_down import ScaleDown
from allocator.analysis.scaling.search import Search
from allocator.analysis.scaling.templates import Counts, Templates
from allocator.analysis.scaling.workbench import Outcome, Workbench
from allocator.dra.ordering import parse_ordering
from allocator.model.cluster import Cluster
from allocator.model.progress import Progress
from allocator.model.report import Notice
from allocator.model.wording import counted
from allocator.scheduling.simulation import run_warnings

_MOST_SIMULATIONS = 60
_FEWEST_MOVES, _MOST_MOVES = 300, 12_000


def plan_scale_up(cluster: Cluster, options: ScaleOptions, progress: Progress | None = None) -> Plan:
    """Its pods are placed as in a simulation, with the same options, of the cluster with the new nodes.

    Raises InputError if the policy is faulty, or names a node or a class that is not there.
    """
    policy = screened_policy(options.policy or Policy())
    parse_ordering(options.order).check(cluster.slices.values())
    templates = Templates(cluster, policy)
    bench = Workbench(templates, options, progress)
    accounts = Accounts(bench, policy)
    caps = Caps.of(policy, accounts.limits)
    size = len(cluster.nodes), len(bench.pods)

    bench.runs_left = _default_simulations(*size)
    search = Search(bench, policy.expanders)
    grown = search.grow(caps)
    optional_runs = bench.runs_left if policy.simulations is None else policy.simulations

    bench.runs_left = optional_runs
    best, is_minimal = search.trim(grown, caps, may_overrun=policy.simulations is None)
    moves = _default_moves(*size) if policy.scale_down_moves is None else policy.scale_down_moves
    scale_down = bench.after(best, lambda: ScaleDown(bench, accounts, best, moves))

    bench.runs_left = optional_runs
    pods = explain(search, caps, best)

    capped = (pod.cause for pod in pods if pod.cause and pod.cause.code == LimitReached.code)
    binding = {limit["name"] for cause in capped for limit in cause.details["limits"]}
    return Plan(
        add={group: best.counts[group] for group in templates.groups if best.counts[group]},
        limits=[_limit_use(account, best.counts, account.limit.name in binding) for account in accounts.limits],
        node_groups=[_group_use(group, templates, accounts, best) for group in policy.node_groups],
        uncovered=accounts.uncovered(best.counts),
        remove=scale_down.removable,
        kept=scale_down.kept,
        pending=len(pods),
        placed_before=len(search.baseline.placed),
        placed=len(best.placed),
        pods=pods,
        warnings=[
            *accounts.warnings,
            *_warnings(best.counts.total(), search.packed, is_minimal, scale_down.unexamined, options),
            *run_warnings(templates.cluster_with(best.counts), options, has_pods=bool(pods)),
        ],
    )


def _default_simulations(nodes: int, pods: int) -> int:
    """A simulation on the workbench costs in proportion to the pods, and a `simulate` to the nodes as well."""
    return min(_MOST_SIMULATIONS, 2 + max(nodes, 1_500) // (pods + 10))


def _default_moves(nodes: int, pods: int) -> int:
    return min(_MOST_MOVES, max(_FEWEST_MOVES, 500_000 // (nodes + pods + 1)))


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


def _group_use(group: NodeGroup, templates: Templates, accounts: Accounts, best: Outcome) -> GroupUse:
    nodes = templates.names(group.name, best.counts[group.name])
    pods_on = Counter(best.placed.values())
    charged = [account for account in accounts.limits if account.by_group.get(group.name)]
    return GroupUse(
        name=group.name,
        like=group.like,
        max=group.max,
        nodes=tuple(nodes),
        pods=sum(pods_on[node] for node in nodes),
        each={account.limit.name: account.by_group[group.name] for account in charged},
        price=None if group.price is None else round(group.price * len(nodes), 6),
    )


def _warnings(nodes: int, packed: int, is_minimal: bool, unexamined: int, options: ScaleOptions) -> Iterator[Notice]:
    if nodes > packed:
        advice = "" if options.scoring == "most-allocated" else " Most-allocated scoring may need fewer."
        yield Notice(
            "spreading_costs_nodes",
            f"Packed tightly, the waiting pods need {counted(packed, 'node')}. The plan has {nodes:,}, since the "
            f"scheduler gives new nodes to the pods that come first.{advice}",
        )
    if not is_minimal:
        yield Notice(
            "trimming_incomplete",
            "The search for a smaller plan stopped early, so some of these nodes may be spare. Raise the policy's "
            "simulations to try more.",
        )
    if unexamined:
        yield Notice(
            "scale_down_incomplete",
            f"The search for nodes to remove left out the {counted(unexamined, 'node')} with most pods. "
            "Raise the policy's scaleDownMoves to try more.",
        )
