from random import Random

import pytest

from allocator.dra import allocate
from allocator.dra.ordering import parse_ordering
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.scheduling import Options, simulate
from tests.allocator.analysis.ordering import arrivals
from tests.allocator.dra.exhaustive import World
from tests.allocator.dra.families import NODE
from tests.allocator.dra.small_cases import small_case
from tests.allocator.dra.test_search import picks_of
from tests.builders import GPU, claim, device, device_class, node, request, resource_slice, running
from tests.hardware import NVIDIA, mig_slices, sharing


def takes(wanted, *objects, order="best-fit"):
    cluster = Cluster([node("a"), device_class(), device_class(NVIDIA), claim("c", wanted), *objects])
    verdict = allocate(cluster, "a", ["default/c"], FeatureGates(), ordering=parse_ordering(order))
    return [name for _, _, name in picks_of(verdict)]


def cpus(*busy):
    """Two sockets of four cores, which the kernel numbers from 0 in each. Siblings are 8 apart."""
    devices = [device(str(i), socketID=i % 8 // 4, numaNodeID=i % 8 // 4, coreID=i % 4) for i in range(16)]
    return [resource_slice("a", devices), *(running("job", "a", *map(str, busy)) if busy else ())]


@pytest.mark.parametrize(
    ("count", "busy", "expected"),
    [
        (4, (), {0, 8, 1, 9}),
        (1, (0, 8, 1, 9, 5), {13}),
        (2, (5,), {4, 12}),
        (3, (5,), {4, 12, 13}),
        (8, (1,), {4, 5, 6, 7, 12, 13, 14, 15}),
        (10, (0, 8), {4, 5, 6, 7, 12, 13, 14, 15, 1, 9}),
    ],
)
def test_cores_and_numa_nodes_stay_whole(count, busy, expected):
    assert set(map(int, takes(request(count=count), *cpus(*busy)))) == expected


def profile(name, count=1):
    return request(
        count=count, selector=f"device.attributes['{NVIDIA}'].?profile.orValue('') == '{name}'", deviceClassName=NVIDIA
    )


def test_partitions_fill_a_card_in_use_before_they_open_another():
    node_objects = [*mig_slices("a", 3), *running("job", "a", "gpu-1-mig-1g-2", driver=NVIDIA)]
    assert takes(profile("1g"), *node_objects) == ["gpu-1-mig-1g-3"]
    assert {name[:5] for name in takes(profile("1g", 6), *node_objects)} == {"gpu-1"}


def test_a_partition_goes_where_it_displaces_the_least():
    assert takes(profile("3g"), *mig_slices("a", 1)) == ["gpu-0-mig-3g-4"]


def test_a_share_goes_to_the_fullest_device_that_has_room():
    fields = {"allowMultipleAllocations": True, "capacity": {"memory": {"value": 10}}}
    shares = [each for name, used in (("x", 2), ("y", 9), ("z", 6)) for each in sharing(name, name, GPU, memory=used)]
    devices = resource_slice("a", [device(name, fields) for name in "wxyz"])
    assert takes(request(capacity={"requests": {"memory": 3}}), devices, *shares) == ["z"]


def test_it_changes_only_the_devices_and_they_are_always_valid():
    changed = 0
    for seed in range(400):
        cluster, claims, _ = small_case(Random(seed))
        usual = allocate(cluster, NODE, claims, FeatureGates())
        best = allocate(cluster, NODE, claims, FeatureGates(), ordering=parse_ordering("best-fit"))
        assert best.cause == usual.cause, seed
        assert [pick[:2] for pick in picks_of(best)] == [pick[:2] for pick in picks_of(usual)], seed
        assert best.cause or World(cluster, claims).is_valid(picks_of(best)), seed
        changed += picks_of(best) != picks_of(usual)
    assert changed > 20


@pytest.mark.parametrize("make", [arrivals.mixed_sizes, arrivals.mig])
def test_it_places_more_pods_than_kubernetes_and_never_more_than_the_optimum(make):
    def placed(workload, order):
        return sum(pod.outcome == "placed" for pod in simulate(workload.cluster, Options(order=order)).pods)

    workloads = [make(Random(seed), 1, 8) for seed in range(20)]
    best = [placed(workload, "best-fit") for workload in workloads]
    assert all(count <= workload.optimum for count, workload in zip(best, workloads, strict=True))
    assert sum(best) > sum(placed(workload, "kubernetes") for workload in workloads)
