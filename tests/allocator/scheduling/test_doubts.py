import pytest

from allocator.model.base import to_plain
from allocator.model.claims import ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.meta import Metadata
from allocator.model.nodes import Node
from allocator.readers import read_objects
from allocator.scheduling import simulate
from tests.allocator.scheduling.shapes import run
from tests.answers import codes
from tests.builders import GPU, claim, device, device_class, manifest, node, pod, request, resource_slice, template

HARDWARE = (node("a"), device_class(), resource_slice("a", [device("gpu-0", model="x")]))
IMPLIED = Node(metadata=Metadata(name="implied"))


def with_field(item):
    plain = manifest(item)
    plain["spec"]["futureRule"] = True
    return read_objects([plain])[0]


def test_an_unknown_field_is_named_on_the_pods_that_it_concerns():
    pods = pod("user", templates=["t"]), with_field(pod("own")), pod("other")
    results = run(*HARDWARE, with_field(template("t", request())), *pods)
    assert [codes(result) for result in results.values()] == [["unknown_fields"], ["unknown_fields"], []]
    assert "ResourceClaimTemplate default/t" in results["user"].warnings[0].message
    assert "spec.futureRule" in results["own"].warnings[0].message


def test_an_unknown_field_of_a_slice_is_named_on_the_report():
    assert codes(simulate(Cluster([with_field(HARDWARE[2])]))) == ["unknown_fields"]


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ({"matchAttribute": f"{GPU}/model", "requests": ["gpu"]}, []),
        ({"matchAttribute": f"{GPU}/model", "requests": ["gpus"]}, ["invalid_constraint"]),
        ({"matchAttribute": "model"}, ["invalid_constraint"]),
    ],
)
def test_a_constraint_that_the_api_server_would_refuse_is_named(constraint, expected):
    assert codes(run(*HARDWARE, claim("c", request(), constraints=[constraint]))["c"]) == expected


@pytest.mark.parametrize(("status", "expected"), [({}, ["scheduler_bypassed"]), ({"phase": "Running"}, [])])
def test_a_pod_that_names_its_node_and_lacks_its_devices_is_named(status, expected):
    bound = pod("p", templates=["t"], nodeName="a", status=status)
    assert codes(simulate(Cluster([*HARDWARE, template("t", request()), bound]))) == expected


@pytest.mark.parametrize(
    ("others", "requests", "expected"),
    [
        ([], {"cpu": 1}, []),
        ([], {"nvidia.com/gpu": 1}, ["capacity_unknown"]),
        ([node("small", cpu=1)], {"cpu": 2}, ["capacity_unknown"]),
    ],
)
def test_relying_on_a_node_without_a_stated_capacity_is_named(others, requests, expected):
    result = run(IMPLIED, *others, pod("p", requests))["p"]
    assert (result.node, codes(result)) == ("implied", expected)


def test_node_files_that_disagree_are_named_on_the_report():
    (notice,) = simulate(Cluster(HARDWARE, {"a": NodeFacts(contradictions=("They differ.",))})).warnings
    assert (notice.code, notice.message) == (
        "node_files_disagree",
        "a has files that contradict each other. They differ.",
    )


def test_the_older_pod_goes_first_whatever_zone_its_time_is_in():
    times = {"new": "2026-01-01T10:00:01.5Z", "middle": "2026-01-01T10:00:00Z", "old": "2026-01-01T11:00:00+02:00"}
    pods = [pod(name, metadata={"creationTimestamp": time}) for name, time in times.items()]
    assert list(run(node("a"), *pods)) == ["old", "middle", "new"]


def test_a_claim_without_requests_still_lists_its_results():
    empty = ResourceClaim(metadata=Metadata(name="c"))
    assert to_plain(run(*HARDWARE, empty)["c"].claims) == {"c": {"devices": {"results": []}}}
