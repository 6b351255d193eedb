"""Storing a live cluster's changes at 500 and 5,000 nodes, and its history, on SQLite."""

from statistics import median
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from allocator.model.meta import OwnerReference
from allocator.readers import read_objects
from tests.benchmarks.bench_service import client_on_new_database
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file
from tests.dra_web.files import deployment

SIZES = (500, 5000)
ROUNDS = 100
PAGES = ("/history/", "/history/150/", "/history/150/?since=1", "@150/nodes/", "@150/pods/", "@150/claims/")


def with_workloads(objects):
    """Each bound pod belongs to a Deployment, as most do in a real cluster."""
    for item in objects:
        if item.KIND == "Pod" and item.is_bound:
            owner = OwnerReference("ReplicaSet", f"{item.name}-abc", controller=True)
            workload = deployment(item.name, 1) | {"metadata": {"name": item.name, "namespace": item.namespace}}
            yield from read_objects([workload])
            item = replace(item, metadata=replace(item.metadata, owner_references=(owner,)))
        yield item


def measure(nodes, seed, client):
    from django.test import override_settings

    from dra_web.history.exporting import export_cluster
    from dra_web.history.retention import prune
    from dra_web.inventory.importing import import_files, import_upload
    from dra_web.inventory.models import Cluster
    from dra_web.inventory.uploads import Upload, read_upload

    def store(objects=(), deleted=()):
        upload = Upload(tuple(objects), tuple((item.KIND, item.key) for item in deleted), is_live=True)
        return cpu_seconds(lambda: import_upload(cluster, upload))

    def call(path):
        assert client.get(path).status_code == 200, path
        return min(cpu_seconds(lambda: client.get(path)) for _ in range(3))

    with generated_file(nodes, nodes // 10, seed) as path:
        objects = list(with_workloads(read_upload([("dump", path.read_bytes())]).objects))
    cluster, exports = Cluster.objects.create(name=f"c{nodes}"), []
    claims = {item.key: item for item in objects if item.KIND == "ResourceClaim"}
    pods = [item for item in objects if item.KIND == "Pod" and item.is_bound and item.claim_keys]
    pairs = [[pod, *map(claims.get, pod.claim_keys)] for pod in pods[:: len(pods) // ROUNDS][:ROUNDS]]
    together = [item for pair in pairs for item in pair]
    seconds = {"the first list": store(objects)}
    seconds["a pod and its claim go"] = median(store(deleted=pair) for pair in pairs)
    seconds["a pod and its claim come"] = median(map(store, pairs))
    seconds[f"{ROUNDS} pods go in one batch"] = store(deleted=together)
    seconds |= {f"GET {page}": call(f"/clusters/{cluster}{page}") for page in PAGES}
    with override_settings(KEPT_REVISIONS=100):
        seconds["forget 100 revisions"] = cpu_seconds(lambda: prune(cluster))
        seconds["find nothing to forget"] = cpu_seconds(lambda: prune(cluster))
    seconds["export"] = cpu_seconds(lambda: exports.append(export_cluster(cluster)))
    copy = Cluster.objects.create(name=f"copy{nodes}")
    seconds["import the export"] = cpu_seconds(lambda: import_files(copy, [("export", exports[0])]))
    assert (copy.counts, copy.usage) == (cluster.counts, cluster.usage)
    return seconds


def run(seed):
    with TemporaryDirectory() as folder:
        client, seconds = client_on_new_database(folder), {}
        for nodes in SIZES:
            seconds[nodes] = measure(nodes, seed, client)
            yield from (Figure(f"{nodes:,} nodes: {what}", 1000 * time, "ms") for what, time in seconds[nodes].items())
        growth = max(seconds[5000][what] / time for what, time in seconds[500].items() if what.startswith("a pod"))
        yield Figure("one change, from 500 to 5,000 nodes", growth, "x", at_most=2)
