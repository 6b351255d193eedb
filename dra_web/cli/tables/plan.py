"""A scale-up plan."""

from collections.abc import Iterator, Sequence

from allocator.analysis.scaling import Plan
from allocator.analysis.scaling.plan import LimitUse, amount_in
from allocator.model.report import Report
from allocator.model.wording import some_of
from dra_web.cli.tables.lines import Cell, Line, hint, line, print_sections, table
from dra_web.cli.tables.report import modelled, pod_sections

_NODES_SHOWN = 20


def print_plan(plan: Plan) -> None:
    kept = [(limit, some_of(nodes)) for limit, nodes in plan.kept.items()]
    uncovered = [(each.type, each.used, each.after) for each in plan.uncovered]
    groups = [(each.name, each.like, len(each.nodes), each.max, each.pods) for each in plan.node_groups]
    headline = line((plan.headline, "bold green" if plan.placed == plan.pending else "bold red"))
    print_sections(
        *pod_sections(Report(plan.pods, plan.warnings)),
        _unneeded(plan),
        table(("minimum of limit", "keeps these unneeded nodes"), kept),
        table(("devices with no limit", "now", "after"), uncovered),
        table(("limit", "now", "after", "min", "max", "counts"), map(_limit_row, plan.limits)),
        table(("node group", "like", "add", "max", "pods placed there"), groups),
        [headline, modelled(plan.modelled)],
    )


def _unneeded(plan: Plan) -> Iterator[Line]:
    rows = []
    for each in plan.remove[:_NODES_SHOWN]:
        moves = [f"{pod} to {node}" for pod, node in each.moves.items()]
        rows.append((each.node, some_of(moves) or "none"))
    yield from table(("unneeded node", "pods to move"), rows)
    if rest := plan.remove[_NODES_SHOWN:]:
        yield hint(f"and {len(rest):,} more, which -o json lists")


def _limit_row(limit: LimitUse) -> Sequence[Cell]:
    amounts = (limit.used, limit.after, limit.min, limit.max)
    texts = [
        limit.name,
        *("" if amount is None else amount_in(limit.unit, amount) for amount in amounts),
        limit.subject,
    ]
    return [(text, "yellow" if limit.binds else "") for text in texts]
