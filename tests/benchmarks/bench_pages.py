"""How long a real server takes over each page, on 500 and on 5,000 nodes."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import Figure, generated_file
from tests.servers import running_server

SIZES = (500, 5000)
TABS = ("", "fleet/", "nodes/", "nodes/?q=7&ordering=-free_gpus", "pods/", "claims/", "slices/", "runs/", "assign/")


def _quickest_milliseconds(server, path):
    def once():
        start = time.perf_counter()
        assert server.request(path, headers=headers).status == 200, path
        return 1000 * (time.perf_counter() - start)

    headers = {"Authorization": f"Bearer {server.token}"}
    return min(once() for _ in range(9))


def _time_pages(server, nodes, seed):
    name = f"of-{nodes}"
    with generated_file(nodes, nodes, seed) as path:
        upload = server.upload(name, path)
    if upload.status == 202:
        server.wait_for_run(upload.json["id"])
    paths = {f"/{tab}": f"/clusters/{name}/{tab}" for tab in TABS} | {"a run": f"/runs/{server.run(name)['id']}/"}
    return {label: _quickest_milliseconds(server, path) for label, path in paths.items()}


def run(seed):
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        small, large = (_time_pages(server, nodes, seed) for nodes in SIZES)
    for label, milliseconds in large.items():
        yield Figure(f"{label} on 5,000 nodes", milliseconds, "ms")
        target = None if label == "/fleet/" else 2  # The heatmap has a cell for every node.
        yield Figure(f"{label} against 500 nodes", milliseconds / small[label], "x", at_most=target)
