"""`dra-web scale-up`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from allocator.model.wording import some_of
from dra_web.cli.shared import options
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.scaling import Plan, Policy
    from allocator.analysis.what_if import WhatIf
    from allocator.model.gates import FeatureGates
    from allocator.scheduling import Scoring
    from dra_web.cli.shared.terminal import Line

_NODES_SHOWN = 20


@click.command("scale-up")
@options.inputs
@click.option("--policy", "policy_file", metavar="FILE", help="Node groups and limits. Needed without --demo.")
@click.option("--cores-total", multiple=True, metavar="MIN:MAX", help="A limit on cores.")
@click.option("--memory-total", multiple=True, metavar="MIN:MAX", help="A limit on memory, in GiB.")
@click.option("--max-nodes-total", multiple=True, metavar="NUMBER", help="A limit on nodes; 0 for none.")
@click.option("--gpu-total", multiple=True, metavar="TYPE:MIN:MAX", help="A limit on one type of GPU. Repeatable.")
@click.option(
    "--expander", multiple=True, metavar="NAME,...", help="least-waste, most-pods, least-nodes, priority or price."
)
@options.scheduling
@what_if_options
@options.output("yaml", meaning="Tables for people, the plan as JSON, or the new nodes as Kubernetes YAML.")
def command(
    files: tuple[str, ...],
    policy_file: str | None,
    node_files: options.NodeFiles,
    gates: FeatureGates,
    scoring: Scoring,
    search_budget: int,
    order: str,
    what_if: WhatIf,
    output: str,
    **flags: tuple[str, ...],
) -> None:
    """Plan which nodes to add, within limits.

    The plan is for the pending pods, and also lists the nodes that could go. The exit status is 1 if a pod would still
    wait.

    \b
    Example:
      dra-web scale-up --demo --max-nodes-total 20
    """
    from allocator.analysis.scaling import ScaleOptions, nodes_yaml, plan_scale_up
    from allocator.analysis.what_if import apply_what_if
    from allocator.model.errors import InputError
    from dra_web.cli.shared.running import load_cluster, print_json, progress_bar

    policy_file = policy_file or _demo_policy()
    policy = _policy(policy_file, flags)
    cluster = apply_what_if(load_cluster(files, node_files), what_if)
    asked = ScaleOptions(gates, scoring, search_budget, order=order, policy=policy)
    try:
        with progress_bar("Planning") as progress:
            plan = plan_scale_up(cluster, asked, progress)
    except InputError as error:
        if error.field.startswith(("nodeGroups[", "limits[")):
            error.file = policy_file
        raise
    if output == "json":
        print_json(plan)
    elif output == "yaml":
        click.echo(nodes_yaml(cluster, policy, plan.add), nl=False)
    else:
        from dra_web.cli.shared.terminal import print_lines

        print_lines(_lines(plan))
    raise SystemExit(0 if plan.placed == plan.pending else 1)


def _demo_policy() -> str:
    from dra_web.demo_files import POLICY

    if not click.get_current_context().params["demo"]:
        raise click.UsageError("Missing option '--policy'.")
    return str(POLICY)


def _policy(path: str, flags: dict[str, tuple[str, ...]]) -> Policy:
    import shlex

    from msgspec.structs import replace

    from allocator.analysis.scaling import read_policy, screened_policy
    from allocator.analysis.scaling.reading import MAX_POLICY_BYTES
    from allocator.model.errors import InputError
    from allocator.readers import contents

    found = list(contents([path], MAX_POLICY_BYTES))
    if len(found) > 1:
        raise InputError("expected one file, not a folder of them", file=path)
    [(name, data)] = found
    given = (f"--{flag.replace('_', '-')}={shlex.quote(text)}" for flag, texts in flags.items() for text in texts)
    return screened_policy(replace(read_policy(data, name), flags=tuple(given)))


def _lines(plan: Plan) -> Iterator[Line]:
    from allocator.model.report import Report
    from dra_web.cli.shared.report import pod_lines
    from dra_web.cli.shared.terminal import table

    yield from pod_lines(Report(plan.pods, plan.warnings))
    for headings, rows in _tables(plan):
        if rows:
            yield from (*table(headings, rows), ())
    yield [(plan.headline, "bold green" if plan.placed == plan.pending else "bold red")]
    yield [(f"Modelled: {plan.modelled}.", "dim")]


def _tables(plan: Plan) -> Iterator[tuple[tuple[str, ...], list[Line]]]:
    from allocator.analysis.scaling.plan import amount_in

    def row(*cells: object, style: str = "") -> Line:
        return [(f"{cell:,}" if isinstance(cell, int) else str(cell or "-"), style) for cell in cells]

    spare = [row(each.node, some_of([f"{pod} to {node}" for pod, node in each.moves.items()])) for each in plan.remove]
    if more := spare[_NODES_SHOWN:]:
        spare[_NODES_SHOWN:] = [row(f"and {len(more):,} more", "-o json lists them", style="dim")]
    yield ("could go", "its pods move"), spare
    yield ("could go but for", "nodes"), [row(limit, some_of(nodes)) for limit, nodes in plan.kept.items()]
    yield ("under no limit", "used", "after"), [row(each.type, each.used, each.after) for each in plan.uncovered]
    limits = []
    for each in plan.limits:
        amounts = (None if n is None else amount_in(each.unit, n) for n in (each.used, each.after, each.min, each.max))
        limits.append(row(each.name, *amounts, each.subject, style="yellow" if each.binds else ""))
    yield ("limit", "used", "after", "min", "max", "counts"), limits
    groups = [row(each.name, each.like, len(each.nodes), each.max, each.pods) for each in plan.node_groups]
    yield ("node group", "like", "add", "max", "pods"), groups
