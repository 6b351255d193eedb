import pytest

from allocator.dra import DeviceResource
from allocator.dra.ordering import parse_ordering
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.scheduling import Options, simulate
from tests.builders import GPU, device, node, resource_slice
from tests.hardware import annotated, many_slices, mig_slices


def tried(order, *slices):
    devices = DeviceResource(Cluster([node("a"), *slices]), FeatureGates(), ordering=parse_ordering(order))
    return [view.device.name for pool in devices.inventory("a") for piece in pool.slices for view in piece.devices]


def sized(name, **capacity):
    return device(name, {"capacity": {key: {"value": value} for key, value in capacity.items()}})


def one_each(*names, pool="a", **fields):
    reference = {"name": pool, "resourceSliceCount": len(names)}
    return [resource_slice("a", [device(name, fields)], name=name, pool=reference) for name in names]


@pytest.mark.parametrize(
    ("kind", "rising"),
    [
        ("int", [-3, 2, 10]),
        ("bool", [False, True]),
        ("version", ["1.9.0", "1.10.0-rc.2", "1.10.0-rc.10", "1.10.0"]),
        ("string", ["900Mi", "1G", "1Gi", "12Gi"]),
        ("string", ["rack-2", "rack-10", "row-1"]),
        ("ints", [[1, 2], [1, 10], [2]]),
    ],
)
def test_attributes_compare_by_value_and_devices_without_one_come_last(kind, rising):
    devices = [{"name": f"d{i}", "attributes": {"x": {kind: value}}} for i, value in enumerate(rising)]
    item, names = resource_slice("a", [device("none"), *devices[1:], devices[0]]), [each["name"] for each in devices]
    assert tried("attribute:x", item) == [*names, "none"]
    assert tried(f"attribute:-{GPU}/x", item) == [*reversed(names), "none"]


def test_later_attributes_break_ties_across_slices_and_capacities_count_too():
    def gpu(name, numa, memory):
        return sized(name, memory=memory) | {"attributes": {"dra.net/numaNode": {"int": numa}}}

    pool = {"resourceSliceCount": 2}
    first = resource_slice("a", [gpu("w", 1, "1Gi"), gpu("x", 0, "1Gi")], name="s1", pool=pool)
    second = resource_slice("a", [gpu("y", 1, "1024Mi"), gpu("z", 0, "2Gi")], name="s2", pool=pool)
    assert tried("attribute: numaNode, -memory", first, second) == ["z", "x", "w", "y"]


def test_a_whole_card_is_larger_than_a_partition_that_lists_more_kinds_of_capacity():
    devices = [sized("whole", memory="80Gi"), sized("half", memory="40Gi", decoders=3, multiprocessors=60)]
    assert tried("smallest-fit", resource_slice("a", [*devices, sized("small", memory="24G")])) == [
        "small",
        "half",
        "whole",
    ]


def test_without_capacities_the_counters_drawn_decide():
    profiles = [name.split("-")[3] if "mig" in name else "whole" for name in tried("smallest-fit", *mig_slices("a", 2))]
    assert profiles == ["1g"] * 14 + ["2g"] * 6 + ["3g"] * 4 + ["4g"] * 2 + ["whole"] * 2


def test_sorting_devices_leaves_pools_in_the_schedulers_order():
    large = resource_slice("a", [sized("large", memory=8)], name="s1", pool={"name": "p1"})
    small = resource_slice("a", [sized("small", memory=1)], name="s2", pool={"name": "p2"})
    assert tried("smallest-fit", small, large) == ["large", "small"]


def test_ranks_come_from_annotations_and_the_runs_override_them():
    x, y, z = one_each("x", "y", "z")
    slices = [annotated(x, {"dra-web/rank": "-1"}), y, annotated(z, {"dra-web/rank": "10"}), *one_each("w", pool="b")]
    assert tried("kubernetes", *slices) == list("xyzw")
    assert tried("rank", *slices) == list("zyxw")
    assert tried(f"rank:x=11,{GPU}/b=1", *slices) == list("wxzy")
    annotated(slices[3], {"dra-web/pool-rank": "1"})
    assert tried("rank", *slices) == list("wzyx")


def test_a_pool_with_binding_conditions_stays_last_whatever_its_rank():
    slices = [*one_each("x", bindingConditions=["ready"]), *one_each("y", pool="b")]
    assert tried(f"rank:{GPU}/a=9", *slices) == ["y", "x"]


def test_a_shuffle_follows_its_seed_and_keeps_the_order_within_slices():
    slices = many_slices(6)
    orders = [tried(f"shuffled:{seed}", *slices) for seed in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]
    assert [name.split("-")[1] for name in orders[2]] == [str(index) for index in range(128)] * 6


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("largest", "unknown ordering 'largest'"),
        ("attribute", "name from 1 to 32"),
        ("attribute:memroy", "no device has an attribute or capacity called 'memroy'"),
        ("best-fit:3", "takes nothing"),
        ("shuffled:x", "expected a whole number"),
        ("rank:x", "the rank of 'x'"),
        ("rank:y=1", "no slice or DRIVER/POOL called 'y'"),
        ("rank", r"ResourceSlice x: metadata.annotations\[dra-web/rank\]"),
        ("rank:" + "x=1," * 3000, "longer than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_ordering_is_refused(order, message):
    cluster = Cluster([node("a"), annotated(*one_each("x"), {"dra-web/rank": "high"})])
    with pytest.raises(InputError, match=message):
        simulate(cluster, Options(order=order))


@pytest.mark.parametrize(("version", "is_old"), [("v1.35.4-gke.1", True), ("v1.36.0", False), ("", False)])
def test_a_report_says_when_nodes_predate_the_sorted_order(version, is_old):
    old = from_plain({"metadata": {"name": "a"}, "status": {"nodeInfo": {"kubeletVersion": version}}}, Node)
    warnings = simulate(Cluster([old, *one_each("x")])).warnings
    assert [warning.code for warning in warnings] == ["slice_order_random"] * is_old
