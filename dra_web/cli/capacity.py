"""`dra-web capacity`."""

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


@click.command("capacity", cls=FileCommand)
@input_options()
@click.option("--pod", required=True, metavar="NS/NAME", help="The pod to copy, running or pending.")
@click.option("--by", metavar="LABEL", help="Add up by this node label. By default the rack or zone.")
@click.option("--share-claims", is_flag=True, help="Let the copies share the claims that the pod names.")
@what_if_options
@options.scheduler
@options.order
@options.output("csv", meaning="Tables for people, JSON or CSV.")
def command(inputs: Inputs, what_if: WhatIf | None, output: str, **settings: object) -> None:
    """Count how many more pods like one would fit.

    It also says what runs out. Pending pods are left aside. The exit status is 1 if none fits.

    \b
    Example:
      dra-web capacity --demo --pod research/lora-0
    """
    from allocator.analysis.capacity import CapacityOptions, capacity
    from dra_web.cli.shared.loading import load_for_scheduling

    asked = options.engine_options(CapacityOptions, **settings)
    cluster = load_for_scheduling(inputs, what_if)
    with working("Counting") as progress:
        result = capacity(cluster, asked, progress)
    if output == "json":
        print_json(result)
    elif output == "csv":
        from allocator.analysis.exports import capacity_csv

        click.echo(capacity_csv(result), nl=False)
    else:
        from dra_web.cli.tables.capacity import print_capacity

        print_capacity(result)
    raise SystemExit(0 if result.count else 1)
