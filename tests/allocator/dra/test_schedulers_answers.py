"""Generated inputs with the answers of Kubernetes 1.36.3's allocator, its four known bugs repaired."""

from pathlib import Path

from msgspec.structs import replace

from allocator.dra import allocate
from allocator.model.base import from_plain
from allocator.model.claims import Allocation
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.readers import read_objects
from tests.answers import recorded_cases

ANSWERS = Path(__file__).with_name("scheduler-answers.jsonl.gz")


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
