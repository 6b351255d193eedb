"""What fixes add to a run, and capacity against placing the copies one by one."""

import gc

import allocator
from allocator import scheduling
from allocator.analysis.capacity import CapacityOptions, capacity
from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.filling import one_by_one
from dra_web.demo_files import OBJECTS, demo_node_files
from tests import builders
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file

SIZES = [(100, 500), (1000, 5000), (5000, 10_000)]


def run(seed):
    yield demo()
    with generated_file(20, 60, seed, fill=0.9) as path:  # Confirming releases is most of such a run.
        yield from fixes(allocator.load([path]), "20 full nodes, 60 pods", at_most=8)
    for nodes, pods in SIZES:
        with generated_file(nodes, pods, seed) as path:
            cluster = allocator.load([path])
        gc.freeze()
        yield from fixes(cluster, f"{nodes:,} nodes, {pods:,} pods")
    with_devices = next(pod for pod in cluster.pods.values() if pod.is_pending and pod.spec.resource_claims)
    gc.disable()  # One collection of a heap this size would outweigh the difference.
    for label, pod in (("devices", with_devices), ("4 CPUs", builders.pod("plain", {"cpu": 4}))):
        yield from counting(cluster.changed(put=[pod]), pod, f"capacity of {nodes:,} nodes for a pod with {label}")


def first_run(cluster, work):
    cluster.memo.clear()
    return cpu_seconds(work)


def demo():
    cluster = allocator.load([OBJECTS], demo_node_files())
    seconds = min(cpu_seconds(lambda: allocator.simulate(cluster)) for _ in range(5))
    return Figure("the demo with fixes, on a cluster that has been run before", seconds * 1000, "ms", at_most=100)


def fixes(cluster, label, at_most=2):
    reports = []
    bare = min(first_run(cluster, lambda: scheduling.simulate(cluster)) for _ in range(2))
    advised = min(first_run(cluster, lambda: reports.append(allocator.simulate(cluster))) for _ in range(2))
    yield Figure(f"{label}: pods not placed", sum(bool(pod.cause) for pod in reports[0].pods))
    yield Figure(f"{label}: pods with a fix", sum(bool(pod.fixes) for pod in reports[0].pods))
    releases = sum(any(fix.release for fix in pod.fixes) for pod in reports[0].pods)
    yield Figure(f"{label}: pods with a release that is enough alone", releases)
    yield Figure(f"{label}: without fixes", bare, "s")
    yield Figure(f"{label}: with fixes, against that", advised / bare, "x", at_most=at_most)


def counting(cluster, pod, label):
    counts = []

    def place_each():
        scheduler, copies = scheduling.Scheduler(cluster), Copies(cluster, pod, share_claims=False)
        for template in copies.templates:
            scheduler.define(template)
        counts.append(one_by_one(scheduler, copies, lambda _done, _total: None, scheduler.active).counts.total())

    quick = first_run(cluster, lambda: counts.append(capacity(cluster, CapacityOptions(pod=pod.key)).count))
    yield Figure(f"{label}: time", quick, "s")
    yield Figure(f"{label}: one by one, against that", first_run(cluster, place_each) / quick, "x", at_least=1)
    yield Figure(f"{label}: copies", counts[0], at_least=counts[1], at_most=counts[1])
