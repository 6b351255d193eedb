import subprocess
import sys

import pytest

from allocator.model.causes import Closeness
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.meta import Metadata
from allocator.model.nodes import Namespace
from allocator.scheduling import Scheduler
from allocator.sharing import CardResource
from tests.allocator.sharing.hami import (
    MIG_PROFILES,
    NODE_POLICY,
    POLICY,
    cards,
    gpu,
    gpu_node,
    node,
    pod,
    quota,
    result,
    results,
    running,
    taken,
)

STORED = {"uid": "1"}
IGNORED = {"hami.io/webhook": "ignore"}
HALF_USED = running("old", "n", "n-0,NVIDIA,20480,50:;")


def ascend_910c(**fields):
    return node("n", {"hami.io/node-register-Ascend910C": cards("n", 4, type="Ascend910C", devmem=65536, **fields)})


def test_a_gpu_pod_in_a_cluster_without_hami_is_left_to_plain_resources():
    objects = node("n", **{"nvidia.com/gpu": 1}), pod("a", gpu()), pod("b", gpu())
    first, second = results(*objects)
    assert (first.node, first.cards, second.outcome) == ("n", {}, "unschedulable")
    assert CardResource(Cluster(objects)).served(objects[1]) == frozenset()


def test_a_cluster_without_hami_loads_no_vendor():
    script = (
        "import sys; from tests.allocator.sharing.hami import *; results(node('n'), pod('p', gpu()));"
        "sys.exit('allocator.sharing.vendors' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("fields", "served"),
    [
        ({}, True),
        ({"schedulerName": "hami-scheduler", "metadata": STORED}, True),
        ({"schedulerName": "renamed", "metadata": STORED}, True),
        ({"schedulerName": "volcano"}, False),
        ({"metadata": STORED}, False),
        ({"metadata": {"labels": IGNORED}}, False),
        ({"metadata": {"namespace": "exempt"}}, False),
    ],
)
def test_hami_serves_the_pods_that_name_its_scheduler_or_that_its_webhook_will_take(fields, served):
    exempt = Namespace(metadata=Metadata(name="exempt", labels=IGNORED))
    resource = CardResource(Cluster([gpu_node(), exempt, running("old", "n", "", schedulerName="renamed")]))
    asking = pod("p", gpu(1, 1000) | {"cpu": 1}, **fields)
    assert (resource.need(asking) is not None) == served == ("nvidia.com/gpumem" in resource.served(asking))
    assert "cpu" not in resource.served(asking)


@pytest.mark.parametrize(
    ("limits", "fields", "share"),
    [
        (gpu(), {}, (40960, 100)),
        (gpu(None, 1000), {}, (1000, 0)),
        (gpu(percent=25), {}, (10240, 0)),
        (gpu(), {"schedulerName": "hami-scheduler", "metadata": STORED}, (40960, 0)),
    ],
)
def test_admission_defaults_apply_only_to_pods_not_yet_stored(limits, fields, share):
    (card,) = result(gpu_node(), pod("p", limits, **fields)).cards["c0"].taken
    assert (card.memory, card.cores) == share


@pytest.mark.parametrize(
    ("limits", "annotations", "words"),
    [
        (gpu(percent=101), {}, "0 to 100, not 101"),
        (gpu(1, "4Gi"), {}, "units of 1 MiB, not bytes"),
        (gpu(), {"hami.io/device-scoring-weights": "slot=1"}, "slot=1,core=1,memory=3"),
        ({"huawei.com/Ascend910B3": 2, "huawei.com/Ascend910B3-memory": 100}, {}, "whole cards"),
        ({"huawei.com/Ascend310P": 1, "huawei.com/Ascend310P-core": 10}, {}, "hami-core"),
        ({"huawei.com/Ascend910C": 3}, {}, "1 or even"),
        ({"mthreads.com/vgpu": 1, "mthreads.com/sgpu-memory": 3}, {}, "one of"),
        ({"amd.com/gpu": 1, "amd.com/gpucores": 0}, {}, "1 to 100"),
        ({"aws.amazon.com/neuroncore": 3}, {}, "1 or even"),
        ({"enflame.com/gcu-core": 101}, {}, "1 to 100"),
        ({"metax-tech.com/sgpu": 2}, {"metax-tech.com/sgpu-app-class": "online"}, "one device"),
        ({"metax-tech.com/sgpu": 1}, {"metax-tech.com/sgpu-qos-policy": "fast"}, "best-effort"),
    ],
)
def test_a_request_that_hami_cannot_take_is_an_error_that_says_why(limits, annotations, words):
    refused = result(gpu_node(), pod("p", limits, annotations=annotations))
    assert (refused.outcome, refused.cause.code) == ("error", "card_request_refused")
    assert words in refused.cause.message


