"""`dra-web compare`."""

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


@click.command("compare", cls=FileCommand)
@input_options()
@click.option(
    "--order",
    "orderings",
    multiple=True,
    metavar="ORDERING",
    help=f"One of {options.ORDERINGS}. Repeatable. By default all but attribute, with five shuffles.",
)
@what_if_options
@options.scheduler
@options.output()
def command(
    inputs: Inputs, orderings: tuple[str, ...], what_if: WhatIf | None, output: str, **settings: object
) -> None:
    """Compare slice orderings on the pending pods.

    The scheduler takes the first device that fits. This places the pods under Kubernetes' order and under others.
    `dra-web order` then writes the slices for one.

    \b
    Examples:
      dra-web compare --demo
      dra-web compare --demo --order smallest-fit --order attribute:-memory
    """
    from allocator.analysis.ordering.comparison import CompareOptions, compare
    from dra_web.cli.shared.loading import load_for_scheduling

    tried = ("kubernetes", *orderings) if orderings else None
    asked = options.engine_options(CompareOptions, orderings=tried, **settings)
    cluster = load_for_scheduling(inputs, what_if)
    with working("Comparing") as progress:
        comparison = compare(cluster, asked, progress)
    if output == "json":
        print_json(comparison)
    else:
        from dra_web.cli.tables.orderings import print_comparison

        print_comparison(comparison)
