"""PostgreSQL and Redis servers of a test's own, on loopback, which it may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers import wait_for

PASSWORD = "an awkward p@ss/word#"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found:
        pytest.skip(f"{name} is not installed")
    return str(found)


class Postgres:
    def __init__(self, folder, user="dra", database="dra", password=PASSWORD):
        self.port, self._folder = free_port(), folder
        self.environment = {"DATABASE_URL": f"postgres://{user}@127.0.0.1:{self.port}/{database}"}
        self.environment["PGPASSWORD"] = password
        self._as = {"user": "postgres"} if os.getuid() == 0 else {}  # It refuses to run as root.
        if self._as:
            shutil.chown(folder, "postgres")
        (folder / "password").write_text(password)
        self._run("initdb", "-D", "data", "-U", user, "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        self.start()
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", user, database)

    def _run(self, name, *arguments):
        options = {"cwd": self._folder, "env": os.environ | self.environment | {"LC_ALL": "C"}, **self._as}
        subprocess.run([program(name), *arguments], check=True, stdout=subprocess.DEVNULL, **options)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        """As in a crash."""
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


class Redis:
    def __init__(self, folder, arguments=("--save", "")):
        self.port = free_port()
        self.environment = {"REDIS_URL": f"redis://127.0.0.1:{self.port}/0"}
        self._command = [program("redis-server"), *arguments, "--bind", "127.0.0.1", "--port", str(self.port)]
        self._folder = folder
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=self._folder, stdout=subprocess.DEVNULL)
        ping = [program("redis-cli"), "-e", "-p", str(self.port), "ping"]
        wait_for(lambda: subprocess.run(ping, capture_output=True).returncode == 0)

    def stop(self):
        """Its messages go with it."""
        self._process.kill()
        self._process.wait()


@contextmanager
def running(kind, *arguments):
    with tempfile.TemporaryDirectory(prefix="dra-web-service-") as folder:  # pytest's own is closed to other users.
        service = kind(Path(folder), *arguments)
        try:
            yield service
        finally:
            service.stop()