def test_a_placement_shows_every_score_and_what_decided():
    spread = result(gpu_node(number=3), HALF_USED, pod("p", gpu(1, 1000))).cards["c0"]
    scores = [(card.index, card.score, card.verdict) for card in spread.considered]
    assert scores == [(2, 0, "taken"), (1, 0, "not needed"), (0, 11, "not needed")]
    assert spread.tie_break.endswith("(scores 0.00 against 0.00) because it has the later place in HAMi's list.")
    packed = result(gpu_node(), HALF_USED, pod("p", gpu(1, 1000), annotations={POLICY: "binpack"})).cards["c0"]
    assert packed.tie_break == "Card 0 comes before card 1 (scores 11.00 against 0.00) because it has the higher score."


def test_the_scores_shown_in_hami_core_mode_are_those_that_ordered_the_cards():
    listed = cards("n", 2, type="Ascend910B3", devcore=20)
    ascend = node("n", {"hami.io/node-register-Ascend910B3": listed, "hami-vnpu-core": "true"})
    limits = {"huawei.com/Ascend910B3": 1, "huawei.com/Ascend910B3-memory": 4096, "huawei.com/Ascend910B3-core": 50}
    choice = result(ascend, pod("p", limits, annotations={"huawei.com/vnpu-mode": "hami-core"})).cards["c0"]
    assert [card.score for card in choice.considered] == [27, 27]  # 10 x (1/10 + 50/20 + 4,096/40,960)
    assert "scores 27.00 against 27.00" in choice.tie_break


@pytest.mark.parametrize(("policy", "chosen"), [("binpack", "n"), ("spread", "idle")])
def test_the_node_policy_picks_the_fullest_or_the_emptiest_node(policy, chosen):
    waiting = pod("p", gpu(1, 1000), annotations={NODE_POLICY: policy})
    assert result(gpu_node("idle"), gpu_node(), HALF_USED, waiting).node == chosen


def test_hamis_best_node_is_passed_over_when_it_lacks_cpu():
    hog = running("old", "n", "n-0,NVIDIA,20480,50:;", gpu() | {"cpu": 64})
    assert result(gpu_node(), gpu_node("idle"), hog, pod("p", gpu(1, 1000) | {"cpu": 1})).node == "idle"


def test_a_refusal_has_hamis_reasons_with_the_cards_the_numbers_and_the_holders():
    cause = result(gpu_node(health=lambda i: i == 0), HALF_USED, pod("p", gpu(1, 30000))).cause
    assert cause.message == (
        "Container c0 needs 1 NVIDIA card and n can give none (1/2 CardInsufficientMemory, 1/2 CardNotHealth): "
        "card 1 is unhealthy; card 0 has 20,480 of 40,960 MiB free, not 30,000."
    )
    assert [card["id"] for card in cause.details["cards"]] == ["n-1", "n-0"]
    assert cause.holders == ("default/old",)


@pytest.mark.parametrize(
    ("limits", "annotations", "closeness"),
    [
        ({"amd.com/gpu": 1}, {}, Closeness.NO_SUCH_HARDWARE),
        (gpu(), {"nvidia.com/use-gputype": "T4"}, Closeness.NO_SUCH_HARDWARE),
        (gpu(1, 50000), {"nvidia.com/use-gputype": "T4"}, Closeness.NO_SUCH_HARDWARE),
        (gpu(3), {}, Closeness.TOO_SMALL),
        (gpu(1, 50000), {}, Closeness.TOO_SMALL),
        (gpu(2), {}, Closeness.OCCUPIED),
        (gpu(2, 1000), {"nvidia.com/numa-bind": "true"}, Closeness.MISALIGNED),
    ],
)
def test_a_refusal_says_how_close_the_node_came(limits, annotations, closeness):
    scheduler = Scheduler(Cluster([gpu_node(numa=lambda i: i), HALF_USED]))
    assert scheduler.verdict(pod("p", limits, annotations=annotations), "n").closeness == closeness


def test_a_node_with_too_few_free_cards_is_not_merely_misaligned():
    scheduler = Scheduler(Cluster([gpu_node(number=3, numa=lambda i: i), HALF_USED]))
    bound = pod("p", gpu(3, 30000), annotations={"nvidia.com/numa-bind": "true"})
    assert scheduler.verdict(bound, "n").closeness == Closeness.OCCUPIED


