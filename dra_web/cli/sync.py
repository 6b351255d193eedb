"""`dra-web sync`."""

import gc
import signal
from pathlib import Path

import click

from dra_web.cli.shared.output import print_note


@click.command("sync")
@click.option("--cluster", envvar="DRA_WEB_CLUSTER", default="live", show_default=True, help="Made if it is new.")
@click.option("--kubeconfig", type=click.Path(exists=True, dir_okay=False), help="Default: as kubectl finds it.")
@click.option("--context", help="Default: the kubeconfig's current one.")
@click.option("--in-cluster", is_flag=True, help="Use the service account of the pod that this runs in.")
@click.option(
    "--service-account-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="/var/run/secrets/kubernetes.io/serviceaccount",
    show_default=True,
    help="Where --in-cluster finds token and ca.crt.",
)
@click.option("--replace", is_flag=True, help="Take over a cluster that holds uploads or another server's objects.")
@click.option("--once", is_flag=True, help="Store what is there now, and stop.")
def command(
    cluster: str,
    kubeconfig: str | None,
    context: str | None,
    in_cluster: bool,
    service_account_dir: Path,
    replace: bool,
    once: bool,
) -> None:
    """Follow a live cluster, read-only.

    It writes to the database of `serve`, so give it the same DRA_WEB_DATA_DIR, or the same DATABASE_URL and REDIS_URL.
    """
    if in_cluster and (kubeconfig or context):
        raise click.UsageError("--in-cluster goes with neither --kubeconfig nor --context.")
    from dra_web.startup import open_database
    from dra_web.sync.connection import Connection, from_kubeconfig, from_service_account

    open_database()

    from dra_web.sync.following import Follower

    server = Connection(
        from_service_account(service_account_dir) if in_cluster else from_kubeconfig(kubeconfig, context)
    )
    follower = Follower(server, cluster, print_note, replace=replace)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: follower.stop())
    gc.set_threshold(100_000)  # The first lists are millions of objects and no garbage.
    follower.run(once=once)
