"""500 pods on shared cards, against the CPU time that HAMi's filter takes for each. Fixes are included."""

import gc
import json
import random
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from allocator.analysis.fixes import simulate
from allocator.model.cluster import Cluster
from tests.allocator.sharing.hami import NODE_POLICY, POLICY, cards, gpu, gpu_node, node, pod, quota, running
from tests.benchmarks.measuring import Figure, cpu_seconds

PODS = 500
HAMI_MS_A_POD = {100: 25, 1000: 350}  # By nodes; recorded from HAMi 2.10.0 with 8 cards and about 10 pods a node.
MIXES = {  # The number of different shapes, and the least and most MiB that they ask for.
    "5 shapes": (5, 1000, 24000),
    "all different": (PODS, 1000, 24000),
    "all different, large": (PODS, 21000, 60000),
}


ASCEND = "Ascend910B3"
METAX = "metax-tech.com"


class BackEnd(NamedTuple):
    node: Callable
    request: Callable  # From a count, MiB and cores to a container's limits.
    word: str  # In the key of what a pod holds.
    annotations: dict = {}
    quota_a_node: int = 0  # MiB. Running pods hold about 105,000.


def nvidia_node(name):
    return gpu_node(name, 8, numa=lambda index: index // 4)


def ascend_node(name):
    fields = {"type": ASCEND, "custominfo": lambda index: {"NetworkID": index // 4}}
    return node(name, {f"hami.io/node-register-{ASCEND}": cards(name, 8, **fields), "hami-vnpu-core": "true"})


def ascend(count, memory, cores):
    return {f"huawei.com/{ASCEND}{end}": amount for end, amount in (("", count), ("-memory", memory), ("-core", cores))}


def metax_node(name):
    card = {"totalDevCount": 16, "totalVRam": 40960, "totalCompute": 100, "healthy": True}
    listed = [card | {"uuid": f"{name}-{index}", "linkZone": 1 + index // 4} for index in range(8)]
    return node(name, {f"{METAX}/node-gpu-devices": json.dumps(listed)})


def metax(count, memory, cores):
    return {f"{METAX}/sgpu": count, f"{METAX}/vmemory": f"{memory}Mi", f"{METAX}/vcore": cores}


def xpu_node(name):
    return node(name, {"hami.io/node-register-xpu": cards(name, 8, type="XPU", devmem=98304)})


def xpu(count, memory, _):
    return {"kunlunxin.com/vxpu": count, "kunlunxin.com/vxpu-memory": memory}


def vastai_node(name):
    dies = cards(name, 8, type="Vastai", custominfo=lambda index: {"DeviceStrategy": "die", "AIC": index // 2})
    return node(name, {"hami.io/node-va-register": dies})


BACK_ENDS = {  # All but NVIDIA have a node bonus.
    "NVIDIA": BackEnd(nvidia_node, gpu, "vgpu"),
    "NVIDIA, roomy quota": BackEnd(nvidia_node, gpu, "vgpu", quota_a_node=10**6),
    "NVIDIA, tight quota": BackEnd(nvidia_node, gpu, "vgpu", quota_a_node=160_000),
    ASCEND: BackEnd(ascend_node, ascend, ASCEND, {"huawei.com/vnpu-mode": "hami-core"}),
    "MetaX, topology-aware": BackEnd(metax_node, metax, "metax-sgpu", {f"{METAX}/sgpu-topology-aware": "true"}),
    "MetaX, online": BackEnd(
        metax_node, lambda _, *amounts: metax(1, *amounts), "metax-sgpu", {f"{METAX}/sgpu-app-class": "online"}
    ),
    "Kunlun XPU": BackEnd(xpu_node, xpu, "xpu"),
    "Vastai": BackEnd(vastai_node, lambda count, *_: {"vastaitech.com/va": count}, "Vastai"),
}


def busy_node(chance, name, back_end):
    empty_node, request, word, annotations, _ = BACK_ENDS[back_end]
    key = f"hami.io/{word}-devices-allocated"
    yield empty_node(name)
    for number in range(chance.randint(7, 13)):
        memory, cores = chance.randrange(1000, 20000), chance.choice([0, 10, 20, 30])
        allocated = f"{name}-{number % 8},{word},{memory},{cores}:;"
        limits = request(1, memory, cores) | {"cpu": 1}
        yield running(f"{name}-p{number}", name, allocated, limits, key=key, annotations=annotations)


def shape(chance, least, most, back_end):
    _, request, _, annotations, _ = BACK_ENDS[back_end]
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
    busy = [each for number in range(nodes) for each in busy_node(chance, f"n{number}", back_end)]
    quotas = [quota(gpumem=nodes * mib)] if (mib := BACK_ENDS[back_end].quota_a_node) else []
    cluster = Cluster([*busy, *quotas, *waiting])
    reports = []
    gc.freeze()  # As the commands do once they have loaded.

    def first_run():
        cluster.memo.clear()
        reports.append(simulate(cluster))

    milliseconds = 1000 * min(cpu_seconds(first_run) for _ in range(3)) / PODS
    refused = sum(result.node is None for result in reports[0].pods)
    yield Figure(f"{back_end}, {nodes:,} nodes, {mix}, {refused} refused: a pod", milliseconds, "ms")
    yield Figure("  HAMi's time / ours", HAMI_MS_A_POD[nodes] / milliseconds, "x", at_least=20)


def run(seed):
    for nodes, back_end, mix in product(HAMI_MS_A_POD, BACK_ENDS, MIXES):
        yield from measure(random.Random(seed), nodes, mix, back_end)
