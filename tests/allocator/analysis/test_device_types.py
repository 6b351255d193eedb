import pytest

from allocator.analysis.device_types import Census, DeviceType
from allocator.analysis.occupancy import summarise
from allocator.model.errors import InputError
from tests.builders import GPU, device, device_class, node, resource_slice
from tests.hardware import H100, NVIDIA, TAINT, cluster_of, gpu, gpu_slice, hami_node, mig_slices, sharing

H100S = DeviceType(driver=NVIDIA, attribute="productName", value=H100)


def totals(*objects):
    return {usage.type: usage.total for usage in summarise(cluster_of(*objects)).types}


def count(device_type, *objects):
    census = Census(cluster_of(*objects))
    return census.count(device_type, census.node("a").local)


def test_known_drivers_are_named_by_model_and_others_by_their_type_attribute():
    assert totals(
        gpu_slice("a", [gpu(0)]),
        resource_slice("a", [device("x", type="alveo"), device("y")], driver="fpga.example.org"),
    ) == {H100: 1, "fpga.example.org alveo": 1, "fpga.example.org": 1}


@pytest.mark.parametrize("published", ["productName", f"{NVIDIA}/productName"])
@pytest.mark.parametrize("asked", ["productName", f"{NVIDIA}/productName"])
def test_an_attribute_is_found_with_or_without_its_domain(published, asked):
    devices = [device("x", **{published: H100}), device("y", **{published: "L4"})]
    assert count(DeviceType(driver=NVIDIA, attribute=asked, value=H100), gpu_slice("a", devices)) == 1


def test_a_type_can_be_a_class_an_expression_or_a_default_name():
    slices = [gpu_slice("a", [gpu(0, fast=True), gpu(1, fast=False), gpu(2)]), resource_slice("a", [device("x")])]
    assert count(DeviceType(device_class=NVIDIA), *slices) == 3
    assert count(DeviceType(cel=f"device.attributes['{NVIDIA}'].fast"), *slices) == 1
    assert count(DeviceType(type=GPU), *slices) == 1


@pytest.mark.parametrize(
    ("wrong", "message"), [(DeviceType(device_class="nope"), "no DeviceClass nope"), (DeviceType(cel="1 +"), "cel")]
)
def test_a_type_that_cannot_be_used_is_refused(wrong, message):
    with pytest.raises(InputError, match=message):
        count(wrong)


def test_eight_gpus_with_dynamic_mig_are_eight():
    assert totals(*mig_slices("a", 8)) == {H100: 8}
    assert count(H100S, *mig_slices("a", 8)) == 8


def test_a_counter_set_over_several_cards_is_not_another_card():
    def draws(*names):
        return {"consumesCounters": [{"counterSet": name, "counters": {"n": {"value": 1}}} for name in names]}

    sets = [{"name": name, "counters": {"n": {"value": 2}}} for name in ("power", "card-0", "card-1")]
    devices = [gpu(index, draws("power", f"card-{index}")) for index in range(2)]
    assert totals(gpu_slice("a", devices, sharedCounters=sets)) == {H100: 2}


def test_static_partitions_count_by_parent_or_as_instances():
    fixed = gpu_slice("a", [device(f"mig-{n}", productName=H100, parentUUID=f"GPU-{n // 3}") for n in range(6)])
    assert count(H100S, fixed) == 2
    assert count(DeviceType(driver=NVIDIA, count="instances"), fixed) == 6


def test_a_card_listed_for_containers_and_for_passthrough_is_one():
    assert totals(gpu_slice("a", [gpu(0), device("vfio-0", productName=H100, uuid="GPU-0")])) == {H100: 1}


def test_a_shared_device_is_one_whatever_its_consumers():
    shared = gpu(0, {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "80Gi"}}})
    holders = [item for name in "xyz" for item in sharing(name, "gpu-0", memory="10Gi")]
    assert totals(gpu_slice("a", [shared]), *holders) == {H100: 1}


@pytest.mark.parametrize("labels", [{"nvidia.com/gpu.replicas": "4"}, {"nvidia.com/gpu.count": "2"}])
def test_time_sliced_replicas_are_not_cards(labels):
    assert totals(node("a", labels, **{"nvidia.com/gpu": 8})) == {"nvidia.com/gpu": 2}


