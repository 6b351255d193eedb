"""`dra-web order`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_note, working
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf


@click.command("order", cls=FileCommand)
@input_options()
@click.option(
    "--by",
    "order",
    default="smallest-fit",
    show_default=True,
    metavar="ORDERING",
    help="smallest-fit; attribute:NAME,-NAME, where - is for falling; rank, from the slices' annotations; "
    "or kubernetes, to keep the order and only cut.",
)
@click.option("--node", default="", metavar="NAME", help="Only the pools that this node can use.")
@click.option("--driver", default="", metavar="NAME", help="Only this driver's pools.")
@what_if_options
@options.output("yaml", meaning="A table of the new slices, or a List of them.")
def command(inputs: Inputs, order: str, node: str, driver: str, what_if: WhatIf | None, output: str) -> None:
    """Write ResourceSlices again, in a better order.

    Each pool is cut within the API's limits and gets a new generation. From Kubernetes 1.36, the scheduler tries
    devices in that order. `dra-web compare` shows which order does best.

    \b
    Examples:
      dra-web order --demo --node mixed-a --by smallest-fit -o yaml
      dra-web order slices.yaml --by attribute:numaNode -o yaml | dra-web lint -
    """
    from allocator.analysis.ordering.export import VerbatimDecoder, export_slices
    from allocator.dra.ordering import parse_ordering
    from dra_web.cli.shared.loading import load_cluster

    ordering = parse_ordering(order)
    decoder = VerbatimDecoder()
    cluster = load_cluster(inputs, what_if, decoder)
    with working("Ordering"):
        export = export_slices(cluster, ordering, node=node, driver=driver)
    if output == "table":
        from dra_web.cli.tables.orderings import print_export

        print_export(export)
    else:
        from allocator.analysis.ordering.manifests import list_as_json, list_as_yaml

        write = list_as_yaml if output == "yaml" else list_as_json
        for text in write(export.items(decoder.slices_of(cluster))):
            click.echo(text, nl=False)
    for warning in export.warnings:
        print_note(f"Warning: {warning.message}")
