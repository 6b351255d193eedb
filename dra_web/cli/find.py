"""`dra-web find`."""

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_json, working


@click.command("find", cls=FileCommand)
@click.argument("words")
@input_options("WORDS comes first, in quotes: dra-web find 'h100-b gpu 3' FILE")
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", default=20, show_default=True, help="The most to list of each kind."
)
@options.output()
def command(words: str, inputs: Inputs, limit: int, output: str) -> None:
    """Find who holds a device, or a node, pod or claim.

    WORDS is one argument: a node and a device, a device's UUID, or part of a name. The exit status is 1 if nothing
    matches.

    \b
    Example:
      dra-web find 'h100-b gpu-3' --demo
    """
    from allocator.analysis.search import parse_query, search
    from dra_web.cli.shared.loading import load_cluster

    query = parse_query(words)
    cluster = load_cluster(inputs)
    with working("Searching"):
        found = search(cluster, query, limit)
    if output == "json":
        print_json(found)
    else:
        from dra_web.cli.tables.search import print_found

        print_found(found)
    raise SystemExit(1 if found.is_empty else 0)
