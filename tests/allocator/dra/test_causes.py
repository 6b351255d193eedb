import pytest

from allocator.model.cluster import Cluster
from allocator.scheduling import simulate
from tests.allocator.dra.families import NUMA, ROOT
from tests.builders import claim, counters, device, device_class, node, pod, request, resource_slice, running, where

SHARED = {"allowMultipleAllocations": True, "capacity": counters(memory="40Gi")}
TAINTED = {"taints": [{"key": "xid", "value": "79", "effect": "NoSchedule"}]}
FOUR = [device(f"gpu-{index}", productName="NVIDIA L4", root=f"r{index}", index=index) for index in range(4)]


def cause_of(devices, *requests, constraints=(), others=(), **spec):
    wanted = claim("c", *requests, constraints=constraints)
    objects = [node("a"), device_class(), resource_slice("a", devices, **spec), wanted, pod("x", claims=["c"]), *others]
    return simulate(Cluster(objects)).pods[0].cause


def share(name, amount):
    return request(name, capacity={"requests": {"memory": amount}})


@pytest.mark.parametrize(
    ("devices", "requests", "code", "message"),
    [
        (FOUR, [request(count=5)], "not_enough_free_devices", "Wants 5 GPUs. a has only 4 that match."),
        (
            FOUR,
            [request("x", 2, where("index < 3")), request("y", 2, where("index < 2")), request("z", 1)],
            "not_enough_free_devices",
            "(in requests x and y). On a each request fits alone, but together they can choose from only 3 free.",
        ),
        (FOUR, [request(count=33)], "too_many_devices", "Claim c needs at least 33 devices on a."),
        (FOUR, [request(deviceClassName="gpu")], "device_class_missing", "There is no DeviceClass gpu, which"),
        (FOUR, [request(allocationMode="Some")], "invalid_claim", "Request gpu of claim c has allocationMode 'Some'"),
        (FOUR, [request(selector="1 +")], "cel_error", "A selector of request gpu does not compile"),
        (
            FOUR,
            [request(selector=where("index > 9"))],
            "selector_matches_nothing",
            "No GPU in the cluster passes device.",
        ),
        ([device("g", TAINTED)], [request()], "device_tainted", "a has 1 free, but g has the taint xid=79:NoSchedule"),
        (
            [device("g", SHARED)],
            [share("x", "48Gi")],
            "capacity_exhausted",
            "none can give that much: the most is 40Gi",
        ),
        ([device("g", SHARED)], [share("x", "24Gi"), share("y", "24Gi")], "capacity_exhausted", "no way to pack them"),
    ],
)
def test_each_fault_has_its_own_cause(devices, requests, code, message):
    cause = cause_of(devices, *requests)
    assert cause.code == code
    assert message in cause.message


def test_a_missing_attribute_is_told_from_unequal_values():
    unequal = cause_of(FOUR, request(count=2), constraints=[{"matchAttribute": ROOT}])
    missing = cause_of(FOUR, request(count=2), constraints=[{"matchAttribute": NUMA}])
    assert unequal.message == "Wants 2 GPUs under one root. a has 4 free, 1 under each root."
    assert missing.message == f"Wants 2 GPUs under one numa. a has 4 free GPUs, but none publishes {NUMA}."


def test_the_conflict_leaves_out_what_plays_no_part():
    constraints = [{"distinctAttribute": ROOT, "requests": ["z"]}, {"matchAttribute": ROOT, "requests": ["x", "y"]}]
    cause = cause_of(FOUR, request("x"), request("y"), request("z", 2), constraints=constraints)
    assert cause.details["conflict"] == ["request x", "request y", f"matchAttribute {ROOT}"]


def test_the_funnel_counts_the_devices_left_after_each_clause():
    selector = f"{where('index > 0')} && {where('index < 3')}"
    cause = cause_of(FOUR, request(count=2, selector=selector), others=running("old", "a", "gpu-1"))
    stages = [(stage["test"], stage["devices"]) for stage in cause.details["funnels"][0]["stages"]]
    assert stages == [("published", 4), ("class", 4), ("selector", 3), ("selector", 2), ("free", 1)]
    assert cause.holders == ("default/old",)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("productname == 'NVIDIA L4'", "productName == 'NVIDIA L4'"),
        ("productName == 'nvidia l4'", "productName == 'NVIDIA L4'"),
        ("productName == 'L4'", "productName == 'NVIDIA L4'"),
        ("index == '2'", "index == 2"),
    ],
)
def test_a_near_miss_in_a_selector_is_corrected(wrong, right):
    assert cause_of(FOUR, request(selector=where(wrong))).details["correction"]["corrected"] == where(right)


def test_devices_in_an_incomplete_pool_are_not_reported_as_absent():
    cause = cause_of(FOUR, request(), pool={"resourceSliceCount": 2})
    assert cause.code == "pool_unusable"
    assert "it has 1 slice and says it has 2" in cause.message


def test_a_missing_template_is_named():
    (result,) = simulate(Cluster([node("a"), pod("x", templates=["gpu"])])).pods
    assert result.cause.message == "ResourceClaimTemplate default/gpu does not exist, or is not in the input."
