"""Importing clusters of several shapes, against only reading the same file."""

import gc
import json
import random
import uuid
from functools import partial

import yaml

from allocator.readers import assemble, collector_paused, read
from tests import builders as b
from tests.benchmarks.bench_sharing import busy_node
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file, new_database
from tests.dra_web.files import gpu_node, manifest
from tests.hardware import NVIDIA, mig_slices

REPEATS = 3


def generated(seed, nodes=500):
    with generated_file(nodes, nodes // 5, seed) as path:
        return path.read_bytes()


def generated_as_yaml(seed):
    return yaml.dump(json.loads(generated(seed, 100)), Dumper=yaml.CSafeDumper).encode()


def small_nodes(_seed):
    objects = [b.device_class()]
    for number in range(3000):
        objects += [*gpu_node(f"n{number}"), *b.running(f"p{number}", f"n{number}", "gpu-0")]
    return manifest(*objects)


def nodes_with_a_common_pool(_seed):
    channels = [b.device(f"channel-{index}") for index in range(128)]
    objects = [b.resource_slice("", channels, name="fabric", driver="fabric.io", pool={"name": "all"}, allNodes=True)]
    for number in range(2000):
        objects += [*gpu_node(f"n{number}"), *b.running(f"p{number}", f"n{number}", "gpu-0")]
    return manifest(*objects)


def different_nodes(seed):
    chance, objects = random.Random(seed), [b.device_class()]
    for number in range(1000):
        name = f"n{number}"
        devices = [_unique_gpu(chance, index) for index in range(chance.randint(1, 16))]
        objects += [b.node(name, cpu=chance.randint(8, 256)), b.resource_slice(name, devices)]
        for device in chance.sample(devices, len(devices) // 2):
            requests = {"cpu": f"{chance.randrange(100, 4000)}m"}
            objects += b.running(f"{name}-{device['name']}", name, device["name"], requests=requests)
    return manifest(*objects)


def _unique_gpu(chance, index):
    capacity = {"capacity": b.counters(memory=f"{chance.randrange(8000, 80000)}Mi")}
    identity = f"GPU-{uuid.UUID(int=chance.getrandbits(128))}"
    return b.device(f"gpu-{index}", capacity, uuid=identity, model=f"model-{chance.randrange(40)}")


def hami_nodes(seed):
    chance = random.Random(seed)
    return manifest(*(item for number in range(1000) for item in busy_node(chance, f"n{number}", "NVIDIA")))


def device_plugin_nodes(_seed):
    objects = []
    for number in range(500):
        objects.append(b.node(f"n{number}", **{"nvidia.com/gpu": 8}))
        for index in range(30):
            requests = {"cpu": 1, "nvidia.com/gpu": int(index < 6)}
            objects.append(b.pod(f"web-{number}-{index}", requests, nodeName=f"n{number}"))
    return manifest(*objects)


def partitioned_nodes(seed, *, with_ids=False):
    chance, objects = random.Random(seed), [b.device_class()]
    for number in range(1000):
        slices = mig_slices(f"n{number}", 2, **({"serial": f"s{number}"} if with_ids else {}))
        devices = [device.name for item in slices for device in item.spec.devices]
        held = b.running(f"p{number}", f"n{number}", chance.choice(devices), driver=NVIDIA)
        objects += [b.node(f"n{number}"), *slices, *held]
    return manifest(*objects)


def partly_held_nodes(seed):
    chance, objects = random.Random(seed), [b.device_class()]
    shareable = {"allowMultipleAllocations": True, "capacity": b.counters(memory="80Gi")}
    for number in range(2000):
        name = f"n{number}"
        share = {"shareID": name, "consumedCapacity": {"memory": f"{chance.choice([10, 20, 40])}Gi"}}
        pod, claim = map(b.manifest, b.running(name, name, f"gpu-{chance.randrange(4)}"))
        claim["status"]["allocation"]["devices"]["results"][0] |= share
        objects += [
            b.node(name),
            b.resource_slice(name, [b.device(f"gpu-{n}", shareable) for n in range(4)]),
            pod,
            claim,
        ]
    return manifest(*objects)


SHAPES = {
    "500 generated nodes": generated,
    "100 generated nodes, as YAML": generated_as_yaml,
    "3,000 nodes with two GPUs and one pod": small_nodes,
    "2,000 such nodes, and a pool that all reach": nodes_with_a_common_pool,
    "1,000 nodes that all differ": different_nodes,
    "1,000 HAMi nodes": hami_nodes,
    "500 device-plugin nodes with 30 tiny pods each": device_plugin_nodes,
    "1,000 nodes with partitions": partitioned_nodes,
    "The same, with ids of their own": partial(partitioned_nodes, with_ids=True),
    "2,000 nodes with a partly held GPU": partly_held_nodes,
}


def run(seed):
    with new_database():
        for label, make in SHAPES.items():
            data = make(seed)
            gc.collect()
            gc.freeze()  # As a web process does, which holds nothing of what came before.
            reading = min(_reading_seconds(data) for _ in range(REPEATS))
            importing = min(_import_seconds(data) for _ in range(REPEATS))
            yield Figure(f"{label}: reading", reading, "s")
            yield Figure("  import against reading", importing / reading, "x", at_most=3)


def _reading_seconds(data):
    """What a command does to have the cluster in memory."""
    with collector_paused():
        return cpu_seconds(lambda: assemble(read(data, "dump").objects))


def _import_seconds(data):
    from dra_web.inventory.importing import import_files
    from dra_web.inventory.models import Cluster

    cluster = Cluster.objects.create(name=uuid.uuid4().hex)
    return cpu_seconds(lambda: import_files(cluster, [("dump", data)], replace=True))
