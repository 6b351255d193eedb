"""Runs the real `dra-web serve` for tests, on a free port and with data of its own."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

# Each setting, and the variable that names a server which tests may use for it.
SERVICE_VARIABLES = {"DATABASE_URL": "DRA_WEB_TEST_POSTGRES_URL", "REDIS_URL": "DRA_WEB_TEST_REDIS_URL"}
DRA_WEB = (sys.executable, "-m", "dra_web.cli")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def living_processes():
    """Each one's parent, by id."""
    rows = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True).splitlines()
    return {int(pid): int(parent) for pid, parent, state in map(str.split, rows) if not state.startswith("Z")}


def children(pid):
    return [child for child, parent in living_processes().items() if parent == pid]


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, folder, arguments, environment, program):
        self.folder = folder
        self.data_dir = folder / "data"
        self.environment = os.environ | {"DRA_WEB_DATA_DIR": str(self.data_dir), "no_proxy": "127.0.0.1"} | environment
        self._program = program
        with (folder / "log").open("w") as log:
            self.process = self.spawn("serve", "--port", "0", *arguments, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_until_ready(self):
        def link():
            assert self.process.poll() is None, self.log
            return re.search(r"(http://[^/\s]+)/sign-in/\S+(?=\n)", self.log)

        self.sign_in_link, self.url = wait_for(link).group(0, 1)
        assert self.request("/healthz").status == 200

    def spawn(self, *arguments, **options):
        command = [*self._program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, cwd=self.folder, text=True, **options)

    def command(self, *arguments):
        """Runs a dra-web command on this server's data."""
        with self.spawn(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            output = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, *output)

    def new_sign_in_link(self):
        return self.command("token", "link", "--url", self.url).stdout.strip()

    @cached_property
    def token(self):
        return self.command("token", "create", "tests").stdout.strip()

    def request(self, path, body=None, headers=None, method=None):
        request = Request(self.url + path, body, headers or {}, method=method)
        try:
            response = build_opener(ProxyHandler({})).open(request, timeout=120)
        except HTTPError as refusal:
            response = refusal
        with response:
            return Answer(response.status, response.headers, response.read())

    def api(self, path, body=None, content_type="application/json", method=None):
        """A GET or, given a body, a POST."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        return self.request(f"/api/v1/{path}", body, headers, method)

    def upload(self, cluster, content, **query):
        """Makes the cluster if it is new."""
        self.api("clusters/", {"name": cluster})
        body = content.read_bytes() if isinstance(content, Path) else content
        return self.api(f"clusters/{cluster}/uploads/?{urlencode(query)}", body, "application/octet-stream")

    def wait_for_run(self, run_id, statuses=("finished", "failed", "cancelled")):
        return wait_for(lambda: (run := self.api(f"runs/{run_id}/").json)["status"] in statuses and run)

    def run(self, cluster, kind="simulate", **options):
        """Starts a run, and returns it once it has ended."""
        started = self.api(f"clusters/{cluster}/runs/", {"kind": kind, "options": options})
        assert started.status == 202, started.body
        return self.wait_for_run(started.json["id"])


@contextmanager
def _own_database_and_queue():
    import psycopg

    url, name = os.environ[SERVICE_VARIABLES["DATABASE_URL"]], f"dra_web_test_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield {
                "DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl(),
                "REDIS_URL": os.environ[SERVICE_VARIABLES["REDIS_URL"]],
                "DRA_WEB_QUEUE": name,
            }
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_server(folder, *arguments, environment=None, program=DRA_WEB):
    with _own_database_and_queue() if "DATABASE_URL" in os.environ else nullcontext({}) as services:
        server = Server(folder, arguments, services | (environment or {}), program)
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.process.terminate()
            server.process.wait(timeout=30)
