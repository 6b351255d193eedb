"""`dra-web push`."""

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.inputs import files_argument
from dra_web.cli.shared.output import print_json, print_note, printable, working


@click.command("push")
@files_argument(required=True)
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
    """Upload files to a running server.

    \b
    Examples:
      export DRA_WEB_TOKEN=$(dra-web token create laptop)
      dra-web push cluster.yaml --replace
      dra-web push lstopo.xml --node h100-a
    """
    from allocator.readers import contents
    from dra_web.client import Client

    client = Client(url, token)
    with working("Uploading"):
        named_files = list(contents(files, of_node=bool(node or selector)))
        if client.ensure_cluster(cluster):
            print_note(f"Made the cluster {cluster!r}.")
        upload = client.upload(cluster, named_files, {"node": node, "selector": selector, "replace": replace})
    if output == "json":
        print_json(upload.answer)
        return
    skipped = f"; skipped {_counts(upload.skipped)}" if upload.skipped else ""
    click.echo(printable(f"{cluster} is at revision {upload.revision}: read {_counts(upload.read)}{skipped}."))
    for warning in upload.warnings:
        print_note(f"Warning: {warning}")


def _counts(by_kind: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in by_kind.items()) or "nothing"
