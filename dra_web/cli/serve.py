"""`dra-web serve`."""

import click

from dra_web.cli.shared.inputs import NodeFiles, files_argument, node_files_option
from dra_web.cli.shared.output import print_note, working


@click.command("serve")
@files_argument()
@node_files_option
@click.option("--cluster", default="local", show_default=True, help="The cluster whose contents FILEs replace.")
@click.option("--demo", is_flag=True, help="Load a small demo cluster.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option(
    "--workers", default=1, show_default=True, type=click.IntRange(0, 64), help="How many runs can go on at a time."
)
def command(
    files: tuple[str, ...], node_files: NodeFiles, cluster: str, demo: bool, host: str, port: int, workers: int
) -> None:
    """Start the web server and a worker, and print a sign-in link.

    \b
    Examples:
      dra-web serve --demo
      dra-web serve cluster.yaml --node-file 'h100-*=lstopo.xml'
    """
    from dra_web.server.web import listen
    from dra_web.startup import open_database

    listener = listen(host, port)
    open_database()

    from django.conf import settings

    from dra_web.demo import load_demo
    from dra_web.server.preload import load_paths
    from dra_web.server.serving import serve

    shown = load_demo() if demo else None
    if files or node_files:
        print_note(f"Reading the files into the cluster {cluster!r}.")
        with working("Reading"):
            shown = load_paths(cluster, files, node_files)
    if shown:
        settings.LOGIN_REDIRECT_URL = f"/clusters/{shown.name}/"  # Signing in leads straight to the answer.

    def announce(link: str) -> None:
        click.echo(f"dra-web is running, with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        click.echo(f"Sign in with this link, which works once:\n\n    {link}\n")

    serve(listener, host, workers, announce)
