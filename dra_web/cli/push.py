"""`dra-web push`."""

import json
from typing import Any

import click

from dra_web.cli.shared import options


def _describe(cluster: str, revision: Any) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "nothing"

    skipped = f"; skipped {listed(revision['skipped'])}" if revision["skipped"] else ""
    return f"{cluster} is at revision {revision['revision']}: read {listed(revision['read'])}{skipped}."


@click.command()
@options.files
@click.option("--cluster", envvar="DRA_WEB_CLUSTER", default="local", show_default=True, help="Made if it is new.")
@click.option("--node", default="", help="The node that topology, kubelet and state files are for.")
@click.option("-l", "--selector", default="", help="Or the labels of the nodes that they are for, as in rack=a.")
@click.option("--replace", is_flag=True, help="The files are a full snapshot: remove the objects that they lack.")
@options.url
@options.token
@options.output()
def command(
    files: tuple[str, ...], cluster: str, node: str, selector: str, replace: bool, url: str, token: str, output: str
) -> None:
    """Upload files to a running server."""
    from allocator.readers import contents
    from dra_web.cli.shared.running import spinner
    from dra_web.cli.shared.text import printable
    from dra_web.client import Client

    with spinner("Uploading"):
        client, named_files = Client(url, token), list(contents(files, of_node=bool(node or selector)))
        client.ensure_cluster(cluster)
        revision = client.upload(cluster, named_files, {"node": node, "selector": selector, "replace": replace})
    if output == "json":
        click.echo(json.dumps(revision, indent=2))
        return
    click.echo(printable(_describe(cluster, revision)))
    for warning in revision["warnings"]:
        click.echo(printable(f"Warning: {warning}"), err=True)
