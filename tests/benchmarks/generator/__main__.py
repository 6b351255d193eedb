"""`python -m tests.benchmarks.generator > cluster.json`."""

import click
import msgspec

from tests.benchmarks.generator.cluster import MIX, generate


@click.command(context_settings={"show_default": True})
@click.option("--nodes", type=click.IntRange(1), default=20)
@click.option("--pending-pods", type=click.IntRange(0), default=20)
@click.option("--fill", type=click.FloatRange(0, 1), default=0.6, help="Mean share of a node's main devices in use.")
@click.option("--seed", default=0)
@click.option("--mix", default=MIX, help="Weights of the node types.")
def main(nodes, pending_pods, fill, seed, mix):
    """Print a generated cluster as a Kubernetes List."""
    items = generate(nodes, pending_pods, fill, seed, mix)
    click.echo(msgspec.json.encode({"apiVersion": "v1", "kind": "List", "items": items}))


main()
