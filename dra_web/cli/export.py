"""`dra-web export`."""

from pathlib import Path

import click

from allocator.model.errors import InputError
from dra_web.cli.shared import options
from dra_web.cli.shared.output import working


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--cluster", envvar="DRA_WEB_CLUSTER", default="local", show_default=True, help="Its name there.")
@click.option("--revision", type=click.IntRange(1), help="Default: the newest.")
@options.url
@options.token
def command(file: str, cluster: str, revision: int | None, url: str, token: str) -> None:
    """Save a running server's cluster as FILE, such as lab.json.gz.

    It holds the objects, node files and policy. `push` imports it elsewhere, and the commands that take files read it.
    """
    from dra_web.client import Client

    with working("Exporting"):
        content = Client(url, token).export(f"{cluster}@{revision}" if revision else cluster)
    if file == "-":
        click.echo(content, nl=False)
        return
    try:
        Path(file).write_bytes(content)
    except OSError as error:
        raise InputError((error.strerror or "cannot be written").lower(), file=file) from None
