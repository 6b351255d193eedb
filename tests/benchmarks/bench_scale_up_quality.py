"""How many of a large plan's nodes are spare, and how often an unconfirmed maximum admits its pod."""

from random import Random

from allocator import Options
from allocator.analysis.scaling import ScaleOptions, plan_scale_up, typed_policy
from allocator.analysis.scaling.templates import Templates
from allocator.analysis.scaling.trimming import trimmed
from allocator.analysis.scaling.workbench import Workbench
from allocator.readers import assemble, read_objects
from tests.benchmarks.bench_scale_up import policy_for
from tests.benchmarks.generator import generate
from tests.benchmarks.measuring import Figure

FURTHER_SIMULATIONS = 12
PODS_TRIED = 8
# For 100 generated nodes, which have 250 H100s and 390 GPUs: limits, and each group's `max`.
BINDING = {
    "one model": ([{"name": "limit", "type": "NVIDIA H100 80GB HBM3", "max": 320}], 60),
    "all GPUs": ([{"name": "limit", "driver": "gpu.nvidia.com", "max": 500}], 60),
    "nodes": ([{"name": "limit", "resource": "nodes", "max": 118}], 60),
    "each group": ([], 2),
}


def run(seed):
    yield from spare_nodes(seed)
    yield from estimates(seed)


def spare_nodes(seed):
    for fill in (0.6, 0.92):
        items = generate(1000, 2000, fill, seed)
        cluster, policy = assemble(read_objects(items)), typed_policy(policy_for(items))
        added = plan_scale_up(cluster, ScaleOptions(policy=policy)).add
        bench = Workbench(Templates(cluster, policy), Options(), None)
        planned = bench.simulate(added)
        bench.runs_left = FURTHER_SIMULATIONS
        smaller, _ = trimmed(bench, planned, may_overrun=False)
        yield Figure(f"{fill:.0%} full: nodes added", planned.counts.total())
        yield Figure(f"{fill:.0%} full: after {FURTHER_SIMULATIONS} more simulations", smaller.counts.total())


def estimates(seed):
    items = generate(100, 260, 0.92, seed)
    cluster, groups = assemble(read_objects(items)), policy_for(items)["nodeGroups"]
    for label, (limits, most) in BINDING.items():
        causes = {pod.name: pod.cause for pod in _plan(cluster, groups, limits, most, {}).pods if pod.cause}
        capped = [pod for pod, cause in causes.items() if cause.code == "limit_reached"]
        tried, admitted = Random(seed).sample(capped, min(PODS_TRIED, len(capped))), 0
        for name in tried:
            needed = {limit["name"]: limit["needed"] for limit in causes[name].details["limits"]}
            pods = _plan(cluster, groups, limits, most, needed).pods
            admitted += any(pod.name == name and pod.outcome == "placed" for pod in pods)
        yield Figure(f"limit on {label}: of {len(tried)} estimates, right", admitted)


def _plan(cluster, groups, limits, most, raised):
    """With no simulation to spare, as in a long queue."""
    policy = {
        "nodeGroups": [group | {"max": raised.get(f"node group {group['name']}", most)} for group in groups],
        "limits": [limit | {"max": raised.get(limit["name"], limit["max"])} for limit in limits],
        "simulations": 0,
        "scaleDownMoves": 0,
    }
    return plan_scale_up(cluster, ScaleOptions(policy=typed_policy(policy)))
