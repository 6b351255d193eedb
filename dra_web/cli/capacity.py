"""`dra-web capacity`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.capacity import Capacity
    from allocator.analysis.what_if import WhatIf
    from allocator.model.gates import FeatureGates
    from allocator.scheduling import Scoring
    from dra_web.cli.shared.terminal import Line

_ROWS_SHOWN = 30


@click.command("capacity")
@options.inputs
@click.option("--pod", required=True, metavar="NS/NAME", help="The pod to copy, running or pending.")
@click.option("--by", default="", metavar="LABEL", help="Add up by this node label. By default the rack or zone.")
@click.option("--share-claims", is_flag=True, help="Let the copies share the claims that the pod names.")
@options.scheduling
@what_if_options
@options.output("csv", meaning="Tables for people, JSON or CSV.")
def command(
    files: tuple[str, ...],
    pod: str,
    by: str,
    share_claims: bool,
    node_files: options.NodeFiles,
    gates: FeatureGates,
    scoring: Scoring,
    search_budget: int,
    order: str,
    what_if: WhatIf,
    output: str,
) -> None:
    """Count how many more pods like one would fit.

    It also says what runs out. Pending pods are left aside. The exit status is 1 if none fits.

    \b
    Example:
      dra-web capacity --demo --pod research/lora-0
    """
    from allocator.analysis.capacity import CapacityOptions, capacity
    from allocator.analysis.what_if import apply_what_if
    from dra_web.cli.shared.running import load_cluster, print_json, progress_bar

    cluster = apply_what_if(load_cluster(files, node_files), what_if)
    asked = CapacityOptions(gates, scoring, search_budget, order=order, pod=pod, by=by, share_claims=share_claims)
    with progress_bar("Counting") as progress:
        result = capacity(cluster, asked, progress)
    if output == "json":
        print_json(result)
    elif output == "csv":
        from allocator.analysis.exports import capacity_csv

        click.echo(capacity_csv(result), nl=False)
    else:
        from dra_web.cli.shared.terminal import print_lines

        print_lines(_lines(result))
    raise SystemExit(0 if result.count else 1)


def _lines(result: Capacity) -> Iterator[Line]:
    from dra_web.cli.shared.terminal import table

    for heading, counts in (("node", result.nodes), (result.by, result.domains)):
        if result.count and counts:
            most = sorted(counts.items(), key=lambda each: -each[1])
            rows = [[(name or "(none)", ""), (f"{count:,}", "")] for name, count in most[:_ROWS_SHOWN]]
            yield from table((heading, "copies"), rows)
            if rest := most[_ROWS_SHOWN:]:
                yield [(f"and {len(rest):,} more, which -o csv and -o json list", "dim")]
            yield ()
    if result.limits:
        limits = [
            [(f"{len(limit.nodes):,}", ""), (f"{limit.copies:,}", ""), (limit.message, "" if limit.copies else "dim")]
            for limit in result.limits
        ]
        yield from (*table(("nodes", "copies", "what stops the next"), limits), ())
    for warning in result.warnings:
        yield [("warning  ", "yellow"), (warning.message, "")]
    yield [(result.headline, "bold green" if result.count else "bold red")]
    if result.gang:
        yield [(result.gang.sentence, "bold")]
    yield [(f"Modelled: {result.modelled}.", "dim")]
