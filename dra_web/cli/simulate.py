"""`dra-web simulate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_json, working
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf


@click.command("simulate", cls=FileCommand)
@input_options()
@options.only
@click.option(
    "--all-fixes", is_flag=True, help="Look for fixes for every failure. By default only the first kinds get them."
)
@what_if_options
@options.scheduler
@options.order
@options.scheduler_option(
    "--arrival",
    type=click.Choice(["together", "one-by-one"]),
    help="How the members of a pod group reach the scheduler. By default, together.",
)
@options.scheduler_option(
    "--scheduling-gates",
    type=click.Choice(["as-written", "until-complete", "none"]),
    help="Keep the gates of a group's members, which is the default; gate all until the last exists; or drop them.",
)
@options.scheduler_option(
    "--assignment-budget",
    "assignment_steps",
    type=click.IntRange(0),
    metavar="STEPS",
    help="How long to search for another way to place a group that the scheduler refuses.",
)
@options.output("csv", "yaml", meaning="Tables for people, the report as JSON or CSV, or the allocated claims as YAML.")
def command(inputs: Inputs, only: tuple[str, ...], what_if: WhatIf | None, output: str, **settings: object) -> None:
    """Place pending pods, and say why the others do not fit.

    The exit status is 1 if a pod is not placed.

    \b
    Examples:
      dra-web simulate --demo --only research/six-gpus
      dra-web simulate --demo --remove-pod research/vision-0
      dra-web simulate cluster.yaml new-job.yaml
    """
    from allocator.analysis.fixes import simulate
    from allocator.scheduling import Options
    from dra_web.cli.shared.loading import load_for_scheduling

    asked = options.engine_options(Options, **settings)
    cluster = load_for_scheduling(inputs, what_if)
    with working("Placing pods") as progress:
        report = simulate(cluster, asked, progress, only)
    if output == "json":
        print_json(report)
    elif output == "table":
        from dra_web.cli.tables.report import print_report

        print_report(report)
    else:
        from allocator.analysis.exports import claims_yaml, pods_csv

        with working("Writing"):
            text = pods_csv(report.pods) if output == "csv" else claims_yaml(cluster, report.pods)
        click.echo(text, nl=False)
    raise SystemExit(0 if report.all_placed else 1)
