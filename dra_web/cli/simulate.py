"""`dra-web simulate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf
    from allocator.model.gates import FeatureGates
    from allocator.scheduling import Scoring


@click.command("simulate")
@options.files
@options.node_files
@options.feature_gates
@options.scoring
@options.search_budget
@options.order
@what_if_options
@click.option(
    "-o",
    "--output",
    type=click.Choice(["table", "json", "csv", "yaml"]),
    default="table",
    help="Tables for people, the report as JSON or CSV, or the allocated claims as YAML.",
)
def command(
    files: tuple[str, ...],
    node_files: options.NodeFiles,
    gates: FeatureGates,
    scoring: Scoring,
    search_budget: int,
    order: str,
    what_if: WhatIf,
    output: str,
) -> None:
    """Place pending pods, and say why the others do not fit.

    FILE is a kubectl dump or a manifest in YAML or JSON, a folder of them, a .gz, or - for standard input.
    """
    from allocator.analysis.fixes import simulate
    from allocator.analysis.what_if import apply_what_if
    from allocator.scheduling import Options
    from dra_web.cli.shared.running import load_cluster, print_json, progress_bar

    cluster = apply_what_if(load_cluster(files, node_files), what_if)
    with progress_bar("Placing pods") as progress:
        report = simulate(cluster, Options(gates, scoring, search_budget, order=order), progress)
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
