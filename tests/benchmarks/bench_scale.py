"""The whole `dra-web simulate` process as the cluster grows, up to 5,000 nodes."""

from tests.benchmarks.measuring import Figure, generated_file, run_command

TENFOLD = [((100, 500), (1000, 5000)), ((500, 1000), (5000, 10_000))]


def measure(nodes, pods, seed):
    with generated_file(nodes, pods, seed) as path:
        return min((run_command("simulate", path, "-o", "json") for _ in range(2)), key=lambda run: run.cpu_seconds)


def run(seed):
    for sizes in TENFOLD:
        small, large = processes = [measure(nodes, pods, seed) for nodes, pods in sizes]
        for (nodes, pods), process in zip(sizes, processes, strict=True):
            yield Figure(f"{nodes:,} nodes, {pods:,} pods: CPU time", process.cpu_seconds, "s")
            yield Figure(f"{nodes:,} nodes, {pods:,} pods: peak memory", process.peak_megabytes, "MiB", at_most=3814)
        yield Figure("ten times the size: time", large.cpu_seconds / small.cpu_seconds, "x", at_most=12)
        yield Figure("ten times the size: memory", large.peak_megabytes / small.peak_megabytes, "x", at_most=12)
