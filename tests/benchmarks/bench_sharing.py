"""500 pods on shared cards, against the CPU time that HAMi's filter takes for each. Fixes are included."""

import gc
import random
from itertools import product

from allocator.analysis.fixes import simulate
from allocator.model.cluster import Cluster
from tests.allocator.sharing.hami import NODE_POLICY, POLICY, cards, gpu, gpu_node, node, pod, running
from tests.benchmarks.measuring import Figure, cpu_seconds

PODS = 500
HAMI_MS_A_POD = {100: 25, 1000: 350}  # By nodes; recorded from HAMi 2.10.0 with 8 cards and about 10 pods a node.
MIXES = {  # The number of different shapes, and the least and most MiB that they ask for.
    "5 shapes": (5, 1000, 24000),
    "all different": (PODS, 1000, 24000),
    "all different, large": (PODS, 21000, 60000),
}


ASCEND = "Ascend910B3"  # A back end with a node bonus.


def ascend_node(name):
    fields = {"type": ASCEND, "custominfo": lambda index: {"NetworkID": index // 4}}
    return node(name, {f"hami.io/node-register-{ASCEND}": cards(name, 8, **fields), "hami-vnpu-core": "true"})


def ascend(count, memory, cores):
    return {f"huawei.com/{ASCEND}{end}": amount for end, amount in (("", count), ("-memory", memory), ("-core", cores))}


BACK_ENDS = {  # A node, a request, the key of what a pod holds, and a pod's annotations.
    "NVIDIA": (lambda name: gpu_node(name, 8, numa=lambda index: index // 4), gpu, "vgpu", {}),
    ASCEND: (ascend_node, ascend, ASCEND, {"huawei.com/vnpu-mode": "hami-core"}),
}


def busy_node(chance, name, back_end):
    empty_node, request, word, _ = BACK_ENDS[back_end]
    yield empty_node(name)
    for number in range(chance.randint(7, 13)):
        memory, cores = chance.randrange(1000, 20000), chance.choice([0, 10, 20, 30])
        allocated = f"{name}-{number % 8},{back_end},{memory},{cores}:;"
        limits = request(1, memory, cores) | {"cpu": 1}
        yield running(f"{name}-p{number}", name, allocated, limits, key=f"hami.io/{word}-devices-allocated")


def shape(chance, least, most, back_end):
    _, request, _, annotations = BACK_ENDS[back_end]
    containers = [
        request(chance.choice([1, 1, 1, 2, 4]), chance.randrange(least, most), chance.choice([0, 10, 20, 30, 50]))
        | {"cpu": f"{chance.randrange(100, 2000)}m"}
        for _ in range(chance.choice([1, 1, 1, 2]))
    ]
    return containers, annotations | {key: chance.choice(["binpack", "spread"]) for key in (POLICY, NODE_POLICY)}


def measure(chance, nodes, mix, back_end):
    count, least, most = MIXES[mix]
    shapes = [shape(chance, least, most, back_end) for _ in range(count)] * (PODS // count)
    waiting = [pod(f"p{i}", *containers, annotations=policies) for i, (containers, policies) in enumerate(shapes)]
    cluster = Cluster([*(each for i in range(nodes) for each in busy_node(chance, f"n{i}", back_end)), *waiting])
    reports = []
    gc.freeze()  # As the commands do once they have loaded.
    milliseconds = 1000 * min(cpu_seconds(lambda: reports.append(simulate(cluster))) for _ in range(3)) / PODS
    refused = sum(result.node is None for result in reports[0].pods)
    yield Figure(f"{back_end}, {nodes:,} nodes, {mix}, {refused} refused: a pod", milliseconds, "ms")
    yield Figure("  HAMi's time / ours", HAMI_MS_A_POD[nodes] / milliseconds, "x", at_least=20)


def run(seed):
    for nodes, back_end, mix in product(HAMI_MS_A_POD, BACK_ENDS, MIXES):
        yield from measure(random.Random(seed), nodes, mix, back_end)
