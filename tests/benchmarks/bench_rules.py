"""The cost of placing one pod as the cluster grows, by what the pod asks for."""

import random
from functools import partial

from allocator.model.cluster import Cluster
from allocator.scheduling import Scheduler
from tests.allocator.scheduling.shapes import REQUIRED, ZONE, app, spread, term
from tests.benchmarks.measuring import Figure, cpu_seconds
from tests.builders import node, pod

PODS = 1000
REQUESTS = {"cpu": 1, "memory": "2Gi"}
KINDS = {
    "like pods": lambda number, name: {},
    "anti-affinity": lambda number, name: {"affinity": {"podAntiAffinity": {REQUIRED: [term(name)]}}},
    "spread over zones and racks": lambda number, name: {
        "topologySpreadConstraints": [spread(name), spread(name, "rack", whenUnsatisfiable="ScheduleAnyway")]
    },
    "refused, between pods that fit": lambda number, name: {"requests": {"cpu": 64}} if number % 2 else {},
    "each with its own requests": lambda number, name: {"requests": {"cpu": f"{500 + number}m", "memory": "2Gi"}},
}


def cluster_of(size, chance):
    """No two nodes are used alike."""
    for number in range(size):
        yield node(f"n{number}", {ZONE: f"z{number % 3}", "rack": f"r{number // 16}"})
        used = {"cpu": f"{chance.randrange(50_000)}m", "memory": f"{chance.randrange(200_000)}Mi"}
        yield pod(f"running-{number}", used, nodeName=f"n{number}")


def place_all(cluster, pods):
    scheduler = Scheduler(cluster)
    for pending in pods:
        scheduler.schedule(pending)


def run(seed):
    chance = random.Random(seed)
    clusters = [Cluster(cluster_of(size, chance)) for size in (500, 5000)]
    for kind, fields in KINDS.items():
        apps = [f"app-{chance.randrange(20)}" for _ in range(PODS)]
        pods = [
            pod(f"p{number}", metadata=app(name), **({"requests": REQUESTS} | fields(number, name)))
            for number, name in enumerate(apps)
        ]
        for cluster in clusters:
            seconds = cpu_seconds(partial(place_all, cluster, pods))
            yield Figure(f"{kind}, {len(cluster.nodes):,} nodes", 1000 * seconds / PODS, "ms/pod")
