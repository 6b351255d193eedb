"""500 pods on shared cards, against the CPU time that HAMi's filter takes for each."""

import random

from allocator.model.cluster import Cluster
from allocator.scheduling import simulate
from tests.allocator.sharing.hami import NODE_POLICY, POLICY, gpu, gpu_node, pod, running
from tests.benchmarks.measuring import Figure, cpu_seconds

PODS = 500
HAMI_MS_A_POD = {100: 25, 1000: 350}  # By nodes; recorded from HAMi 2.10.0 with 8 cards and about 10 pods a node.
MIXES = {  # The number of different shapes, and the least and most MiB that they ask for.
    "5 shapes": (5, 1000, 24000),
    "all different": (PODS, 1000, 24000),
    "all different, large": (PODS, 21000, 60000),
}


def busy_node(chance, name):
    yield gpu_node(name, 8, numa=lambda index: index // 4)
    for number in range(chance.randint(7, 13)):
        memory, cores = chance.randrange(1000, 20000), chance.choice([0, 10, 20, 30])
        allocated = f"{name}-{number % 8},NVIDIA,{memory},{cores}:;"
        yield running(f"{name}-p{number}", name, allocated, gpu(1, memory, cores) | {"cpu": 1})


def shape(chance, least, most):
    containers = [
        gpu(chance.choice([1, 1, 1, 2, 4]), chance.randrange(least, most), chance.choice([0, 10, 20, 30, 50]))
        | {"cpu": f"{chance.randrange(100, 2000)}m"}
        for _ in range(chance.choice([1, 1, 1, 2]))
    ]
    return containers, {key: chance.choice(["binpack", "spread"]) for key in (POLICY, NODE_POLICY)}


def measure(chance, nodes, mix):
    count, least, most = MIXES[mix]
    shapes = [shape(chance, least, most) for _ in range(count)] * (PODS // count)
    waiting = [pod(f"p{i}", *containers, annotations=policies) for i, (containers, policies) in enumerate(shapes)]
    cluster = Cluster([*(each for i in range(nodes) for each in busy_node(chance, f"n{i}")), *waiting])
    results = []
    milliseconds = 1000 * cpu_seconds(lambda: results.extend(simulate(cluster).pods)) / PODS
    refused = sum(result.node is None for result in results)
    yield Figure(f"{nodes:,} nodes, {mix}, {refused} refused: a pod", milliseconds, "ms")
    yield Figure("  HAMi's time / ours", HAMI_MS_A_POD[nodes] / milliseconds, "x", at_least=20)


def run(seed):
    for nodes in HAMI_MS_A_POD:
        for mix in MIXES:
            yield from measure(random.Random(seed), nodes, mix)
