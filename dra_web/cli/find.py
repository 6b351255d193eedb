"""`dra-web find`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options

if TYPE_CHECKING:
    from allocator.analysis.search import DeviceHit, Found
    from dra_web.cli.shared.terminal import Line


@click.command()
@click.argument("words")
@options.inputs
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most to list of each kind.")
@options.output()
def command(words: str, files: tuple[str, ...], node_files: options.NodeFiles, limit: int, output: str) -> None:
    """Find who holds a device, or a node, pod or claim.

    WORDS is one argument: a node and a device, a device's UUID, or part of a name. The exit status is 1 if nothing
    matches.

    \b
    Example:
      dra-web find 'h100-b gpu-3' --demo
    """
    from allocator.analysis.search import parse_query, search
    from dra_web.cli.shared.running import load_unchecked, print_json

    query = parse_query(words)
    found = search(load_unchecked(files, node_files), query, limit)
    if output == "json":
        print_json(found)
    else:
        from dra_web.cli.shared.terminal import print_lines

        print_lines(_lines(found))
    raise SystemExit(1 if found.is_empty else 0)


def _device_rows(hit: DeviceHit) -> list[tuple[str, ...]]:
    holders = [(holder.pod, holder.claim, holder.part) for holder in hit.holders] or [("", "", "")]
    return [(hit.name, hit.node, hit.state, *holder) for holder in holders]


def _lines(found: Found) -> Iterator[Line]:
    from dra_web.cli.shared.terminal import table

    tables: dict[tuple[str, ...], list[tuple[str, ...]]] = {
        ("device", "node", "state", "pod", "claim", "part"): [
            row for hit in found.devices for row in _device_rows(hit)
        ],
        ("node", "instance type"): [(hit.name, hit.note) for hit in found.nodes],
        ("pod", "state", "node"): [(hit.name, hit.state, hit.node) for hit in found.pods],
        ("claim", "state", "node", "devices"): [(hit.name, hit.state, hit.node, hit.note) for hit in found.claims],
    }
    for number, (headings, rows) in enumerate(entry for entry in tables.items() if entry[1]):
        if number:
            yield ()
        yield from table(headings, [[(cell or "-", "") for cell in row] for row in rows])
    if found.more:
        yield from ((), [(f"More {', '.join(found.more)} match. Add a word, or raise --limit.", "dim")])
    if found.is_empty:
        yield [("Nothing matches.", "")]
