"""Summaries and figures on large inputs."""

from allocator.analysis.occupancy import summarise, view_node
from allocator.readers import collector_paused, load
from dra_web.charts import node_map, slice_strip
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file
from tests.hardware import cluster_of, machine, many_slices


def milliseconds(work):
    with collector_paused():
        return 1000 * min(cpu_seconds(work) for _ in range(3))


def summaries(nodes, seed):
    with generated_file(nodes, 0, seed) as path:
        cluster = load([str(path)], [])
    return milliseconds(lambda: summarise(cluster))


def run(seed):
    small, large = summaries(500, seed), summaries(5000, seed)
    yield Figure("summaries of 5,000 nodes: each node", large / 5, "µs")
    yield Figure("summaries: ten times the nodes", large / small, "x", at_most=12)
    cpus, devices = cluster_of(machine=machine(384, socket=192, numa=48, l3=16)), cluster_of(*many_slices(32))
    yield Figure("map of 768 CPUs", milliseconds(lambda: node_map(view_node(cpus, "a")).script()), "ms")
    yield Figure("strip of 4,096 devices", milliseconds(lambda: slice_strip(view_node(devices, "a")).script()), "ms")
