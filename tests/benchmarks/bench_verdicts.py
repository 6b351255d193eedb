"""Our verdict against the real kube-scheduler's, for pods that are each pinned to a node."""

import random

from allocator.readers import assemble, read_objects
from allocator.scheduling import simulate
from tests.benchmarks.generator import generate
from tests.benchmarks.generator.cluster import INSTANCE_TYPE
from tests.benchmarks.generator.workloads import WORKLOADS
from tests.benchmarks.measuring import Figure
from tests.benchmarks.peer.scenario import schedule

PAIRS = 200
HOSTNAME = "kubernetes.io/hostname"
OUTCOMES = {"bound": "placed"}

# 1.34.3 leaks counters when a constraint rejects a MIG device, and reads the wrong device's capacity.
MEETS_A_KNOWN_FAULT = {("asr", "a100-mig"), ("transcode", "l4")}


def pinned_cluster(seed):
    """Each pod has a node to itself, so no verdict depends on another. Four in five get the hardware they want."""
    chance = random.Random(seed)
    objects = generate(PAIRS, PAIRS, seed=seed)
    spare = [item["metadata"]["labels"] for item in objects if item["kind"] == "Node"]
    chance.shuffle(spare)
    runs_on = {workload.name: workload.runs_on for workload in WORKLOADS}
    pairs = {}
    for pod in (item for item in objects if item["kind"] == "Pod" and "nodeName" not in item["spec"]):
        app = pod["metadata"]["labels"]["app"]
        suitable = [labels for labels in spare if labels[INSTANCE_TYPE] == runs_on[app]]
        labels = (suitable if suitable and chance.random() < 0.8 else spare)[0]
        spare.remove(labels)
        pod["spec"]["nodeSelector"] = {HOSTNAME: labels[HOSTNAME]}
        pairs["{namespace}/{name}".format(**pod["metadata"])] = app, labels[INSTANCE_TYPE]
    return objects, pairs


def run(seed):
    objects, pairs = pinned_cluster(seed)
    ours = {pod.name: pod.outcome for pod in simulate(assemble(read_objects(objects), {})).pods}
    theirs = {name: OUTCOMES.get(pod["outcome"], pod["outcome"]) for name, pod in schedule(objects).pods.items()}
    differing = [name for name in pairs if ours[name] != theirs[name]]
    excused = [name for name in differing if pairs[name] in MEETS_A_KNOWN_FAULT and ours[name] == "placed"]
    yield Figure("pairs", len(pairs))
    yield Figure("of which kube-scheduler binds", sum(outcome == "placed" for outcome in theirs.values()))
    yield Figure("equal verdicts", len(pairs) - len(differing))
    yield Figure("refused by 1.34.3 where one of its known faults applies", len(excused))
    yield Figure("other differences", len(differing) - len(excused), at_most=0)
    for name in differing:
        yield Figure(f"  {name}: {ours[name]}, against {theirs[name]}", 1)
