import subprocess
from contextlib import ExitStack

import pytest

from tests.dra_web.files import small_cluster
from tests.dra_web.sync.fake_api import FakeApi, write_kubeconfig
from tests.servers import wait_for


@pytest.fixture(autouse=True)
def _only_our_own_servers(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


@pytest.fixture
def fake():
    with FakeApi() as api:
        api.put(*small_cluster())
        yield api


@pytest.fixture
def kubeconfig(fake, tmp_path):
    return write_kubeconfig(tmp_path / "kubeconfig", fake.url, {"token": fake.token})


class Sync:
    """A real `dra-web sync` on a server's database."""

    def __init__(self, server, name, arguments):
        self.server, self.name, self._log = server, name, server.folder / f"sync-{name}-{id(self)}.log"
        with self._log.open("w") as log:
            self.process = server.spawn("sync", "--cluster", name, *arguments, stdout=log, stderr=subprocess.STDOUT)

    @property
    def log(self):
        return self._log.read_text()

    def wait_until_in_step(self):
        wait_for(lambda: "is in step with" in self.log or self.process.poll() is not None)
        assert "is in step with" in self.log, self.log
        return self

    def get(self, path=""):
        return self.server.api(f"clusters/{self.name}/{path}").json

    def names(self, kind):
        return {each["name"] for each in self.get(f"objects/?kind={kind}&page_size=1000")["results"]}

    def stop(self):
        self.process.terminate()
        return self.process.wait(timeout=30)


@pytest.fixture
def start_sync(server, request):
    def start(*arguments):
        sync = Sync(server, request.node.originalname[5:90], arguments)
        stack.callback(sync.stop)
        return sync

    with ExitStack() as stack:
        yield start
