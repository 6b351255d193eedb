"""Each way of miscounting devices, as a limit sees it: what is used, and what one new node like `a` adds."""

import pytest

from tests.allocator.analysis.scaling.plans import like, plan
from tests.answers import codes
from tests.builders import device, device_class, node, resource_slice
from tests.hardware import H100, NVIDIA, TAINT, gpu, gpu_slice, hami_node, mig_slices, sharing

H100S = {"driver": NVIDIA, "attribute": "productName", "value": H100}
TYPE = {"node.kubernetes.io/instance-type": "big"}


def counted(*objects, limit=H100S):
    result = plan([node("a", TYPE), device_class(NVIDIA), *objects], like("a"), [{"name": "x", "max": 99} | limit])
    return result.limits[0].used, result.node_groups[0].each.get("x", 0)


def gpus(node_name, count, **spec):
    return gpu_slice(node_name, [gpu(index) for index in range(count)], **spec)


@pytest.mark.parametrize(
    "limit",
    [
        H100S,
        H100S | {"attribute": f"{NVIDIA}/productName"},
        {"type": H100},
        {"gpu": "nvidia-h100-80gb-hbm3"},
        {"deviceClass": NVIDIA, "cel": f"device.attributes['{NVIDIA}'].productName.contains('H100')"},
    ],
)
def test_a_type_can_be_named_in_any_way(limit):
    assert counted(gpu_slice("a", [gpu(0), gpu(1), device("small", productName="NVIDIA L4")]), limit=limit) == (2, 2)


def test_devices_that_no_maximum_covers_are_listed():
    objects = [node("a"), gpu_slice("a", [gpu(0), device("small", productName="NVIDIA L4")])]
    result = plan(objects, limits=[H100S | {"max": 9}, {"type": "NVIDIA L4", "min": 1}])
    assert [(each.type, each.used, each.nodes) for each in result.uncovered] == [("NVIDIA L4", 1, 1)]


def test_a_limit_that_counts_nothing_is_pointed_out():
    assert codes(plan([node("a"), gpus("a", 1)], limits=[H100S | {"value": "H100", "max": 9}])) == [
        "limit_matches_nothing"
    ]


def test_eight_gpus_with_dynamic_mig_are_eight():
    assert counted(*mig_slices("a", 8)) == (8, 8)


def test_static_partitions_count_as_cards_or_as_instances():
    fixed = gpu_slice("a", [device(f"mig-{n}", productName=H100, parentUUID=f"GPU-{n // 3}") for n in range(6)])
    assert [counted(fixed), counted(fixed, limit=H100S | {"count": "instances"})] == [(2, 2), (6, 6)]


def test_a_shared_device_is_one():
    shared = gpu(0, {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "80Gi"}}})
    holders = [item for name in "xyz" for item in sharing(name, "gpu-0", memory="10Gi")]
    assert counted(gpu_slice("a", [shared]), *holders) == (1, 1)


def test_time_sliced_replicas_are_not_cards():
    sliced = node("a", {"nvidia.com/gpu.replicas": "4"}, **{"nvidia.com/gpu": 8})
    assert counted(sliced, limit={"gpu": "nvidia.com/gpu"}) == (2, 2)


def test_a_pool_that_many_nodes_see_counts_once_and_no_new_node_adds_to_it():
    fabric = gpu_slice("", [gpu(0), gpu(1)], name="fabric", pool={"name": "fabric"}, allNodes=True)
    assert counted(node("b"), node("c"), fabric) == (2, 0)


def test_of_a_pool_over_many_nodes_a_new_node_brings_only_the_devices_that_name_its_template():
    places = [{"nodeName": "a"}, {"nodeName": "b"}, {"nodeName": "b"}, {"allNodes": True}]
    devices = [gpu(index, place) for index, place in enumerate(places)]
    mixed = gpu_slice("", devices, name="mixed", pool={"name": "mixed"}, perDeviceNodeSelection=True)
    assert counted(node("b"), mixed) == (4, 1)


def test_cards_that_are_both_devices_and_an_extended_resource_count_once_and_say_how():
    objects = [node("a", {"nvidia.com/gpu.product": H100}, **{"nvidia.com/gpu": 2}), gpus("a", 2)]
    [use] = plan(objects, limits=[H100S | {"max": 9}]).limits
    assert (use.used, use.sources) == (2, ("dra",))


def test_moving_a_group_to_dra_keeps_it_under_gpu_total():
    label = {"cloud.google.com/gke-accelerator": "nvidia-h100-80gb"}
    objects = [node("old", label, **{"nvidia.com/gpu": 8}), node("new", label), gpus("new", 8), node("x"), gpus("x", 1)]
    [use] = plan(objects, flags=["--gpu-total=nvidia-h100-80gb:0:64"]).limits
    assert (use.used, use.sources) == (16, ("dra", "extended"))


def test_a_node_of_the_group_whose_driver_is_not_ready_counts_as_the_template():
    objects = [node("a", TYPE), gpus("a", 8), node("booting", TYPE), node("other")]
    result = plan(objects, like("a"), [H100S | {"max": 99}])
    assert (result.limits[0].used, codes(result)) == (16, ["driver_not_ready"])
    assert "booting" not in [each.node for each in result.remove]


def test_only_the_newest_generation_counts():
    assert counted(gpus("a", 4, name="old"), gpus("a", 2, pool={"generation": 2})) == (2, 2)


def test_a_pool_that_is_partly_published_counts_as_the_template():
    assert counted(gpus("a", 8), node("b", TYPE), gpus("b", 1, pool={"resourceSliceCount": 2})) == (16, 8)


def test_tainted_and_unhealthy_cards_count():
    assert counted(gpu_slice("a", [gpu(0, TAINT), gpu(1)]), hami_node("b", cards=3, health=False)) == (5, 2)


def test_every_matching_limit_is_charged_and_each_node_is_measured():
    mixed = gpu_slice("a", [gpu(0), gpu(1), device("small", productName="NVIDIA L4")])
    objects = [node("a", TYPE), mixed, node("b", TYPE), gpus("b", 1), resource_slice("b", [device("x")])]
    result = plan(objects, like("a"), [H100S | {"name": "h", "max": 9}, {"name": "all", "driver": NVIDIA, "max": 9}])
    assert ([use.used for use in result.limits], result.node_groups[0].each) == ([3, 4], {"h": 2, "all": 3})
