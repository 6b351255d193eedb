"""`dra-web worker`."""

import click

from dra_web.cli.shared.output import print_note


@click.command("worker")
def command() -> None:
    """Run a worker, which takes one run at a time.

    `serve` starts one by itself. Start more with the same DRA_WEB_DATA_DIR, or the same DATABASE_URL and REDIS_URL.
    """
    from dra_web.startup import open_database

    open_database()

    from dra_web.runs.worker import run_worker

    print_note("The worker is waiting for runs.")
    run_worker()
