"""How long a real server takes over each page, on 500 and on 5,000 nodes."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.measuring import Figure, generated_file
from tests.servers import running_server

SIZES = (500, 5000)
TABS = ("", "fleet/", "nodes/", "nodes/?q=7&ordering=-free_gpus", "pods/", "claims/", "slices/", "runs/", "assign/")
TABS += ("search/?q=h100-0100+gpu-3", "search/?q=gpu-3", "search/?q=7", "search/?q=0123456789ab")


def _milliseconds(server, path):
    headers = {"Authorization": f"Bearer {server.token}"}
    start = time.perf_counter()
    assert server.request(path, headers=headers).status == 200, path
    return 1000 * (time.perf_counter() - start)


def _pages(server, nodes, seed):
    name = f"of-{nodes}"
    with generated_file(nodes, nodes, seed) as path:
        upload = server.upload(name, path)
    if upload.status == 202:
        server.wait_for_run(upload.json["id"])
    return {f"/{tab}": f"/clusters/{name}/{tab}" for tab in TABS} | {"a run": f"/runs/{server.run(name)['id']}/"}


def run(seed):
    with TemporaryDirectory() as folder, running_server(Path(folder)) as server:
        small, large = (_pages(server, nodes, seed) for nodes in SIZES)
        yield Figure("/fleet/ on 5,000 nodes, the first time", _milliseconds(server, large["/fleet/"]), "ms")
        for label in large:
            # In turns, so that both sizes meet the same load on the machine.
            turns = [[_milliseconds(server, pages[label]) for pages in (small, large)] for _ in range(15)]
            at_small, at_large = map(min, zip(*turns, strict=True))
            target = None if label == "/fleet/" else 2  # The heatmap has a cell for every node.
            yield Figure(f"{label} on 5,000 nodes", at_large, "ms")
            yield Figure(f"{label} against 500 nodes", at_large / at_small, "x", at_most=target)
