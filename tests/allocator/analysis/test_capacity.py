import random
from collections import Counter

import pytest
from msgspec.structs import replace

from allocator.analysis.capacity import CapacityOptions, capacity
from allocator.analysis.capacity.values import MOST_ON_A_NODE
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.readers import assemble
from allocator.scheduling import Options, Scheduler, simulate
from tests import builders as b
from tests.allocator.analysis.worlds import shape, world
from tests.allocator.sharing import hami
from tests.hardware import machine


def gpus(name, count, **fields):
    return [b.node(name, **fields), b.resource_slice(name, [b.device(f"gpu-{n}") for n in range(count)])]


def count(*objects, pod="p", facts=None, **options):
    cluster = Cluster([b.device_class(), b.template("gpu"), *objects], facts)
    return capacity(cluster, CapacityOptions(pod=pod, **options))


@pytest.mark.parametrize("seed", range(250))
def test_capacity_equals_what_placing_copies_one_by_one_achieves(seed):
    rng = random.Random(f"shape {seed}")
    pod, scoring = b.pod("p", **shape(rng)), rng.choice(["least-allocated", "most-allocated"])
    cluster = world(seed, pending=2).changed(put=[pod])
    scheduler, placed = Scheduler(cluster, Options(scoring=scoring)), Counter()
    while node := scheduler.place(replace(pod, metadata=replace(pod.metadata, name=f"copy-{placed.total()}"))):
        placed[node] += 1
    result = capacity(cluster, CapacityOptions(scoring=scoring, pod="default/p"))
    assert (result.count, result.nodes) == (placed.total(), placed)
    assert (
        sorted(node for limit in result.limits for node in limit.nodes) == sorted(cluster.nodes)
        or result.limits[0].code == "cel_error"
    )


def test_it_adds_up_by_rack_and_says_what_runs_out_on_each_node():
    result = count(
        *gpus("a", 4, labels={"example.com/rack": "1"}),
        *gpus("b", 4, labels={"example.com/rack": "1"}, cpu=5),
        *gpus("c", 1),
        b.pod("p", {"cpu": 2}, templates=["gpu"]),
    )
    assert (result.count, result.nodes) == (7, {"a": 4, "b": 2, "c": 1})
    assert (result.by, result.domains) == ("example.com/rack", {"1": 6, "": 1})
    assert [(limit.resource, limit.nodes, limit.message) for limit in result.limits] == [
        ("gpu", ("a", "c"), "Wants 1 GPU. a has 4 matching, but none is free."),
        ("cpu", ("b",), "Wants 2 cpu. b has 1 free."),
    ]


@pytest.mark.parametrize("objects", [[], [hami.quota(gpumem=10**6)]])
def test_what_stops_the_next_is_worded_as_a_pending_pods_cause_with_each_card(objects):
    pods = [hami.pod(name, hami.gpu(memory=30000)) for name in "pqr"]
    (limit,) = count(hami.gpu_node(), *pods, *objects).limits
    assert "card 1 " in limit.message
    assert limit.message == simulate(Cluster([hami.gpu_node(), *pods, *objects])).pods[-1].cause.message


def test_pending_pods_are_left_aside_even_if_nominated():
    nominee = b.pod("other", {"cpu": 60}, status={"nominatedNodeName": "a"})
    assert count(b.node("a"), nominee, b.pod("p", {"cpu": 16})).count == 4


def test_copies_of_a_running_pod_get_claims_of_their_own():
    result = count(*gpus("a", 4), *gpus("b", 2), *b.running("p", "a", "gpu-0"))
    assert (result.nodes, [each.code for each in result.warnings]) == ({"a": 3, "b": 2}, ["claim_copied"])


@pytest.mark.parametrize(("others", "share_claims"), [([b.pod("twin", claims=["p"])], False), ([], True)])
def test_a_shared_claim_stays_shared_and_ties_the_copies_to_its_node(others, share_claims):
    objects = [*gpus("a", 4, pods=10), *gpus("b", 2), *b.running("p", "a", "gpu-0"), *others]
    result = count(*objects, share_claims=share_claims)
    assert (result.nodes, [each.code for each in result.warnings]) == ({"a": 9}, ["claim_shared"])


def test_devices_that_every_node_reaches_are_counted_once():
    pool = b.resource_slice("", [b.device(f"gpu-{n}") for n in range(5)], allNodes=True, pool={"name": "fabric"})
    assert count(b.node("a"), b.node("b"), pool, b.pod("p", templates=["gpu"])).count == 5


def test_a_pod_that_nothing_limits_is_counted_up_to_a_stated_bound():
    cluster = assemble([b.resource_slice("a", [b.device("gpu-0")]), b.pod("p")])
    result = capacity(cluster, CapacityOptions(pod="p"))
    assert (result.count, result.at_least, result.headline[:14]) == (MOST_ON_A_NODE, True, "At least 1,000")


def test_a_rejection_ends_the_count_and_steering_is_counted_too():
    settings = KubeletSettings("static", {}, "single-numa-node", reserved_system_cpus="0,8")
    pod = b.pod("p", containers=[{"name": "main", "resources": {"limits": {"cpu": 5, "memory": "1Gi"}}}])
    result = count(b.node("a", cpu=200), b.node("b", cpu=10), pod, facts={"a": NodeFacts(machine(), settings)})
    assert (result.nodes, result.if_steered, result.limits[0].code) == ({"a": 2}, 4, "topology_affinity")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pod": "lab/p"}, "there is no pod called lab/p, but there is default/p"),
        ({"by": "row"}, "by: no node has the label row"),
    ],
)
def test_what_is_not_there_is_named(options, message):
    with pytest.raises(InputError, match=message):
        count(b.node("a"), b.pod("p"), **options)
