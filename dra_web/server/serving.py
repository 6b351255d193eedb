"""Starts the web server and the workers."""

import gc
import socket
from collections.abc import Callable

from django.conf import settings
from django.core.cache import cache
from django.db import connections

from dra_web.accounts.credentials import create_sign_in_path, owner
from dra_web.celery import app
from dra_web.runs.worker import run_worker
from dra_web.server.supervisor import supervise
from dra_web.server.web import WebServer

_EVERY_ADDRESS = ("", "0.0.0.0", "::")


def serve(listener: socket.socket, host: str, workers: int, announce: Callable[[str], None]) -> None:
    """Returns when told to stop. `announce` is given the sign-in link."""
    if host in _EVERY_ADDRESS:
        name, allowed = "localhost", socket.gethostname()
    else:
        name = allowed = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS += [allowed]
    cache.clear()  # A database restored from a backup gives its revisions' numbers out again.
    # Making the link imports every view, and so the engine, once for all the forks.
    link = f"http://{name}:{listener.getsockname()[1]}{create_sign_in_path(owner())}"

    def work() -> None:
        listener.close()
        run_worker()

    targets = {"web server": lambda: WebServer(listener).run()} | {f"worker {n + 1}": work for n in range(workers)}
    _ = app.amqp, app.backend  # The first run would wait for Celery to load these.
    connections.close_all()  # A connection must not cross a fork.
    gc.freeze()
    supervise(targets, lambda: announce(link))
