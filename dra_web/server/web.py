"""The web server."""

import os
import socket
from typing import Any

from django.conf import settings
from django.core.management import call_command
from gunicorn.app.base import BaseApplication

from allocator.model.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    """Binding comes before all else, so that a port in use is told at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"cannot listen on {host}:{port}: {reason}; choose another with --host or --port") from None


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener.fileno()}",
            "workers": settings.WEB_PROCESSES,
            "threads": 8,
            "preload_app": True,
            "timeout": 300,  # Decoding a large upload holds the interpreter for seconds.
            "graceful_timeout": 2,
            "control_socket_disable": True,
            "loglevel": "warning",
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        call_command("collectstatic", interactive=False, verbosity=0)
        from dra_web.wsgi import application  # It lists the static files as it loads.

        return application
