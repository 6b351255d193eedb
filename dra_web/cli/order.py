"""`dra-web order`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.text import printable

if TYPE_CHECKING:
    from allocator.analysis.ordering.export import Export


@click.command("order")
@options.files
@options.node_files
@click.option(
    "--by",
    default="smallest-fit",
    show_default=True,
    metavar="ORDERING",
    help="smallest-fit, attribute:NAME,-NAME, rank, or kubernetes to keep the order and only cut.",
)
@click.option("--node", default="", metavar="NAME", help="Only the pools that this node can use.")
@click.option("--driver", default="", metavar="NAME", help="Only this driver's pools.")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["table", "json", "yaml"]),
    default="table",
    help="A table of the new slices, or a List of them.",
)
def command(
    files: tuple[str, ...], node_files: options.NodeFiles, by: str, node: str, driver: str, output: str
) -> None:
    """Write ResourceSlices again, so that the scheduler tries devices in a better order.

    Each pool is cut within the API's limits and gets a new generation. Kubernetes 1.36 or later follows the order.
    """
    from allocator.analysis.ordering.export import VerbatimDecoder, export_slices
    from allocator.dra.ordering import parse_ordering
    from dra_web.cli.shared.running import load_unchecked, print_json

    ordering, decoder = parse_ordering(by), VerbatimDecoder()
    cluster = load_unchecked(files, node_files, decoder)
    export = export_slices(cluster, ordering, node=node, driver=driver)
    if output == "json":
        print_json(export.manifest(decoder.slices_of(cluster)))
    elif output == "yaml":
        from allocator.analysis.ordering.manifests import to_yaml

        click.echo(to_yaml(export.manifest(decoder.slices_of(cluster))), nl=False)
    else:
        _print_table(export)
    for warning in export.warnings:
        click.echo(f"Warning: {printable(warning.message)}", err=True)


def _print_table(export: Export) -> None:
    from allocator.model.causes import counted
    from allocator.model.slices import device_limit
    from dra_web.cli.shared.terminal import print_lines, some_of, table

    rows = []
    for item in (item for pool in export.pools for item in pool.slices):
        spec = item.spec
        fill = f"{len(spec.devices)}/{device_limit(spec.devices)}" if spec.devices else "-"
        content = some_of([each.name for each in spec.devices]) or counted(len(spec.shared_counters), "counter set")
        rows.append([(item.name, "bold"), (str(spec.pool.generation), ""), (fill, ""), (content, "")])
    hint = [("Add -o yaml or -o json for the slices themselves.", "dim")]
    print_lines([*table(["Slice", "Generation", "Devices", "In the order tried"], rows), [], hint])
