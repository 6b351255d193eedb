from random import Random

import pytest

from allocator.analysis.ordering.comparison import CompareOptions, compare, run_trial
from allocator.analysis.ordering.trace import trace_claim
from allocator.dra import allocate
from allocator.dra.ordering import parse_ordering
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from tests.allocator.dra.families import NODE
from tests.allocator.dra.small_cases import small_case
from tests.builders import (
    GPU,
    claim,
    counters,
    device,
    device_class,
    node,
    pod,
    request,
    resource_slice,
    running,
    template,
    where,
)
from tests.hardware import NVIDIA, TAINT, mig_slices


def trace(devices, *requests, order="kubernetes", constraints=(), others=()):
    cluster = Cluster([node("a"), device_class(), resource_slice("a", devices), *others])
    found = trace_claim(cluster, "a", claim("c", *requests, constraints=constraints).spec, parse_ordering(order))
    return {name: mark.why for (_, _, name), mark in found.marks.items()}, found.failure


def test_each_device_before_the_one_taken_says_why_it_was_passed_over():
    devices = [
        device("small", size=1),
        device("sick", TAINT, size=2),
        *(device(name, size=2) for name in ("held", "good", "spare")),
    ]
    nics = resource_slice("a", [device("nic")], driver="dra.net")
    marks, failure = trace(devices, request(selector=where("size > 1")), others=[nics, *running("job", "a", "held")])
    assert marks == {"small": f"fails {where('size > 1')}", "sick": "tainted", "held": "allocated", "good": "for gpu"}
    assert not failure


def test_a_dead_end_is_told_from_a_broken_constraint():
    devices = [device(name, numa=numa) for name, numa in zip("wxyz", (0, 1, 2, 1), strict=True)]
    marks, _ = trace(devices, request(count=2), constraints=[{"matchAttribute": f"{GPU}/numa"}])
    assert marks == {
        "w": "leaves no way to meet the rest of the claim",
        "x": "for gpu",
        "y": "breaks a constraint",
        "z": "for gpu",
    }


def test_a_claim_that_does_not_fit_passes_over_everything():
    marks, failure = trace([device("x"), device("y")], request(count=2), others=running("job", "a", "x"))
    assert (marks, "1" in failure) == ({"x": "allocated", "y": "suits, but the request cannot be met"}, True)


@pytest.mark.parametrize("order", ["kubernetes", "attribute:-root", "best-fit"])
def test_a_trace_takes_what_the_allocator_takes(order):
    for seed in range(150):
        cluster, (key, *_), _ = small_case(Random(seed))
        verdict = allocate(cluster, NODE, [key], FeatureGates(), ordering=parse_ordering(order))
        found = trace_claim(cluster, NODE, cluster.claims[key].spec, parse_ordering(order))
        taken = {result.device for each in verdict.allocations for result in each.devices.results}
        assert (set(found.taken), bool(found.failure)) == (taken, bool(verdict.cause)), seed


def mixed_sizes():
    sizes = {"large": 40, "small": 10, "idle": 10}
    devices = [device(name, {"capacity": counters(memory=size)}, numa=name == "idle") for name, size in sizes.items()]
    for index, each in enumerate(devices):
        each["attributes"] = {"numaNode": {"int": index // 2}}
    templates = [template("any"), template("big", request(capacity={"requests": {"memory": 20}}))]
    pods = [pod("first", templates=["any"]), pod("second", templates=["big"])]
    return Cluster([node("a"), device_class(), resource_slice("a", devices), *templates, *pods])


def test_a_comparison_counts_pods_waste_what_is_left_and_effort():
    calls = []
    options = CompareOptions(orderings=("kubernetes", "smallest-fit", "kubernetes"))
    trials = compare(mixed_sizes(), options, lambda *call: calls.append(call)).trials
    assert [(each.placed, each.unplaced) for each in trials] == [(1, ("default/second",)), (2, ())]
    measures = [each.measures for each in trials]
    assert [(m.wasted, m.whole_cards, m.whole_numa_nodes, m.devices_examined) for m in measures] == [
        (0.75, 2, 1, 1),
        (0, 1, 1, 4),
    ]
    assert (calls == sorted(calls), calls[-1]) == (True, (4, 4))


def test_a_trial_alone_gives_what_it_gives_in_a_comparison():
    cluster, options = mixed_sizes(), CompareOptions(scoring="most-allocated")
    alone = [run_trial(cluster, part) for part in reversed(options.trials())]
    assert tuple(reversed(alone)) == compare(cluster, options).trials


def test_part_of_a_card_that_no_partition_reaches_is_stranded():
    selector = f"device.attributes['{NVIDIA}'].?profile.orValue('') == '1g'"
    asked = template("t", request(count=7, selector=selector, deviceClassName=NVIDIA))
    cluster = Cluster([node("a"), device_class(NVIDIA), *mig_slices("a", 2), asked, pod("p", templates=["t"])])
    trials = compare(cluster, CompareOptions(orderings=("kubernetes", "best-fit"))).trials
    assert [(each.measures.stranded, each.measures.whole_cards) for each in trials] == [(1 / 8, 1)] * 2
