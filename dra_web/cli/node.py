"""`dra-web node`."""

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


@click.command("node", cls=FileCommand)
@click.argument("name")
@input_options("The node's NAME comes first: dra-web node NAME FILE")
@click.option(
    "--order",
    default="kubernetes",
    metavar="ORDERING",
    help=f"Show the slices in this order: {options.ORDERINGS}. The first is the default.",
)
@click.option("--all", "in_full", is_flag=True, help="List every device. By default long lists are cut short.")
@what_if_options
@options.output()
def command(name: str, inputs: Inputs, order: str, in_full: bool, what_if: WhatIf | None, output: str) -> None:
    """Show who holds a node's CPUs and devices, and its slices.

    CPUs and devices are listed by NUMA node, and slices in the order that the scheduler tries them.

    \b
    Examples:
      dra-web node h100-b --demo
      dra-web node mixed-a --demo --order smallest-fit
    """
    from allocator.analysis.node_usage import node_usage, view_in_order
    from allocator.dra.ordering import parse_ordering
    from dra_web.cli.shared.loading import load_cluster

    ordering = parse_ordering(order)
    cluster = load_cluster(inputs, what_if)
    with working("Looking at the node"):
        view = view_in_order(cluster, name, ordering)
    if output == "json":
        print_json(node_usage(view))
    else:
        from dra_web.cli.tables.node import print_node

        print_node(view, node_usage(view), in_full=in_full)
