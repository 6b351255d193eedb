"""CPU time against the real kube-scheduler, on 100 nodes with 500 pending pods."""

import json
from statistics import median

from tests.benchmarks.measuring import Figure, generated_file, run_command
from tests.benchmarks.peer.scenario import schedule

NODES, PODS = 100, 500


def run(seed):
    with generated_file(NODES, PODS, seed) as path:
        theirs = schedule(json.loads(path.read_bytes())["items"])
        runs = [run_command("simulate", path, "-o", "json") for _ in range(5)]
    ours = median(process.cpu_seconds for process in runs)
    placed = sum(pod["outcome"] == "placed" for pod in json.loads(runs[0].output)["pods"])
    bound = sum(pod["outcome"] == "bound" for pod in theirs.pods.values())
    yield Figure("kube-scheduler, without start-up and loading", theirs.cpu_seconds, "s")
    yield Figure("dra-web simulate, the whole process, median of 5", ours, "s")
    yield Figure("ratio", theirs.cpu_seconds / ours, "x", at_least=30)
    yield Figure("pods that kube-scheduler binds", bound)
    yield Figure("pods that we place", placed)
    yield Figure("difference, as a share of all pods", 100 * abs(placed - bound) / PODS, "%", at_most=4)
