import gzip
import json
import os
import re
import signal
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests import builders as b
from tests.dra_web.files import gpu_node, lscpu, manifest, small_cluster
from tests.servers import SERVICE_VARIABLES, wait_for

DUMP = manifest(*small_cluster())


def living_processes():
    """Each one's parent, by id."""
    rows = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True).splitlines()
    return {int(pid): int(parent) for pid, parent, state in map(str.split, rows) if not state.startswith("Z")}


def children(pid):
    return [child for child, parent in living_processes().items() if parent == pid]


def slow_cluster():
    """No two pods are alike, so each is tried on every node."""
    nodes = [item for number in range(600) for item in gpu_node(f"n{number}")]
    return manifest(*nodes, *(b.pod(f"p{number}", {"cpu": f"{number + 1}m"}) for number in range(1500)))


def test_the_report_is_what_the_command_line_prints(server, tmp_path):
    (dump := tmp_path / "dump.json").write_bytes(DUMP)
    assert server.upload("same", dump).status == 201
    report = server.api(f"runs/{server.run('same')['id']}/report/").json
    assert report == json.loads(server.command("simulate", dump, "-o", "json").stdout)


def test_a_chunked_upload_is_read(server):
    server.api("clusters/", {"name": "chunked"})
    answer = server.api("clusters/chunked/uploads/", iter([DUMP[:100], DUMP[100:]]))
    assert (answer.status, answer.json["read"]["Node"]) == (201, 2)


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request("POST", "/api/v1/clusters/any/uploads/", headers={"Content-Length": str(2**40)})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_client_that_sends_before_it_listens_hears_why_it_is_refused(server):
    assert server.request("/api/v1/clusters/any/uploads/", b" " * 2**25).status == 401


def test_push_uploads_from_a_shell(server, tmp_path):
    (dump := tmp_path / 'dump "é".json').write_bytes(DUMP)
    (topology := tmp_path / "lscpu").write_bytes(lscpu())

    def push(*arguments):
        return server.command("push", *arguments, "--cluster", "pushed", "--url", server.url, "--token", server.token)

    assert "revision 1" in push(dump).stdout
    assert json.loads(push(topology, "-l", "rack=1", "-o", "json").stdout)["revision"] == 2
    assert server.api("clusters/pushed/nodes/a/").json["facts"]["machine"]
    refused = push(topology)
    assert (refused.returncode, "say which nodes" in refused.stderr) == (2, True)


def test_static_files_are_compressed_and_all_local(server):
    plotly = server.request("/static/plotly/plotly.min.js", headers={"Accept-Encoding": "gzip"})
    assert b"plotly.js" in gzip.decompress(plotly.body)[:200]
    addresses = re.findall(r'(?:src|href)="([^"]+)"', server.request("/api/docs/").body.decode())
    assert addresses
    for address in addresses:
        assert address.startswith("/")
        assert server.request(address).status == 200


def test_the_data_is_private(server):
    assert [path.stat().st_mode & 0o077 for path in (server.data_dir, server.data_dir / "secret-key")] == [0, 0]


def test_serve_says_why_it_cannot_start(server, tmp_path):
    (bad := tmp_path / "bad.yaml").write_text("kind: [")
    for arguments, reason in [
        (["--port", urlsplit(server.url).port], "already in use"),
        ([bad, "--port", 0], "bad.yaml"),
    ]:
        refused = server.command("serve", *arguments)
        assert (refused.returncode, reason in refused.stderr, "Traceback" in refused.stderr) == (2, True, False)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_children_end_with_serve(start_server, ending):
    server = start_server()
    family = {pid for child in children(server.process.pid) for pid in (child, *children(child))}
    assert len(family) >= 3
    server.process.send_signal(ending)
    wait_for(lambda: not family & living_processes().keys(), 10)
    assert "Traceback" not in server.log


def test_a_running_run_can_be_cancelled_and_outlives_a_killed_worker(start_server, tmp_path):
    (dump := tmp_path / "dump.json").write_bytes(slow_cluster())
    server = start_server(dump, environment={"DRA_WEB_STALE_RUN_SECONDS": "3"})

    def running_run():
        return server.wait_for_run(server.api("clusters/local/runs/", {}).json["id"], ["running"])["id"]

    cancelled = running_run()
    assert server.api(f"runs/{cancelled}/cancel/", {}).json["status"] == "cancelled"
    (worker,) = (child for child in children(server.process.pid) if not children(child))
    killed = running_run()
    os.kill(worker, signal.SIGKILL)
    run = server.wait_for_run(killed)
    assert (run["status"], run["attempts"], run["done"], sum(run["outcomes"].values())) == ("finished", 2, 1500, 1500)
    assert server.api(f"runs/{cancelled}/report/").status == 409


@pytest.mark.skipif(
    not all(map(os.environ.get, SERVICE_VARIABLES.values())),
    reason=f"needs PostgreSQL and Redis: set {' and '.join(SERVICE_VARIABLES.values())}",
)
def test_two_workers_share_runs_through_postgresql_and_redis(start_server):
    server = start_server("--workers", 2, on_services=True)
    server.upload("team", DUMP)
    ids = [server.api("clusters/team/runs/", {}).json["id"] for _ in range(20)]
    assert {(run["status"], run["attempts"]) for run in map(server.wait_for_run, ids)} == {("finished", 1)}
    assert not list(server.data_dir.glob("*.sqlite3"))


def test_an_account_and_its_tokens_are_managed_from_the_shell(server):
    assert server.command("manage", "adduser", "ada", "--role", "viewer").returncode == 0
    (token,) = server.command("token", "create", "reports", "--user", "ada", "--days", 1).stdout.splitlines()
    headers = {"Authorization": f"Bearer {token}"}
    assert [server.request("/api/v1/clusters/", body, headers).status for body in (None, b"name=x")] == [200, 403]
    assert server.command("token", "revoke", "reports", "--user", "ada").returncode == 0
    assert server.request("/api/v1/clusters/", None, headers).status == 401
