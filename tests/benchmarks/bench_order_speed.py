"""The hard families under each ordering, a comparison on 100 nodes, and an export to a real API server."""

import json
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from allocator import load
from allocator.analysis.ordering.comparison import CompareOptions, compare
from allocator.dra import allocate
from allocator.dra.ordering import parse_ordering
from allocator.model.gates import FeatureGates
from allocator.scheduling import Options, simulate
from tests.allocator.dra import families
from tests.benchmarks.generator.hardware import API, CPU, cpu_slices
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file, run_command
from tests.benchmarks.peer.control_plane import ApiError, ControlPlane

STATIC = ("kubernetes", "rank:s1=2,s2=1", "attribute:-numa,core,memory", "smallest-fit", "shuffled:1")
SLICES = f"/apis/{API}/resourceslices?fieldValidation=Strict"


def hard_cases(seed):
    """Ordering the devices is part of the time."""
    allocate(*_posed(families.overlap(Random(0), 16, 2, 2, True)))  # Imports the CEL libraries.
    for order in (*STATIC, "best-fit"):
        random, times = Random(seed), []
        for _ in range(10):
            for family, size in families.any_size(random).items():
                work = partial(allocate, *_posed(family(random, *size)), ordering=parse_ordering(order))
                times.append((cpu_seconds(work) * 1e3, family.__name__))
        worst, name = max(times)
        label = f"{order.partition(':')[0]}: worst of {len(times)} hard cases ({name})"
        yield Figure(label, worst, "ms", at_most=100 if order in STATIC else None)


def _posed(case):
    return case.cluster, families.NODE, case.claims, FeatureGates()


def whole_cluster(seed):
    with generated_file(100, 500, seed) as path:
        cluster = load([path])
        for output in ("json", "yaml"):
            yield Figure(
                f"100 nodes: dra-web order -o {output}", run_command("order", path, "-o", output).cpu_seconds, "s"
            )
    simulate(cluster)

    def cold(function, options):
        cluster.memo.clear()
        return cpu_seconds(partial(function, cluster, options))

    usual = cold(simulate, Options())
    for order in ("smallest-fit", "best-fit"):
        yield Figure(f"100 nodes: {order} over kubernetes", cold(simulate, Options(order=order)) / usual, "x")
    yield Figure("100 nodes: a comparison of 9 orderings", cold(compare, CompareOptions()), "s")


def real_api_server():
    devices = [device.manifest() for batch in cpu_slices(1024, 8) for device in batch]
    pool = {"name": "big", "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": CPU, "nodeName": "big", "pool": pool, "devices": devices}
    oversized = {"apiVersion": API, "kind": "ResourceSlice", "metadata": {"name": "big"}, "spec": spec}
    with TemporaryDirectory() as folder:
        Path(folder, "cpus.json").write_text(json.dumps(oversized))
        printed = run_command("order", folder, "--by", "attribute:-numaNodeID,coreID", "-o", "json").output
    with ControlPlane() as plane:
        try:
            accepted = len(plane.request("POST", SLICES, oversized)["spec"]["devices"])
        except ApiError:
            accepted = 0
        stored = [plane.request("POST", SLICES, item) for item in json.loads(printed)["items"]]
    intact = sum(device in devices for item in stored for device in item["spec"]["devices"])
    yield Figure("API server: devices accepted in one slice", accepted, at_most=0)
    yield Figure(f"API server: devices accepted intact in {len(stored)} exported slices", intact, at_least=1024)


def run(seed):
    yield from hard_cases(seed)
    yield from whole_cluster(seed)
    yield from real_api_server()
