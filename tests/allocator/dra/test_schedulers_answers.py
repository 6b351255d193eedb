"""Generated inputs with the answers of Kubernetes 1.36.3's allocator, its four known bugs repaired."""

from pathlib import Path

from msgspec.structs import replace

from allocator.analysis.fixes import simulate
from allocator.dra import allocate
from allocator.model.base import from_plain
from allocator.model.claims import Allocation
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.readers import read_objects
from allocator.scheduling import Options
from tests.answers import recorded_cases
from tests.builders import pod

ANSWERS = Path(__file__).with_name("scheduler-answers.jsonl.gz")
SPECIFIC_CAUSES = {
    "selector_matches_nothing",
    "pool_unusable",
    "not_enough_free_devices",
    "device_tainted",
    "counters_exhausted",
    "capacity_exhausted",
    "constraint_unsatisfiable",
}


def refused_cases():
    for case in recorded_cases(ANSWERS):
        if case["expect"]["outcome"] == "unschedulable":
            objects = (
                each for each in read_objects(case["objects"]) if each.KIND != "Node" or each.name == case["node"]
            )
            yield Cluster(objects), case["claims"], Options(FeatureGates.from_names(case["featureGates"]))


def result_of(cluster, claims, *options):
    """Of the default run, for a pod with these claims."""
    asking = pod("asking", claims=[cluster.claims[key].name for key in claims], priority=1)
    return simulate(cluster.changed(put=[asking]), *options).pods[0]


def comparable(allocation):
    results = [replace(result, share_id=None) for result in allocation.devices.results]
    return results, allocation.devices.config, allocation.node_selector


def test_allocations_and_refusals_are_those_of_kubernetes():
    for case in recorded_cases(ANSWERS):
        cluster, gates = Cluster(read_objects(case["objects"])), FeatureGates.from_names(case["featureGates"])
        verdict = allocate(cluster, case["node"], case["claims"], gates, explained=True)
        expected = from_plain(case["expect"].get("allocations") or [], list[Allocation])
        assert verdict.outcome == case["expect"]["outcome"], case["id"]
        assert list(map(comparable, verdict.allocations)) == list(map(comparable, expected)), case["id"]
        assert verdict.cause is None or verdict.cause.sentence(case["node"]).endswith("."), case["id"]


def test_every_refusal_has_a_specific_cause():
    assert {result_of(*case).cause.code for case in refused_cases()} == SPECIFIC_CAUSES
