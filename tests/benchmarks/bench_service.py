"""Importing, REST calls and runs at 10, 500 and 5,000 nodes, on SQLite."""

import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file
from tests.servers import running_server

SIZES = (10, 500, 5000)
LISTS = ("", "nodes/", "nodes/?ordering=-free_gpus", "pods/", "pods/?state=pending", "claims/", "slices/")


def measure(nodes, seed, client):
    from dra_web.inventory.importing import import_upload
    from dra_web.inventory.models import Cluster, Pod
    from dra_web.inventory.uploads import Upload, read_upload
    from dra_web.runs.execution import execute_run
    from dra_web.runs.jobs import start_run

    def call(path):
        assert client.get(path).status_code == 200, path
        return 1000 * min(cpu_seconds(lambda: client.get(path)) for _ in range(7))

    with generated_file(nodes, 2 * nodes, seed) as path:
        data = path.read_bytes()
    cluster, uploads, seconds = Cluster.objects.create(name=f"c{nodes}"), [], {}
    seconds["read"] = cpu_seconds(lambda: uploads.append(read_upload([("dump", data)], replace=True)))
    seconds["store"] = cpu_seconds(lambda: import_upload(cluster, uploads[0]))
    seconds["store the same again"] = cpu_seconds(lambda: import_upload(cluster, uploads.pop()))
    pod = Pod.objects.current(cluster).filter(state=Pod.State.BOUND).first()
    seconds["remove one pod"] = cpu_seconds(lambda: import_upload(cluster, Upload(deleted=((pod.kind, pod.key),))))
    for label in ("first run", "repeated run"):
        seconds[label] = cpu_seconds(lambda: execute_run(start_run(cluster, "simulate").pk))
    calls = {f"GET {path or 'cluster'}": call(f"/api/v1/clusters/{cluster}/{path}") for path in LISTS}
    calls["GET one node"] = call(f"/api/v1/clusters/{cluster}/nodes/{cluster.nodes.order_by('-gpus')[0]}/")
    calls["GET a run's pods"] = call(f"/api/v1/runs/{cluster.runs.first().pk}/pods/")
    return seconds, calls


def demo_run_seconds(folder):
    with running_server(folder, "--demo") as server:
        server.api("clusters/")
        times = []
        for _ in range(5):
            start = time.monotonic()
            assert server.run("demo")["status"] == "finished"
            times.append(time.monotonic() - start)
    return times[0], median(times)


def client_on_new_database(folder):
    os.environ.update(DRA_WEB_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
    from dra_web.startup import open_database

    open_database()
    from django.test import Client

    from dra_web.accounts.credentials import create_token, owner

    return Client(headers={"Authorization": f"Bearer {create_token(owner(), 'bench')}", "Host": "localhost"})


def run(seed):
    with TemporaryDirectory() as folder:
        first, usual = demo_run_seconds(Path(folder))
        yield Figure("demo, from POST to finished on a real worker: first (wall time)", first, "s", at_most=0.5)
        yield Figure("demo, from POST to finished on a real worker: median (wall time)", usual, "s", at_most=0.5)
        client, calls = client_on_new_database(folder), {}
        for nodes in SIZES:
            seconds, calls[nodes] = measure(nodes, seed, client)
            yield from (Figure(f"{nodes:,} nodes: {label}", 1000 * value, "ms") for label, value in seconds.items())
            if nodes > SIZES[0]:
                ratio = 1 + seconds["store"] / seconds["read"]
                yield Figure(f"{nodes:,} nodes: reading and storing, against reading", ratio, "x", at_most=3)
            yield from (Figure(f"{nodes:,} nodes: {label}", value, "ms") for label, value in calls[nodes].items())
        worst = max(calls[5000][label] / calls[500][label] for label in calls[500])
        yield Figure("the call that grows most from 500 to 5,000 nodes", worst, "x", at_most=2)
