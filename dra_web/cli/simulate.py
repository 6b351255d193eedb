"""`dra-web simulate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf
    from allocator.model.gates import FeatureGates
    from allocator.scheduling.options import Arriving, Gating, Scoring


@click.command("simulate")
@options.inputs
@click.option(
    "--only",
    multiple=True,
    metavar="NS/NAME",
    help="Report on this pod or pod group alone. The other pending pods still take their turns. Repeatable.",
)
@options.scheduling
@click.option(
    "--arrival",
    type=click.Choice(["together", "one-by-one"]),
    default="together",
    show_default=True,
    help="How the members of a pod group reach the scheduler.",
)
@click.option(
    "--scheduling-gates",
    type=click.Choice(["as-written", "until-complete", "none"]),
    default="as-written",
    show_default=True,
    help="Keep the gates of a group's members, gate them all until the last exists, or drop them.",
)
@click.option(
    "--assignment-budget",
    type=click.IntRange(0),
    metavar="STEPS",
    help="The steps that the search for another way to place a refused group may take.",
)
@click.option("--all-fixes", is_flag=True, help="Look for fixes however many differently shaped pods fail.")
@what_if_options
@options.output("csv", "yaml", meaning="Tables for people, the report as JSON or CSV, or the allocated claims as YAML.")
def command(
    files: tuple[str, ...],
    node_files: options.NodeFiles,
    only: tuple[str, ...],
    gates: FeatureGates,
    scoring: Scoring,
    search_budget: int,
    order: str,
    arrival: Arriving,
    scheduling_gates: Gating,
    assignment_budget: int | None,
    all_fixes: bool,
    what_if: WhatIf,
    output: str,
) -> None:
    """Place pending pods, and say why the others do not fit.

    FILE is a kubectl dump or a manifest in YAML or JSON, a folder of them, a .gz, or - for standard input. The exit
    status is 1 if a pod is not placed.

    \b
    Example:
      dra-web simulate --demo --only research/six-gpus
    """
    from allocator.analysis.fixes import simulate
    from allocator.analysis.what_if import apply_what_if
    from allocator.analysis.what_if.names import narrowed
    from allocator.scheduling.options import DEFAULT_ASSIGNMENT_STEPS, Options
    from dra_web.cli.shared.running import load_cluster, print_json, progress_bar

    cluster = apply_what_if(load_cluster(files, node_files), what_if)
    steps = DEFAULT_ASSIGNMENT_STEPS if assignment_budget is None else assignment_budget
    chosen = Options(gates, scoring, search_budget, order, arrival, scheduling_gates, steps, all_fixes)
    with progress_bar("Placing pods") as progress:
        report = simulate(cluster, chosen, progress)
    if only:
        report = narrowed(report, only)
    if output == "json":
        print_json(report)
    elif output != "table":
        from allocator.analysis.exports import claims_yaml, pods_csv

        click.echo(pods_csv(report.pods) if output == "csv" else claims_yaml(cluster, report.pods), nl=False)
    else:
        from dra_web.cli.shared.report import report_lines
        from dra_web.cli.shared.terminal import print_lines

        print_lines(report_lines(report))
    raise SystemExit(0 if report.all_placed else 1)
