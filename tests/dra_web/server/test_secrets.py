"""Secrets planted in an upload must reach no table, queue, file, log or answer."""

import base64
import gzip
import json
import os
import re
import sqlite3
from contextlib import closing

import psycopg
import redis

from tests.dra_web.files import deployment, kubelet, manifest, small_cluster
from tests.servers import wait_for

SECRET = "planted-hunter2"
CONTAINER = {
    "name": "main",
    "command": [SECRET],
    "args": [f"--password={SECRET}"],
    "env": [{"name": "KEY", "value": SECRET}],
    "livenessProbe": {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": SECRET}]}},
}
METADATA = {"name": "leaky", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": SECRET, "x": SECRET}}
LEAKY = [
    {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": METADATA,
        "spec": {"containers": [CONTAINER], "initContainers": [CONTAINER | {"name": "init"}]},
        "status": {"message": SECRET},
    },
    {"apiVersion": "v1", "kind": "Node", "metadata": METADATA, "status": {"nodeInfo": {"systemUUID": SECRET}}},
    {"apiVersion": "v1", "kind": "Secret", "metadata": METADATA, "stringData": {"key": SECRET}},
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": METADATA, "data": {"key": SECRET}},
    deployment("leaky", 1, containers=[CONTAINER]),
]


def stored_values(server):
    if "DATABASE_URL" in os.environ:
        connection = psycopg.connect(server.environment["DATABASE_URL"])
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    else:
        connection = sqlite3.connect(server.data_dir / "db.sqlite3")
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"  # Not the virtual ones.
    with closing(connection) as database:
        for (table,) in database.execute(tables).fetchall():
            for row in database.execute(f"SELECT * FROM {table}").fetchall():
                yield from row


def readable(value):
    is_compressed = isinstance(value, bytes) and value.startswith(b"\x1f\x8b\x08")
    return gzip.decompress(value) if is_compressed else repr(value).encode()


def cache_entries(server):
    return [path.read_bytes() for path in server.data_dir.glob("cache/*.djcache")]


def everything_kept(server):
    """The files, log included, the rows, the cache, and Redis's messages. What is compressed is unpacked."""
    kept = [path.read_bytes() for path in server.folder.rglob("*") if path.is_file() and "static" not in path.parts]
    kept += [*map(readable, stored_values(server)), *cache_entries(server)]
    if "DATABASE_URL" in os.environ:
        with redis.from_url(server.environment["REDIS_URL"]) as queue:
            kept += queue.lrange(server.environment["DRA_WEB_QUEUE"], 0, -1)
    messages = re.findall(rb'"body": "([\w+/=]+)"', b"".join(kept))
    return b"".join(kept), [json.loads(base64.b64decode(body))[0] for body in messages]


def test_planted_secrets_are_kept_nowhere(start_server):
    server = start_server(
        "--workers", 0, environment={"DRA_WEB_BACKGROUND_UPLOAD_MB": "1", "DRA_WEB_LOG_LEVEL": "debug"}
    )
    dump = manifest(*small_cluster(), *LEAKY)
    answers = [
        server.upload("lab", dump),
        server.upload("lab", kubelet(staticPodURLHeader={"Authorization": [SECRET]}), node="a"),
        server.upload("lab", dump[:-1]),
        server.upload("lab", f'kind: Secret\nstringData:\n  key: "{SECRET}\n'.encode()),
        server.upload("lab", manifest(LEAKY[0] | {"spec": {"containers": CONTAINER}})),
        staged := server.upload("staged", dump + b" " * 2**20),
    ]
    assert [answer.status for answer in answers] == [201, 201, 400, 400, 400, 202]
    while_queued, messages = everything_kept(server)
    assert {tuple(arguments) for arguments in messages} == {(staged.json["id"],)}

    with (server.folder / "worker.log").open("w") as log, server.spawn("worker", stdout=log, stderr=log) as worker:
        try:
            assert server.wait_for_run(staged.json["id"])["status"] == "finished"
            answers += [server.api(f"runs/{server.run('lab')['id']}/report/"), server.api("clusters/staged/objects/")]
            wait_for(lambda: any(b"leaky" in entry for entry in cache_entries(server)))
        finally:
            worker.terminate()
    for kept in (while_queued, everything_kept(server)[0], b"".join(answer.body for answer in answers)):
        assert b"default/leaky" in kept
        assert SECRET.encode() not in kept
        assert server.token.encode() not in kept


def test_secrets_in_what_ifs_and_policies_are_kept_nowhere(start_server):
    server = start_server(environment={"DRA_WEB_LOG_LEVEL": "debug"})
    server.upload("lab", manifest(*small_cluster()))
    text, broken = manifest(*LEAKY).decode(), f'kind: Secret\nstringData:\n  key: "{SECRET}\n'
    daemon = LEAKY[0] | {"metadata": METADATA | {"ownerReferences": [{"kind": "DaemonSet", "name": "agent"}]}}
    node = LEAKY[1] | {"status": LEAKY[1]["status"] | {"capacity": {"cpu": "8", "memory": "8Gi", "pods": "9"}}}
    template = [node, daemon, LEAKY[2]]
    groups = [{"name": "a", "manifests": template}, {"name": "b", "manifests": manifest(*template).decode()}]
    policy, bad_policy = {"nodeGroups": groups}, {"nodeGroups": [{"name": "a", "manifests": broken}]}
    runs = [
        {"what_if": {"manifests": text}},
        {"what_if": {"objects": LEAKY}},
        {"kind": "what-ifs", "options": {"whatIfs": [{"manifests": text}, {"objects": LEAKY}]}},
        {"kind": "scale-up", "options": {"policy": policy}},
    ]
    bad_runs = [
        {"what_if": {"manifests": broken}},
        {"what_if": {"kubelet": [{"settings": {"staticPodURLHeader": {"Authorization": [SECRET]}}}]}},
        {"kind": "what-ifs", "options": {"whatIfs": [{"manifests": broken}]}},
        {"kind": "scale-up", "options": {"policy": bad_policy}},
    ]
    answers = [server.api("clusters/lab/runs/", body) for body in (*runs, *bad_runs)]
    answers += [server.api("clusters/lab/policy/", body, method="PUT") for body in (policy, bad_policy)]
    assert [answer.status for answer in answers] == [*[202] * 4, *[400] * 4, 200, 400]
    for run in [answer.json["id"] for answer in answers[:4]]:
        assert server.wait_for_run(run)["status"] == "finished"
        answers.append(server.api(f"runs/{run}/report/"))
    for kept in (everything_kept(server)[0], b"".join(answer.body for answer in answers)):
        assert b"leaky" in kept
        assert SECRET.encode() not in kept