def test_a_pool_that_every_node_sees_counts_once_and_for_no_node():
    pool = resource_slice("", [device("x"), device("y")], name="fabric", pool={"name": "fabric"}, allNodes=True)
    fleet = summarise(cluster_of(node("b"), node("c"), pool))
    assert [usage.total for usage in fleet.types] == [usage.total for usage in fleet.shared] == [2]
    assert not any(summary.types for summary in fleet.nodes.values())


def test_a_device_that_names_its_node_belongs_to_it():
    devices = [device("x", {"nodeName": "a"}), device("y", {"nodeName": "b"}), device("z", {"allNodes": True})]
    pool = resource_slice("", devices, name="mixed", pool={"name": "mixed"}, perDeviceNodeSelection=True)
    fleet = summarise(cluster_of(node("b"), pool))
    assert [fleet.nodes[name].types[0].total for name in "ab"] == [1, 1]
    assert (fleet.shared[0].total, fleet.types[0].total) == (1, 3)


def test_cards_offered_both_ways_count_once_and_say_by_which():
    [usage] = summarise(cluster_of(node("a", **{"nvidia.com/gpu": 2}), gpu_slice("a", [gpu(0), gpu(1)]))).types
    assert (usage.total, usage.sources) == (2, ("dra",))


def test_an_extended_resource_that_a_class_serves_is_its_devices():
    served = device_class(GPU, extendedResourceName="acme.io/gpu")
    assert totals(node("a", **{"acme.io/gpu": 1}), served, resource_slice("a", [device("x")])) == {GPU: 1}


def test_one_model_adds_up_over_a_driver_a_device_plugin_and_hami():
    plugin = node("b", {"nvidia.com/gpu.product": H100.replace(" ", "-")}, **{"nvidia.com/gpu": 4})
    cluster = cluster_of(plugin, hami_node("c", cards=2), gpu_slice("a", [gpu(0)]))
    [usage] = summarise(cluster).types
    assert (usage.type, usage.total, usage.sources) == (H100, 7, ("dra", "extended", "hami"))
    census = Census(cluster)
    assert [census.count(H100S, census.node(name).local) for name in "abc"] == [1, 4, 2]


def test_a_node_counts_as_its_template_until_its_pools_are_complete():
    census = Census(
        cluster_of(
            *map(node, ("booting", "partly", "smaller")),
            gpu_slice("a", [gpu(index) for index in range(8)]),
            gpu_slice("partly", [gpu(0)], pool={"resourceSliceCount": 2}),
            gpu_slice("smaller", [gpu(0)]),
        )
    )
    expected = [census.expected(census.node(name), census.node("a")) for name in ("booting", "partly", "smaller")]
    assert [census.count(H100S, hardware) for hardware in expected] == [8, 8, 1]


def test_a_node_counts_as_its_template_until_its_device_plugin_reports():
    census = Census(cluster_of(node("model", **{"nvidia.com/gpu": 4})))
    assert census.count(DeviceType(type="nvidia.com/gpu"), census.expected(census.node("a"), census.node("model"))) == 4


def test_only_the_newest_generation_counts():
    stale = gpu_slice("a", [gpu(index) for index in range(4)], name="old")
    assert totals(stale, gpu_slice("a", [gpu(0), gpu(1)], pool={"generation": 2})) == {H100: 2}


def test_tainted_and_unhealthy_cards_count():
    assert count(H100S, gpu_slice("a", [gpu(0, TAINT), gpu(1)])) == 2
    assert count(H100S, hami_node("a", cards=3, health=False)) == 3


def test_every_matching_type_is_charged_on_a_mixed_node():
    mixed = gpu_slice("a", [gpu(0), gpu(1), device("small", productName="NVIDIA L4")])
    assert [count(wanted, mixed) for wanted in (H100S, DeviceType(driver=NVIDIA))] == [2, 3]


def test_a_cpu_driver_gives_cpus_in_either_mode():
    grouped = device("numa0", {"allowMultipleAllocations": True, "capacity": {"dra.cpu/cpu": {"value": 24}}})
    single = resource_slice("b", [device("cpu0"), device("cpu1")], driver="dra.cpu")
    assert totals(node("b"), single, resource_slice("a", [grouped], driver="dra.cpu")) == {"CPU": 26}
