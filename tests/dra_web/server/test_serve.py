import gzip
import json
import os
import re
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.dra_web.files import lscpu, manifest, small_cluster
from tests.holding import HOLD, HOLDING
from tests.servers import children, living_processes, wait_for

DUMP = manifest(*small_cluster())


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

    first = push(dump)
    assert ("revision 1" in first.stdout, first.stderr) == (True, "Made the cluster 'pushed'.\n")
    assert json.loads(push(topology, "-l", "rack=1", "-o", "json").stdout)["revision"] == 2
    assert server.api("clusters/pushed/nodes/a/").json["facts"]["machine"]
    refused = push(topology)
    assert (refused.returncode, "say which nodes" in refused.stderr, "Made" in refused.stderr) == (2, True, False)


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
    (dump := tmp_path / "dump.json").write_bytes(DUMP)
    server = start_server(dump, environment={"DRA_WEB_STALE_RUN_SECONDS": "3"}, program=HOLDING)
    (server.folder / HOLD).touch()

    def running_run():
        return server.wait_for_run(server.api("clusters/local/runs/", {}).json["id"], ["running"])["id"]

    cancelled = running_run()
    assert server.api(f"runs/{cancelled}/cancel/", {}).json["status"] == "cancelled"
    (worker,) = (child for child in children(server.process.pid) if not children(child))
    killed = running_run()
    os.kill(worker, signal.SIGKILL)
    (server.folder / HOLD).unlink()
    run = server.wait_for_run(killed)
    assert (run["status"], run["attempts"], run["done"], sum(run["outcomes"].values())) == ("finished", 2, 2, 2)
    assert server.api(f"runs/{cancelled}/report/").status == 409


def test_an_account_and_its_tokens_are_managed_from_the_shell(server):
    assert server.command("manage", "adduser", "ada", "--role", "viewer").returncode == 0
    (token,) = server.command("token", "create", "reports", "--user", "ada", "--days", 1).stdout.splitlines()
    headers = {"Authorization": f"Bearer {token}"}
    assert [server.request("/api/v1/clusters/", body, headers).status for body in (None, b"name=x")] == [200, 403]
    assert server.command("token", "revoke", "reports", "--user", "ada").returncode == 0
    assert server.request("/api/v1/clusters/", None, headers).status == 401
