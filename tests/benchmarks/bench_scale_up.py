"""A scale-up plan against a simulation of the same input: 2,000 pending pods, 10 node groups, 1,000 nodes."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from allocator import simulate
from allocator.analysis.scaling import ScaleOptions, plan_scale_up, typed_policy
from allocator.readers import assemble, collector_paused, read_objects
from tests.benchmarks.generator import generate
from tests.benchmarks.generator.cluster import INSTANCE_TYPE
from tests.benchmarks.measuring import Figure, cpu_seconds, run_command


def policy_for(items):
    """Two groups for each type of machine, and limits of every kind, of which those on GPUs bind in a full cluster."""
    by_type = {}
    for item in items:
        if item["kind"] == "Node":
            by_type.setdefault(item["metadata"]["labels"][INSTANCE_TYPE], []).append(item["metadata"]["name"])
    return {
        "nodeGroups": [
            {"name": f"{kind}-{side}", "like": names[place], "max": 60}
            for kind, names in by_type.items()
            for side, place in (("east", 0), ("west", -1))
        ],
        "limits": [
            {
                "name": "h100",
                "driver": "gpu.nvidia.com",
                "attribute": "productName",
                "value": "NVIDIA H100 80GB HBM3",
                "max": 3400,
            },
            {"name": "gpus", "driver": "gpu.nvidia.com", "min": 100, "max": 6000},
        ],
        "flags": ["--cores-total=0:320000", "--memory-total=0:6400000", "--max-nodes-total=1500"],
    }


def run(seed):
    for fill in (0.6, 0.92):
        items = generate(1000, 2000, fill, seed)
        policy, label = policy_for(items), f"{fill:.0%} full"
        with TemporaryDirectory() as folder:
            cluster_file, policy_file = Path(folder, "cluster.json"), Path(folder, "policy.json")
            cluster_file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
            policy_file.write_text(json.dumps(policy))
            simulation = run_command("simulate", cluster_file, "-o", "json")
            planning = run_command("scale-up", cluster_file, "--policy", policy_file, "-o", "json")
        plan = json.loads(planning.output)
        yield Figure(f"{label}: nodes added", sum(plan["add"].values()))
        yield Figure(f"{label}: more pods placed", plan["placed"] - plan["placedBefore"])
        yield Figure(f"{label}: dra-web scale-up", planning.cpu_seconds, "s")
        yield Figure(
            f"{label}: against dra-web simulate", planning.cpu_seconds / simulation.cpu_seconds, "x", at_most=3
        )
        yield Figure(f"{label}: the same in the library, files read", _library_ratio(items, policy), "x", at_most=3)


def _library_ratio(items, policy):
    cluster, options = assemble(read_objects(items)), ScaleOptions(policy=typed_policy(policy))
    with collector_paused():
        rounds = [(_cold(simulate, cluster), _cold(plan_scale_up, cluster, options)) for _ in range(2)]
    simulating, planning = map(min, zip(*rounds, strict=True))
    return planning / simulating


def _cold(function, cluster, *arguments):
    """Nothing is remembered from another run."""
    cluster.memo.clear()
    return cpu_seconds(lambda: function(cluster, *arguments))
