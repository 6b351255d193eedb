import pytest

from allocator.cpu import AssignmentRequest, AssignmentResult, PolicyChoice, assign_cpus
from allocator.model.base import from_json, to_json
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from tests import builders
from tests.allocator.cpu.machines import facts, guaranteed, machine, running

CLUSTER = Cluster(
    [builders.node("n1"), builders.node("bare"), builders.node("unknown"), running("old", 2), guaranteed("new", 4)],
    {"n1": facts(on=machine(2, 8, cores_per_l3=4)), "bare": NodeFacts(machine=machine())},
)


def assign(node="n1", **fields):
    return assign_cpus(CLUSTER, AssignmentRequest(node, **fields)).assignments


def test_a_count_is_pinned_step_by_step_from_the_current_pinning():
    (only,) = assign(count=20)
    assert [(step.what, step.cpus) for step in only.steps] == [("whole NUMA node 1", "16-31"), ("cores 4 and 6", "4-7")]
    assert only.pods[0].message == "main: whole NUMA node 1, then cores 4 and 6"
    assert (only.before.inferred, [notice.code for notice in only.warnings]) == (True, ["pinning_inferred"])


def test_an_empty_machine_keeps_only_its_reservation():
    (only,) = assign(count=2, start="empty")
    assert (only.before.containers, only.footprint.cpus) == ((), "2-3")


def test_two_option_sets_are_compared_by_what_they_use():
    plain, cached = assign(count=7, choices=(PolicyChoice(), PolicyChoice(("prefer-align-cpus-by-uncorecache",))))
    assert (plain.footprint.l3_caches, cached.footprint.l3_caches) == ((0, 1), (1,))
    assert (cached.footprint.numa_nodes, cached.footprint.whole_cores, cached.footprint.split_cores) == ((0,), 3, 1)


def test_pods_go_in_order_and_a_rejected_one_leaves_no_steps():
    pods = (guaranteed("wide", 18), builders.pod("shared"))
    (only,) = assign(pod_keys=("default/new",), pods=pods, choices=(PolicyChoice(topology_policy="single-numa-node"),))
    assert [(pod.outcome, pod.code) for pod in only.pods] == [
        ("placed", ""),
        ("rejected", "topology_affinity"),
        ("placed", ""),
    ]
    assert (only.outcome, {step.pod for step in only.steps}) == ("rejected", {"default/new"})


def test_a_running_pod_is_pinned_anew_rather_than_twice():
    (only,) = assign(pod_keys=("default/old",))
    assert (only.before.containers, only.footprint.cpus) == ((), "2-3")


def test_options_that_kubelet_refuses_are_an_outcome():
    (only,) = assign(count=2, choices=(PolicyChoice(("full-pcpus-only", "distribute-cpus-across-cores")),))
    assert (only.outcome, only.pods) == ("refused", ())
    assert "cannot be used together" in only.before.problem


def test_a_node_without_settings_is_tried_with_the_static_policy():
    (only,) = assign("bare", count=2)
    assert (only.choice.reserved_cpus, only.footprint.cpus) == ("0", "2-3")
    assert [notice.code for notice in only.warnings] == ["static_policy_assumed"]


def test_the_request_and_result_survive_storage_and_progress_reaches_the_end():
    request, seen = AssignmentRequest("n1", pods=(guaranteed("a", 3),), choices=(PolicyChoice(), PolicyChoice(()))), []
    result = assign_cpus(CLUSTER, from_json(to_json(request), AssignmentRequest), lambda *at: seen.append(at))
    assert from_json(to_json(result), AssignmentResult) == result
    assert seen == [(1, 2), (2, 2)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"node": "absent", "count": 1}, "no node 'absent'"),
        ({"node": "unknown", "count": 1}, "lscpu -p"),
        ({}, "either a number of CPUs or some pods"),
        ({"count": -1}, "between 1 and 8192"),
        ({"pod_keys": ("default/absent",)}, "no pod 'default/absent'"),
        ({"pod_keys": ("default/new",) * 2}, "given twice"),
        ({"pod_keys": ("default/new",) * 257}, "limit of 256"),
        ({"count": 1, "choices": (PolicyChoice(),) * 3}, "between 1 and 2 sets"),
        ({"count": 1, "choices": (PolicyChoice(("fast",)),)}, "'fast' is not one of"),
        ({"count": 1, "choices": (PolicyChoice(reserved_cpus="x"),)}, "reservedCpus: 'x' is not a CPU id"),
    ],
)
def test_a_bad_request_names_its_fault(fields, message):
    with pytest.raises(InputError, match=message):
        assign(**fields)
