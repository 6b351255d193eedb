"""docker-compose.yml's commands, environment and health checks, run as plain processes: this needs no Docker engine."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.dra_web.files import manifest, small_cluster
from tests.servers import wait_for
from tests.services import PASSWORD, Postgres, Redis, free_port, program, running

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def configuration(**variables):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--no-env-resolution", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return json.loads(configuration(POSTGRES_PASSWORD=PASSWORD).stdout.replace("$$", "$"))["services"]


def test_there_is_no_default_password():
    refused = configuration()
    assert (refused.returncode, "choose a password" in refused.stderr) == (1, True)


def test_nothing_runs_as_root_or_is_open_to_the_network(services):
    image_user = re.findall(r"^USER (\S+)", DOCKERFILE, re.MULTILINE)[-1]
    assert not {"root", "0"} & {image_user if "build" in each else each["user"] for each in services.values()}
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("web", "127.0.0.1")]


class Container:
    """A service's process, with loopback ports in place of the network's names."""

    def __init__(self, service, folder, addresses):
        self._service, self._addresses = service, addresses
        path = os.pathsep.join([str(Path(sys.executable).parent), str(Path(program("pg_isready")).parent), os.defpath])
        given = {name: self._local(value) for name, value in service.get("environment", {}).items()}
        for volume in service.get("volumes", ()):
            if volume["target"].startswith("/data/"):
                shared = folder.parent / volume["source"]
                shared.mkdir(exist_ok=True)
                folder.mkdir(exist_ok=True)
                (folder / volume["target"].removeprefix("/data/")).symlink_to(shared)
        self._environment = {"PATH": path, "DRA_WEB_DATA_DIR": str(folder)} | given

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self._addresses)), lambda found: self._addresses[found[0]], text)

    def run(self, *command):
        return subprocess.run(map(self._local, command), env=self._environment, capture_output=True, text=True)

    def start(self, stack):
        process = subprocess.Popen(list(map(self._local, self._service["command"])), env=self._environment)
        stack.callback(process.wait, 30)
        stack.callback(process.terminate)

    def is_healthy(self):
        if check := self._service.get("healthcheck"):
            form, *command = check["test"]
        else:
            form, command = "CMD", json.loads(re.search(r"HEALTHCHECK .*\\\n\s*CMD (.*)", DOCKERFILE)[1])
        return self.run(*(["sh", "-c"] if form == "CMD-SHELL" else []), *command).returncode == 0


def test_the_services_start_turn_healthy_and_finish_a_run(services, tmp_path):
    with ExitStack() as stack:
        account = map(services["postgres"]["environment"].get, ("POSTGRES_USER", "POSTGRES_DB", "POSTGRES_PASSWORD"))
        postgres = stack.enter_context(running(Postgres, *account))
        redis = stack.enter_context(running(Redis, services["redis"]["command"][1:]))
        port = str(free_port())
        addresses = {"@postgres:": "@127.0.0.1:", "//redis:": "//127.0.0.1:", "0.0.0.0": "127.0.0.1"}
        addresses |= {"5432": str(postgres.port), "6379": str(redis.port), "8000": port}

        names = ["postgres", "redis", "web", *["worker"] * services["worker"]["deploy"]["replicas"]]
        containers = [Container(services[name], tmp_path / str(n), addresses) for n, name in enumerate(names)]
        assert [each.is_healthy() for each in containers] == [True, True, False, False, False]
        for container in containers[2:]:
            container.start(stack)
            wait_for(container.is_healthy)

        web = containers[2]
        token = web.run("dra-web", "token", "create", "tests").stdout.strip()

        def api(path, body=None):
            request = Request(f"http://127.0.0.1:{port}/api/v1/{path}", body, {"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request) as response:
                return json.load(response)

        api("clusters/", b"name=lab")
        api("clusters/lab/uploads/", manifest(*small_cluster()))
        run_id = api("clusters/lab/runs/", b"kind=simulate")["id"]
        assert wait_for(lambda: api(f"runs/{run_id}/")["outcomes"]) == {"placed": 1, "unschedulable": 1}
        assert not list(tmp_path.rglob("*.sqlite3"))

        postgres.stop()
        assert [each.is_healthy() for each in containers[:3]] == [False, True, False]
