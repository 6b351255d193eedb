"""Storing a live cluster's changes at 500 and 5,000 nodes, on SQLite."""

from statistics import median

from msgspec.structs import replace

from allocator.model.meta import OwnerReference
from allocator.readers import read_objects
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file, new_database
from tests.dra_web.files import deployment

SIZES = (500, 5000)
ROUNDS = 100


def with_workloads(objects):
    """Each bound pod belongs to a Deployment, as most do in a real cluster."""
    for item in objects:
        if item.KIND == "Pod" and item.is_bound:
            owner = OwnerReference("ReplicaSet", f"{item.name}-abc", controller=True)
            workload = deployment(item.name, 1) | {"metadata": {"name": item.name, "namespace": item.namespace}}
            yield from read_objects([workload])
            item = replace(item, metadata=replace(item.metadata, owner_references=(owner,)))
        yield item


def measure(nodes, seed):
    from django.test import override_settings

    from dra_web.history.retention import prune
    from dra_web.inventory.importing import import_upload
    from dra_web.inventory.models import Cluster
    from dra_web.inventory.uploads import Upload, read_upload

    def store(objects=(), deleted=()):
        upload = Upload(tuple(objects), tuple((item.KIND, item.key) for item in deleted), is_live=True)
        return cpu_seconds(lambda: import_upload(cluster, upload))

    with generated_file(nodes, nodes // 10, seed) as path:
        objects = list(with_workloads(read_upload([("dump", path.read_bytes())]).objects))
    cluster = Cluster.objects.create(name=f"c{nodes}")
    claims = {item.key: item for item in objects if item.KIND == "ResourceClaim"}
    pods = [item for item in objects if item.KIND == "Pod" and item.is_bound and item.claim_keys]
    pairs = [[pod, *map(claims.get, pod.claim_keys)] for pod in pods[:: len(pods) // ROUNDS][:ROUNDS]]
    together = [item for pair in pairs for item in pair]
    seconds = {"the first list": store(objects)}
    seconds["a pod and its claim go"] = median(store(deleted=pair) for pair in pairs)
    seconds["a pod and its claim come"] = median(map(store, pairs))
    seconds[f"{ROUNDS} pods go in one batch"] = store(deleted=together)
    with override_settings(KEPT_REVISIONS=100):
        seconds["forget 100 revisions"] = cpu_seconds(lambda: prune(cluster))
    return seconds


def run(seed):
    with new_database():
        seconds = {}
        for nodes in SIZES:
            seconds[nodes] = measure(nodes, seed)
            yield from (Figure(f"{nodes:,} nodes: {what}", 1000 * time, "ms") for what, time in seconds[nodes].items())
        growth = max(seconds[5000][what] / time for what, time in seconds[500].items() if what.startswith("a pod"))
        yield Figure("one change, from 500 to 5,000 nodes", growth, "x", at_most=2)