def test_releasing_a_running_pod_frees_its_cards_until_the_trial_ends():
    scheduler, whole = Scheduler(Cluster([gpu_node(number=1), HALF_USED])), pod("p", gpu())
    with scheduler.trial():
        scheduler.release("default/old")
        assert scheduler.place(whole) == "n"
    assert scheduler.place(whole) is None


def test_a_quota_counts_running_and_placed_pods_on_every_node():
    spreading = [pod(f"p{i}", gpu(1, 10000), annotations={NODE_POLICY: "spread"}) for i in range(2)]
    elsewhere = pod("q", gpu(1, 10000), metadata={"namespace": "other"})
    placed = results(gpu_node(), gpu_node("b"), gpu_node("c"), HALF_USED, quota(gpumem=35000), *spreading, elsewhere)
    assert [each.outcome for each in placed] == ["placed", "unschedulable", "placed"]
    assert "past the 4,520 MiB left in the namespace's quota" in placed[1].cause.message


def test_one_mig_card_serves_several_devices_until_its_slots_are_gone():
    mig = gpu_node(number=1, mode="mig", migProfiles=MIG_PROFILES)
    first, second = results(mig, pod("a", gpu(2, 4000)), pod("b", gpu(2, 10000)))
    assert [card.mig for card in first.cards["c0"].taken] == ["1g.5gb at slot 6", "1g.5gb at slot 5"]
    assert "CardMigTopologyInfeasible" in second.cause.message


def test_link_topology_over_many_mig_instances_is_settled_quickly():
    links = {"hami.io/node-nvidia-score": '[{"uuid":"n-3","score":{"n-2":100}},{"uuid":"n-2","score":{"n-3":100}}]'}
    mig = gpu_node(number=8, mode="mig", migProfiles=MIG_PROFILES, annotations=links)
    assert taken(result(mig, pod("p", gpu(6, 10), annotations={POLICY: "topology-aware"}))) == ["n-3"] * 3 + ["n-2"] * 3


def test_too_many_sets_of_cards_to_compare_are_refused():
    with pytest.raises(InputError, match="over 100,000 sets of 16 cards"):
        result(gpu_node(number=32), pod("p", gpu(16), annotations={POLICY: "topology-aware"}))


@pytest.mark.parametrize(("count", "scheduler"), [(1, "default-scheduler"), (2, "hami-scheduler")])
def test_an_ascend_910c_pod_gets_a_whole_module_before_and_after_admission(count, scheduler):
    limits = {"huawei.com/Ascend910C": count, "huawei.com/Ascend910C-memory": 16384}
    placed = result(ascend_910c(health=lambda i: i != 3), pod("p", limits, schedulerName=scheduler))
    assert taken(placed) == ["n-1", "n-0"]


def test_ascend_910c_reports_that_it_paired_none():
    refused = result(ascend_910c(health=lambda i: i % 2 == 0), pod("p", {"huawei.com/Ascend910C": 2}))
    assert dict(refused.cause.details["reasons"]) == {"AllocatedCardsInsufficientRequest": 0, "CardNotHealth": 2}


def test_a_metax_card_keeps_the_qos_policy_of_the_pod_placed_on_it():
    card = '[{"uuid":"m","totalDevCount":16,"totalVRam":65536,"totalCompute":100,"healthy":true}]'
    limits = {"metax-tech.com/sgpu": 1, "metax-tech.com/vcore": 10, "metax-tech.com/vmemory": 4}
    fixed = pod("a", limits, annotations={"metax-tech.com/sgpu-qos-policy": "fixed-share"})
    first, second = results(node("n", {"metax-tech.com/node-gpu-devices": card}), fixed, pod("b", limits))
    assert first.cards["c0"].taken[0].memory == 4096
    assert "is shared under the QoS policy fixed-share" in second.cause.message


def test_a_container_gets_cards_of_two_vendors():
    both = gpu_node(annotations={"hami.io/node-dcu-register": "d,4,65520,100,DCU-K100,0,true:"})
    assert taken(result(both, pod("p", gpu() | {"hygon.com/dcunum": 1}))) == ["n-1", "d"]


def test_the_inventory_counts_neuron_cores_rather_than_their_mask():
    neuron = node("n", **{"aws.amazon.com/neuron": 1, "aws.amazon.com/neuroncore": 2})
    holder = running("old", "n", "n-AWSNeuron-0,AWSNeuron,0,2:;", key="hami.io/aws-neuron-devices-allocated")
    (card,) = CardResource(Cluster([neuron, holder])).inventory("n")
    assert (card.cores, card.holdings[0].cores) == (2, 1)
