"""`dra-web order`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from allocator.model.wording import counted, some_of
from dra_web.cli.shared import options
from dra_web.cli.shared.text import printable
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.ordering.export import Export
    from allocator.analysis.what_if import WhatIf


@click.command("order")
@options.inputs
@click.option(
    "--by",
    default="smallest-fit",
    show_default=True,
    metavar="ORDERING",
    help="smallest-fit, attribute:NAME,-NAME, rank, or kubernetes to keep the order and only cut.",
)
@click.option("--node", default="", metavar="NAME", help="Only the pools that this node can use.")
@click.option("--driver", default="", metavar="NAME", help="Only this driver's pools.")
@what_if_options
@options.output("yaml", meaning="A table of the new slices, or a List of them.")
def command(
    files: tuple[str, ...], node_files: options.NodeFiles, by: str, node: str, driver: str, what_if: WhatIf, output: str
) -> None:
    """Write ResourceSlices again, in a better order.

    Each pool is cut within the API's limits and gets a new generation. From Kubernetes 1.36, the scheduler tries
    devices in that order.

    \b
    Example:
      dra-web order --demo --node mixed-a --by smallest-fit -o yaml
    """
    from allocator.analysis.ordering.export import VerbatimDecoder, export_slices
    from allocator.analysis.what_if import apply_what_if
    from allocator.dra.ordering import parse_ordering
    from dra_web.cli.shared.running import load_unchecked, print_json, spinner

    ordering, decoder = parse_ordering(by), VerbatimDecoder()
    cluster = apply_what_if(load_unchecked(files, node_files, decoder), what_if)
    with spinner("Ordering"):
        export = export_slices(cluster, ordering, node=node, driver=driver)
    if output == "json":
        print_json(export.manifest(decoder.slices_of(cluster)))
    elif output == "yaml":
        from allocator.analysis.ordering.manifests import to_yaml

        with spinner("Writing"):
            text = to_yaml(export.manifest(decoder.slices_of(cluster)))
        click.echo(text, nl=False)
    else:
        _print_table(export)
    for warning in export.warnings:
        click.echo(f"Warning: {printable(warning.message)}", err=True)


def _print_table(export: Export) -> None:
    from allocator.model.slices import device_limit
    from dra_web.cli.shared.terminal import print_lines, table

    rows = []
    for item in (item for pool in export.pools for item in pool.slices):
        spec = item.spec
        fill = f"{len(spec.devices)}/{device_limit(spec.devices)}" if spec.devices else "-"
        content = some_of([each.name for each in spec.devices]) or counted(len(spec.shared_counters), "counter set")
        rows.append([(item.name, "bold"), (str(spec.pool.generation), ""), (fill, ""), (content, "")])
    hint = [("Add -o yaml or -o json for the slices themselves.", "dim")]
    print_lines([*table(["Slice", "Generation", "Devices", "In the order tried"], rows), [], hint])
