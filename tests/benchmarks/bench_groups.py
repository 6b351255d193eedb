"""A gang of 64 pods, with 8 GPUs and 8 NICs each, on 5,000 nodes, against the time it takes to load them."""

import gc

from allocator.analysis.fixes import Adviser, simulate
from allocator.model.base import from_plain
from allocator.model.claims import ResourceClaimTemplate
from allocator.model.group_kinds import PodGroup
from allocator.scheduling import Scheduler
from allocator.scheduling.groups import GroupScheduler, pending_groups
from dra_web.cli.shared.inputs import Inputs
from dra_web.cli.shared.loading import load_cluster
from tests.benchmarks.generator.workloads import WORKLOADS
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file
from tests.builders import pod

RACK, BLOCK, ZONE = "topology.example.com/rack", "topology.example.com/block", "topology.kubernetes.io/zone"


def gang(level, size=64):
    claim = next(each for each in WORKLOADS if each.name == "pretrain").claim_spec()
    spec = {
        "schedulingPolicy": {"gang": {"minCount": size}},
        "schedulingConstraints": {"topology": [{"key": level}] if level else []},
    }
    member = {"templates": ["gang"], "schedulingGroup": {"podGroupName": "gang"}}
    return [
        from_plain({"metadata": {"name": "gang"}, "spec": {"spec": claim}}, ResourceClaimTemplate),
        from_plain({"metadata": {"name": "gang"}, "spec": spec}, PodGroup),
        *(pod(f"gang-{index}", {"cpu": 8, "memory": "64Gi"}, **member) for index in range(size)),
    ]


def turn(cluster):
    """On a scheduler that has looked at no node yet: reading the group, its cycle, its report and its fixes."""
    cluster.memo.clear()
    scheduler = Scheduler(cluster)
    groups = GroupScheduler(scheduler, adviser=Adviser(scheduler))
    gc.freeze()  # Or the collection that setting up has earned would be charged to the gang.
    return cpu_seconds(lambda: groups.schedule(pending_groups(cluster)[0]))


def whole_run(cluster):
    """The first on this cluster: nothing is remembered from another run."""
    cluster.memo.clear()
    reports = []
    return cpu_seconds(lambda: reports.append(simulate(cluster))), reports[0].groups[0].outcome


def measure(path, name):
    clusters = []
    loading = cpu_seconds(lambda: clusters.append(load_cluster(Inputs((str(path),), []))))
    yield Figure(f"{name}: loading", loading, "s")
    for level in (RACK, BLOCK, ZONE, ""):
        cluster = clusters[0].changed(put=gang(level))
        seconds, (whole, outcome) = turn(cluster), whole_run(cluster)
        where = f"one {level.rpartition('/')[2]}" if level else "any nodes"
        yield Figure(f"{name}, {where}: {outcome} in {seconds * 1000:.0f} ms", seconds / loading, "x", at_most=0.1)
        yield Figure("  the whole run, with its set-up", whole / loading, "x", at_most=0.1)
    gc.unfreeze()


def run(seed):
    for fill in (0.6, 0.2, 0):
        with generated_file(5000, 0, seed, fill) as path:
            yield from measure(path, f"{fill:.0%} full")
