"""Summaries and figures on large inputs."""

from allocator.analysis.occupancy import summarise, view_node
from allocator.readers import collector_paused, load
from dra_web.charts import FleetNode, fleet_heatmap, node_map, slice_strip
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file
from tests.hardware import cluster_of, machine, many_slices


def milliseconds(work):
    with collector_paused():
        return 1000 * min(cpu_seconds(work) for _ in range(3))


def fleet(nodes, seed):
    with generated_file(nodes, 0, seed) as path:
        cluster = load([str(path)], [])
    racks = {name: node.labels["topology.example.com/rack"] for name, node in cluster.nodes.items()}
    cells = [FleetNode(name, name, racks[name], summary) for name, summary in summarise(cluster).nodes.items()]
    return milliseconds(lambda: summarise(cluster)), milliseconds(lambda: fleet_heatmap(cells).script())


def run(seed):
    (small, _), (large, heatmap) = fleet(500, seed), fleet(5000, seed)
    yield Figure("summaries of 5,000 nodes: each node", large / 5, "µs")
    yield Figure("summaries: ten times the nodes", large / small, "x", at_most=12)
    yield Figure("fleet heatmap of 5,000 nodes", heatmap, "ms")
    cpus, devices = cluster_of(machine=machine(384, socket=192, numa=48, l3=16)), cluster_of(*many_slices(32))
    yield Figure("map of 768 CPUs", milliseconds(lambda: node_map(view_node(cpus, "a")).script()), "ms")
    yield Figure("strip of 4,096 devices", milliseconds(lambda: slice_strip(view_node(devices, "a")).script()), "ms")
